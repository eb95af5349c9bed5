//! One renderer for each way of drawing.

use std::io::Write;
use std::sync::LazyLock;

use tilerast::{Backend, Binner, Camera, Error, Frame, Options, Renderer, Scene};

/// The least that a buffer may be limited to.
pub const SMALL_BUFFERS: u64 = 256 << 10;

/// A renderer on the GPU, if there is one. CI sets `TILERAST_REQUIRE_GPU`, which makes its lack a failure.
pub fn gpu(options: Options) -> Option<Renderer> {
    match Renderer::new(options.backend(Backend::Gpu)) {
        Ok(renderer) => {
            assert_eq!(renderer.take_warnings(), [""; 0]);
            Some(renderer)
        }
        Err(Error::Device(cause))
            if cause.contains("no adapter") && std::env::var_os("TILERAST_REQUIRE_GPU").is_none() =>
        {
            // Not `eprintln!`, which the test harness would swallow.
            _ = writeln!(std::io::stderr(), "\n*** SHADER TESTS SKIPPED: {cause} ***");
            None
        }
        Err(error) => panic!("{error}"),
    }
}

pub fn cpu() -> Renderer {
    Renderer::new(Options::new().backend(Backend::Cpu)).unwrap()
}

pub struct Engine {
    pub name: &'static str,
    pub renderer: Renderer,
    /// One frame leaves geometry as it is, and many get it sorted.
    pub frames: u64,
}

impl Engine {
    pub fn render(&self, scene: &Scene, camera: &Camera) -> Frame {
        self.renderer.render(&self.renderer.upload_for(scene, self.frames).unwrap(), camera).unwrap()
    }
}

pub static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
    let on_cpu = |threads| Renderer::new(Options::new().backend(Backend::Cpu).threads(threads)).ok();
    let checked = || Options::new().shader_checks();
    let engines = [
        ("cpu, one thread", on_cpu(1), 1),
        ("cpu, five threads, sorted", on_cpu(5), u64::MAX),
        ("gpu", gpu(Options::new()), 1),
        ("gpu, small buffers, sorted", gpu(checked().buffer_limit(SMALL_BUFFERS)), u64::MAX),
        ("gpu, no atomics", gpu(checked().without_atomics().groupshared(1024)), u64::MAX),
        ("gpu, cpu binner", gpu(checked().binner(Binner::Cpu)), 1),
    ];
    engines
        .into_iter()
        .filter_map(|(name, renderer, frames)| Some(Engine { name, renderer: renderer?, frames }))
        .collect()
});

#[track_caller]
pub fn assert_same_bits(found: &Frame, expected: &Frame, name: &str) {
    let bits = |frame: &Frame| -> Vec<_> {
        let measures =
            frame.depth().into_iter().zip(frame.values()).map(|(depth, value)| (depth.to_bits(), value.to_bits()));
        frame.ids().into_iter().zip(frame.objects()).zip(measures).collect()
    };
    let width = expected.size()[0] as usize;
    assert_eq!(found.size(), expected.size(), "{name}");
    for (pixel, (found, expected)) in bits(found).into_iter().zip(bits(expected)).enumerate() {
        assert_eq!(found, expected, "{name}: ((id, object), (depth, value)) at {}, {}", pixel % width, pixel / width);
    }
}

/// The frame, which every engine has drawn to the same bits.
#[track_caller]
pub fn render(scene: &Scene, camera: &Camera) -> Frame {
    let expected = ENGINES[0].render(scene, camera);
    for engine in &ENGINES[1..] {
        assert_same_bits(&engine.render(scene, camera), &expected, engine.name);
    }
    expected
}

pub fn scene_of(object: impl Into<tilerast::Object>) -> Scene {
    let mut scene = Scene::new();
    scene.add(object);
    scene
}

/// A camera for which x and y are pixels from the frame's top left corner, and z is the depth.
pub fn pixel_camera(width: u32, height: u32) -> tilerast::CameraBuilder {
    let [x, y] = [width, height].map(|side| -f64::from(side) / 2.0);
    let pose = [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, y], [0.0, 0.0, 1.0, 0.0]];
    Camera::builder().size(width, height).pose(pose).ortho(height.into())
}

pub fn covered(frame: &Frame) -> usize {
    frame.ids().iter().filter(|&&id| id >= 0).count()
}
