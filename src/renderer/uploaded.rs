//! A scene where its back end wants it.

use std::sync::Arc;

use super::Device;
use crate::base::sync::Lazy;
use crate::gpu::{DeviceInfo, Residence, Resident};
use crate::prepare::{PackedScene, PreparedScene, TASK_INSTANCES};
use crate::resolve::AttributeCache;

/// A scene that is ready to be drawn from any camera, in any [`View`](crate::View). Later changes to the
/// [`Scene`](crate::Scene) do not reach it. Clones share everything.
#[derive(Clone)]
pub struct Uploaded(Arc<Contents>);

struct Contents {
    scene: Arc<PreparedScene>,
    on_gpu: Option<OnGpu>,
    /// Once this is set, the CPU draws.
    on_cpu: Lazy<PackedScene>,
}

/// What a GPU has of a scene.
pub(super) struct OnGpu {
    pub device: Arc<Device>,
    pub residence: Residence,
    pub attributes: AttributeCache,
}

impl OnGpu {
    pub fn resident(&self) -> Option<&Resident> {
        if let Residence::Device(resident) = &self.residence { Some(resident) } else { None }
    }

    /// Whether the host has enough to do for a frame's keys to share that out among its threads.
    pub fn takes_threads(&self, scene: &PreparedScene) -> bool {
        self.resident().is_none() || scene.source.objects.len() > TASK_INSTANCES
    }
}

impl Uploaded {
    pub(super) fn on_cpu(scene: Arc<PreparedScene>, packed: PackedScene) -> Self {
        let uploaded = Self(Arc::new(Contents { scene, on_gpu: None, on_cpu: Lazy::default() }));
        uploaded.0.on_cpu.get_or_make(|| packed);
        uploaded
    }

    pub(super) fn on_gpu(scene: Arc<PreparedScene>, device: Arc<Device>, residence: Residence) -> Self {
        let on_gpu = Some(OnGpu { device, residence, attributes: AttributeCache::default() });
        Self(Arc::new(Contents { scene, on_gpu, on_cpu: Lazy::default() }))
    }

    /// The GPU that draws this scene, or nothing if the CPU does.
    pub fn device(&self) -> Option<&DeviceInfo> {
        self.gpu().map(|on_gpu| &on_gpu.device.gpu.info)
    }

    /// The GPU memory that its geometry takes, in bytes.
    pub fn device_bytes(&self) -> u64 {
        self.0.on_gpu.as_ref().map_or(0, |on_gpu| match &on_gpu.residence {
            Residence::Device(resident) => resident.bytes,
            Residence::Host(_, mirror) => mirror.bytes,
        })
    }

    /// What assigns its primitives to tiles, if a GPU draws it.
    pub(crate) fn binner(&self) -> Option<&'static str> {
        self.gpu().map(|on_gpu| if on_gpu.resident().is_some() { "gpu" } else { "cpu" })
    }

    pub(super) fn scene(&self) -> &Arc<PreparedScene> {
        &self.0.scene
    }

    pub(super) fn gpu(&self) -> Option<&OnGpu> {
        self.0.on_gpu.as_ref().filter(|_| self.0.on_cpu.get().is_none())
    }

    /// Its clusters, if the host has them, whatever draws them.
    pub(super) fn on_host(&self) -> Option<&PackedScene> {
        match &self.0.on_gpu {
            Some(OnGpu { residence: Residence::Host(packed, _), .. }) => Some(packed),
            _ => self.0.on_cpu.get(),
        }
    }

    /// The clusters for the CPU back end, which are made anew if a GPU had them.
    pub(super) fn move_to_cpu(&self) -> &PackedScene {
        let earlier = self.on_host().map(|packed| (&*self.0.scene, packed));
        self.0.on_cpu.get_or_make(|| PackedScene::new(&self.0.scene, false, earlier))
    }
}

impl std::fmt::Debug for Uploaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Uploaded").field("device", &self.device().map(|device| &device.name)).finish_non_exhaustive()
    }
}
