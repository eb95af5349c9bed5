//! Finding adapters, and what they can do.

use super::tuning::GROUP;

/// What direct drawing needs.
pub(super) const ATOMICS: wgpu::Features =
    wgpu::Features::SHADER_INT64.union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX);
/// The most storage buffers that one of the shaders binds.
const STORAGE_BUFFERS: u32 = 8;

/// A GPU, or a program that acts as one.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name.
    pub name: String,
    /// The API that reaches it, such as `vulkan`.
    pub api: String,
    /// The driver and its version.
    pub driver: String,
    /// Whether it is a program on the CPU, such as lavapipe. [`Backend::Auto`](crate::Backend::Auto) never takes one.
    pub software: bool,
    /// The largest storage binding, in bytes.
    pub max_binding_bytes: u64,
    /// The most workgroup memory, in bytes.
    pub max_groupshared_bytes: u32,
    /// Whether it has 64-bit atomics, which small triangles and points are fastest with.
    pub atomics_64: bool,
    /// Whether it can time its stages.
    pub timestamps: bool,
}

impl DeviceInfo {
    pub(super) fn new(info: wgpu::AdapterInfo, features: wgpu::Features, limits: &wgpu::Limits) -> Self {
        Self {
            software: info.device_type == wgpu::DeviceType::Cpu,
            name: info.name,
            api: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            max_groupshared_bytes: limits.max_compute_workgroup_storage_size,
            atomics_64: features.contains(ATOMICS),
            timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }
}

pub(super) fn can_run_shaders(limits: &wgpu::Limits) -> bool {
    limits.max_storage_buffers_per_shader_stage >= STORAGE_BUFFERS
        && limits.max_compute_invocations_per_workgroup >= GROUP
}

/// The adapters that can run the shaders, the best first. Nothing is kept for the process, as a `fork` would break it.
pub(crate) fn adapters() -> Vec<wgpu::Adapter> {
    let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
    let descriptor = wgpu::InstanceDescriptor { flags: wgpu::InstanceFlags::empty(), ..defaults }.with_env();
    let backends = descriptor.backends;
    let mut adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.retain(|adapter| can_run_shaders(&adapter.limits()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    adapters
}

pub(crate) fn describe(adapter: &wgpu::Adapter) -> DeviceInfo {
    DeviceInfo::new(adapter.get_info(), adapter.features(), &adapter.limits())
}
