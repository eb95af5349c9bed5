//! Scratch memory that frames borrow and give back.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Spare things of one kind. There are never more than were once in use at the same time.
pub(super) struct Pool<T>(Mutex<Vec<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Pool<T> {
    pub fn take(&self) -> Option<T> {
        self.spares().pop()
    }

    pub fn give_back(&self, thing: T) {
        self.spares().push(thing);
    }

    fn spares(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
