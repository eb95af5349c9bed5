//! Jobs as users wait for them: from a change in the scene to ids and depth in ordinary arrays.

use std::collections::HashMap;
use std::f64::consts::TAU;

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, Vec3};
use rayon::prelude::*;

use super::geometry::{HEIGHT, WIDTH};
use crate::base::random::unit;
use crate::error::{Error, Result};
use crate::renderer::{Renderer, Uploaded};
use crate::resolve::Images;
use crate::scene::camera::Camera;
use crate::scene::{Bounds, Geometry, Mesh, Scene, View};

/// Where the middle of the mesh is, for a camera at the origin.
const CENTRE: DVec3 = DVec3::new(0.0, 0.0, 3.2);
const FOCAL_LENGTH_IN_HEIGHTS: f64 = 1.4;
const POSES: u32 = 1024;
const POSE_SIDE: u32 = 256;
/// Runs take turns among this many shapes, which are made beforehand.
const SHAPES: u32 = 4;
/// Subdividing stops short of what a machine's memory is likely to hold.
const MOST_TRIANGLES: u64 = 1 << 28;

/// What is new in each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Camera,
    Pose,
    Vertices,
    Faces,
    /// Many poses, in small frames.
    Poses,
}

impl Change {
    pub fn cameras(self) -> Result<Vec<Camera>> {
        let (width, height, count) =
            if self == Self::Poses { (POSE_SIDE, POSE_SIDE, POSES) } else { (WIDTH, HEIGHT, 1) };
        let (focal, centre) = (FOCAL_LENGTH_IN_HEIGHTS * f64::from(height), |side| f64::from(side - 1) / 2.0);
        let camera = Camera::builder().size(width, height).intrinsics(focal, focal, centre(width), centre(height));
        Ok(vec![camera.pose(rows(DAffine3::IDENTITY)).build()?; count as usize])
    }
}

/// The meshes of a scene as one, in front of the camera, with each triangle split into four so many times.
pub(super) fn staged(scene: &Scene, subdivisions: u32) -> Result<Scene> {
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for object in &scene.objects {
        let Geometry::Mesh(mesh) = &object.geometry else { continue };
        let (first, placement) = (positions.len() as u32, object.placement());
        triangles.extend(mesh.0.triangles.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        let stored = mesh.0.vertices.positions.iter().map(|&position| Vec3::from(position).as_dvec3());
        positions.extend(stored.map(|position| placement.transform_point3(position)));
    }
    match (triangles.len() as u64).saturating_mul(4u64.saturating_pow(subdivisions)) {
        0 => return Err(Error::Geometry("there is no triangle to time".into())),
        1..=MOST_TRIANGLES => (0..subdivisions).for_each(|_| triangles = subdivided(&mut positions, &triangles)),
        count => {
            return Err(Error::Limit(format!("that would be {count} triangles, and the limit is {MOST_TRIANGLES}")));
        }
    }
    let bounds = Bounds::of(positions.par_iter().copied());
    let scale = DVec3::new(2.0, -2.0, -2.0) / bounds.size().max_element();
    let staged = positions.iter().map(|&position| ((position - bounds.centre()) * scale + CENTRE).as_vec3().to_array());
    Ok(Scene::new().add(Mesh::new(staged.collect::<Vec<_>>(), triangles)?).clone())
}

/// Adds a vertex in the middle of each edge.
fn subdivided(positions: &mut Vec<DVec3>, triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut middles = HashMap::new();
    let mut middle = |a: u32, b: u32| {
        *middles.entry([a.min(b), a.max(b)]).or_insert_with(|| {
            positions.push((positions[a as usize] + positions[b as usize]) / 2.0);
            positions.len() as u32 - 1
        })
    };
    let quarters = |&[a, b, c]: &[u32; 3]| {
        let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
        [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
    };
    triangles.iter().flat_map(quarters).collect()
}

/// A job's inputs and its arrays, which are kept from run to run.
pub(super) struct WholeJob<'a> {
    change: Change,
    cameras: &'a [Camera],
    triangles: &'a [[u32; 3]],
    /// The first is the mesh's own.
    shapes: Vec<Vec<[f32; 3]>>,
    pub ids: Vec<i64>,
    pub depth: Vec<f32>,
    barycentrics: Option<Vec<[f32; 3]>>,
}

impl<'a> WholeJob<'a> {
    /// `scene` has been [staged].
    pub fn new(change: Change, scene: &'a Scene, cameras: &'a [Camera], has_barycentrics: bool) -> Self {
        let Geometry::Mesh(mesh) = &scene.objects[0].geometry else { unreachable!("a staged scene is one mesh") };
        let wavy = |shape: u32| {
            let sway = |&[x, y, z]: &[f32; 3]| [x + 0.02 * shape as f32 * (4.0 * y + shape as f32).sin(), y, z];
            mesh.0.vertices.positions.par_iter().map(sway).collect()
        };
        let pixels = cameras.iter().map(Camera::pixel_count).sum();
        Self {
            change,
            cameras,
            triangles: &mesh.0.triangles,
            shapes: (0..SHAPES).map(wavy).collect(),
            ids: vec![0; pixels],
            depth: vec![0.0; pixels],
            barycentrics: has_barycentrics.then(|| vec![[0.0; 3]; pixels]),
        }
    }

    /// Run 0 shows the mesh as it is, or in the first poses. `shifted` moves a camera a little.
    pub fn run(
        &mut self,
        renderer: &Renderer,
        uploaded: &Uploaded,
        run: u32,
        shifted: impl Fn(&Camera) -> Camera,
    ) -> Result<()> {
        let (view, shape) = (View::new(shifted(&self.cameras[0])), &self.shapes[(run % SHAPES) as usize]);
        let mut uploaded = uploaded.clone();
        let views = match self.change {
            Change::Camera => vec![view],
            Change::Pose => vec![view.pose(0, turned(DQuat::from_rotation_y(0.01 * f64::from(run % 32))))],
            Change::Vertices => vec![view.vertices(0, shape)],
            Change::Faces => {
                uploaded = renderer.update(&uploaded, Scene::new().add(Mesh::new(shape.clone(), self.triangles)?))?;
                vec![view]
            }
            Change::Poses => {
                (0..POSES).map(|pose| view.clone().pose(0, turned(any_way(run % 64 * POSES + pose)))).collect()
            }
        };
        let images = Images::new().ids(&mut self.ids).depth(&mut self.depth);
        let images = self.barycentrics.iter_mut().fold(images, |images, weights| images.barycentrics(weights));
        renderer.render_into(&uploaded, &views, images)
    }
}

/// A random rotation, with every one equally likely (Shoemake 1992).
fn any_way(seed: u32) -> DQuat {
    let [share, first, second] = [0, 1, 2].map(|i| unit(3 * seed + i));
    let ((x, y), (z, w)) = ((TAU * first).sin_cos(), (TAU * second).sin_cos());
    let (outer, inner) = ((1.0 - share).sqrt(), share.sqrt());
    DQuat::from_xyzw(outer * x, outer * y, inner * z, inner * w)
}

/// The pose that turns the mesh about its middle.
fn turned(rotation: DQuat) -> [[f64; 4]; 3] {
    rows(DAffine3::from_mat3_translation(DMat3::from_quat(rotation), CENTRE - rotation * CENTRE))
}

fn rows(transform: DAffine3) -> [[f64; 4]; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).to_array())
}
