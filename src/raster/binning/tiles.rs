//! Writing down each tile's primitives for the tile shader. `shaders/bin.wgsl` does the same on the GPU.

use rayon::prelude::*;

use super::{Bands, Primitive};
use crate::base::shared::{Counter, shared_struct};
use crate::raster::setup::Viewport;

/// The tile shader takes a tile's list in batches of at most this many primitives.
pub(crate) const BATCH: u32 = 64;

shared_struct! {
    /// Where a tile's list is.
    pub(crate) struct TileList {
        pub first: u32,
        pub count: Counter,
        /// A rank that every pixel of the tile is sure to reach. The CPU binner leaves it at 0, and so drops nothing.
        pub hi_z: Counter,
        padding: u32,
    }
}

impl TileList {
    /// At most `length` entries, after the first `skipped`.
    pub fn part(self, skipped: u32, length: u32) -> Self {
        Self { first: self.first + skipped, count: self.count.saturating_sub(skipped).min(length), ..self }
    }
}

/// The lists of a wave. Entries number the wave's primitives band after band, as [`Bands::band`] gives them.
pub(crate) struct TileLists {
    pub tiles: Vec<TileList>,
    /// Laid end to end, these are what `TileList::first` points into.
    pub entries_by_band: Vec<Vec<u32>>,
}

impl TileLists {
    /// The numbers of primitives and of entries run on from those of earlier waves that share their buffers.
    pub fn new<P: Primitive>(viewport: &Viewport, bands: &Bands<P>, first_primitive: u32, first_entry: u32) -> Self {
        let grid = viewport.tiles();
        let sizes = (0..grid.height()).map(|band| bands.band(band).map(<[P]>::len).sum::<usize>() as u32);
        let first_primitives: Vec<u32> =
            sizes.scan(first_primitive, |next, size| Some(std::mem::replace(next, *next + size))).collect();

        let mut tiles = vec![TileList::default(); grid.area()];
        let entries_by_band = (tiles.par_chunks_mut(grid.width()).zip(first_primitives).enumerate())
            .map(|(band, (tiles, first_primitive))| {
                let pixels = viewport.window.band(band);
                let spans: Vec<_> =
                    bands.band(band).flatten().map(|primitive| primitive.columns(viewport, pixels)).collect();
                spans.iter().cloned().flatten().for_each(|column| tiles[column].count += 1);
                let mut entries = vec![0; lay_end_to_end(tiles, 0)];
                for (span, primitive) in spans.into_iter().zip(first_primitive..) {
                    for column in span {
                        entries[tiles[column].first as usize] = primitive;
                        tiles[column].first += 1;
                    }
                }
                entries
            })
            .collect();
        lay_end_to_end(&mut tiles, first_entry as usize);
        Self { tiles, entries_by_band }
    }
}

/// Gives each list its place from `first` on, and returns where they end.
fn lay_end_to_end(tiles: &mut [TileList], first: usize) -> usize {
    tiles.iter_mut().fold(first, |next, tile| {
        tile.first = next as u32;
        next + tile.count as usize
    })
}
