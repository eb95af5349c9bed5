//! The CPU binning stage: from clusters to the primitives of each 16×16 tile.
//!
//! It has two parallel steps. Threads first take clusters, set their primitives up, and sort them into *bands*, which
//! are rows of tiles. Then each band goes to one thread, which finds the tiles that a primitive touches. The CPU back
//! end draws them there and then; for the tile shader they are written down as lists. Neither step needs a lock.
//!
//! Clusters go through in *waves*, which bounds memory and keeps a wave's primitives in the cache.

mod bands;
mod cutouts;
mod points;
mod tiles;
mod triangles;
mod work;

pub(crate) use bands::{Bands, Primitive};
pub(crate) use points::sift_points;
pub(crate) use tiles::{BATCH, TileList, TileLists};
pub(crate) use work::{HiZ, Work, loose_work, next_wave};
