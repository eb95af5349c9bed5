//! The way in: choosing a back end, uploading a scene and drawing it.

mod choice;
mod device;
mod drawn;
#[cfg(test)]
mod failure_tests;
mod picture;
mod pool;
mod selection;
mod self_check;
mod stream;
mod uploaded;
mod views;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use device::Device;
pub use device::{DeviceReport, devices};
pub use drawn::Drawn;
use drawn::Holder;
use pool::Pool;
pub use selection::Selection;
pub use stream::Stream;
pub use uploaded::Uploaded;

use crate::base::options::{Backend, Binner, Options};
use crate::base::profile::{Probe, Profile};
use crate::cpu;
use crate::error::{Error, Result};
use crate::gpu::{self, Resident, Supply};
use crate::prepare::catalog::Catalog;
use crate::prepare::cluster::Clustered;
use crate::resolve::Frame;
use crate::scene::Scene;
use crate::scene::camera::Camera;

/// Draws scenes. It can be shared between threads, and keeps its buffers from one frame to the next.
///
/// ```
/// use tilerast::{Camera, Mesh, Options, Renderer, Scene};
///
/// let mut scene = Scene::new();
/// scene.add(Mesh::new([[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]], [[0, 1, 2]])?);
/// let camera = Camera::builder().size(3, 3).eye([0.0, 0.0, 4.0]).target([0.0; 3]).build()?;
///
/// let renderer = Renderer::new(Options::new())?;
/// let uploaded = renderer.upload(&scene)?;
/// let frame = renderer.render(&uploaded, &camera)?;
/// assert_eq!((frame.ids()[4], frame.depth()[4]), (0, 4.0));
/// # Ok::<(), tilerast::Error>(())
/// ```
pub struct Renderer {
    options: Options,
    backend: Backend,
    threads: Option<rayon::ThreadPool>,
    /// Under `Backend::Auto` it is opened by the first job that repays that, and stays `None` if there is none to use.
    device: OnceLock<Option<Arc<Device>>>,
    canvases: Pool<cpu::Canvas>,
    warnings: Mutex<Vec<String>>,
}

impl Renderer {
    /// A renderer. With [`Backend::Gpu`] this opens the device, which takes about half a second.
    ///
    /// # Errors
    /// If the options contradict each other or exceed the device's limits, or a GPU is asked for and there is none.
    pub fn new(options: Options) -> Result<Self> {
        let backend = options.implied_backend()?;
        let threads = options.threads.map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
        let threads = threads.transpose().map_err(|error| Error::Options(format!("cannot start threads: {error}")))?;
        let renderer = Self {
            options,
            backend,
            threads,
            device: OnceLock::new(),
            canvases: Pool::default(),
            warnings: Mutex::default(),
        };
        if backend == Backend::Gpu {
            let device = renderer.install(|| Device::open_best(&renderer.options.gpu))?;
            if let Some(fault) = device.arithmetic_fault() {
                renderer.warn(format!("{fault}: its results may differ from those of other devices"));
            }
            renderer.device.get_or_init(|| Some(Arc::new(device)));
        }
        Ok(renderer)
    }

    /// Prepares a scene for any number of frames.
    ///
    /// # Errors
    /// If the scene is beyond a limit, or a GPU that was asked for fails.
    pub fn upload(&self, scene: &Scene) -> Result<Uploaded> {
        self.upload_for(scene, u64::MAX)
    }

    /// Prepares a scene only as far as about this many frames repay: for few, geometry is not sorted, and
    /// [`Backend::Auto`] starts no GPU. It can still be drawn any number of times, with the same results.
    ///
    /// # Errors
    /// As for [`upload`](Self::upload).
    pub fn upload_for(&self, scene: &Scene, frames: u64) -> Result<Uploaded> {
        self.install(|| {
            let catalog = Arc::new(Catalog::new(scene)?);
            let clustered = Clustered::new(&catalog, choice::sorting_repays(frames));
            let Some(device) = self.device_if(|is_open| choice::gpu_repays(&catalog, frames, is_open)) else {
                return Ok(Uploaded::on_cpu(catalog, clustered));
            };
            let binner = self.options.gpu.binner.unwrap_or_default();
            if binner == Binner::Cpu || binner == Binner::Auto && choice::streaming_repays(&catalog, frames) {
                return Ok(Uploaded::on_gpu(catalog, device, Supply::Host(clustered)));
            }
            match Resident::upload(&device.gpu, &clustered) {
                Ok(resident) => Ok(Uploaded::on_gpu(catalog, device, Supply::Resident(resident))),
                Err(error) if binner == Binner::Auto && self.backend == Backend::Gpu => {
                    self.warn(format!("{error}; the scene stays on the host, and is streamed for each frame"));
                    Ok(Uploaded::on_gpu(catalog, device, Supply::Host(clustered)))
                }
                Err(error) => self.excuse(error).map(|()| Uploaded::on_cpu(catalog, clustered)),
            }
        })
    }

    /// A GPU's failure is the job's only if the user asked for a GPU. Otherwise it is a warning.
    fn excuse(&self, error: Error) -> Result<()> {
        if self.backend == Backend::Gpu {
            return Err(error);
        }
        self.warn(format!("{error}; the CPU draws instead"));
        Ok(())
    }

    /// What a GPU did with `uploaded`, or nothing if it failed and the CPU has the scene from now on.
    fn or_fall_back<T>(&self, uploaded: &Uploaded, result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|error| {
            self.excuse(error)?;
            uploaded.move_to_cpu();
            Ok(None)
        })
    }

    /// The GPU for a job, if it is to have one. `repays` is told whether the device is open already.
    fn device_if(&self, repays: impl FnOnce(bool) -> bool) -> Option<Arc<Device>> {
        if self.backend == Backend::Cpu || self.backend == Backend::Auto && !repays(self.device.get().is_some()) {
            return None;
        }
        if self.device.get().is_none() {
            // Opened outside the cell: the self-check runs on rayon, which may hand this thread another such call.
            let device = self.open_hardware().map(Arc::new);
            self.device.get_or_init(|| device);
        }
        self.device.get()?.clone()
    }

    #[cfg(feature = "studies")]
    pub(crate) fn open_gpu(&self) -> Option<Arc<gpu::Gpu>> {
        self.device_if(|is_open| is_open).map(|device| device.gpu.clone())
    }

    fn open_hardware(&self) -> Option<Device> {
        let adapter = gpu::adapters().first().filter(|adapter| !gpu::describe(adapter).software)?;
        let opened = Device::open(adapter, &self.options.gpu).map_err(|error| error.to_string());
        let checked = opened.and_then(|device| device.arithmetic_fault().map_or(Ok(device), Err));
        checked.inspect_err(|fault| self.warn(format!("{fault}; the CPU draws instead"))).ok()
    }

    /// Draws a frame and brings it to the host.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn render(&self, uploaded: &Uploaded, camera: &Camera) -> Result<Frame> {
        self.draw(uploaded, camera)?.read()
    }

    /// Draws a frame, waits until it is finished, and leaves it where it is.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn draw<'a>(&'a self, uploaded: &'a Uploaded, camera: &Camera) -> Result<Drawn<'a>> {
        self.draw_probing(uploaded, camera, Probe::Nothing, &mut Profile::default())
    }

    /// Draws a frame three times, to learn where its primitives and its time go.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn profile(&self, uploaded: &Uploaded, camera: &Camera) -> Result<Profile> {
        // Buffers grow during a first frame, which would count some work twice.
        drop(self.draw(uploaded, camera)?);
        let (mut timed, mut profile) = (Profile::default(), Profile::default());
        drop(self.draw_probing(uploaded, camera, Probe::Time, &mut timed)?);
        drop(self.draw_probing(uploaded, camera, Probe::Count, &mut profile)?);
        profile.stages = timed.stages;
        profile.primitives = uploaded.catalog.meshes.primitives + uploaded.catalog.clouds.primitives;
        profile.culled = profile.primitives.saturating_sub(profile.direct + profile.binned);
        Ok(profile)
    }

    fn draw_probing<'a>(
        &'a self,
        uploaded: &'a Uploaded,
        camera: &Camera,
        probe: Probe,
        profile: &mut Profile,
    ) -> Result<Drawn<'a>> {
        let (catalog, view) = (&uploaded.catalog, uploaded.catalog.view(camera));
        self.install(|| {
            if let Some((device, supply)) = uploaded.gpu() {
                // A canvas that fails is dropped, not reused: its buffers may be invalid.
                let mut canvas = device.canvas();
                if self.or_fall_back(uploaded, canvas.draw(catalog, supply, &view, probe, profile))?.is_some() {
                    return Ok(Drawn::new(self, uploaded, camera, Holder::Gpu(device, canvas)));
                }
            }
            let mut canvas = self.canvases.take().unwrap_or_default();
            canvas.draw(catalog, uploaded.move_to_cpu(), &view, profile);
            Ok(Drawn::new(self, uploaded, camera, Holder::Cpu(canvas)))
        })
    }

    /// Takes the warnings that have come up since the last call, such as that a GPU could not be used.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn warn(&self, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub(crate) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.threads {
            Some(threads) => threads.install(work),
            None => work(),
        }
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}
