//! What a pixel shows, looked up from its winning key.

use glam::{DVec2, DVec3, Vec3};

use crate::scene::camera::Camera;
use crate::scene::{CloudData, MeshData, Object};

pub(crate) enum Hit<'a> {
    Nothing,
    Triangle(TriangleHit<'a>),
    Point(PointHit),
}

#[derive(Clone, Copy)]
pub(crate) struct TriangleHit<'a> {
    /// The scene's number for `object`.
    pub number: usize,
    pub object: &'a Object,
    pub mesh: &'a MeshData,
    pub triangle: usize,
}

/// All that the outputs need of a point, so that it can outlive the chunk of a stream that it came in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PointHit {
    pub id: u64,
    pub value: f64,
    /// The scene's number for its object.
    pub number: u32,
    pub depth: f32,
    /// The object's colour, if that has one, and else the point's own.
    pub color: Option<[u8; 3]>,
    /// Whether `color` is the object's, which is shown whatever the rule.
    pub is_painted: bool,
}

impl PointHit {
    pub fn new(camera: &Camera, number: usize, object: &Object, cloud: &CloudData, point: usize) -> Self {
        let in_world =
            object.transform.transform_point3(Vec3::from(cloud.points[point].position).as_dvec3() + cloud.origin);
        Self {
            id: object.first_id + point as u64,
            value: cloud.value(point),
            number: number as u32,
            depth: camera.depth_of(in_world),
            color: object.color.or_else(|| Some(cloud.colors.as_ref()?[point])),
            is_painted: object.color.is_some(),
        }
    }
}

impl TriangleHit<'_> {
    pub fn id(&self) -> u64 {
        self.object.first_id + self.mesh.face(self.triangle)
    }

    /// The weights of the three corners where the ray through a position, in pixels from the frame's top left corner,
    /// meets the triangle. Snapping can put a covered pixel's centre just outside, so they are clamped to it.
    pub fn weights(&self, camera: &Camera, position: DVec2) -> Vec3 {
        let to_camera = camera.world_to_camera * self.object.placement();
        let (start, direction) = camera.ray(position);
        let [a, b, c] =
            self.mesh.corners(self.triangle).map(|corner| to_camera.transform_point3(corner.as_dvec3()) - start);
        let volumes = DVec3::new(direction.dot(b.cross(c)), direction.dot(c.cross(a)), direction.dot(a.cross(b)));
        let weights = (volumes / volumes.element_sum()).max(DVec3::ZERO);
        Some(weights / weights.element_sum())
            .filter(|weights| weights.is_finite())
            .map_or(Vec3::splat(1.0 / 3.0), |w| w.as_vec3())
    }

    /// A per-vertex attribute at these weights.
    pub fn interpolate(&self, weights: Vec3, attribute: impl Fn(usize) -> Vec3) -> Vec3 {
        let [a, b, c] = self.mesh.triangles[self.triangle].map(|vertex| attribute(vertex as usize));
        a * weights.x + b * weights.y + c * weights.z
    }

    /// The unit normal of the triangle's plane in world space, on the side that is its front.
    pub fn face_normal(&self) -> Vec3 {
        let [a, b, c] = self.mesh.corners(self.triangle).map(|corner| corner.as_dvec3());
        self.normal_to_world((b - a).cross(c - a)).unwrap_or(Vec3::Z)
    }

    /// The unit normal in world space: the mesh's own if it has them, and else the plane's.
    pub fn normal(&self, weights: Vec3) -> Vec3 {
        let given =
            self.mesh.normals.as_ref().map(|normals| self.interpolate(weights, |vertex| normals[vertex].into()));
        given.and_then(|normal| self.normal_to_world(normal.as_dvec3())).unwrap_or_else(|| self.face_normal())
    }

    /// The matrix of cofactors is the inverse transpose but for a factor, and exists even for a flattened object.
    fn normal_to_world(&self, normal: DVec3) -> Option<Vec3> {
        let [x, y, z] = self.object.transform.matrix3.to_cols_array_2d().map(DVec3::from);
        let turned = y.cross(z) * normal.x + z.cross(x) * normal.y + x.cross(y) * normal.z;
        let is_mirrored = x.dot(y.cross(z)) < 0.0;
        Some((if is_mirrored { -turned } else { turned }).try_normalize()?.as_vec3())
    }
}
