//! `tilerast bench`.

use std::path::{Path, PathBuf};

use tilerast::Renderer;
use tilerast::bench::{Measurement, Workload};
use tilerast::io::Loaded;

use super::camera_flags::CameraFlags;
use super::engine_flags::{EngineFlags, Processor};
use super::read_flags::ReadFlags;
use super::{Common, Failure, Outcome, print};

/// What is timed when nothing is named: the triangle workloads that any machine has the memory for.
const USUAL: [&str; 6] = ["soup-64", "soup-10k", "soup-1m", "sheets-100k", "sheets-2m", "sheets-16m"];
/// The same where a mesh is given.
const USUAL_WHOLE_JOBS: [&str; 4] = ["frame", "repose", "deform", "poses"];

#[derive(clap::Args)]
#[command(after_help = format!("Workloads: {}", Workload::names().collect::<Vec<_>>().join(", ")))]
pub struct Bench {
    /// Workloads by name, or files of your own [default: soup-64 to sheets-16m]
    #[arg(value_name = "WORKLOAD")]
    workloads: Vec<String>,
    /// How many frames are timed [default: as many as take about a second]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Time both binners, the CPU back end and an ordinary render pipeline on the same work
    #[arg(long, conflicts_with_all = ["backend", "binner"])]
    compare: bool,
    /// Print each stage's time, and where the primitives went (JSON always has them)
    #[arg(long)]
    stats: bool,
    /// The mesh that frame, repose, deform, remesh, poses and prepared show [default: a generated one]
    #[arg(long, value_name = "FILE")]
    mesh: Option<PathBuf>,
    /// Split each triangle of that mesh into four, this many times
    #[arg(long, value_name = "N", default_value = "0")]
    subdivide: u32,
    /// Time barycentrics too in all those but prepared, beside ids and depth
    #[arg(long)]
    barycentrics: bool,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Bench {
    pub(super) fn run(&self, common: &Common) -> Outcome {
        let usual = if self.shapes_whole_jobs() { &USUAL_WHOLE_JOBS[..] } else { &USUAL };
        let names: Vec<&str> =
            if self.workloads.is_empty() { usual.into() } else { self.workloads.iter().map(String::as_str).collect() };
        self.check(&names)?;
        let mesh = self.mesh.as_ref().map(|mesh| tilerast::io::load(&[mesh], &self.read.options())).transpose()?;
        mesh.iter().for_each(|mesh| print::warnings(mesh.warnings()));
        let renderers = self.renderers(&common.engine)?;
        let mut all = Vec::new();
        for name in names {
            let workload = match self.shapes_whole_jobs() {
                true => Workload::whole_job(name, mesh.as_ref().map(Loaded::scene), self.subdivide, self.barycentrics)?,
                false => workload(name, &self.camera, &self.read)?,
            };
            let mut report = |measured: Measurement| {
                if !common.json {
                    self.print(&measured, all.is_empty())?;
                }
                all.push(measured);
                Outcome::Ok(())
            };
            for renderer in &renderers {
                report(workload.measure(renderer, self.runs)?)?;
                print::warnings(renderer.take_warnings());
            }
            if renderers.len() > 1 {
                match workload.measure_pipeline(self.runs) {
                    Ok(measured) => measured.into_iter().try_for_each(report)?,
                    Err(error) => print::warnings([format_args!("{name} has no time for a render pipeline: {error}")]),
                }
            }
        }
        if common.json { print::json(&all) } else { Ok(()) }
    }

    fn shapes_whole_jobs(&self) -> bool {
        self.mesh.is_some() || self.subdivide > 0 || self.barycentrics
    }

    /// Finds what is wrong with the command line before the first long run.
    fn check(&self, names: &[&str]) -> Outcome {
        let has_camera = self.camera.builder()? != tilerast::Camera::builder();
        for name in names {
            if is_standard(name) && has_camera {
                return Err(Failure::Usage(format!("{name} has a camera of its own; camera options are for files")));
            }
            if !is_standard(name) && Path::new(name).extension().is_none() && !Path::new(name).exists() {
                Workload::named(name)?;
            }
        }
        Ok(())
    }

    fn renderers(&self, engine: &EngineFlags) -> Outcome<Vec<Renderer>> {
        if !self.compare {
            return Ok(vec![Renderer::new(engine.options())?]);
        }
        let on_gpu = |binner| Renderer::new(EngineFlags { binner: Some(binner), ..engine.clone() }.options());
        let on_cpu = Renderer::new(tilerast::Options::new().backend(tilerast::Backend::Cpu))?;
        match on_gpu(Processor::Gpu) {
            Err(error @ tilerast::Error::Device(_)) => {
                print::warnings([format_args!("{error}; only the CPU is timed")]);
                Ok(vec![on_cpu])
            }
            with_gpu_binner => Ok(vec![with_gpu_binner?, on_gpu(Processor::Cpu)?, on_cpu]),
        }
    }

    fn print(&self, measured: &Measurement, is_first: bool) -> Outcome {
        if is_first {
            print::line(format_args!(
                "{:<22} {:<15} {:>9} {:>9} {:>9} {:>10} {:>9}  {:<16}  device",
                "workload", "back end", "median ms", "min ms", "max ms", "prepare ms", "covered", "checksum"
            ))?;
        }
        let Measurement { workload, median_ms, min_ms, max_ms, prepare_ms, covered, checksum, device, .. } = measured;
        let backend = if measured.binner == Some("cpu") { "gpu, cpu binner" } else { measured.backend };
        print::line(format_args!(
            "{workload:<22} {backend:<15} {median_ms:>9.3} {min_ms:>9.3} {max_ms:>9.3} {prepare_ms:>10.1} \
             {covered:>9}  {checksum}  {device}"
        ))?;
        if measured.views > 1 {
            print::line(format_args!("  {:.0} views a second", measured.views as f64 / median_ms * 1e3))?;
        }
        measured.stats.iter().filter(|_| self.stats).try_for_each(print::profile)
    }
}

pub(super) fn workload(name: &str, camera: &CameraFlags, read: &ReadFlags) -> Outcome<Workload> {
    if is_standard(name) {
        return Ok(Workload::named(name)?);
    }
    let loaded = tilerast::io::load(&[name], &read.options())?;
    print::warnings(loaded.warnings());
    let camera = camera.builder()?.or(loaded.camera()).fit(loaded.scene())?;
    Ok(Workload::custom(name, loaded.into_scene(), camera))
}

pub(super) fn is_standard(name: &str) -> bool {
    Workload::names().any(|standard| standard == name)
}
