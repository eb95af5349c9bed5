//! Selecting among the points of a scene, on the CPU.

use rayon::prelude::*;

use super::Rect;
use crate::scene::{Geometry, Object, Scene};

impl Rect {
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
