//! The table of instances: which geometry each object shows, where, and under which ordinals.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use crate::error::{Error, Result};
use crate::scene::{Bounds, CloudData, Geometry, Scene, Vertices};

/// The most triangles, and the most points, that a scene can hold, instances included: a tie must not be 0.
const MAX_PRIMITIVES: u64 = u32::MAX as u64;

/// A thread takes this many instances at a time.
pub(crate) const TASK_INSTANCES: usize = 512;

/// Each kind has its own keys. Triangles are finished first, and points then compete wherever those do not hide them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum PrimitiveKind {
    Triangles,
    Points,
}

/// An object, as far as drawing it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    /// From its geometry's own coordinates to the world.
    pub transform: DAffine3,
    /// From its anchored positions to the world.
    pub model: DAffine3,
    /// What is subtracted from each stored position before anything else is done with it.
    pub anchor: Vec3,
    pub has_residuals: bool,
    /// Whether any of its triangles is single-sided.
    pub has_single_sided: bool,
    /// Whether this view leaves it out.
    pub is_hidden: bool,
    /// The scene's number for the object.
    pub object: u32,
    /// Its place among the geometries of its kind.
    pub geometry: u32,
    /// The ordinal of its first primitive. Ordinals run on through the instances of a kind.
    pub first_ordinal: u32,
}

/// How the positions of a mesh or a cloud are stored.
#[derive(Clone, Copy)]
pub(crate) struct Storage {
    pub origin: DVec3,
    pub anchor: Vec3,
    pub has_residuals: bool,
    /// The box around it, if it is to be anchored at the eye.
    pub follows_eye_within: Option<Bounds>,
}

impl Storage {
    /// Positions that are drawn as they are stored.
    pub fn plain(origin: DVec3) -> Self {
        Self { origin, anchor: Vec3::ZERO, has_residuals: false, follows_eye_within: None }
    }

    /// The place in the geometry's box that is nearest to `eye`, if that is to be the anchor. Each position is then as
    /// precise as f32 is at its distance from there, however far the rest of the geometry reaches.
    fn anchor_near(&self, eye: impl FnOnce() -> DVec3) -> Option<Vec3> {
        let bounds = self.follows_eye_within.filter(|bounds| !bounds.is_empty())?;
        let nearest = Some(eye()).filter(|eye| eye.is_finite())?.clamp(bounds.min, bounds.max) - self.origin;
        // Exact positions stay exact if the anchor is as round as the farthest of them.
        let step = (bounds.reach_from(self.origin).log2().floor() - 22.0).exp2();
        Some(if self.has_residuals { nearest } else { (nearest / step).round() * step }.as_vec3())
    }
}

impl Instance {
    /// The only instance of its kind.
    pub fn alone(storage: Storage, eye: DVec3) -> Self {
        Self::numbered(0, 0, 0).placed(DAffine3::IDENTITY, storage, eye)
    }

    fn numbered(object: u32, geometry: u32, first_ordinal: u32) -> Self {
        let (transform, model, anchor) = (DAffine3::IDENTITY, DAffine3::IDENTITY, Vec3::ZERO);
        let (has_residuals, has_single_sided, is_hidden) = (false, false, false);
        Self { transform, model, anchor, has_residuals, has_single_sided, is_hidden, object, geometry, first_ordinal }
    }

    /// This instance in another place, for a camera at `eye`.
    pub fn placed(self, transform: DAffine3, storage: Storage, eye: DVec3) -> Self {
        let Storage { origin, anchor, has_residuals, .. } = storage;
        let anchor = storage.anchor_near(|| transform.inverse().transform_point3(eye)).unwrap_or(anchor);
        let model = transform * DAffine3::from_translation(origin + anchor.as_dvec3());
        Self { transform, model, anchor, has_residuals, ..self }
    }
}

/// The objects with one kind of primitive.
pub(crate) struct InstanceTable<G> {
    /// In the order of their objects, and so of their ordinals.
    pub instances: Arc<[Instance]>,
    /// Each mesh or cloud once.
    pub geometries: Vec<G>,
    /// The instances of each geometry.
    pub instances_of: Vec<Vec<u32>>,
    pub primitives: u64,
}

impl<G> InstanceTable<G> {
    /// Numbers the objects of this `kind` that have something to draw. `prepare` is called once for each geometry.
    pub(super) fn new(
        scene: &Scene,
        kind: PrimitiveKind,
        mut prepare: impl FnMut(&Geometry) -> Option<G>,
    ) -> Result<Self> {
        let (mut instances, mut geometries, mut instances_of) = (Vec::new(), Vec::new(), Vec::<Vec<u32>>::new());
        let (mut places, mut primitives) = (HashMap::new(), 0);
        for (number, object) in scene.objects.iter().enumerate() {
            let count = primitive_count(&object.geometry);
            let place = places.entry(object.geometry.identity()).or_insert_with(|| {
                geometries.push((count > 0).then(|| prepare(&object.geometry))??);
                instances_of.push(Vec::new());
                Some(geometries.len() - 1)
            });
            let Some(geometry) = *place else { continue };
            instances_of[geometry].push(instances.len() as u32);
            let instance = Instance::numbered(number as u32, geometry as u32, primitives as u32);
            // There is no eye yet. Each view anchors geometry that follows it anew.
            instances.push(instance.placed(object.transform, storage_of(&object.geometry), DVec3::NAN));
            primitives += count as u64;
        }
        if primitives > MAX_PRIMITIVES {
            let unit = if kind == PrimitiveKind::Triangles { "triangles" } else { "points" };
            return Err(Error::Limit(format!("the scene has {primitives} {unit}, and the limit is {MAX_PRIMITIVES}")));
        }
        Ok(Self { instances: instances.into(), geometries, instances_of, primitives })
    }

    pub fn is_empty(&self) -> bool {
        self.instances.is_empty()
    }

    /// The instance of an object, unless that is of the other kind or has nothing to draw.
    pub fn of_object(&self, object: usize) -> Option<usize> {
        self.instances.binary_search_by_key(&object, |instance| instance.object as usize).ok()
    }

    /// The instance that a primitive is in.
    #[inline]
    pub fn of_ordinal(&self, ordinal: u32) -> usize {
        self.instances.partition_point(|instance| instance.first_ordinal <= ordinal) - 1
    }
}

fn primitive_count(geometry: &Geometry) -> usize {
    match geometry {
        Geometry::Mesh(mesh) => mesh.0.triangles.len(),
        Geometry::Cloud(cloud) => cloud.0.points.len(),
    }
}

pub(super) fn storage_of(geometry: &Geometry) -> Storage {
    match geometry {
        Geometry::Mesh(mesh) => Storage::from(&mesh.0.vertices),
        Geometry::Cloud(cloud) => Storage::from(&*cloud.0),
    }
}

impl From<&Vertices<'_>> for Storage {
    fn from(vertices: &Vertices) -> Self {
        Self {
            origin: vertices.origin,
            anchor: vertices.anchor,
            has_residuals: vertices.residuals.is_some(),
            follows_eye_within: vertices.follow_the_eye().then_some(vertices.bounds),
        }
    }
}

impl From<&CloudData> for Storage {
    fn from(cloud: &CloudData) -> Self {
        let has_residuals = cloud.residuals.is_some();
        Self {
            has_residuals,
            follows_eye_within: has_residuals.then(|| cloud.extent().bounds),
            ..Self::plain(cloud.origin)
        }
    }
}
