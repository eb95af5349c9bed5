//! The CPU binning stage: from clusters to the primitives of each 16×16 tile.
//!
//! It has two parallel steps. Threads first take clusters, and sort their primitives into *bands*, which are rows of
//! tiles. Then each band goes to one thread. The CPU back end draws its primitives there and then ([`Bands`]); for the
//! tile shader they are written down as lists ([`TileLists`]). Neither step needs a lock.
//!
//! Clusters go through in *waves*, which bounds memory and keeps a wave's primitives in the cache.

mod bands;
mod cutouts;
mod meshlet;
mod points;
mod primitive;
mod tiles;
mod touches;
mod triangles;
mod work;

pub(crate) use bands::Bands;
pub(crate) use points::{loose_work, sift_points};
pub(crate) use primitive::Primitive;
pub(crate) use tiles::{BATCH, TileList, TileLists};
pub(crate) use work::{HiZ, Work, next_wave};
