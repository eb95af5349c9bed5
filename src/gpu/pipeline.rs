//! Compiling a kernel.

use super::kernels::{Kernel, Variant};
use super::layout::{Lone, Store};
use crate::base::options::GpuOptions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Uniform,
    Read,
    Write,
}

/// What a kernel binds as group 0: each binding's number, its buffer, and how it is used.
pub(super) fn bindings(kernel: &Kernel, variant: Variant) -> impl Iterator<Item = (u32, Store, Access)> {
    let number = |store: Store| if store == Store::Jobs { Store::MVPS_BINDING } else { store as u32 };
    let access = |store: Store| if store.is_uniform() && store != Store::Jobs { Access::Uniform } else { Access::Read };
    let read = kernel.reads.iter().chain(kernel.variant_reads(variant));
    let read = read.map(move |&store| (number(store), store, access(store)));
    let written = kernel.writes.iter().map(move |&store| (number(store), store, Access::Write));
    let uniforms = (!kernel.brings_job()).then_some((Store::Jobs as u32, Store::Jobs, Access::Uniform));
    uniforms.into_iter().chain(read).chain(written)
}

/// A kernel's name, its variant and its groupshared size.
pub(super) type PipelineKey = (&'static str, (Variant, u32));

#[derive(Clone)]
pub(super) struct Pipeline {
    pub compiled: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Pipeline {
    pub fn compile(
        device: &wgpu::Device,
        options: &GpuOptions,
        page_layout: &wgpu::BindGroupLayout,
        kernel: &Kernel,
        (variant, groupshared): (Variant, u32),
    ) -> Self {
        // Mesa's compilers split it. Others are not known to keep it whole.
        let whole_fma = device.adapter_info().driver == "NVIDIA";
        let (label, text) = (Some(kernel.name), kernel.source(variant, groupshared, whole_fma));
        #[cfg(test)]
        let text = options.mutation.map_or(text.clone(), |(right, wrong)| text.replace(right, wrong));
        let checks = match options.shader_checks {
            true => wgpu::ShaderRuntimeChecks::checked(),
            false => wgpu::ShaderRuntimeChecks::unchecked(),
        };
        let descriptor = wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(text.into()) };
        // SAFETY: without checks, a shader must keep its indices in bounds, end its loops and not divide by zero. Ours
        // index only by what the host packed into clusters, by pixels and tiles cut to the window, and by slots
        // compared with a capacity; their loops count up to those same numbers. Refitting, resolving and masks index by
        // the triangles that keys name, by their checked vertices, and by texels that are wrapped into their texture. A
        // chart's tables are the host's, and are read by cells that are cut to the window. New vertices and those in
        // clip space are only numbers to compute with, and their count has been checked. A copy's two bindings have one
        // length. The checks cost up to 40 % of a frame.
        let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };

        let layout = buffer_layout(device, bindings(kernel, variant).map(|(number, _, access)| (number, access)));
        let groups = [Some(&layout), Some(page_layout)];
        let bind_group_layouts = &groups[..1 + usize::from(kernel.has_page)];
        let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts,
                immediate_size: if kernel.brings_job() { size_of::<Lone>() as u32 } else { 0 },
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
        Self { compiled, layout }
    }
}

pub(super) fn entry_of(binding: u32, slice: wgpu::BufferSlice) -> wgpu::BindGroupEntry {
    let (buffer, offset, size) = (slice.buffer(), slice.offset(), wgpu::BufferSize::new(slice.size()));
    wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size }),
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
