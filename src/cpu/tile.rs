//! Drawing primitives into a band's tiles. `shaders/tile.wgsl` does the same on the GPU.

use fearless_simd::prelude::*;

use super::plane::{Band, Ceilings, SIDE, STRIPE, Stripe};
use crate::base::simd::prefetch;
use crate::raster::binning::Primitive;
use crate::raster::setup::{
    LocalEdge, PIXEL, PixelRect, SUBPIXEL_BITS, Splat, TILE, TILE_BITS, Triangle, Viewport, key,
};

/// Splats are asked for this far ahead, as the processor's own prefetching stops at the end of each page.
const LOOK_AHEAD: usize = 128;

/// The keys that a triangle needs are asked for this many triangles ahead.
const TRIANGLES_AHEAD: usize = 4;
/// Testing whole tiles costs more than drawing a triangle of at most this side does.
const SMALL_SIDE: usize = 32;

/// Draws triangles into the tiles of `band` that they touch. If it is `PEELED`, it has ceilings.
#[inline(always)]
pub(super) fn draw_triangles<S: Simd, const PEELED: bool>(
    simd: S,
    viewport: &Viewport,
    band: &mut Band,
    triangles: &[Triangle],
) {
    for (number, triangle) in triangles.iter().enumerate() {
        if let Some(later) = triangles.get(number + TRIANGLES_AHEAD) {
            prefetch(std::ptr::from_ref(later).wrapping_add(4 * TRIANGLES_AHEAD));
            band.prefetch(later.x[0] >> SUBPIXEL_BITS, later.y[0] >> SUBPIXEL_BITS);
        }
        let whole = PixelRect::around(triangle.x, triangle.y, 0);
        if (whole.width() <= SMALL_SIDE) & (whole.height() <= SMALL_SIDE) {
            draw_small::<S, PEELED>(simd, viewport, band, triangle, whole.intersect(band.pixels));
        } else {
            draw_large::<S, PEELED>(simd, viewport, band, triangle, whole.intersect(band.pixels));
        }
    }
}

#[inline(always)]
fn draw_small<S: Simd, const PEELED: bool>(
    simd: S,
    viewport: &Viewport,
    band: &mut Band,
    triangle: &Triangle,
    pixels: PixelRect,
) {
    // It is in three tiles at most.
    let reached_at = |x: i32| band.hi_z[(x >> TILE_BITS) as usize];
    let reached = reached_at(pixels.left).min(reached_at(pixels.right));
    if viewport.rank(triangle.nearest) >= reached.min(reached_at((pixels.left + pixels.right) >> 1)) {
        let pixels = in_whole_vectors::<S>(pixels);
        let edges = triangle.small_edges_at(pixels.left, pixels.top);
        fill::<S, true, PEELED>(
            simd,
            viewport,
            (band.tiles.as_flattened_mut(), band.ceilings),
            triangle,
            &edges,
            pixels,
        );
    }
}

#[inline(always)]
fn draw_large<S: Simd, const PEELED: bool>(
    simd: S,
    viewport: &Viewport,
    band: &mut Band,
    triangle: &Triangle,
    pixels: PixelRect,
) {
    let edges = triangle.edges();
    for column in triangle.columns(viewport, band.pixels) {
        let (x, y) = (column as i32 * TILE, band.pixels.top);
        let (farthest, nearest) = triangle.nearness_in_tile(x, y);
        let (stripes, hi_z) = ((band.tiles.as_flattened_mut(), band.ceilings), &mut band.hi_z[column]);
        if viewport.rank(nearest) < *hi_z {
            continue;
        }
        let tile = PixelRect { left: x, top: y, right: x + TILE - 1, bottom: y + TILE - 1 };
        // Under ceilings, a triangle that covers a tile need not get any of it.
        if !PEELED && edges.iter().all(|edge| edge.at(x, y) + edge.fall_in_tile() >= 0) {
            *hi_z = viewport.rank(farthest).max(*hi_z);
            fill::<S, false, PEELED>(simd, viewport, stripes, triangle, &[LocalEdge::default(); 3], tile);
        } else {
            let pixels = in_whole_vectors::<S>(tile.intersect(pixels));
            let local = |edge: usize| edges[edge].seen_from(pixels.left, pixels.top);
            fill::<S, true, PEELED>(simd, viewport, stripes, triangle, &[local(0), local(1), local(2)], pixels);
        }
    }
}

/// `pixels` with its top left corner moved out to that of a vector, which is one, two or four rows of a stripe.
#[inline(always)]
fn in_whole_vectors<S: Simd>(pixels: PixelRect) -> PixelRect {
    let (width, height) = (STRIPE as i32, (S::i32s::LEN / STRIPE) as i32);
    PixelRect { left: pixels.left & -width, top: pixels.top & -height, ..pixels }
}

/// Draws some `pixels` of a band, stripe by stripe. They begin with a vector, and `edges` are seen from there.
#[inline(always)]
fn fill<S: Simd, const TEST_EDGES: bool, const PEELED: bool>(
    simd: S,
    viewport: &Viewport,
    (stripes, ceilings): (&mut [Stripe], &[Ceilings]),
    triangle: &Triangle,
    edges: &[LocalEdge; 3],
    pixels: PixelRect,
) {
    let (lanes, width) = (S::i32s::LEN, STRIPE as i32);
    let height = (lanes / STRIPE) as i32;
    let across = S::i32s::from_fn(simd, |lane| (lane % STRIPE) as i32);
    let down = S::i32s::from_fn(simd, |lane| (lane / STRIPE) as i32);
    let (left, top) = (pixels.left, pixels.top);
    let (first_row, vectors) = (top as usize % SIDE, (pixels.bottom - top) as usize / height as usize + 1);

    let tie = S::u32s::splat(simd, triangle.tie);
    let mut top0 = across * edges[0].a + down * edges[0].b + edges[0].value;
    let mut top1 = across * edges[1].a + down * edges[1].b + edges[1].value;
    let mut top2 = across * edges[2].a + down * edges[2].b + edges[2].value;
    // Offsets are whole numbers below 2²⁴, so adding to them is exact.
    let mut offset_x = (across * PIXEL + triangle.offset_x(left)).to_float::<S::f32s>();
    let top_offset_y = (down * PIXEL + triangle.offset_y(top)).to_float::<S::f32s>();

    let first_stripe = left as usize / STRIPE;
    for (stripe, number) in stripes[first_stripe..pixels.right as usize / STRIPE + 1].iter_mut().zip(first_stripe..) {
        let (mut e0, mut e1, mut e2, mut offset_y) = (top0, top1, top2, top_offset_y);
        let along_row = offset_x * triangle.gradient[0];
        for vector in 0..vectors {
            let place = (first_row * STRIPE + vector * lanes) % (SIDE * STRIPE) / lanes * lanes;
            let ranks = &mut stripe.ranks.as_flattened_mut()[place..place + lanes];
            let ties = &mut stripe.ties.as_flattened_mut()[place..place + lanes];

            let on_plane = offset_y * triangle.gradient[1] + triangle.farthest + along_row;
            let nearness = on_plane.max(triangle.farthest).min(triangle.nearest);
            let rank = nearness.bitcast::<S::u32s>() ^ viewport.nearness_mask;
            let (old_rank, old_tie) = (S::u32s::from_slice(simd, ranks), S::u32s::from_slice(simd, ties));
            let mut wins = rank.simd_gt(old_rank) | rank.simd_eq(old_rank) & tie.simd_gt(old_tie);
            if PEELED {
                wins &= rank.simd_lt(S::u32s::from_slice(simd, &ceilings[number].as_flattened()[place..place + lanes]));
            }
            if TEST_EDGES {
                wins &= (e0 | e1 | e2).simd_ge(0);
                (e0, e1, e2) = (e0 + height * edges[0].b, e1 + height * edges[1].b, e2 + height * edges[2].b);
            }
            wins.select(rank, old_rank).store_slice(ranks);
            wins.select(tie, old_tie).store_slice(ties);
            offset_y += (height * PIXEL) as f32;
        }
        (top0, top1, top2) = (top0 + width * edges[0].a, top1 + width * edges[1].a, top2 + width * edges[2].a);
        offset_x += (width * PIXEL) as f32;
    }
}

/// The finished triangles of a band, which hide the points behind them.
#[derive(Clone, Copy)]
pub(super) struct Occluder<'a> {
    pub stripes: &'a [Stripe],
    /// That of the projection.
    pub pixel_width: f32,
}

impl Occluder<'_> {
    #[inline(always)]
    fn hides(self, viewport: &Viewport, splat: &Splat, x: i32, y: i32) -> bool {
        let rank_at = |x: i32, y: i32| self.stripes[x as usize / STRIPE].ranks[y as usize % SIDE][x as usize % STRIPE];
        splat.surface_rank < rank_at(x, y)
            && splat.surface_rank < viewport.least_rank_to_show(self.pixel_width, [x, y], rank_at)
    }
}

/// Draws splats into `band`, wherever they are not hidden.
#[inline(always)]
pub(super) fn draw_splats(viewport: &Viewport, band: &mut Band, occluder: Option<Occluder>, splats: &[Splat]) {
    // Each case gets a loop of its own, since that without a surface takes only a few instructions for a point.
    match occluder {
        None => plot_splats(viewport, band, splats, |_, _, _| false),
        Some(occluder) => plot_splats(viewport, band, splats, |splat, x, y| occluder.hides(viewport, splat, x, y)),
    }
}

#[inline(always)]
fn plot_splats(viewport: &Viewport, band: &mut Band, splats: &[Splat], hides: impl Fn(&Splat, i32, i32) -> bool) {
    let band_pixels = band.pixels;
    let mut plot = |x: i32, y: i32, splat: &Splat| {
        let (stripe, offered) = (band.stripe(x as usize), key(splat.rank, splat.tie));
        let held = stripe.key(x as usize, y as usize);
        // The test is costly, so only a point that would win takes it.
        let is_hidden = offered > held && hides(splat, x, y);
        stripe.set_key(x as usize, y as usize, if is_hidden { held } else { offered.max(held) });
    };
    if viewport.point_size == 1 {
        for splat in splats {
            prefetch(std::ptr::from_ref(splat).wrapping_add(LOOK_AHEAD));
            plot(splat.left(), splat.top(), splat);
        }
        return;
    }
    for splat in splats {
        let pixels = splat.pixels(viewport).intersect(band_pixels);
        for y in pixels.top..=pixels.bottom {
            (pixels.left..=pixels.right).for_each(|x| plot(x, y, splat));
        }
    }
}
