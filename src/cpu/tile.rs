//! Drawing primitives into a band's tiles. `shaders/tile.wgsl` does the same on the GPU.

use fearless_simd::prelude::*;

use super::plane::{Band, SIDE, STRIPE, Stripe};
use crate::base::simd::prefetch;
use crate::raster::binning::Primitive;
use crate::raster::setup::{Edge, PIXEL, PixelRect, Splat, TILE, TILE_BITS, Triangle, Viewport, key};

/// Splats are asked for this far ahead, as the processor's own prefetching stops at the end of each page.
const LOOK_AHEAD: usize = 128;

/// Testing whole tiles costs more than drawing a triangle of at most this width does. It cannot be over 64, as an edge
/// function must stay short of its saturation.
const NARROW: usize = 32;

/// Draws a triangle into the tiles of `band` that it touches.
#[inline(always)]
pub(super) fn draw_triangle<S: Simd>(simd: S, viewport: &Viewport, band: &mut Band, triangle: &Triangle) {
    let pixels = triangle.pixels().intersect(band.pixels);
    if pixels.width() <= NARROW {
        let reached_at = |x: i32| band.hi_z[(x >> TILE_BITS) as usize];
        let reached = reached_at(pixels.left).min(reached_at(pixels.right));
        if viewport.rank(triangle.nearest) >= reached.min(reached_at((pixels.left + pixels.right) >> 1)) {
            fill::<S, true>(simd, viewport, band.tiles.as_flattened_mut(), triangle, &triangle.edges(), pixels);
        }
        return;
    }

    let edges = triangle.edges();
    for column in triangle.columns(viewport, band.pixels) {
        let (x, y) = (column as i32 * TILE, band.pixels.top);
        let (farthest, nearest) = triangle.nearness_in_tile(x, y);
        let (stripes, hi_z) = (band.tiles.as_flattened_mut(), &mut band.hi_z[column]);
        if viewport.rank(nearest) < *hi_z {
            continue;
        }
        // The whole tile is drawn, as loops of a fixed length are faster than those that fit the box.
        let tile = PixelRect { left: x, top: y, right: x + TILE - 1, bottom: y + TILE - 1 };
        if edges.iter().all(|edge| edge.at(x, y) + edge.fall_in_tile() >= 0) {
            *hi_z = viewport.rank(farthest).max(*hi_z);
            fill::<S, false>(simd, viewport, stripes, triangle, &edges, tile);
        } else {
            fill::<S, true>(simd, viewport, stripes, triangle, &edges, tile.intersect(pixels));
        }
    }
}

/// Draws some `pixels` of a band, stripe by stripe. A vector takes one, two or four rows of a stripe at a time.
#[inline(always)]
fn fill<S: Simd, const TEST_EDGES: bool>(
    simd: S,
    viewport: &Viewport,
    stripes: &mut [Stripe],
    triangle: &Triangle,
    edges: &[Edge; 3],
    pixels: PixelRect,
) {
    let (lanes, width) = (S::i32s::LEN, STRIPE as i32);
    let height = (lanes / STRIPE) as i32;
    let across = S::i32s::from_fn(simd, |lane| (lane % STRIPE) as i32);
    let down = S::i32s::from_fn(simd, |lane| (lane / STRIPE) as i32);
    let (left, top) = (pixels.left & -width, pixels.top & -height);
    let (first_row, vectors) = (top as usize % SIDE, (pixels.bottom - top) as usize / height as usize + 1);

    let tie = S::u32s::splat(simd, triangle.tie);
    let mut top0 = across * edges[0].a + down * edges[0].b + edges[0].at(left, top);
    let mut top1 = across * edges[1].a + down * edges[1].b + edges[1].at(left, top);
    let mut top2 = across * edges[2].a + down * edges[2].b + edges[2].at(left, top);
    // Offsets are whole numbers below 2²⁴, so adding to them is exact.
    let mut offset_x = (across * PIXEL + triangle.offset_x(left)).to_float::<S::f32s>();
    let top_offset_y = (down * PIXEL + triangle.offset_y(top)).to_float::<S::f32s>();

    for stripe in &mut stripes[left as usize / STRIPE..pixels.right as usize / STRIPE + 1] {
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

/// Draws splats into `band`, wherever they are not behind the `surface` there.
#[inline(always)]
pub(super) fn draw_splats(viewport: &Viewport, band: &mut Band, surface: Option<&[Stripe]>, splats: &[Splat]) {
    let mut plot = |x: i32, y: i32, splat: &Splat| {
        let (x, y) = (x as usize, y as usize);
        let stripe = &mut band.tiles.as_flattened_mut()[x / STRIPE];
        let is_hidden =
            surface.is_some_and(|surface| splat.surface_rank < surface[x / STRIPE].ranks[y % SIDE][x % STRIPE]);
        let offered = if is_hidden { 0 } else { key(splat.rank, splat.tie) };
        stripe.set_key(x, y, offered.max(stripe.key(x, y)));
    };
    if viewport.point_size == 1 {
        for splat in splats {
            prefetch(std::ptr::from_ref(splat).wrapping_add(LOOK_AHEAD));
            plot(splat.left(), splat.top(), splat);
        }
        return;
    }
    for splat in splats {
        let pixels = splat.pixels(viewport).intersect(band.pixels);
        for y in pixels.top..=pixels.bottom {
            (pixels.left..=pixels.right).for_each(|x| plot(x, y, splat));
        }
    }
}
