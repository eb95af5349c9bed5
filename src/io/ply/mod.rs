//! PLY, the Stanford polygon format.

pub(crate) mod header;
