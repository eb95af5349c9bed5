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
use tilerast::io::{self, Loaded, PointFiles};
use tilerast::{Camera, Error, Frame, Outlook, Renderer, Scene, Shading, Uploaded};
use views::{ViewFlags, Views};

use super::read_flags::ReadFlags;
use super::{Common, Failure, Outcome, point_job, print};

/// Point files with this many points take about 200 MB to load, so they are streamed where that will do.
const STREAMED_POINTS: u64 = 1 << 22;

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
        let mut taken = Taken::by_inputs(self.inputs.iter().chain(&self.views.files()));
        let jobs = self.plan(&views, &mut taken)?;
        let renderer = Renderer::new(common.engine.options())?;
        let run = Run { flags: self, renderer, views, taken, shading: self.look.shading(self.read.names_a_value()) };

        let mut report = Report::new(common.json, jobs.len() * run.views.count());
        let mut replacing = Vec::new();
        for mut job in jobs {
            let outcome = run.write(&mut job, &mut report);
            // A file that is already there may yet turn out to be the texture of a later input.
            match outcome.is_ok() && job.files.paths().iter().any(|path| path.is_file()) {
                true => replacing.push(job),
                false => run.conclude(job, outcome, &mut report)?,
            }
        }
        for job in replacing {
            let outcome = run.taken.check_references(&job.files.paths());
            run.conclude(job, outcome, &mut report)?;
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
    /// Makes all of a job's files appear, or none. With `--each`, a failure is only reported.
    fn conclude(&self, Job { inputs, files }: Job, outcome: Outcome, report: &mut Report) -> Outcome {
        match outcome.and_then(|()| Ok(files.commit()?)) {
            Ok(written) => report.add_written(written),
            Err(Failure::Run(cause) | Failure::Usage(cause)) if self.flags.each => {
                report.add_failure(&inputs[0], cause)
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    /// Gives a job's files their content.
    fn write(&self, Job { inputs, files }: &mut Job, report: &mut Report) -> Outcome {
        let (flags, progress, outputs) = (self.flags, report.progress(), files.paths());
        let is_shaded = files.has_pictures();
        let images: Vec<_> = files.views.iter_mut().map(Mutex::new).collect();
        let (uploaded, cameras) = self.draw(inputs, &outputs, is_shaded, |uploaded, view, frame| {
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
        profile.into_iter().for_each(|profile| report.add_profile(&inputs[0], &uploaded, profile));
        Ok(())
    }

    /// Where inputs become frames: `each` gets that of every view, with its number.
    fn draw(
        &self,
        inputs: &[PathBuf],
        outputs: &[PathBuf],
        is_shaded: bool,
        each: impl Fn(&Uploaded, usize, Frame) -> Result<(), Error> + Sync,
    ) -> Outcome<(Uploaded, Vec<Camera>)> {
        if let Some((files, camera)) = self.streamed(inputs)? {
            let nothing = self.renderer.upload_for(&Scene::new(), 1)?;
            each(&nothing, 0, self.stream(files, &camera)?)?;
            return Ok((nothing, vec![camera]));
        }
        let loaded = self.load(inputs, outputs)?;
        let cameras = self.views.cameras(&loaded, inputs)?;
        let frames = cameras.len() as u64 * u64::from(self.flags.look.samples());
        let [width, height] = cameras[0].size();
        let outlook = Outlook::frames(frames).size(width, height);
        let uploaded = self.renderer.upload_with(loaded.scene(), if is_shaded { outlook.shaded() } else { outlook })?;
        self.renderer.render_views(&uploaded, &cameras, |view, frame| each(&uploaded, view, frame))?;
        Ok((uploaded, cameras))
    }

    /// The inputs and their camera, if they are big point files and one frame of them is all that is asked for.
    fn streamed(&self, inputs: &[PathBuf]) -> Outcome<Option<(PointFiles, Camera)>> {
        let are_points = || inputs.iter().all(|input| io::is_point_file(input).unwrap_or(false));
        if !self.views.is_single() || self.flags.stats || self.flags.look.needs_geometry() || !are_points() {
            return Ok(None);
        }
        let files = PointFiles::open(inputs, &self.flags.read.options())?;
        if files.estimated_count() < STREAMED_POINTS {
            return Ok(None);
        }
        let files = if self.flags.each { files } else { point_job::with_progress(files) };
        let camera = self.views.single_camera(&files)?;
        Ok(Some((files, camera)))
    }

    fn stream(&self, files: PointFiles, camera: &Camera) -> Outcome<Frame> {
        let mut rules = Scene::new();
        self.flags.rules.apply(rules.set_point_rule(files.point_rule()))?;
        let mut stream = self.renderer.stream(camera, rules.point_rule(), rules.point_size())?;
        let warnings = files.push_to(&mut stream)?;
        drop(files);
        print::warnings(warnings);
        Ok(stream.finish()?)
    }

    fn load(&self, inputs: &[PathBuf], outputs: &[PathBuf]) -> Outcome<Loaded> {
        let mut loaded = io::load(inputs, &self.flags.read.options())?;
        print::warnings(loaded.warnings());
        self.taken.add_references(loaded.references());
        self.taken.check_references(outputs)?;
        self.flags.rules.apply(loaded.scene_mut())?;
        Ok(loaded)
    }
}
