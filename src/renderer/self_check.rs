//! Checking that a device computes as the CPU does.
//!
//! WGSL promises neither correct rounding nor that a compiler leaves the order of operations alone. So each device
//! draws a small, awkward scene with the very kernels that it will use, and every key must match.

use std::sync::Arc;

use crate::base::options::Binner;
use crate::base::profile::{Probe, Profile};
use crate::base::random::unit;
use crate::cpu;
use crate::error::Result;
use crate::gpu::{self, Gpu, Resident, Supply};
use crate::prepare::catalog::Catalog;
use crate::prepare::cluster::Clustered;
use crate::scene::camera::Camera;
use crate::scene::{Cloud, Mesh, Point, PointRule, Scene, ValueType};

const TRIANGLES: u32 = 600;
const POINTS: u32 = 2000;

pub(super) fn gives_same_bits(gpu: &Arc<Gpu>) -> Result<bool> {
    let catalog = Catalog::new(&awkward_scene()?)?;
    let camera =
        Camera::builder().size(96, 64).eye([0.1, 0.2, 0.9]).target([0.03, -0.1, 0.0]).fov(70.0).near(0.3).far(1.8);
    let view = catalog.view(&camera.build()?);
    let clustered = Clustered::new(&catalog, false);

    let mut on_cpu = cpu::Canvas::default();
    on_cpu.draw(&catalog, &clustered, &view, &mut Profile::default());
    let supply = match gpu.options.binner {
        Some(Binner::Cpu) => Supply::Host(clustered),
        _ => Supply::Resident(Resident::upload(gpu, &clustered)?),
    };
    let mut on_gpu = gpu::Canvas::new(gpu);
    on_gpu.draw(&catalog, &supply, &view, Probe::Nothing, &mut Profile::default())?;
    Ok(on_gpu.keys()? == on_cpu.keys())
}

/// Triangles of every size all round the camera, so that some are drawn directly, some binned and some clipped.
pub(super) fn awkward_scene() -> Result<Scene> {
    let in_cube = |seed: u32| [0, 1, 2].map(|axis| 2.0 * unit(3 * seed + axis) as f32 - 1.0);
    let corner = |corner: u32| {
        let (centre, offset) = (in_cube(3 * TRIANGLES + corner / 3), in_cube(corner));
        let size = [0.02, 0.05, 0.1, 0.2][(corner / 3 % 4) as usize] * if corner / 3 % 50 == 3 { 4.0 } else { 1.0 };
        [0, 1, 2].map(|axis| centre[axis] + size * offset[axis])
    };
    let triangles: Vec<[u32; 3]> = (0..TRIANGLES).map(|triangle| [0, 1, 2].map(|k| 3 * triangle + k)).collect();
    let points: Vec<Point> = (0..POINTS).map(|i| Point { position: in_cube(4 * TRIANGLES + i), value: i }).collect();

    let mut scene = Scene::new();
    scene.add(Mesh::new((0..3 * TRIANGLES).map(corner).collect::<Vec<_>>(), triangles)?);
    scene.add(Cloud::new(points, ValueType::U32)).set_point_rule(PointRule::Nearest);
    Ok(scene)
}
