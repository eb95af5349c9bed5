//! Raster.

pub(crate) mod binning;
pub(crate) mod setup;
