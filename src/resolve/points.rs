//! What a pixel shows of a point.

use glam::{DAffine3, DVec3, Vec3};

use crate::prepare::{PosedScene, PrimitiveKind};
use crate::scene::camera::Camera;
use crate::scene::{CloudData, Geometry};

/// All that the images need of a point, so that it can outlive the chunk of a stream that it came in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PointHit {
    pub id: u64,
    pub value: f64,
    /// The scene's number for its object.
    pub object: u32,
    pub depth: f32,
    /// From the eye, if the camera has a lens.
    pub distance: f32,
    /// In its cloud's own coordinates.
    pub position: [f32; 3],
    /// The object's colour, if that has one, and else the point's own.
    pub color: Option<[u8; 3]>,
    /// Whether `color` is the object's, which is shown whatever the rule.
    pub is_painted: bool,
}

impl PointHit {
    /// A point with no colour, of object 0.
    #[inline]
    pub fn new(camera: &Camera, transform: &DAffine3, position: DVec3, id: u64, value: f64) -> Self {
        let seen = camera.world_to_camera.transform_point3(transform.transform_point3(position));
        let (depth, distance) = (seen.z as f32, if camera.lens.is_some() { seen.length() as f32 } else { 0.0 });
        Self {
            id,
            value,
            object: 0,
            depth,
            distance,
            position: position.as_vec3().into(),
            color: None,
            is_painted: false,
        }
    }

    #[inline]
    pub fn in_cloud(camera: &Camera, transform: &DAffine3, cloud: &CloudData, point: usize, first_id: u64) -> Self {
        let residual = cloud.residuals.as_ref().map_or(Vec3::ZERO, |residuals| residuals[point].into());
        let position = Vec3::from(cloud.points[point].position).as_dvec3() + residual.as_dvec3() + cloud.origin;
        let color = cloud.colors.as_ref().map(|colors| colors[point]);
        Self { color, ..Self::new(camera, transform, position, first_id + point as u64, cloud.value(point)) }
    }

    /// The point of a scene that a key names, unless the key is that of an empty pixel.
    #[inline]
    pub(super) fn of_key(posed: &PosedScene, key: u64) -> Option<Self> {
        let ordinal = (key != 0).then_some(!(key as u32))?;
        let instance = &posed.instances(PrimitiveKind::Points)[posed.scene.clouds.of_ordinal(ordinal)];
        let object = &posed.scene.source.objects[instance.object as usize];
        let Geometry::Cloud(cloud) = &object.geometry else { return None };
        let point = (ordinal - instance.first_ordinal) as usize;
        let hit = Self::in_cloud(&posed.camera, &instance.transform, &cloud.0, point, object.first_id);
        Some(Self {
            object: instance.object,
            color: object.color.or(hit.color),
            is_painted: object.color.is_some(),
            ..hit
        })
    }
}
