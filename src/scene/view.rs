//! A camera, and what has moved in the scene for its frame.

use glam::DAffine3;
use rayon::prelude::*;

use super::camera::Camera;
use super::object::{Geometry, Object, affine_from_rows};
use super::{Bounds, check_extent};
use crate::error::{Error, Result};

/// One frame of an uploaded scene: its camera, and the objects that are moved or deformed in it.
///
/// The frame has the same bits as that of a scene that was built this way. Nothing lasts beyond the view. Objects are
/// numbered in the order that they were [added](crate::Scene::add).
#[derive(Clone)]
#[must_use]
pub struct View<'a> {
    pub(crate) camera: Camera,
    pub(crate) poses: Vec<(usize, DAffine3)>,
    pub(crate) vertices: Vec<(usize, NewPositions<'a>)>,
}

#[derive(Clone, Copy)]
pub(crate) enum NewPositions<'a> {
    F32(&'a [[f32; 3]]),
    F64(&'a [[f64; 3]]),
}

impl NewPositions<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::F32(positions) => positions.len(),
            Self::F64(positions) => positions.len(),
        }
    }

    /// The same for views that borrow the same array, which is then measured and uploaded once.
    pub fn identity(self) -> (usize, usize) {
        match self {
            Self::F32(positions) => (positions.as_ptr().addr(), size_of_val(positions)),
            Self::F64(positions) => (positions.as_ptr().addr(), size_of_val(positions)),
        }
    }
}

impl<'a> View<'a> {
    /// The scene as it was uploaded, seen by `camera`.
    pub fn new(camera: Camera) -> Self {
        Self { camera, poses: Vec::new(), vertices: Vec::new() }
    }

    /// Moves an object, as [`Object::transformed`] would: the transform applies after the one that it has.
    pub fn pose(mut self, object: usize, rows: [[f64; 4]; 3]) -> Self {
        self.poses.push((object, affine_from_rows(rows)));
        self
    }

    /// Gives the vertices of an object's mesh new positions. Other instances of the mesh keep theirs, and ids stay.
    ///
    /// Normals follow the new shape: any that the mesh was given do not apply. For smooth shading, vertices that the
    /// mesh was built with in one place stay joined, and no others join.
    pub fn vertices(self, object: usize, positions: &'a [[f32; 3]]) -> Self {
        self.with_positions(object, NewPositions::F32(positions))
    }

    /// As [`vertices`](Self::vertices), for positions that need f64. They take an extra pass on the host.
    pub fn vertices_f64(self, object: usize, positions: &'a [[f64; 3]]) -> Self {
        self.with_positions(object, NewPositions::F64(positions))
    }

    fn with_positions(mut self, object: usize, positions: NewPositions<'a>) -> Self {
        self.vertices.retain(|&(earlier, _)| earlier != object);
        self.vertices.push((object, positions));
        self
    }

    /// Finds what does not suit a scene with these objects.
    pub(crate) fn check(&self, objects: &[Object]) -> Result<()> {
        let refuse = |cause: String| Err(Error::Geometry(cause));
        let mut named = self.poses.iter().map(|pose| pose.0).chain(self.vertices.iter().map(|vertices| vertices.0));
        if let Some(object) = named.find(|&object| object >= objects.len()) {
            return refuse(format!("there is no object {object}: the scene has {}", objects.len()));
        }
        if let Some((object, _)) = self.poses.iter().find(|(_, pose)| !pose.is_finite()) {
            return refuse(format!("the pose of object {object} is not finite"));
        }
        for &(object, positions) in &self.vertices {
            let Geometry::Mesh(mesh) = &objects[object].geometry else {
                return refuse(format!("object {object} is a cloud, and only a mesh takes new vertices"));
            };
            let (given, expected) = (positions.len(), mesh.0.source_count);
            if given != expected {
                return refuse(format!("there are {given} positions for the {expected} vertices of object {object}"));
            }
            if let NewPositions::F64(positions) = positions {
                check_extent(Bounds::of(positions.par_iter().with_min_len(1 << 14).map(|&position| position.into())))?;
            }
        }
        Ok(())
    }
}

impl From<Camera> for View<'_> {
    fn from(camera: Camera) -> Self {
        Self::new(camera)
    }
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "View({:?}, {} moved, {} deformed)", self.camera, self.poses.len(), self.vertices.len())
    }
}
