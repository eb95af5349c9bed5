//! Checking that a device computes as the CPU does.
//!
//! WGSL promises neither correct rounding nor that a compiler leaves the order of operations alone. So a device draws
//! small, awkward scenes with the very kernels that it will use, and every bit must match. Compiling a kernel takes
//! time, so each check waits for the first job that needs its kernels.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::receiver::{Arrival, Receiver, Request};
use super::{Device, Renderer, Shared};
use crate::base::options::{Backend, Options};
use crate::base::profile::Probe;
use crate::base::random::{hash, unit};
use crate::base::sync::{Lazy, Threads, lock};
use crate::error::{Error, Result};
use crate::prepare::PreparedScene;
use crate::resolve::shade::Shading;
use crate::resolve::{Detail, Image, Images, Target};
use crate::scene::camera::Camera;
use crate::scene::{Cloud, Mesh, Point, PointRule, Rect, Scene, Texture, ValueType, View};

pub(super) const CONSEQUENCE: &str = "its results may differ from those of other devices";

const TRIANGLES: u32 = 600;
const POINTS: u32 = 6000;

/// Kernels that are checked together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Check {
    Triangles,
    Masks,
    Points,
    Select,
    Refit,
    ResolveIds,
    ResolveSurface,
    ResolveColor,
}

/// Whether a device has passed each check that it has had.
pub(super) type Verdicts = [Lazy<bool>; Check::ALL.len()];

impl Check {
    pub const ALL: [Self; 8] = [
        Self::Triangles,
        Self::Masks,
        Self::Points,
        Self::Select,
        Self::Refit,
        Self::ResolveIds,
        Self::ResolveSurface,
        Self::ResolveColor,
    ];

    /// Those that drawing a scene takes, beyond [`Check::Triangles`], which every device has when it opens.
    pub fn of_scene(scene: &PreparedScene) -> impl Iterator<Item = Self> + use<> {
        let masks = (!scene.cutouts.is_empty()).then_some(Self::Masks);
        masks.into_iter().chain((!scene.clouds.is_empty()).then_some(Self::Points))
    }

    pub fn of_resolving(detail: Detail) -> Self {
        match detail {
            Detail::Ids => Self::ResolveIds,
            Detail::Surface => Self::ResolveSurface,
            Detail::Color | Detail::SmoothColor => Self::ResolveColor,
        }
    }

    /// What a renderer makes of the check's job.
    pub fn run(self, renderer: &Renderer) -> Result<Vec<u64>> {
        let [perspective, orthographic] = cameras([48, 32])?;
        let at_rest = [View::new(perspective), View::new(orthographic)];
        let mesh_scene = |mesh: Mesh| Scene::new().add(mesh).clone();
        let all_but = |left_out: &[Image]| Image::ALL.into_iter().filter(|image| !left_out.contains(image)).collect();
        match self {
            Self::Triangles => keys(renderer, &mesh_scene(awkward_mesh()?), u64::MAX, &at_rest),
            Self::Masks => keys(renderer, &mesh_scene(with_holes(awkward_mesh()?)?), 2, &at_rest),
            Self::Points => points(renderer),
            Self::Select => {
                let uploaded = renderer.upload(Scene::new().add(awkward_cloud()))?;
                Ok(renderer.select(&uploaded, &Rect::screen(&perspective, [3.3, 2.1, 40.7, 20.2]))?.mask()?.to_vec())
            }
            Self::Refit => {
                let moved: Vec<_> = (0..3 * TRIANGLES).map(corner).map(|[x, y, z]| [y, 1.1 * z, x]).collect();
                keys(renderer, &mesh_scene(awkward_mesh()?), 2, &at_rest.map(|view| view.vertices(0, &moved)))
            }
            Self::ResolveIds => {
                images(renderer, vec![Image::Ids, Image::Objects, Image::Depth, Image::Distance], &at_rest)
            }
            Self::ResolveSurface => images(renderer, all_but(&[Image::Color]), &at_rest),
            Self::ResolveColor => images(renderer, all_but(&[]), &at_rest),
        }
    }
}

/// What is wrong with a device, if it fails a check. Each is run once.
pub(super) fn fault(device: &Arc<Device>, check: Check) -> Result<Option<String>> {
    let renderer = |backend, device| {
        let (options, shared) = (Options::new(), Shared::default());
        shared.device.get_or_make(|| device);
        Renderer { options, backend, threads: Threads::default(), probe: Probe::EveryStage, shared: shared.into() }
    };
    let passes = device.verdicts[check as usize].get_or_try(|| {
        let mut on_gpu = renderer(Backend::Gpu, Some(device.clone()));
        on_gpu.options.gpu = device.gpu.options.clone();
        Ok(check.run(&on_gpu)? == check.run(&renderer(Backend::Cpu, None))?)
    })?;
    Ok((!passes).then(|| format!("{} fails the arithmetic self-check ({check:?})", device.gpu.info.name)))
}

/// The keys of each view, of a scene that is uploaded for so many frames.
fn keys(renderer: &Renderer, scene: &Scene, frames: u64, views: &[View]) -> Result<Vec<u64>> {
    let receiver = KeyCollector { request: Request { wants_keys: true, ..Request::default() }, keys: Mutex::default() };
    renderer.drive(&renderer.upload_for(scene, frames)?, views, &receiver)?;
    Ok(std::mem::take(&mut *lock(&receiver.keys)).into_values().flatten().collect())
}

struct KeyCollector {
    request: Request<'static>,
    keys: Mutex<BTreeMap<usize, Vec<u64>>>,
}

impl<'a> Receiver<'a> for KeyCollector {
    type Error = Error;

    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn receive(&self, view: usize, arrival: Arrival<'_, 'a>) -> Result<()> {
        let keys = arrival.keys.into_buffer();
        lock(&self.keys).insert(view, keys.triangles.into_iter().chain(keys.points).flatten().collect());
        Ok(())
    }
}

/// Points by each rule: in tiers, in the bins, and from the host. The frame is small enough for them to fill its tiles.
fn points(renderer: &Renderer) -> Result<Vec<u64>> {
    let (views, mut scene, mut all) = (cameras([20, 12])?.map(View::new), Scene::new(), Vec::new());
    let corners = [[-1.0, -1.0, 0.1], [0.3, -0.2, 0.0], [-0.1, 0.4, -0.3]];
    scene.add(Mesh::new(corners, [[0, 1, 2]])?).add(awkward_cloud());
    for (rule, size, frames) in [
        (PointRule::Max, 3, u64::MAX),
        (PointRule::Nearest, 1, u64::MAX),
        (PointRule::Min, 6, 2),
        (PointRule::Max, 1, 1),
    ] {
        all.extend(keys(renderer, scene.set_point_rule(rule).set_point_size(size)?, frames, &views)?);
    }
    Ok(all)
}

/// All but the picture, whose bits may differ.
fn images(renderer: &Renderer, wanted: Vec<Image>, views: &[View]) -> Result<Vec<u64>> {
    let mesh = awkward_mesh()?.with_uvs(uvs())?.with_normals((0..3 * TRIANGLES).map(in_cube).collect::<Vec<_>>())?;
    let pixels: usize = views.iter().map(|view| view.camera.pixel_count()).sum();
    let mut words: Vec<Vec<u64>> = wanted.iter().map(|image| vec![0; pixels * image.pixel_bytes() / 8]).collect();
    let targets = wanted.iter().zip(&mut words).map(|(&image, words)| Target::new(image, words)).collect();
    let uploaded = renderer.upload_for(Scene::new().add(mesh), 2)?;
    renderer.render_into(&uploaded, views, Images { targets, ..Images::new().shading(&Shading::new()) })?;
    Ok(wanted.into_iter().zip(words).filter(|(image, _)| *image != Image::Color).flat_map(|(_, words)| words).collect())
}

/// Both are inside the scene, so that their planes cut it.
fn cameras([width, height]: [u32; 2]) -> Result<[Camera; 2]> {
    let camera =
        Camera::builder().size(width, height).eye([0.1, 0.2, 0.9]).target([0.03, -0.1, 0.0]).near(0.3).far(1.8);
    Ok([camera.fov(70.0).build()?, camera.ortho(1.1).build()?])
}

fn in_cube(seed: u32) -> [f32; 3] {
    [0, 1, 2].map(|axis| 2.0 * unit(3 * seed + axis) as f32 - 1.0)
}

fn corner(corner: u32) -> [f32; 3] {
    let (centre, offset) = (in_cube(3 * TRIANGLES + corner / 3), in_cube(corner));
    let size = [0.04, 0.1, 0.2, 0.3][(corner / 3 % 4) as usize] * if corner / 3 % 50 == 3 { 4.0 } else { 1.0 };
    [0, 1, 2].map(|axis| centre[axis] + size * offset[axis])
}

/// Triangles of every size all round the camera, so that some are drawn directly, some binned and some clipped.
pub(super) fn awkward_mesh() -> Result<Mesh> {
    let triangles: Vec<[u32; 3]> = (0..TRIANGLES).map(|triangle| [0, 1, 2].map(|k| 3 * triangle + k)).collect();
    Mesh::new((0..3 * TRIANGLES).map(corner).collect::<Vec<_>>(), triangles)
}

pub(super) fn awkward_cloud() -> Cloud {
    let point = |i: u32| Point { position: in_cube(4 * TRIANGLES + i), value: in_cube(i)[0].to_bits() };
    Cloud::new((0..POINTS).map(point).collect::<Vec<_>>(), ValueType::F32)
}

fn uvs() -> Vec<[f32; 2]> {
    (0..3 * TRIANGLES).map(|vertex| in_cube(vertex + 1)).map(|[u, v, _]| [3.0 * u, 3.0 * v]).collect()
}

fn with_holes(mesh: Mesh) -> Result<Mesh> {
    let texels: Vec<[u8; 4]> = (0..61 * 47).map(|texel| hash(texel).to_le_bytes()).collect();
    mesh.with_uvs(uvs())?.with_texture(&Texture::new(61, 47, texels)?.with_alpha_cutoff(0.5)?)
}
