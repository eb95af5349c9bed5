//! Measuring the renderer: standard workloads, and experiments on the GPU.

pub mod bench;
#[cfg(feature = "studies")]
pub mod study;
