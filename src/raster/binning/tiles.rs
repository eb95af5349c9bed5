//! Writing down each tile's primitives for the tile shader. `shaders/bin.wgsl` does the same on the GPU.
//!
//! A list names primitives by their *slots* in the GPU's queue. Either the host sets them up and sends them there, or
//! the GPU sets up the same meshlets for itself, and the host only works out which tiles each triangle touches.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask32x16, u32x16};

use super::meshlet::{LANES, ProjectedMeshlet};
use super::primitive::Primitive;
use super::touches::Touches;
use super::work::{Shares, Work, each_in_turn};
use crate::base::shared::{Counter, shared_struct};
use crate::base::simd::simd_level;
use crate::raster::setup::Viewport;

/// More shares would even out the threads' work, but each is one more place that a band's lists are gathered from.
const SHARES_PER_THREAD: usize = 1;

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
    /// The rest of the list.
    pub fn after(self, drawn: u32) -> Self {
        Self { first: self.first + drawn, count: self.count.saturating_sub(drawn), ..self }
    }
}

/// The lists of a wave in the making.
#[derive(Default)]
pub(crate) struct TileLists<P>(Shares<Touches<P>>);

impl<P: Primitive> TileLists<P> {
    /// Replaces the contents with the primitives of `wave`, which are set up here.
    pub fn set_up(&mut self, viewport: &Viewport, wave: &[Work]) {
        let level = simd_level();
        self.0.fill(wave, SHARES_PER_THREAD, |clusters, share| {
            share.clear(viewport);
            let mut scratch = P::Scratch::default();
            for work in each_in_turn(clusters.iter()) {
                dispatch!(level, simd => P::set_up(simd, viewport, work, None, &mut scratch, share));
            }
        });
    }

    /// The same for meshlets that need no clipping, and that the GPU sets up. Each triangle has a slot.
    pub fn refer_to(&mut self, viewport: &Viewport, wave: &[Work]) {
        let level = simd_level();
        self.0.fill(wave, SHARES_PER_THREAD, |clusters, share| {
            share.clear(viewport);
            let mut meshlet = ProjectedMeshlet::default();
            for work in each_in_turn(clusters.iter()) {
                dispatch!(level, simd => share.refer_to(simd, viewport, work, &mut meshlet));
            }
        });
    }

    /// What the host has set up, in pieces, in the order of the slots.
    pub fn primitives(&self) -> impl Iterator<Item = &[P]> {
        self.0.iter().map(|share| share.primitives.as_slice())
    }

    pub fn slots(&self) -> usize {
        self.0.iter().map(|share| share.slots as usize).sum()
    }

    pub fn binned(&self) -> u64 {
        self.0.iter().map(|share| share.binned).sum()
    }

    /// The lengths of a band's lists together.
    pub fn entries_in(&self, band: usize) -> usize {
        self.0.iter().map(|share| share.bands[band].entries).sum()
    }

    /// Makes the lists of a band: `tiles` point into `entries`. Slots and entries are numbered on from these two.
    pub fn write_band(
        &self,
        band: usize,
        [first_slot, first_entry]: [u32; 2],
        tiles: &mut [TileList],
        entries: &mut Vec<u32>,
    ) {
        // A group is written as a whole vector, so the lists have gaps between them until they are done.
        let has_groups = self.0.iter().any(|share| !share.bands[band].groups.is_empty());
        let (gap, total) = (if has_groups { LANES } else { 0 }, self.entries_in(band));
        entries.resize(total + gap * tiles.len(), 0);
        let start_of = |tile: &TileList| (tile.first - first_entry) as usize;
        let with_gaps = |(column, tile): (usize, &TileList)| start_of(tile) + gap * column;
        dispatch!(simd_level(), simd => {
            self.count(band, first_entry, tiles);
            self.scatter(simd, band, first_slot, tiles.iter().enumerate().map(with_gaps).collect(), entries);
        });
        for (column, tile) in tiles.iter().enumerate().filter(|_| has_groups) {
            let start = with_gaps((column, tile));
            entries.copy_within(start..start + tile.count as usize, start_of(tile));
        }
        entries.truncate(total);
    }

    /// Finds the length of each list of a band, and lays them end to end.
    #[inline(always)]
    fn count(&self, band: usize, first_entry: u32, tiles: &mut [TileList]) {
        // How many more runs each tile has than the one to its left.
        let mut changes = vec![0; tiles.len() + 1];
        tiles.fill(TileList::default());
        for band in self.0.iter().map(|share| &share.bands[band]) {
            for run in &band.runs {
                changes[usize::from(run.first)] += 1;
                changes[usize::from(run.end)] -= 1;
            }
            for group in &band.groups {
                tiles[usize::from(group.column)].count += group.members.count_ones();
            }
        }
        let (mut runs, mut next) = (0_u32, first_entry);
        for (tile, change) in tiles.iter_mut().zip(changes) {
            runs = runs.wrapping_add_signed(change);
            (tile.first, tile.count) = (next, tile.count + runs);
            next += tile.count;
        }
    }

    /// Writes the entries of a band's lists, each list from its place on.
    #[inline(always)]
    fn scatter<S: Simd>(&self, simd: S, band: usize, mut first_slot: u32, mut places: Vec<usize>, entries: &mut [u32]) {
        let lanes = u32x16::from_fn(simd, |lane| lane as u32);
        for share in self.0.iter() {
            for run in &share.bands[band].runs {
                for place in &mut places[usize::from(run.first)..usize::from(run.end)] {
                    entries[*place] = first_slot + run.slot;
                    *place += 1;
                }
            }
            for group in &share.bands[band].groups {
                let place = &mut places[usize::from(group.column)];
                let members = mask32x16::from_bitmask(simd, group.members.into());
                (lanes + (first_slot + group.first_slot))
                    .compress(members)
                    .store_slice(&mut entries[*place..][..LANES]);
                *place += group.members.count_ones() as usize;
            }
            first_slot += share.slots;
        }
    }
}
