//! A GPU that has been opened and checked, and the list of those there are.

use std::sync::Arc;

use super::pool::Pool;
use super::self_check;
use crate::base::options::GpuOptions;
use crate::error::{Error, Result};
use crate::gpu::{self, DeviceInfo, Gpu};

pub(super) struct Device {
    pub gpu: Arc<Gpu>,
    pub gives_same_bits: bool,
    pub canvases: Pool<gpu::Canvas>,
}

impl Device {
    pub fn open(adapter: &wgpu::Adapter, options: &GpuOptions) -> Result<Self> {
        let gpu = Arc::new(Gpu::open(adapter, options)?);
        Ok(Self { gives_same_bits: self_check::gives_same_bits(&gpu)?, gpu, canvases: Pool::default() })
    }

    pub fn open_best(options: &GpuOptions) -> Result<Self> {
        let advice = "no adapter was found; install a Vulkan driver (on Debian, mesa-vulkan-drivers and libvulkan1) \
                      or use the cpu back end";
        Self::open(gpu::adapters().first().ok_or_else(|| Error::Device(advice.into()))?, options)
    }

    pub fn canvas(&self) -> gpu::Canvas {
        self.canvases.take().unwrap_or_else(|| gpu::Canvas::new(&self.gpu))
    }

    pub fn arithmetic_fault(&self) -> Option<String> {
        (!self.gives_same_bits).then(|| format!("{} fails the arithmetic self-check", self.gpu.info.name))
    }
}

/// An adapter, and what came of trying it.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DeviceReport {
    /// What it is, and its limits.
    #[cfg_attr(feature = "formats", serde(flatten))]
    pub info: DeviceInfo,
    /// Whether it opened, and drew a test scene to the same bits as the CPU.
    pub self_check: bool,
    /// Why not, if it did not.
    pub fault: Option<String>,
    /// Whether [`Backend::Auto`](crate::Backend::Auto) takes it for big jobs.
    pub auto: bool,
}

/// Opens and checks every adapter that can run the shaders. [`Backend::Gpu`](crate::Backend::Gpu) takes the first.
pub fn devices() -> Vec<DeviceReport> {
    let report = |(rank, adapter)| {
        let opened = Device::open(adapter, &GpuOptions::default());
        let fault = opened.map_or_else(|error| Some(error.to_string()), |device| device.arithmetic_fault());
        let info = gpu::describe(adapter);
        DeviceReport { auto: rank == 0 && !info.software && fault.is_none(), self_check: fault.is_none(), info, fault }
    };
    gpu::adapters().iter().enumerate().map(report).collect()
}
