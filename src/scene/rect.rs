//! The rectangle, and the f64 test that defines what is inside it.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::camera::Camera;
use super::{Geometry, Object, Scene};

/// A rectangle in the world's x and y, or in a camera's frame. Its edges are inside unless they are excluded.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub(crate) min: DVec2,
    pub(crate) max: DVec2,
    pub(crate) camera: Option<Camera>,
    pub(crate) with_edges: bool,
}

impl Rect {
    /// The rectangle between the corners `[x0, y0, x1, y1]` of the world, in either order, at every z.
    pub fn world([x0, y0, x1, y1]: [f64; 4]) -> Self {
        let (a, b) = (DVec2::new(x0, y0), DVec2::new(x1, y1));
        // A corner that is NaN leaves nothing inside.
        let (min, max) = if a.is_nan() || b.is_nan() { (DVec2::NAN, DVec2::NAN) } else { (a.min(b), a.max(b)) };
        Self { min, max, camera: None, with_edges: true }
    }

    /// The rectangle between two corners given in pixels from the top left corner of the camera's frame. Points behind
    /// the camera, or cut away by its near and far planes, are outside.
    pub fn screen(camera: &Camera, corners: [f64; 4]) -> Self {
        Self { camera: Some(*camera), ..Self::world(corners) }
    }

    /// This rectangle without its edges.
    #[must_use]
    pub fn exclude_edges(self) -> Self {
        Self { with_edges: false, ..self }
    }

    /// Whether a point of the world is inside. One that is not finite never is.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        let position = match &self.camera {
            Some(camera) => camera.project(point),
            None => Some(point.truncate()),
        };
        position.filter(|_| point.is_finite()).is_some_and(|position| match self.with_edges {
            true => (position.cmpge(self.min) & position.cmple(self.max)).all(),
            false => (position.cmpgt(self.min) & position.cmplt(self.max)).all(),
        })
    }

    /// Whether point number `point` of an object is inside. One that would not be drawn never is.
    #[inline]
    pub(crate) fn holds_point(&self, object: &Object, point: usize) -> bool {
        let Geometry::Cloud(cloud) = &object.geometry else { return false };
        !cloud.0.value_type.is_nan(cloud.0.points[point].value)
            && self.contains(object.transform.transform_point3(cloud.0.position(point)))
    }

    /// A bit for each id of the scene, set for the points inside.
    pub(crate) fn mask(&self, scene: &Scene) -> Vec<u64> {
        let mut mask = vec![0; scene.id_count().div_ceil(64) as usize];
        for object in scene.objects.iter().filter(|object| matches!(object.geometry, Geometry::Cloud(_))) {
            let (first, end) = (object.first_id as usize, (object.first_id + object.geometry.id_count()) as usize);
            let words = mask[first / 64..end.div_ceil(64)].par_iter_mut().enumerate().with_min_len(64);
            words.for_each(|(word, bits)| {
                let start = (first / 64 + word) * 64;
                for id in start.max(first)..end.min(start + 64) {
                    *bits |= u64::from(self.holds_point(object, id - first)) << (id % 64);
                }
            });
        }
        mask
    }
}
