//! The keys of a frame, stored tile by tile.

use rayon::prelude::*;

use crate::raster::binning::Floors;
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

    /// Pixels past `width` and `height` are outside the frame. They get the top rank, so that they hold no floor down.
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
    pub floors: &'a mut [u32],
    /// The primitives that have been drawn since the floors were last raised.
    pub unfloored: &'a mut usize,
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

    /// Raises each floor to the weakest winner of its tile.
    #[inline(always)]
    pub fn raise_floors(&mut self) {
        *self.unfloored = 0;
        for (tile, floor) in self.tiles.iter().zip(&mut *self.floors) {
            *floor = tile.ranks.as_flattened().iter().fold(u32::MAX, |lowest, &rank| lowest.min(rank));
        }
    }
}

#[derive(Default)]
pub(crate) struct Plane {
    frame: PixelRect,
    tiles: Vec<Tile>,
    floors: Vec<u32>,
    unfloored: Vec<usize>,
    /// Whether the tiles still hold an earlier frame. The first wave clears each band just before it draws there.
    is_stale: bool,
}

impl Plane {
    pub(super) fn begin(&mut self, frame: PixelRect) {
        let count = frame.tiles_in(frame).area();
        self.frame = frame;
        self.tiles.truncate(count);
        self.tiles.par_extend(rayon::iter::repeat_n(Tile::EMPTY, count - self.tiles.len()));
        self.floors.clear();
        self.floors.resize(count, 0);
        self.unfloored.clear();
        self.unfloored.resize(frame.tiles_in(frame).height(), 0);
        self.is_stale = true;
    }

    fn columns(&self) -> usize {
        self.frame.tiles_in(self.frame).width()
    }

    pub(super) fn floors(&self) -> Floors<'_> {
        Floors::new(&self.floors, self.columns())
    }

    pub(super) fn band(&self, index: usize) -> &[Tile] {
        &self.tiles[index * self.columns()..][..self.columns()]
    }

    pub(super) fn for_each_band(&mut self, draw: impl Fn(Band) + Sync) {
        let (frame, columns, is_stale) = (self.frame, self.columns(), std::mem::take(&mut self.is_stale));
        let bands = self.tiles.par_chunks_mut(columns).zip(self.floors.par_chunks_mut(columns));
        bands.zip(&mut self.unfloored).enumerate().with_max_len(1).for_each(|(index, ((tiles, floors), unfloored))| {
            let mut band = Band { index, pixels: frame.band(index), tiles, floors, unfloored };
            if is_stale {
                band.clear();
            }
            draw(band);
        });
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
