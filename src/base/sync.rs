//! Sharing between threads.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

/// Locks a mutex. What ours guard stays valid if another thread has panicked.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A value that is made when it is first needed, by work that may itself be parallel.
///
/// No thread ever waits for another to make it. A rayon thread that waits takes on other jobs, and if one of those
/// needed the same value, it would wait for itself. Threads that ask at the same time each make the value, so a job
/// asks once before it fans out.
pub(crate) struct Lazy<T>(OnceLock<T>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Lazy<T> {
    pub fn get(&self) -> Option<&T> {
        self.0.get()
    }

    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.keep(make()))
    }

    pub fn get_or_try(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.get().map_or_else(|| Ok(self.keep(make()?)), Ok)
    }

    fn keep(&self, value: T) -> &T {
        self.0.get_or_init(|| value)
    }
}

/// The threads that a renderer and its frames work on: a pool of their own, or else rayon's current one.
#[derive(Clone, Default)]
pub(crate) struct Threads(Option<Arc<rayon::ThreadPool>>);

// A pool has no state that a panic in its work can leave broken.
impl UnwindSafe for Threads {}
impl RefUnwindSafe for Threads {}

impl Threads {
    pub fn new(count: Option<usize>) -> Result<Self> {
        let pool = count.map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build()).transpose();
        let pool = pool.map_err(|error| Error::Options(format!("cannot start threads: {error}")))?;
        Ok(Self(pool.map(Arc::new)))
    }

    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// Does `tasks` on the threads of the current pool, in about their order.
///
/// A caller from outside the pool sleeps through a parallel iterator, and waking it takes as long as a small frame
/// does. Here it takes tasks itself, and a single task wakes no thread at all.
pub(crate) fn share_out<T: Send>(tasks: impl IntoIterator<Item = T>, work: impl Fn(T) + Sync) {
    const LONGEST_SPIN: Duration = Duration::from_micros(200);
    let tasks: Vec<Mutex<Option<T>>> = tasks.into_iter().map(|task| Mutex::new(Some(task))).collect();
    let helpers = tasks.len().min(rayon::current_num_threads()).saturating_sub(1);
    let (next, finished_helpers) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let take_tasks = || {
        std::iter::from_fn(|| lock(tasks.get(next.fetch_add(1, Ordering::Relaxed))?).take()).for_each(&work);
    };
    if helpers == 0 {
        return take_tasks();
    }
    rayon::in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| {
                take_tasks();
                finished_helpers.fetch_add(1, Ordering::Relaxed);
            });
        }
        take_tasks();
        // The scope's end is what waits. A thread of the pool does other work there, but any other would sleep.
        let (started, would_sleep) = (Instant::now(), rayon::current_thread_index().is_none());
        while would_sleep && finished_helpers.load(Ordering::Relaxed) < helpers && started.elapsed() < LONGEST_SPIN {
            std::hint::spin_loop();
        }
    });
}

/// Maps `items`, and [shares them out](share_out) this many at a time.
pub(crate) fn map_shared<T: Sync, U: Send>(items: &[T], task_length: usize, map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    // Clearing the memory first would take one thread longer than filling it takes them all.
    let mut mapped = Vec::with_capacity(items.len());
    let tasks = items.chunks(task_length).zip(mapped.spare_capacity_mut().chunks_mut(task_length));
    share_out(tasks, |(items, places)| items.iter().zip(places).for_each(|(item, place)| _ = place.write(map(item))));
    // SAFETY: the capacity is at least the length, and `share_out` returns only when each item's place is written.
    unsafe { mapped.set_len(items.len()) };
    mapped
}

/// `parts` end to end, each copied by a thread of its own.
pub(crate) fn concat_shared<T: Copy + Send + Sync>(parts: &[Vec<T>]) -> Vec<T> {
    let length = parts.iter().map(Vec::len).sum();
    let mut whole = Vec::with_capacity(length);
    let mut rest = whole.spare_capacity_mut();
    let tasks = parts.iter().map(|part| (part, rest.split_off_mut(..part.len()).expect("there is room for all")));
    share_out(tasks, |(part, places)| part.iter().zip(places).for_each(|(&item, place)| _ = place.write(item)));
    // SAFETY: the parts' places follow each other from the start, and `share_out` returns only when all are written.
    unsafe { whole.set_len(length) };
    whole
}

/// Keeps the threads of the current pool looking for work until it is dropped, or until its time is up.
///
/// A frame from a GPU has several short parallel steps with waits between them. Threads fall asleep in each wait, and
/// waking them takes longer than the next step does.
pub(crate) struct Vigil(Arc<AtomicBool>);

impl Vigil {
    pub fn begin(longest: Duration) -> Self {
        let (is_over, started) = (Arc::new(AtomicBool::new(false)), Instant::now());
        let vigil = Self(is_over.clone());
        if longest.is_zero() {
            return vigil;
        }
        // One core is left to the caller.
        let resting = rayon::current_thread_index().unwrap_or(0);
        rayon::spawn_broadcast(move |thread| {
            while thread.index() != resting && !is_over.load(Ordering::Relaxed) && started.elapsed() < longest {
                if rayon::yield_now() != Some(rayon::Yield::Executed) {
                    // A caller that wakes on this thread's core would otherwise wait out a whole time slice.
                    std::thread::yield_now();
                }
            }
        });
        vigil
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
