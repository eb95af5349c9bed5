//! A device that is lost at each point of a job.

use std::sync::Mutex;

use crate::renderer::self_check::{awkward_cloud, awkward_mesh};
use crate::testing::gpu_renderer;
use crate::{Backend, Camera, Error, Options, Rect, Renderer, Result, Scene, Shading, Uploaded};

/// Does something with an upload, calls `lose` on the way, and gives numbers to compare.
type Job = fn(&Renderer, &Uploaded, &Camera, lose: &(dyn Fn() + Sync)) -> Result<Vec<i64>>;

const JOBS: [(&str, Job); 7] = [
    ("upload", |renderer, uploaded, camera, lose| {
        lose();
        Ok(renderer.render(&renderer.upload(&uploaded.scene().source)?, camera)?.ids())
    }),
    ("draw", |renderer, uploaded, camera, lose| {
        lose();
        Ok(renderer.render(uploaded, camera)?.ids())
    }),
    ("read", |renderer, uploaded, camera, lose| {
        let drawn = renderer.draw(uploaded, camera)?;
        lose();
        Ok(drawn.read()?.ids())
    }),
    ("shade", |renderer, uploaded, camera, lose| {
        renderer.draw(uploaded, camera)?.color(&Shading::new())?;
        let drawn = renderer.draw(uploaded, camera)?;
        lose();
        Ok(drawn.color(&Shading::new())?.into_iter().map(|pixel| u32::from_le_bytes(pixel).into()).collect())
    }),
    ("views", |renderer, uploaded, camera, lose| {
        let sums = Mutex::new(vec![0; 100]);
        lose();
        renderer.render_views(uploaded, &[*camera; 100], |view, frame| {
            let sum: i64 = frame.ids().iter().sum();
            sums.lock().unwrap()[view] += sum;
            Ok::<(), Error>(())
        })?;
        Ok(sums.into_inner().unwrap())
    }),
    ("select", |renderer, uploaded, _, lose| {
        lose();
        Ok(vec![renderer.select(uploaded, &Rect::world([0.0, 0.0, 1.0, 1.0]))?.count()?.cast_signed()])
    }),
    ("mask", |renderer, uploaded, _, lose| {
        let mut selection = renderer.select(uploaded, &Rect::world([0.0, 0.0, 1.0, 1.0]))?;
        lose();
        Ok(vec![selection.count()?.cast_signed()])
    }),
];

#[test]
fn a_lost_device_is_an_error_if_asked_for_and_else_a_warning() {
    let scene = Scene::new().add(awkward_mesh(false).unwrap()).add(awkward_cloud(false).unwrap()).clone();
    let camera = Camera::builder().size(24, 16).fit(&scene).unwrap();
    let on_cpu = Renderer::new(Options::new().backend(Backend::Cpu)).unwrap();
    for (name, job) in JOBS {
        let expected = job(&on_cpu, &on_cpu.upload(&scene).unwrap(), &camera, &|| ()).unwrap();
        for backend in [Backend::Gpu, Backend::Auto] {
            let Some(mut renderer) = gpu_renderer() else { return };
            // As if `Auto` had taken this adapter, which it does not if that is software.
            renderer.backend = backend;
            let uploaded = renderer.upload(&scene).unwrap();
            let device = &uploaded.gpu().unwrap().device.gpu.device;
            match job(&renderer, &uploaded, &camera, &|| device.destroy()) {
                Ok(found) if backend == Backend::Auto => {
                    assert!(found == expected, "{name}");
                    assert!(renderer.take_warnings()[0].ends_with("the CPU draws instead"), "{name}");
                }
                Err(Error::Device(_)) if backend == Backend::Gpu => {}
                other => panic!("{name} under {backend:?}: {other:?}"),
            }
        }
    }
}
