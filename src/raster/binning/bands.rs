//! Sorting a wave's primitives into rows of tiles.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Simd, dispatch};
use rayon::prelude::*;

use super::{HiZ, Work};
use crate::base::simd::{prefetch, simd_level};
use crate::prepare::cluster::Cluster;
use crate::raster::setup::{Footprint, PixelRect, TILE_BITS, Viewport};

/// A wave is cut into this many shares for each thread, so that one slow share does not hold the others up.
const SHARES_PER_THREAD: usize = 4;
const PREFETCH_BYTES: usize = 128;

/// What triangles and splats have in common: they take the same path to the same tiles.
pub(crate) trait Primitive: Pod + Send + Sync {
    /// How many pixels a primitive reaches beyond its positions.
    fn spread(viewport: &Viewport) -> i32;

    /// A rank that none in the cluster exceeds.
    fn best_rank(viewport: &Viewport, footprint: &Footprint, cluster: &Cluster) -> u32;

    /// The most bands that one of the cluster's primitives can touch.
    fn most_bands(viewport: &Viewport, work: &Work) -> usize;

    /// Sets up a cluster's primitives, and adds those that can show to `share`. The code is inlined into a copy for
    /// each instruction set, where the compiler vectorises it.
    fn set_up<S: Simd>(simd: S, viewport: &Viewport, work: &Work, hi_z: Option<HiZ>, share: &mut Share<Self>);

    /// The columns of the tiles that it touches in `band`, which is a band of the window.
    fn columns(&self, viewport: &Viewport, band: PixelRect) -> Range<usize>;
}

/// What one task has put into each band. Two of them never share a cache line, which threads would fight over.
#[repr(align(128))]
pub(crate) struct Share<P> {
    bands: Vec<Vec<P>>,
    /// How many primitives that was, counting each once.
    count: u64,
}

impl<P: Copy> Share<P> {
    /// Adds a primitive to the bands of `pixels`, which are in the window.
    #[inline(always)]
    pub(super) fn add(&mut self, viewport: &Viewport, pixels: PixelRect, primitive: P) {
        let band_of = |y: i32| ((y - viewport.window.top) >> TILE_BITS) as usize;
        for band in &mut self.bands[band_of(pixels.top)..band_of(pixels.bottom) + 1] {
            band.push(primitive);
        }
        self.count += 1;
    }

    /// Adds primitives that each lie in one band.
    #[inline(always)]
    pub(super) fn scatter(&mut self, primitives: &[P], band_of: impl Fn(&P) -> usize) {
        let bands = self.bands.as_mut_slice();
        for primitive in primitives {
            let band = &mut bands[band_of(primitive)];
            // The bands are more streams than the processor follows by itself.
            prefetch(band.as_ptr_range().end.wrapping_byte_add(PREFETCH_BYTES));
            band.push(*primitive);
        }
        self.count += primitives.len() as u64;
    }
}

/// The primitives of one wave, by band. It keeps its memory from wave to wave.
pub(crate) struct Bands<P> {
    shares: Vec<Share<P>>,
    used: usize,
}

impl<P> Default for Bands<P> {
    fn default() -> Self {
        Self { shares: Vec::new(), used: 0 }
    }
}

impl<P: Primitive> Bands<P> {
    /// Replaces the contents with the primitives of `wave`, less any that `hi_z` proves to be hidden.
    pub fn fill(&mut self, viewport: &Viewport, wave: &[Work], hi_z: Option<HiZ>) {
        let length = wave.len().div_ceil(SHARES_PER_THREAD * rayon::current_num_threads()).max(1);
        self.used = wave.len().div_ceil(length);
        if self.shares.len() < self.used {
            self.shares.resize_with(self.used, || Share { bands: Vec::new(), count: 0 });
        }
        let level = simd_level();
        wave.par_chunks(length).zip(&mut self.shares).for_each(|(clusters, share)| {
            share.bands.resize_with(viewport.tiles().height(), Vec::new);
            share.bands.iter_mut().for_each(Vec::clear);
            share.count = 0;
            for work in clusters.iter().filter(|work| !hi_z.is_some_and(|hi_z| hi_z.hide(work.tiles, work.best_rank))) {
                dispatch!(level, simd => P::set_up(simd, viewport, work, hi_z, share));
            }
        });
    }

    /// The primitives of a band, in pieces, in the order of the wave.
    pub fn band(&self, band: usize) -> impl Iterator<Item = &[P]> + Clone {
        self.shares[..self.used].iter().map(move |share| share.bands[band].as_slice())
    }

    /// How many primitives there are, counting each once.
    pub fn count(&self) -> u64 {
        self.shares[..self.used].iter().map(|share| share.count).sum()
    }
}
