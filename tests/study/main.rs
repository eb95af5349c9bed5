//! The five studies, through the binary and the public API. No test looks at how long anything took.

#![cfg(feature = "cli")]

#[allow(dead_code, reason = "the raster tests use the rest")]
#[path = "../raster/engines.rs"]
mod engines;
mod quick;
mod support;
mod sweep;
