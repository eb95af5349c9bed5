//! Drawing primitives into a band's tiles. `shaders/tile.wgsl` does the same on the GPU.

use fearless_simd::prelude::*;

use super::plane::{Band, SIDE, Tile};
use crate::base::simd::prefetch;
use crate::raster::binning::Primitive;
use crate::raster::setup::{Edge, PIXEL, PixelRect, Splat, TILE, TILE_BITS, Triangle, Viewport, key};

/// Splats are asked for this far ahead, as the processor's own prefetching stops at the end of each page.
const LOOK_AHEAD: usize = 128;

/// Draws a triangle into the tiles of `band` that it touches.
#[inline(always)]
pub(super) fn draw_triangle<S: Simd>(simd: S, viewport: &Viewport, band: &mut Band, triangle: &Triangle) {
    let pixels = triangle.pixels().intersect(band.pixels);
    // Testing whole tiles costs more than a few rows of a small triangle do.
    if pixels.right - pixels.left < TILE {
        let best_rank = viewport.rank(triangle.nearest);
        for column in (pixels.left >> TILE_BITS) as usize..(pixels.right >> TILE_BITS) as usize + 1 {
            if best_rank >= band.hi_z[column] {
                fill::<S, true>(simd, viewport, &mut band.tiles[column], column, triangle, &triangle.edges(), pixels);
            }
        }
        return;
    }

    let edges = triangle.edges();
    for column in triangle.columns(viewport, band.pixels) {
        let (x, y) = (column as i32 * TILE, band.pixels.top);
        let (farthest, nearest) = triangle.nearness_in_tile(x, y);
        let (tile, hi_z) = (&mut band.tiles[column], &mut band.hi_z[column]);
        if viewport.rank(nearest) < *hi_z {
            continue;
        }
        if edges.iter().all(|edge| edge.at(x, y) + edge.fall_in_tile() >= 0) {
            *hi_z = viewport.rank(farthest).max(*hi_z);
            fill::<S, false>(simd, viewport, tile, column, triangle, &edges, pixels);
        } else {
            fill::<S, true>(simd, viewport, tile, column, triangle, &edges, pixels);
        }
    }
}

/// Draws the part of `pixels` that is in one tile, a vector of neighbours at a time.
#[inline(always)]
fn fill<S: Simd, const TEST_EDGES: bool>(
    simd: S,
    viewport: &Viewport,
    tile: &mut Tile,
    column: usize,
    triangle: &Triangle,
    edges: &[Edge; 3],
    pixels: PixelRect,
) {
    let lanes = S::i32s::LEN;
    let lane = S::i32s::from_fn(simd, |lane| lane as i32);
    let tie = S::u32s::splat(simd, triangle.tie);
    let tile_left = column as i32 * TILE;

    for first in (0..SIDE).step_by(lanes) {
        let x = tile_left + first as i32;
        if lanes < SIDE && (x > pixels.right || x + lanes as i32 <= pixels.left) {
            continue;
        }
        let mut e0 = lane * edges[0].a + edges[0].at(x, pixels.top);
        let mut e1 = lane * edges[1].a + edges[1].at(x, pixels.top);
        let mut e2 = lane * edges[2].a + edges[2].at(x, pixels.top);
        let along_row = (lane * PIXEL + triangle.offset_x(x)).to_float::<S::f32s>() * triangle.gradient[0];

        for y in pixels.top..pixels.bottom + 1 {
            let nearness = (along_row + triangle.row_nearness(y)).max(triangle.farthest).min(triangle.nearest);
            let rank = nearness.bitcast::<S::u32s>() ^ viewport.nearness_mask;
            let ranks = &mut tile.ranks[y as usize % SIDE][first..first + lanes];
            let ties = &mut tile.ties[y as usize % SIDE][first..first + lanes];
            let (old_rank, old_tie) = (S::u32s::from_slice(simd, ranks), S::u32s::from_slice(simd, ties));
            let mut wins = rank.simd_gt(old_rank) | rank.simd_eq(old_rank) & tie.simd_gt(old_tie);
            if TEST_EDGES {
                wins &= (e0 | e1 | e2).simd_ge(0);
                (e0, e1, e2) = (e0 + edges[0].b, e1 + edges[1].b, e2 + edges[2].b);
            }
            wins.select(rank, old_rank).store_slice(ranks);
            wins.select(tie, old_tie).store_slice(ties);
        }
    }
}

/// Draws splats into `band`, wherever they are not behind the `surface` there.
#[inline(always)]
pub(super) fn draw_splats(viewport: &Viewport, band: &mut Band, surface: Option<&[Tile]>, splats: &[Splat]) {
    let mut plot = |x: i32, y: i32, splat: &Splat| {
        let (column, x, y) = (x as usize / SIDE, x as usize % SIDE, y as usize % SIDE);
        let tile = &mut band.tiles[column];
        let is_hidden = surface.is_some_and(|surface| splat.surface_rank < surface[column].ranks[y][x]);
        let offered = if is_hidden { 0 } else { key(splat.rank, splat.tie) };
        let best = offered.max(key(tile.ranks[y][x], tile.ties[y][x]));
        (tile.ranks[y][x], tile.ties[y][x]) = ((best >> 32) as u32, best as u32);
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
