//! Setting up the points of a cluster. `shaders/points.wgsl` does the same on the GPU.

use std::ops::Range;

use fearless_simd::Simd;

use super::bands::Share;
use super::{Floors, Primitive, Work};
use crate::cluster::Cluster;
use crate::setup::{Footprint, PixelRect, Splat, TILE, TILE_BITS, Viewport};

/// Points go through each step in strips of this many, which stay in the first-level cache.
const STRIP: usize = 256;

impl Primitive for Splat {
    fn spread(viewport: &Viewport) -> i32 {
        viewport.point_size / 2
    }

    fn best_rank(viewport: &Viewport, footprint: &Footprint, cluster: &Cluster) -> u32 {
        footprint.best_point_rank(viewport, cluster.best_rank)
    }

    fn most_bands(viewport: &Viewport, _: &Work) -> usize {
        ((viewport.point_size + 2 * TILE - 2) / TILE) as usize
    }

    #[inline(always)]
    fn set_up<S: Simd>(_: S, viewport: &Viewport, work: &Work, floors: Option<Floors>, share: &mut Share<Self>) {
        let add = |splat: Self| share.add(viewport, splat.pixels(viewport).intersect(viewport.window), splat);
        sift_points(viewport, work, floors, add);
    }

    #[inline(always)]
    fn columns(&self, viewport: &Viewport, band: PixelRect) -> Range<usize> {
        let tiles = self.pixels(viewport).intersect(band).tiles_in(viewport.window);
        tiles.left as usize..tiles.right as usize + 1
    }
}

/// Hands `keep` the splats of a cluster that are in the window and not below the floor of their tile.
#[inline(always)]
pub(crate) fn sift_points(viewport: &Viewport, work: &Work, floors: Option<Floors>, mut keep: impl FnMut(Splat)) {
    let count = work.cluster.count as usize;
    let (points, _) = work.words[..4 * count].as_chunks::<4>();
    // A floor speaks for a point only if that lies in a single tile.
    let floors = floors.filter(|_| viewport.point_size == 1);
    let columns = viewport.tiles().width() as i32;

    let (mut corners, mut ranks, mut surface_ranks) = ([0; STRIP], [0; STRIP], [0; STRIP]);
    let (mut tiles, mut kept) = ([0; STRIP], [0; STRIP]);
    for (strip, points) in points.chunks(STRIP).enumerate() {
        for (i, &point) in points.iter().enumerate().take(STRIP) {
            let (splat, is_visible) = Splat::new(viewport, work.transform, point, 0);
            (corners[i], ranks[i], surface_ranks[i]) = (splat.corner, splat.rank, splat.surface_rank);
            let column = (splat.left() - viewport.window.left).max(0) >> TILE_BITS;
            let row = (splat.top() - viewport.window.top).max(0) >> TILE_BITS;
            tiles[i] = if is_visible { (row * columns + column).cast_unsigned() } else { u32::MAX };
        }
        // Whether a point is kept is a coin toss, which a branch would guess wrong half the time.
        let mut kept_count = 0;
        for i in 0..points.len().min(STRIP) {
            let floor = floors.and_then(|floors| floors.ranks.get(tiles[i] as usize)).map_or(0, |&floor| floor);
            kept[kept_count % STRIP] = i as u8;
            kept_count += usize::from((tiles[i] != u32::MAX) & (ranks[i] >= floor));
        }
        for i in kept[..kept_count].iter().map(|&i| usize::from(i)) {
            let tie = work.tie(4 * count, strip * STRIP + i);
            keep(Splat { corner: corners[i], rank: ranks[i], tie, surface_rank: surface_ranks[i] });
        }
    }
}
