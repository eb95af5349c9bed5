//! PLY, the Stanford polygon format.

pub(crate) mod header;
pub(super) mod mesh;
mod records;
