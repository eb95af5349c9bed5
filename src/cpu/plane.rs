//! The keys of a frame, stored tile by tile.

use rayon::prelude::*;

use crate::raster::KeyPlane;
use crate::raster::binning::HiZ;
use crate::raster::setup::{PixelRect, TILE, key};

pub(super) const SIDE: usize = TILE as usize;

/// The two halves of the keys lie apart, so that a row of either is one vector and one cache line.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Tile {
    pub ranks: [[u32; SIDE]; SIDE],
    pub ties: [[u32; SIDE]; SIDE],
}

impl Tile {
    const EMPTY: Self = Self { ranks: [[0; SIDE]; SIDE], ties: [[0; SIDE]; SIDE] };

    /// Pixels past `width` and `height` are outside the frame. They get the top rank, which keeps the hi-Z up.
    fn clear(&mut self, width: usize, height: usize) {
        *self = Self::EMPTY;
        if width < SIDE || height < SIDE {
            for (y, row) in self.ranks.iter_mut().enumerate() {
                row[if y < height { width.min(SIDE) } else { 0 }..].fill(u32::MAX);
            }
        }
    }
}

/// A row of tiles, which one thread has to itself.
pub(super) struct Band<'a> {
    pub index: usize,
    pub pixels: PixelRect,
    pub tiles: &'a mut [Tile],
    pub hi_z: &'a mut [u32],
    /// The primitives that have been drawn since the hi-Z was last updated.
    pub drawn_since_update: &'a mut usize,
}

impl Band<'_> {
    pub fn clear(&mut self) {
        for (column, tile) in self.tiles.iter_mut().enumerate() {
            tile.clear(self.pixels.width() - column * SIDE, self.pixels.height());
        }
    }

    /// Reads the band into the cache in order, which is several times as fast as missing each line at random.
    pub fn warm(&self) {
        let rows = self.tiles.iter().flat_map(|tile| tile.ranks.iter().chain(&tile.ties));
        std::hint::black_box(rows.fold(0, |all, row| all | row[0]));
    }

    /// Raises the hi-Z of each tile to its weakest winner.
    #[inline(always)]
    pub fn update_hi_z(&mut self) {
        *self.drawn_since_update = 0;
        for (tile, reached) in self.tiles.iter().zip(&mut *self.hi_z) {
            *reached = tile.ranks.as_flattened().iter().fold(u32::MAX, |lowest, &rank| lowest.min(rank));
        }
    }
}

#[derive(Default)]
pub(crate) struct Plane {
    frame: PixelRect,
    tiles: Vec<Tile>,
    hi_z: Vec<u32>,
    drawn_since_update: Vec<usize>,
    /// Whether the tiles still hold an earlier frame. The first wave clears each band just before it draws there.
    is_stale: bool,
}

impl Plane {
    pub(super) fn begin(&mut self, frame: PixelRect) {
        let count = frame.tiles_in(frame).area();
        self.frame = frame;
        self.tiles.truncate(count);
        self.tiles.par_extend(rayon::iter::repeat_n(Tile::EMPTY, count - self.tiles.len()));
        self.hi_z.clear();
        self.hi_z.resize(count, 0);
        self.drawn_since_update.clear();
        self.drawn_since_update.resize(frame.tiles_in(frame).height(), 0);
        self.is_stale = true;
    }

    fn columns(&self) -> usize {
        self.frame.tiles_in(self.frame).width()
    }

    pub(super) fn hi_z(&self) -> HiZ<'_> {
        HiZ::new(&self.hi_z, self.columns())
    }

    pub(super) fn band(&self, index: usize) -> &[Tile] {
        &self.tiles[index * self.columns()..][..self.columns()]
    }

    pub(super) fn for_each_band(&mut self, draw: impl Fn(Band) + Sync) {
        let (frame, columns, is_stale) = (self.frame, self.columns(), std::mem::take(&mut self.is_stale));
        let bands = self.tiles.par_chunks_mut(columns).zip(self.hi_z.par_chunks_mut(columns));
        bands.zip(&mut self.drawn_since_update).enumerate().with_max_len(1).for_each(
            |(index, ((tiles, hi_z), drawn_since_update))| {
                let mut band = Band { index, pixels: frame.band(index), tiles, hi_z, drawn_since_update };
                if is_stale {
                    band.clear();
                }
                draw(band);
            },
        );
    }

    /// Clears the plane if no wave has.
    pub(super) fn finish(&mut self) {
        if self.is_stale {
            self.for_each_band(|_| {});
        }
    }

    /// The keys, row by row.
    pub fn keys(&self) -> Vec<u64> {
        let mut keys = vec![0; self.frame.area()];
        keys.par_chunks_mut(self.frame.width()).enumerate().for_each(|(y, row)| {
            for (keys, tile) in row.chunks_mut(SIDE).zip(self.band(y / SIDE)) {
                for ((out, &rank), &tie) in keys.iter_mut().zip(&tile.ranks[y % SIDE]).zip(&tile.ties[y % SIDE]) {
                    *out = key(rank, tie);
                }
            }
        });
        keys
    }
}

impl KeyPlane for Plane {
    fn read(&self, x: usize, y: usize, ranks: &mut [u32], ties: &mut [u32]) {
        let tiles = &self.band(y / SIDE)[x / SIDE..];
        for ((ranks, ties), tile) in ranks.chunks_mut(SIDE).zip(ties.chunks_mut(SIDE)).zip(tiles) {
            // Copies of a known length are single instructions.
            if let (Some(ranks), Some(ties)) = (ranks.first_chunk_mut(), ties.first_chunk_mut()) {
                (*ranks, *ties) = (tile.ranks[y % SIDE], tile.ties[y % SIDE]);
            } else {
                ranks.copy_from_slice(&tile.ranks[y % SIDE][..ranks.len()]);
                ties.copy_from_slice(&tile.ties[y % SIDE][..ties.len()]);
            }
        }
    }
}
