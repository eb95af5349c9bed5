//! Setting up the masked triangles of a cluster. They cover the tiles that solid ones would.

use std::ops::Range;

use fearless_simd::Simd;

use super::bands::Share;
use super::{Floors, Primitive, Work};
use crate::prepare::cluster::{Cluster, StoredCutout};
use crate::raster::setup::clip::clip_triangle;
use crate::raster::setup::{Cutout, Footprint, PixelRect, Triangle, Vertex, Viewport};

impl Primitive for Cutout {
    fn spread(viewport: &Viewport) -> i32 {
        Triangle::spread(viewport)
    }

    fn best_rank(viewport: &Viewport, footprint: &Footprint, cluster: &Cluster) -> u32 {
        Triangle::best_rank(viewport, footprint, cluster)
    }

    fn most_bands(viewport: &Viewport, work: &Work) -> usize {
        Triangle::most_bands(viewport, work)
    }

    #[inline(always)]
    fn set_up<S: Simd>(_: S, viewport: &Viewport, work: &Work, _: Option<Floors>, share: &mut Share<Self>) {
        let words = &work.words[..work.cluster.count as usize * size_of::<StoredCutout>() / 4];
        for stored in bytemuck::cast_slice::<u32, StoredCutout>(words) {
            let (transform, tie) = (work.transform, work.transform.first_tie - stored.index);
            let in_clip_space = stored.positions.map(|position| transform.apply(position));
            let add = |piece: Triangle| {
                let pixels = piece.pixels().intersect(viewport.window);
                if !pixels.is_empty() {
                    share.add(viewport, pixels, Self::new(piece, in_clip_space, stored.uvs, stored.mask));
                }
            };
            let vertices = in_clip_space.map(|position| viewport.vertex(position));
            if vertices.iter().any(|vertex| vertex.x == Vertex::OUTSIDE) {
                clip_triangle(viewport, transform, stored.positions, tie, add);
            } else {
                Triangle::new(vertices, tie, transform.culled_sign).into_iter().for_each(add);
            }
        }
    }

    #[inline(always)]
    fn columns(&self, viewport: &Viewport, band: PixelRect) -> Range<usize> {
        self.triangle.columns(viewport, band)
    }
}
