//! The raster rules, on every back end, against slow and obvious references.

mod engines;
mod ids;
mod points;
mod random;
mod reference;
mod same_bits;
mod select;
mod stream;
mod triangles;
mod workloads;
