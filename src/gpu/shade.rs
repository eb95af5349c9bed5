//! Shading the keys that a frame has left on the GPU.

use rayon::prelude::*;

use super::canvas::Canvas;
use super::device::Gpu;
use super::kernel::{KernelId, Kind, Stage};
use super::layout::Job;
use super::source::Source;
use super::surfaces::{ABSENT, MeshRecord, PaintRecord, Surfaces};
use super::window::windows;
use super::workspace::{Dispatch, NO_OBJECTS, Store};
use crate::base::shared::shared_struct;
use crate::error::Result;
use crate::prepare::appearance::PackedNormal;
use crate::prepare::catalog::Catalog;
use crate::resolve::shade::lighting::{self, Lamp};
use crate::resolve::shade::surface::{self, Instance};
use crate::resolve::shade::{Rgba, Shading, Style, sampler};
use crate::scene::camera::Camera;

/// The room that the shader has for lights, which is as many as a scene file can have.
const MAX_LAMPS: usize = 8;

shared_struct! {
    /// The settings of a picture. The lamps follow them in one buffer, and then the instances.
    pub(super) struct Settings {
        background: u32,
        style: u32,
        lamps: u32,
        instances: u32,
    }
}

/// What only the shading stage needs to be told.
pub(super) fn declare(source: &mut Source) {
    source.declare::<Settings>().declare::<Lamp>().declare::<Instance>();
    source.declare::<MeshRecord>().declare::<PaintRecord>();
    source
        .constant("ABSENT", ABSENT)
        .constant("MAX_LAMPS", MAX_LAMPS)
        .constant("UNLIT", Style::Unlit as u32)
        .constant("WIREFRAME", Style::Wireframe as u32)
        .constant("NORMAL_SCALE", PackedNormal::SCALE)
        .constant("AMBIENT", lighting::AMBIENT)
        .constant("SKY_SHARE", lighting::SKY_SHARE)
        .constant("GLOSS", lighting::GLOSS)
        .constant("GLOSS_SQUARINGS", lighting::GLOSS_SQUARINGS)
        .constant("TAPS", sampler::TAPS)
        .constant("WIRE_REACH", surface::WIRE_REACH)
        .constant("WIRE_DARKNESS", surface::WIRE_DARKNESS);
}

fn look_bytes(instances: usize) -> u64 {
    (size_of::<Settings>() + size_of::<[Lamp; MAX_LAMPS]>() + instances * size_of::<Instance>()) as u64
}

impl Gpu {
    /// Whether a frame has a surface whose keys all stay on the GPU, and the settings of its picture fit there.
    pub fn can_shade(&self, catalog: &Catalog, camera: &Camera) -> bool {
        !catalog.meshes.is_empty()
            && windows(catalog.view(camera).viewport.window, self.buffer_limit).len() == 1
            && catalog.scene.lights.len() <= MAX_LAMPS
            && look_bytes(catalog.meshes.drawables.len()) <= self.buffer_limit
    }
}

impl Canvas {
    /// The meshes of the frame that was drawn last, on the background. [`Gpu::can_shade`] must hold for it.
    pub fn surface_color(
        &mut self,
        catalog: &Catalog,
        surfaces: &Surfaces,
        camera: &Camera,
        shading: &Shading,
    ) -> Result<Vec<Rgba>> {
        let view = catalog.view(camera);
        let instances = surface::instances(catalog, camera, &view);
        let mut lamps = lighting::lamps(&catalog.scene.lights, camera);
        let settings = Settings {
            background: u32::from_le_bytes(shading.background),
            style: shading.style as u32,
            lamps: lamps.len() as u32,
            instances: instances.len() as u32,
        };
        lamps.resize(MAX_LAMPS, Lamp::default());
        let look = [bytemuck::bytes_of(&settings), bytemuck::cast_slice(&lamps), bytemuck::cast_slice(&instances)];

        let (workspace, bytes, tiles) = (&mut self.workspace, 4 * camera.pixel_count(), view.viewport.tiles());
        workspace.gpu.clone().guarded(|| {
            workspace.reserve(Store::Look, look_bytes(instances.len()));
            workspace.reserve(Store::Picture, bytes as u64);
            workspace.write(Store::Look, 0, look)?;
            workspace.write_job(&Job { viewport: view.viewport, ..Job::default() }, NO_OBJECTS)?;
            workspace.run(&[Dispatch {
                kernel: KernelId(Stage::Shade, Kind::Triangles),
                page: Some(&surfaces.bind_group),
                groups: [tiles.width() as u32, tiles.height() as u32],
            }]);
            workspace.read(Store::Picture, bytes, |bytes| {
                bytes.as_chunks().0.par_iter().with_min_len(1 << 17).copied().collect()
            })
        })
    }
}
