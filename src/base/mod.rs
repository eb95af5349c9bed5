//! Small things that every stage may use, and that know nothing of any stage.

pub(crate) mod options;
pub(crate) mod prefetch;
pub(crate) mod profile;
pub(crate) mod random;
pub(crate) mod shared;
