//! The way in: choosing a back end, uploading a scene and drawing it.

mod choice;
mod device;
mod picture;
mod pool;
mod selection;
mod self_check;
mod stream;
mod views;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use device::Device;
pub use device::{DeviceReport, devices};
use pool::Pool;
pub use selection::Selection;
pub use stream::Stream;

use crate::camera::Camera;
use crate::catalog::Catalog;
use crate::cluster::Clustered;
use crate::cpu;
use crate::error::{Error, Result};
use crate::frame::{Frame, Kept, Keys};
use crate::gpu::{self, DeviceInfo, Resident, Supply};
use crate::options::{Backend, Binner, Options};
use crate::profile::{Probe, Profile};
use crate::scene::Scene;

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

/// A scene that is ready to be drawn from any camera. Later changes to the [`Scene`] do not reach it.
pub struct Uploaded {
    catalog: Arc<Catalog>,
    place: Place,
    surfaces: picture::SurfaceCache,
}

enum Place {
    Cpu(Clustered),
    Gpu(Arc<Device>, Supply),
}

/// A finished frame that still lies where it was drawn.
#[must_use]
pub struct Drawn<'a> {
    renderer: &'a Renderer,
    uploaded: &'a Uploaded,
    camera: Camera,
    /// The one that `uploaded` draws on. It goes back to its pool when this is dropped.
    cpu_canvas: Option<cpu::Canvas>,
    gpu_canvas: Option<gpu::Canvas>,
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
            let place = match self.device_if(|is_open| choice::gpu_repays(&catalog, frames, is_open)) {
                Some(device) => self.place_on(device, clustered, choice::streaming_repays(&catalog, frames))?,
                None => Place::Cpu(clustered),
            };
            Ok(Uploaded { catalog, place, surfaces: Default::default() })
        })
    }

    fn place_on(&self, device: Arc<Device>, clustered: Clustered, streams: bool) -> Result<Place> {
        let binner = self.options.gpu.binner.unwrap_or_default();
        if binner == Binner::Cpu || binner == Binner::Auto && streams {
            return Ok(Place::Gpu(device, Supply::Host(clustered)));
        }
        match Resident::upload(&device.gpu, &clustered) {
            Ok(resident) => Ok(Place::Gpu(device, Supply::Resident(resident))),
            Err(error) if binner == Binner::Gpu => Err(error),
            Err(error) if self.backend == Backend::Gpu => {
                self.warn(format!("{error}; the scene stays on the host, and is streamed for each frame"));
                Ok(Place::Gpu(device, Supply::Host(clustered)))
            }
            Err(error) => {
                self.warn(format!("{error}; the CPU draws instead"));
                Ok(Place::Cpu(clustered))
            }
        }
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
        let mut drawn = Drawn { renderer: self, uploaded, camera: *camera, cpu_canvas: None, gpu_canvas: None };
        self.install(|| {
            match &uploaded.place {
                Place::Cpu(clustered) => {
                    let canvas = drawn.cpu_canvas.insert(self.canvases.take().unwrap_or_default());
                    canvas.draw(catalog, clustered, &view, profile);
                }
                Place::Gpu(device, supply) => {
                    // A canvas that fails is dropped, not reused: its buffers may be invalid.
                    let mut canvas = device.canvas();
                    canvas.draw(catalog, supply, &view, probe, profile)?;
                    drawn.gpu_canvas = Some(canvas);
                }
            }
            Ok(drawn)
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

impl Uploaded {
    /// The GPU that draws this scene, or nothing if the CPU does.
    pub fn device(&self) -> Option<&DeviceInfo> {
        match &self.place {
            Place::Cpu(_) => None,
            Place::Gpu(device, _) => Some(&device.gpu.info),
        }
    }

    /// The GPU memory that its geometry takes, in bytes.
    pub fn device_bytes(&self) -> u64 {
        if let Place::Gpu(_, Supply::Resident(resident)) = &self.place { resident.bytes } else { 0 }
    }

    fn frame(&self, camera: &Camera, keys: Keys) -> Frame {
        Frame {
            catalog: self.catalog.clone(),
            camera: *camera,
            view: self.catalog.view(camera),
            keys,
            kept: Kept::default(),
        }
    }
}

impl Drawn<'_> {
    /// Brings the frame to the host.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn read(mut self) -> Result<Frame> {
        let keys = self.renderer.install(|| match &mut self.gpu_canvas {
            Some(canvas) => canvas.keys().inspect_err(|_| self.gpu_canvas = None),
            None => Ok(self.cpu_canvas.as_ref().map(cpu::Canvas::keys).unwrap_or_default()),
        })?;
        Ok(self.uploaded.frame(&self.camera, keys))
    }
}

impl Drop for Drawn<'_> {
    fn drop(&mut self) {
        if let Some(canvas) = self.cpu_canvas.take() {
            self.renderer.canvases.give_back(canvas);
        }
        if let (Some(canvas), Place::Gpu(device, _)) = (self.gpu_canvas.take(), &self.uploaded.place) {
            device.canvases.give_back(canvas);
        }
    }
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Renderer").field("options", &self.options).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Uploaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Uploaded").field("device", &self.device().map(|device| &device.name)).finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Drawn<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Drawn").field("camera", &self.camera).finish_non_exhaustive()
    }
}
