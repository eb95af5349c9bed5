//! Setting up the triangles of a cluster. `shaders/triangles.wgsl` does the same on the GPU.

use std::ops::Range;

use fearless_simd::Simd;

use super::bands::Share;
use super::{HiZ, Primitive, Work};
use crate::prepare::cluster::{Cluster, MESHLET_VERTICES};
use crate::raster::setup::clip::clip_triangle;
use crate::raster::setup::{Footprint, PixelRect, TILE, Triangle, Vertex, Viewport};

impl Primitive for Triangle {
    fn spread(_: &Viewport) -> i32 {
        0
    }

    fn best_rank(viewport: &Viewport, footprint: &Footprint, _: &Cluster) -> u32 {
        footprint.best_surface_rank(viewport)
    }

    fn most_bands(_: &Viewport, work: &Work) -> usize {
        work.tiles.height()
    }

    #[inline(always)]
    fn set_up<S: Simd>(_: S, viewport: &Viewport, work: &Work, _: Option<HiZ>, share: &mut Share<Self>) {
        let (count, mvp) = (work.cluster.vertices as usize, work.mvp);
        let axis = |axis: usize| bytemuck::cast_slice::<u32, f32>(&work.words()[axis * count..][..count]);
        let mut anchored = [[0.0; MESHLET_VERTICES]; 3];
        for (i, coordinates) in anchored.iter_mut().enumerate() {
            coordinates.iter_mut().zip(axis(i)).for_each(|(coordinate, stored)| *coordinate = stored - mvp.anchor[i]);
            if let Some(residuals) = work.residuals(3 * count) {
                coordinates.iter_mut().zip(&residuals[i * count..][..count]).for_each(|(sum, rest)| *sum += rest);
            }
        }
        let [xs, ys, zs] = &anchored;

        // Each vertex once, into an array per field so that the loop vectorises.
        let (mut x, mut y, mut nearness) = ([0; MESHLET_VERTICES], [0; MESHLET_VERTICES], [0.0; MESHLET_VERTICES]);
        for i in 0..count.min(MESHLET_VERTICES) {
            Vertex { x: x[i], y: y[i], nearness: nearness[i] } = viewport.vertex(mvp.apply([xs[i], ys[i], zs[i]]));
        }

        let corners = &work.words()[3 * count..][..work.cluster.count as usize];
        let list = 3 * count + corners.len();
        for (i, packed) in corners.iter().enumerate() {
            let corner = |byte: usize| usize::from(packed.to_le_bytes()[byte]) % MESHLET_VERTICES;
            let (a, b, c) = (corner(0), corner(1), corner(2));
            if x[a].min(x[b]).min(x[c]) == Vertex::OUTSIDE {
                let positions = [a, b, c].map(|corner| [xs[corner], ys[corner], zs[corner]]);
                clip_triangle(viewport, mvp, positions, work.tie(list, i), |piece| {
                    let pixels = piece.pixels().intersect(viewport.window);
                    if !pixels.is_empty() {
                        share.add(viewport, pixels, piece);
                    }
                });
                continue;
            }
            // In a dense mesh most triangles end here, between the pixel centres.
            let pixels = PixelRect::around([x[a], x[b], x[c]], [y[a], y[b], y[c]]).intersect(viewport.window);
            if pixels.is_empty() {
                continue;
            }
            let vertex = |i: usize| Vertex { x: x[i], y: y[i], nearness: nearness[i] };
            if let Some(triangle) = Self::new([vertex(a), vertex(b), vertex(c)], work.tie(list, i), mvp.culled_sign) {
                share.add(viewport, pixels, triangle);
            }
        }
    }

    /// The bounding box and the three edges are all the axes that can separate a triangle from a tile.
    #[inline(always)]
    fn columns(&self, viewport: &Viewport, band: PixelRect) -> Range<usize> {
        let tiles = self.pixels().intersect(band).tiles_in(viewport.window);
        let (mut first, mut last) = (i64::from(tiles.left), i64::from(tiles.right));
        for edge in self.edges() {
            // The edge function at the most promising pixel of the tile in column n is `best + n * step`.
            let best = edge.exact(band.left, band.top) + i64::from(edge.rise_in_tile());
            let step = i64::from(edge.a * TILE);
            match (best + first * step >= 0, best + last * step >= 0) {
                (true, true) => {}
                (false, false) => return 0..0,
                (false, true) => first = -best.div_euclid(step),
                (true, false) => last = best.div_euclid(-step),
            }
        }
        first as usize..last as usize + 1
    }
}
