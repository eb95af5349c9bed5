//! Point-cloud files, `grid` and `select`, through the public API and the binary.

#![cfg(feature = "formats")]

mod binary_formats;
#[cfg(feature = "cli")]
mod commands;
mod crs;
mod damage;
mod grid;
mod las_files;
#[path = "../common/damage.rs"]
mod mutation;
mod public_data;
mod select;
mod support;
mod text;
