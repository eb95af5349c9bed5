//! `tilerast render`.

mod look_flags;
mod names;
mod outputs;
mod report;
mod rule_flags;
mod views;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use look_flags::LookFlags;
use names::{Naming, Taken};
use outputs::{Files, Image, OutputFlags};
use report::Report;
use rule_flags::RuleFlags;
use tilerast::io::{Loaded, PointFiles};
use tilerast::{Camera, Error, Frame, Renderer, Scene, Shading, Uploaded};
use views::{ViewFlags, Views};

use super::read_flags::ReadFlags;
use super::{Common, Failure, Outcome, point_job, print};

const EXAMPLES: &str = "\
Examples:
  tilerast render bunny.obj
  tilerast render models/*.glb --each --size 256x256 --aa --background transparent -o 'thumbs/{name}.png'
  tilerast render scan.ply --cameras sparse/0 --depth 'depth/{name}.npy' --normals 'normals/{name}.npy'
  tilerast render part.stl --orbit 36 -o 'turn_{view}.png' --write-cameras transforms.json
  tilerast render survey.laz --value intensity --point-size 3 --legend";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Render {
    /// Meshes, point clouds and scene files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Draw each input by itself, and go on after a bad one; outputs' names hold {name}
    #[arg(long)]
    each: bool,
    /// Print each stage's time, and where the primitives went, for the first view
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    look: LookFlags,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    views: ViewFlags,
    #[command(flatten)]
    read: ReadFlags,
}

/// Inputs that are drawn together, and where their results go.
struct Job<'a> {
    inputs: &'a [PathBuf],
    files: Files,
}

/// What the jobs of a run share.
struct Run<'a> {
    flags: &'a Render,
    renderer: Renderer,
    views: Views,
    taken: Taken,
    shading: Shading,
}

impl Render {
    pub(super) fn run(&self, common: &Common) -> Outcome {
        let views = self.views.read()?;
        let mut taken = Taken::by_inputs(self.inputs.iter().chain(self.views.file()));
        let jobs = self.plan(&views, &mut taken)?;
        let renderer = Renderer::new(common.engine.options())?;
        let run = Run { flags: self, renderer, views, taken, shading: self.look.shading(self.read.names_a_value()) };

        let mut report = Report::new(common.json, jobs.len() * run.views.count());
        for job in jobs {
            let input = &job.inputs[0];
            match run.finish(job, &mut report) {
                Err(Failure::Run(cause) | Failure::Usage(cause)) if self.each => report.add_failure(input, cause),
                outcome => outcome?,
            }
        }
        report.finish(self.inputs.len())
    }

    /// Names and checks every output, before anything is loaded.
    fn plan(&self, views: &Views, taken: &mut Taken) -> Outcome<Vec<Job<'_>>> {
        let groups: Vec<&[PathBuf]> = self.inputs.chunks(if self.each { 1 } else { self.inputs.len() }).collect();
        let input_names = names::of_inputs(groups.iter().map(|inputs| inputs[0].as_path()));
        let job = |(inputs, input_name)| {
            let naming = Naming { input_name, is_one_of_many: self.each, views };
            Ok(Job { inputs, files: self.outputs.plan(&naming, self.look.is_transparent(), taken)? })
        };
        groups.into_iter().zip(input_names).map(job).collect()
    }
}

impl Run<'_> {
    /// Does a job, all of whose files appear or none.
    fn finish(&self, Job { inputs, mut files }: Job, report: &mut Report) -> Outcome {
        let (flags, progress) = (self.flags, report.progress());
        let images: Vec<_> = files.views.iter_mut().map(Mutex::new).collect();
        let (uploaded, cameras) = self.draw(inputs, |uploaded, view, frame| {
            let picture = || self.renderer.picture(uploaded, &frame, &self.shading, flags.look.samples());
            let mut images = images[view].lock().unwrap_or_else(PoisonError::into_inner);
            images.iter_mut().try_for_each(|image| flags.outputs.write(image, &frame, picture))?;
            if images.iter().any(Image::is_picture) && self.views.count() == 1 && !flags.each {
                flags.rules.advise_on_point_size(&frame);
            }
            progress.inc(1);
            Ok(())
        })?;
        let profile = flags.stats.then(|| self.renderer.profile(&uploaded, &cameras[0])).transpose()?;
        report.warn(self.renderer.take_warnings());
        files.write_cameras(&cameras)?;
        report.add_written(files.commit()?);
        profile.into_iter().for_each(|profile| report.add_profile(&inputs[0], &uploaded, profile));
        Ok(())
    }

    /// Where inputs become frames: `each` gets that of every view, with its number.
    fn draw(
        &self,
        inputs: &[PathBuf],
        each: impl Fn(&Uploaded, usize, Frame) -> Result<(), Error> + Sync,
    ) -> Outcome<(Uploaded, Vec<Camera>)> {
        if let Some(files) = self.streamed(inputs)? {
            return self.stream(&files, inputs, each);
        }
        let loaded = self.load(inputs)?;
        let cameras = self.views.cameras(&loaded, inputs)?;
        let frames = cameras.len() as u64 * u64::from(self.flags.look.samples());
        let uploaded = self.renderer.upload_for(loaded.scene(), frames)?;
        self.renderer.render_views(&uploaded, &cameras, |view, frame| each(&uploaded, view, frame))?;
        Ok((uploaded, cameras))
    }

    /// The inputs, if they are big point files and one pass over them is all that is asked for.
    fn streamed(&self, inputs: &[PathBuf]) -> Outcome<Option<PointFiles>> {
        if self.views.count() > 1 || self.flags.stats || self.flags.look.needs_geometry() {
            return Ok(None);
        }
        Ok(PointFiles::open_if_large(inputs, &self.flags.read.options())?.map(point_job::with_progress))
    }

    fn stream(
        &self,
        files: &PointFiles,
        inputs: &[PathBuf],
        each: impl Fn(&Uploaded, usize, Frame) -> Result<(), Error>,
    ) -> Outcome<(Uploaded, Vec<Camera>)> {
        let mut outline = files.outline(&self.flags.read.options())?;
        self.flags.rules.apply(outline.scene_mut())?;
        let (cameras, scene) = (self.views.cameras(&outline, inputs)?, outline.scene());
        let mut stream = self.renderer.stream(&cameras[0], scene.point_rule(), scene.point_size())?;
        print::warnings(files.push_to(&mut stream)?);
        let nothing = self.renderer.upload_for(&Scene::new(), 1)?;
        each(&nothing, 0, stream.finish()?)?;
        Ok((nothing, cameras))
    }

    fn load(&self, inputs: &[PathBuf]) -> Outcome<Loaded> {
        let mut loaded = tilerast::io::load(inputs, &self.flags.read.options())?;
        print::warnings(loaded.warnings());
        self.taken.check_inputs(loaded.files())?;
        self.flags.rules.apply(loaded.scene_mut())?;
        Ok(loaded)
    }
}
