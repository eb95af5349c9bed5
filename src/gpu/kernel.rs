//! The compute pipelines, each compiled when a frame first needs it.

use super::device::Gpu;
use super::layout::Binding;
use super::source::Source;
use crate::raster::binning::BATCH;
use crate::raster::setup::{Splat, Triangle};
use crate::resolve::Keys;

/// Which layer of a frame a kernel works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Triangles,
    Points,
}

impl Kind {
    /// The size of a primitive in the queue.
    pub fn queued_bytes(self) -> u64 {
        (if self == Self::Points { size_of::<Splat>() } else { size_of::<Triangle>() }) as u64
    }

    pub fn layer_of(self, keys: &mut Keys) -> &mut Option<Vec<u64>> {
        if self == Self::Points { &mut keys.points } else { &mut keys.surface }
    }

    /// The size of `Staged` in `shaders/parts/primitive.wgsl`.
    fn staged_bytes(self) -> u32 {
        if self == Self::Points { 16 } else { 64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    Begin,
    /// Clusters to primitives; `direct` draws the small ones at once.
    Setup {
        direct: bool,
    },
    /// Draws what the host has kept of streamed points.
    Splats,
    Select,
    Floors,
    Clip,
    Bin,
    Tile,
    /// The tile shader for triangles that have alpha masks.
    MaskedTile,
    Shade,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct KernelId(pub Stage, pub Kind);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Uniform,
    Read,
    Write,
}

impl KernelId {
    /// The shader's file, which also names the stage in a profile.
    pub fn name(self) -> &'static str {
        match self {
            Self(Stage::Begin, _) => "begin",
            Self(Stage::Setup { .. }, Kind::Triangles) => "triangles",
            Self(Stage::Setup { .. }, Kind::Points) => "points",
            Self(Stage::Splats, _) => "splats",
            Self(Stage::Select, _) => "select",
            Self(Stage::Floors, _) => "floors",
            Self(Stage::Clip, _) => "clip",
            Self(Stage::Bin, _) => "bin",
            Self(Stage::Tile | Stage::MaskedTile, _) => "tile",
            Self(Stage::Shade, _) => "shade",
        }
    }

    pub fn bindings(self) -> Vec<(Binding, Access)> {
        use Binding::{Bins, ClipQueue, Entries, Job, Keys, Look, Masks, Picture, Queue, Surface, Tally, Transforms};
        let (read, written): (&[Binding], &[Binding]) = match self {
            Self(Stage::Begin, _) => (&[], &[Bins, Keys]),
            Self(Stage::Setup { .. }, Kind::Triangles) => (&[Transforms], &[Bins, Queue, ClipQueue, Keys]),
            Self(Stage::Setup { direct: true }, Kind::Points) => (&[Transforms, Surface, Bins], &[Keys, Tally]),
            Self(Stage::Setup { direct: false }, Kind::Points) => (&[Transforms], &[Bins, Queue]),
            Self(Stage::Splats, _) => (&[Queue, Surface], &[Keys]),
            Self(Stage::Select, _) => (&[Transforms], &[Bins, Queue, Keys]),
            Self(Stage::Floors, _) => (&[Keys], &[Bins]),
            Self(Stage::Clip, _) => (&[Transforms, ClipQueue], &[Bins, Queue]),
            Self(Stage::Bin, _) => (&[Queue], &[Bins, Entries]),
            Self(Stage::Tile, Kind::Triangles) => (&[Bins, Entries, Queue], &[Keys, Tally]),
            Self(Stage::Tile, Kind::Points) => (&[Bins, Entries, Queue, Surface], &[Keys, Tally]),
            Self(Stage::MaskedTile, _) => (&[Bins, Entries, Queue, Masks], &[Keys, Tally]),
            Self(Stage::Shade, _) => (&[Surface, Look], &[Picture]),
        };
        let read = read.iter().map(|&binding| (binding, Access::Read));
        let written = written.iter().map(|&binding| (binding, Access::Write));
        [(Job, Access::Uniform)].into_iter().chain(read).chain(written).collect()
    }

    fn source(self, groupshared: u32) -> String {
        let Self(stage, kind) = self;
        let slots = (groupshared / kind.staged_bytes()).min(BATCH);
        let padding = (groupshared - slots * kind.staged_bytes()).div_ceil(16);

        let mut source = Source::new();
        source.flag("POINTS", kind == Kind::Points).flag("DIRECT", stage == Stage::Setup { direct: true });
        source.flag("READS_BINS", self.bindings().contains(&(Binding::Bins, Access::Read)));
        source.flag("STAGED", slots > 0).constant("SLOTS", slots);
        source.flag("PADDED", padding > 0).constant("PADDING_VECTORS", padding);
        source.flag("MASKED", stage == Stage::MaskedTile);
        if stage == Stage::Shade {
            super::shade::declare(&mut source);
        }
        source.finish(self.name())
    }
}

#[derive(Clone)]
pub(super) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Kernel {
    pub fn compile(gpu: &Gpu, id: KernelId) -> Self {
        let (device, label) = (&gpu.device, Some(id.name()));
        let source = wgpu::ShaderSource::Wgsl(id.source(gpu.sized(id).1).into());
        let checks = match gpu.options.shader_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        // SAFETY: without checks, a shader must keep its indices in bounds, end its loops and not divide by zero.
        // Ours index only by what the host packed into clusters, by pixels and tiles cut to the window, and by slots
        // held against a capacity; their loops count up to those same numbers. Shading and masks index by the
        // triangles that keys name, by their checked vertices, and by texels that are wrapped into their texture.
        // The checks cost up to 40 % of a frame.
        let module =
            unsafe { device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks) };

        let layout = buffer_layout(device, id.bindings().into_iter().map(|(binding, access)| (binding as u32, access)));
        let groups = [Some(&layout), Some(&gpu.page_layout)];
        let bind_group_layouts =
            &groups[..if matches!(id.0, Stage::Setup { .. } | Stage::Select | Stage::Shade) { 2 } else { 1 }];
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts,
                immediate_size: 0,
            })),
            module: &module,
            entry_point: Some("main"),
            // The shaders write all workgroup memory that they read, and zeroing the padding would cost time.
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Self { pipeline, layout }
    }
}

pub(super) fn buffer_layout(
    device: &wgpu::Device,
    bindings: impl Iterator<Item = (u32, Access)>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, access)| {
        let ty = match access {
            Access::Uniform => wgpu::BufferBindingType::Uniform,
            _ => wgpu::BufferBindingType::Storage { read_only: access == Access::Read },
        };
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    };
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &bindings.map(entry).collect::<Vec<_>>(),
    })
}

#[cfg(test)]
mod tests {
    use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
    use wgpu::naga::{AddressSpace, Module, front::wgsl};

    use super::*;

    fn validated(id: KernelId, groupshared: u32) -> Module {
        let text = id.source(groupshared);
        let module = wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{id:?}: {}", error.emit_to_string(&text)));
        let is_direct = matches!(id.0, Stage::Setup { direct: true } | Stage::Splats);
        let capabilities = if is_direct { Capabilities::all() } else { Capabilities::default() };
        if let Err(error) = Validator::new(ValidationFlags::all(), capabilities).validate(&module) {
            panic!("{id:?}: {}", error.emit_to_string(&text));
        }
        module
    }

    fn workgroup_bytes(module: &Module) -> u32 {
        let shared = module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::WorkGroup);
        shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum()
    }

    #[test]
    fn only_direct_drawing_needs_more_than_core_wgsl() {
        let setups = [true, false].map(|direct| Stage::Setup { direct });
        for stage in [Stage::Begin, Stage::Splats, Stage::Select, Stage::Floors, Stage::Bin, Stage::Tile]
            .into_iter()
            .chain(setups)
        {
            for kind in [Kind::Triangles, Kind::Points] {
                assert_eq!(validated(KernelId(stage, kind), 4096).entry_points.len(), 1);
            }
        }
        for stage in [Stage::Clip, Stage::MaskedTile, Stage::Shade] {
            assert_eq!(validated(KernelId(stage, Kind::Triangles), 4096).entry_points.len(), 1);
        }
    }

    #[test]
    fn the_tile_shader_holds_the_groupshared_memory_asked_for() {
        for kind in [Kind::Triangles, Kind::Points] {
            for bytes in [0, 16, 48, 64, 1000, 1024, 4096, 16384, 49152] {
                let module = validated(KernelId(Stage::Tile, kind), bytes);
                assert_eq!(workgroup_bytes(&module), bytes.next_multiple_of(16), "{kind:?}");
            }
        }
    }
}
