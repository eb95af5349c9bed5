//! Prepare.

pub(crate) mod appearance;
pub(crate) mod catalog;
pub(crate) mod cluster;
