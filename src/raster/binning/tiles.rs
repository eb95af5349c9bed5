//! Writing down each tile's primitives for the tile shader. `shaders/bin.wgsl` does the same on the GPU.
//!
//! A list names primitives by their *slots* in the GPU's queue. Either the host sets them up and sends them there, or
//! the GPU sets up the same meshlets for itself, and the host only works out which tiles each triangle touches.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::meshlet::ProjectedMeshlet;
use super::primitive::{Primitive, Sink};
use super::triangles::columns_touched;
use super::work::{Shares, Work, each_in_turn};
use crate::base::shared::{Counter, shared_struct};
use crate::base::simd::simd_level;
use crate::raster::setup::{Edge, PixelRect, TILE_BITS, Viewport, area, is_culled};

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
pub(crate) struct TileLists<P>(Shares<Share<P>>);

/// What one task has made of its clusters. It counts its slots from 0. Two of them never share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Share<P> {
    /// What goes into its slots, if the host sets that up.
    primitives: Vec<P>,
    slots: u32,
    /// How many of those are in any list.
    binned: u64,
    bands: Vec<Band>,
}

#[derive(Clone, Default)]
struct Band {
    runs: Vec<Run>,
    /// Their lengths together.
    entries: usize,
}

/// The tiles that a primitive touches in one band. There is at least one.
#[derive(Clone, Copy)]
struct Run {
    slot: u32,
    first: u16,
    end: u16,
}

impl<P: Primitive> TileLists<P> {
    /// Replaces the contents with the primitives of `wave`, which are set up here.
    pub fn set_up(&mut self, viewport: &Viewport, wave: &[Work]) {
        let level = simd_level();
        self.0.fill(wave, |clusters, share| {
            share.clear(viewport);
            let mut scratch = P::Scratch::default();
            for work in each_in_turn(clusters.iter()) {
                dispatch!(level, simd => P::set_up(simd, viewport, work, None, &mut scratch, share));
            }
        });
    }

    /// The same for meshlets that need no clipping, and that the GPU sets up. Every triangle has a slot, in their order.
    pub fn refer_to(&mut self, viewport: &Viewport, wave: &[Work]) {
        let level = simd_level();
        self.0.fill(wave, |clusters, share| {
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
        let mut places = self.lay_out(band, first_entry, tiles);
        let spare = places[tiles.len()];
        entries.resize(spare as usize + 1, 0);
        let mut first_slot = first_slot;
        for share in self.0.iter() {
            for run in &share.bands[band].runs {
                let (first, end, slot) = (usize::from(run.first), usize::from(run.end), first_slot + run.slot);
                // Whether a run has one tile or two is hard to guess, so a second entry is always written somewhere.
                let has_second = end > first + 1;
                entries[places[first] as usize] = slot;
                entries[if has_second { places[first + 1] } else { spare } as usize] = slot;
                places[first] += 1;
                places[first + 1] += u32::from(has_second);
                for place in &mut places[first + 2..end.max(first + 2)] {
                    entries[*place as usize] = slot;
                    *place += 1;
                }
            }
            first_slot += share.slots;
        }
        entries.pop();
    }

    /// Lays the lists of a band end to end. Returns where each begins among the band's entries, and where they end.
    fn lay_out(&self, band: usize, first_entry: u32, tiles: &mut [TileList]) -> Vec<u32> {
        // At first this holds how much longer each list is than the one to its left.
        let mut places = vec![0_u32; tiles.len() + 1];
        for run in self.0.iter().flat_map(|share| &share.bands[band].runs) {
            places[usize::from(run.first)] = places[usize::from(run.first)].wrapping_add(1);
            places[usize::from(run.end)] = places[usize::from(run.end)].wrapping_sub(1);
        }
        let (mut count, mut next) = (0_u32, 0);
        for (tile, place) in tiles.iter_mut().zip(&mut places) {
            count = count.wrapping_add(*place);
            *tile = TileList { first: first_entry + next, count, ..TileList::default() };
            (*place, next) = (next, next + count);
        }
        places[tiles.len()] = next;
        places
    }
}

impl<P> Share<P> {
    fn clear(&mut self, viewport: &Viewport) {
        self.primitives.clear();
        (self.slots, self.binned) = (0, 0);
        self.bands.resize_with(viewport.tiles().height(), Band::default);
        for band in &mut self.bands {
            band.runs.clear();
            band.entries = 0;
        }
    }

    #[inline(always)]
    fn refer_to<S: Simd>(&mut self, simd: S, viewport: &Viewport, work: &Work, meshlet: &mut ProjectedMeshlet) {
        meshlet.project(simd, viewport, work);
        let culled_sign = work.mvp.culled_sign;
        for &triangle in meshlet.survivors() {
            debug_assert!(!triangle.needs_clipping());
            if culled_sign != 0 && is_culled(area(meshlet.vertices(triangle)), culled_sign) {
                continue;
            }
            let (slot, tiles) = (self.slots + triangle.number, tiles_of(triangle.pixels()));
            if is_small(tiles) {
                self.add_small(slot, tiles);
            } else {
                let edges = Edge::around(meshlet.vertices(triangle));
                self.add_large(slot, tiles, |band| columns_touched(&edges, tiles, viewport.window.band(band)));
            }
        }
        self.slots += work.cluster.count;
    }

    #[inline(always)]
    fn add_small(&mut self, slot: u32, tiles: PixelRect) {
        let run = Run { slot, first: tiles.left as u16, end: tiles.right as u16 + 1 };
        self.bands[tiles.top as usize].add(run);
        if tiles.bottom > tiles.top {
            self.bands[tiles.bottom as usize].add(run);
        }
        self.binned += 1;
    }

    #[inline(always)]
    fn add_large(&mut self, slot: u32, tiles: PixelRect, columns_in: impl Fn(usize) -> Range<usize>) {
        for band in tiles.top as usize..tiles.bottom as usize + 1 {
            let columns = columns_in(band);
            if !columns.is_empty() {
                self.bands[band].add(Run { slot, first: columns.start as u16, end: columns.end as u16 });
            }
        }
        self.binned += 1;
    }
}

impl<P: Primitive> Sink<P> for Share<P> {
    #[inline(always)]
    fn add_in_window(&mut self, viewport: &Viewport, pixels: PixelRect, primitive: P) {
        let tiles = tiles_of(pixels);
        if is_small(tiles) {
            self.add_small(self.slots, tiles);
        } else {
            self.add_large(self.slots, tiles, |band| primitive.columns(viewport, viewport.window.band(band)));
        }
        self.primitives.push(primitive);
        self.slots += 1;
    }
}

impl Band {
    #[inline(always)]
    fn add(&mut self, run: Run) {
        self.runs.push(run);
        self.entries += usize::from(run.end - run.first);
    }
}

/// The tiles of pixels that are counted from the window's corner.
#[inline(always)]
fn tiles_of(PixelRect { left, top, right, bottom }: PixelRect) -> PixelRect {
    PixelRect { left: left >> TILE_BITS, top: top >> TILE_BITS, right: right >> TILE_BITS, bottom: bottom >> TILE_BITS }
}

/// A box of up to 2×2 tiles goes into all their lists. It seldom has a tile to spare, and finding that one costs more
/// than the tile shader takes to pass over it.
#[inline(always)]
fn is_small(tiles: PixelRect) -> bool {
    (tiles.width() <= 2) & (tiles.height() <= 2)
}
