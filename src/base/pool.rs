//! Scratch memory that frames borrow and give back.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use super::sync::lock;

/// Something that a pool holds.
pub(crate) trait Reusable {
    /// False if it was left in the middle of a job, and must be dropped.
    fn is_reusable(&self) -> bool {
        true
    }
}

/// Spare things of one kind. There are never more than were once in use at the same time.
pub(crate) struct Pool<T>(Arc<Mutex<Vec<T>>>);

/// A thing that goes back to its pool when it is dropped.
pub(crate) struct Pooled<T: Reusable> {
    /// Present until the drop.
    thing: Option<T>,
    spares: Arc<Mutex<Vec<T>>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Reusable> Pool<T> {
    pub fn take_or(&self, make: impl FnOnce() -> T) -> Pooled<T> {
        let spare = lock(&self.0).pop();
        Pooled { thing: Some(spare.unwrap_or_else(make)), spares: self.0.clone() }
    }
}

impl<T: Reusable> Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.thing.as_ref().expect("it has not been dropped")
    }
}

impl<T: Reusable> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.thing.as_mut().expect("it has not been dropped")
    }
}

impl<T: Reusable> Drop for Pooled<T> {
    fn drop(&mut self) {
        let reusable = self.thing.take().filter(T::is_reusable);
        lock(&self.spares).extend(reusable);
    }
}
