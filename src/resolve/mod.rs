//! A finished frame: the winner of each pixel, and everything that follows from it.

mod hit;
mod kept;
mod keys;
pub(crate) mod shade;

use std::sync::Arc;

use glam::DVec2;
pub(crate) use hit::{Hit, PointHit, TriangleHit};
pub(crate) use kept::Kept;
pub(crate) use keys::Keys;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::prepare::catalog::Catalog;
use crate::raster::setup::View;
use crate::scene::Geometry;
use crate::scene::camera::Camera;

/// What a camera sees of a scene.
///
/// It holds only which primitive won each pixel. Each method works its image out from that, in parallel, and returns
/// it row by row from the top.
pub struct Frame {
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) camera: Camera,
    pub(crate) view: View,
    pub(crate) keys: Keys,
    /// The winners of a stream, which has no keys left.
    pub(crate) kept: Kept,
}

impl Frame {
    /// The width and the height, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.camera.size()
    }

    /// The id of the face or point in each pixel, and -1 where there is none.
    pub fn ids(&self) -> Vec<i64> {
        self.pixels().map(|pixel| self.id_at(pixel)).collect()
    }

    /// Writes [`ids`](Self::ids) to memory of yours. With many small frames, allocating takes longer than drawing.
    ///
    /// # Errors
    /// Unless there is exactly one place for each pixel.
    pub fn ids_into(&self, ids: &mut [i64]) -> Result<()> {
        self.fill(ids, |pixel| self.id_at(pixel))
    }

    /// Writes [`depth`](Self::depth) to memory of yours.
    ///
    /// # Errors
    /// Unless there is exactly one place for each pixel.
    pub fn depth_into(&self, depth: &mut [f32]) -> Result<()> {
        self.fill(depth, |pixel| self.depth_at(pixel))
    }

    /// The number of the object in each pixel, and -1 where there is none.
    pub fn objects(&self) -> Vec<i64> {
        self.map(|_, hit| match hit {
            Hit::Nothing => -1,
            Hit::Triangle(hit) => hit.number as i64,
            Hit::Point(hit) => hit.number.into(),
        })
    }

    /// The distance along the view axis in world units, and 0 where there is nothing.
    pub fn depth(&self) -> Vec<f32> {
        self.pixels().map(|pixel| self.depth_at(pixel)).collect()
    }

    /// The value of the winning point, and NaN where no point shows.
    pub fn values(&self) -> Vec<f64> {
        self.pixels().map(|pixel| self.point_at(pixel).map_or(f64::NAN, |hit| hit.value)).collect()
    }

    /// The unit normal in world space, and zeros where no mesh shows. It is the mesh's own if that has normals, and
    /// else follows the winding. It is never turned to face the camera.
    pub fn normals(&self) -> Vec<[f32; 3]> {
        self.map(|pixel, hit| match hit {
            Hit::Triangle(hit) => hit.normal(hit.weights(&self.camera, self.centre_of(pixel))).to_array(),
            _ => [0.0; 3],
        })
    }

    /// The weights of the three corners of the triangle in each pixel, with perspective, and zeros where no mesh shows.
    /// For a face that is a triangle, they are in the order of its vertices.
    pub fn barycentrics(&self) -> Vec<[f32; 3]> {
        self.map(|pixel, hit| match hit {
            Hit::Triangle(hit) => hit.weights(&self.camera, self.centre_of(pixel)).to_array(),
            _ => [0.0; 3],
        })
    }

    fn pixels(&self) -> impl IndexedParallelIterator<Item = usize> {
        (0..self.camera.pixel_count()).into_par_iter().with_min_len(1 << 16)
    }

    fn fill<T: Send>(&self, image: &mut [T], resolve: impl Fn(usize) -> T + Sync) -> Result<()> {
        let (places, pixels) = (image.len(), self.camera.pixel_count());
        if places != pixels {
            return Err(Error::Options(format!("there are {places} places for {pixels} pixels")));
        }
        self.pixels().zip(image).for_each(|(pixel, place)| *place = resolve(pixel));
        Ok(())
    }

    #[inline]
    fn id_at(&self, pixel: usize) -> i64 {
        let point = self.has_points().then(|| self.point_at(pixel)).flatten().map(|hit| hit.id);
        point.or_else(|| Some(self.triangle_at(pixel)?.id())).map_or(-1, u64::cast_signed)
    }

    #[inline]
    pub(crate) fn has_points(&self) -> bool {
        self.keys.points.is_some() || !self.kept.is_empty()
    }

    pub(crate) fn map<T: Send>(&self, resolve: impl Fn(usize, Hit) -> T + Sync) -> Vec<T> {
        self.pixels().map(|pixel| resolve(pixel, self.hit(pixel))).collect()
    }

    /// The centre of a pixel, in pixels from the frame's top left corner.
    pub(crate) fn centre_of(&self, pixel: usize) -> DVec2 {
        let width = self.camera.width as usize;
        DVec2::new((pixel % width) as f64, (pixel / width) as f64) + 0.5
    }

    #[inline]
    pub(crate) fn depth_at(&self, pixel: usize) -> f32 {
        match (self.has_points().then(|| self.point_at(pixel)).flatten(), winner(&self.keys.surface, pixel)) {
            (Some(hit), _) => hit.depth,
            (None, Some(key)) => self.view.depth((key >> 32) as u32),
            (None, None) => 0.0,
        }
    }

    #[inline]
    pub(crate) fn hit(&self, pixel: usize) -> Hit<'_> {
        let triangle = || self.triangle_at(pixel).map_or(Hit::Nothing, Hit::Triangle);
        self.point_at(pixel).map_or_else(triangle, Hit::Point)
    }

    #[inline]
    fn triangle_at(&self, pixel: usize) -> Option<TriangleHit<'_>> {
        let (number, triangle) = self.catalog.meshes.locate(winner(&self.keys.surface, pixel)?);
        let object = &self.catalog.scene.objects[number];
        let Geometry::Mesh(mesh) = &object.geometry else { return None };
        Some(TriangleHit { number, object, mesh: &mesh.0, triangle })
    }

    #[inline]
    pub(crate) fn point_at(&self, pixel: usize) -> Option<PointHit> {
        if self.keys.points.is_none() {
            return self.kept.at(pixel);
        }
        let (number, point) = self.catalog.clouds.locate(winner(&self.keys.points, pixel)?);
        let object = &self.catalog.scene.objects[number];
        let Geometry::Cloud(cloud) = &object.geometry else { return None };
        Some(PointHit::new(&self.camera, number, object, &cloud.0, point))
    }
}

#[inline]
fn winner(layer: &Option<Vec<u64>>, pixel: usize) -> Option<u64> {
    Some(layer.as_ref()?[pixel]).filter(|&key| key != 0)
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Frame({}x{})", self.camera.width, self.camera.height)
    }
}
