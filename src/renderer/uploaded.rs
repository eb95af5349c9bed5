//! A scene where its back end wants it.

use std::sync::{Arc, OnceLock};

use super::device::Device;
use crate::gpu::{DeviceInfo, Supply, Surfaces};
use crate::prepare::appearance::in_isolation;
use crate::prepare::catalog::Catalog;
use crate::prepare::cluster::Clustered;
use crate::resolve::shade::Shading;
use crate::resolve::{Frame, Kept, Keys};
use crate::scene::camera::Camera;

/// A scene that is ready to be drawn from any camera. Later changes to the [`Scene`](crate::Scene) do not reach it.
pub struct Uploaded {
    pub(super) catalog: Arc<Catalog>,
    gpu: Option<(Arc<Device>, Supply)>,
    /// Once this is set, the CPU draws.
    on_cpu: OnceLock<Clustered>,
    /// What a GPU shades from, without smooth normals and with them. Each is uploaded for the first picture that
    /// needs it, and is `None` if it does not fit.
    surfaces: [OnceLock<Option<Surfaces>>; 2],
}

impl Uploaded {
    pub(super) fn on_cpu(catalog: Arc<Catalog>, clustered: Clustered) -> Self {
        Self { catalog, gpu: None, on_cpu: clustered.into(), surfaces: Default::default() }
    }

    pub(super) fn on_gpu(catalog: Arc<Catalog>, device: Arc<Device>, supply: Supply) -> Self {
        Self { catalog, gpu: Some((device, supply)), on_cpu: OnceLock::new(), surfaces: Default::default() }
    }

    /// The GPU that draws this scene, or nothing if the CPU does.
    pub fn device(&self) -> Option<&DeviceInfo> {
        self.gpu().map(|(device, _)| &device.gpu.info)
    }

    /// The GPU memory that its geometry takes, in bytes.
    pub fn device_bytes(&self) -> u64 {
        if let Some((_, Supply::Resident(resident))) = &self.gpu { resident.bytes } else { 0 }
    }

    pub(super) fn gpu(&self) -> Option<(&Device, &Supply)> {
        self.gpu.as_ref().filter(|_| self.on_cpu.get().is_none()).map(|(device, supply)| (&**device, supply))
    }

    /// The clusters on the host, which are made anew if a GPU had them.
    pub(super) fn move_to_cpu(&self) -> &Clustered {
        self.on_cpu.get_or_init(|| in_isolation(|| Clustered::new(&self.catalog, false)))
    }

    /// What the GPU needs for this picture, if it can shade it.
    pub(super) fn surfaces(&self, camera: &Camera, shading: &Shading) -> Option<&Surfaces> {
        let (device, _) = self.gpu().filter(|(device, _)| device.gpu.can_shade(&self.catalog, camera))?;
        let with_normals = shading.style.has_smooth_normals();
        let upload = || in_isolation(|| Surfaces::upload(&device.gpu, &self.catalog, with_normals).ok());
        self.surfaces[usize::from(with_normals)].get_or_init(upload).as_ref()
    }

    pub(super) fn frame(&self, camera: &Camera, keys: Keys) -> Frame {
        let catalog = self.catalog.clone();
        Frame { view: catalog.view(camera), catalog, camera: *camera, keys, kept: Kept::default() }
    }
}

impl std::fmt::Debug for Uploaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Uploaded").field("device", &self.device().map(|device| &device.name)).finish_non_exhaustive()
    }
}
