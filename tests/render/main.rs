//! Pictures, alpha masks and the `render` command, through the public API and the binary.

#![cfg(feature = "cli")]

mod backends;
mod calibrated;
mod command;
#[allow(dead_code, reason = "the raster tests use the rest")]
#[path = "../raster/engines.rs"]
mod engines;
mod failures;
mod fitting;
mod masks;
mod points;
mod support;
mod surfaces;
mod textures;
