//! Sorting a wave's primitives into rows of tiles, for the CPU back end to draw.

use fearless_simd::dispatch;

use super::primitive::{Primitive, Sink};
use super::work::{HiZ, Shares, Work, each_in_turn};
use crate::base::simd::{prefetch_past, simd_level};
use crate::raster::setup::{PixelRect, TILE_BITS, Viewport};

/// A wave is cut into this many shares for each thread, so that one slow share does not hold the others up.
const SHARES_PER_THREAD: usize = 4;

/// The primitives of one wave, by band.
#[derive(Default)]
pub(crate) struct Bands<P>(Shares<Share<P>>);

/// What one task has put into each band. Two of them never share a cache line, which threads would fight over.
#[derive(Default)]
#[repr(align(128))]
struct Share<P> {
    bands: Vec<Vec<P>>,
    /// How many primitives that was, counting each once.
    count: u64,
}

impl<P: Primitive> Bands<P> {
    /// Replaces the contents with the primitives of `wave`, less any that `hi_z` proves to be hidden.
    pub fn fill(&mut self, viewport: &Viewport, wave: &[Work], hi_z: Option<HiZ>) {
        let level = simd_level();
        self.0.fill(wave, SHARES_PER_THREAD, |clusters, share| {
            share.bands.resize_with(viewport.tiles().height(), Vec::new);
            share.bands.iter_mut().for_each(Vec::clear);
            share.count = 0;
            let mut scratch = P::Scratch::default();
            let can_show = |work: &&Work| !hi_z.is_some_and(|hi_z| hi_z.hide(work.tiles, work.best_rank));
            for work in each_in_turn(clusters.iter().filter(can_show)) {
                dispatch!(level, simd => P::set_up(simd, viewport, work, hi_z, &mut scratch, share));
            }
        });
    }

    /// The primitives of a band, in pieces, in the order of the wave.
    pub fn band(&self, band: usize) -> impl Iterator<Item = &[P]> + Clone {
        self.0.iter().map(move |share| share.bands[band].as_slice())
    }

    /// How many primitives there are, counting each once.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|share| share.count).sum()
    }
}

impl<P: Copy> Sink<P> for Share<P> {
    #[inline(always)]
    fn add_in_window(&mut self, _: &Viewport, pixels: PixelRect, primitive: &P) {
        for band in &mut self.bands[(pixels.top >> TILE_BITS) as usize..(pixels.bottom >> TILE_BITS) as usize + 1] {
            prefetch_past(band);
            band.push(*primitive);
        }
        self.count += 1;
    }

    #[inline(always)]
    fn scatter(&mut self, _: &Viewport, primitives: &[P], pixel_of: impl Fn(&P) -> [i32; 2]) {
        let bands = self.bands.as_mut_slice();
        for primitive in primitives {
            let band = &mut bands[(pixel_of(primitive)[1] >> TILE_BITS) as usize];
            prefetch_past(band);
            band.push(*primitive);
        }
        self.count += primitives.len() as u64;
    }
}
