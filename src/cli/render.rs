//! `tilerast render`.

use std::path::PathBuf;

use clap::ValueEnum;
use tilerast::io::{ImageKind, Output};
use tilerast::{Cull, PointRule, Renderer, Shading};

use super::camera_flags::CameraFlags;
use super::read_flags::ReadFlags;
use super::{Common, Outcome, print};

#[derive(Clone, Copy, ValueEnum)]
enum Side {
    None,
    Back,
    Front,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rule {
    Max,
    Min,
    Nearest,
}

#[derive(clap::Args)]
pub struct Render {
    /// Meshes, point clouds and scene files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The picture [default, if nothing else is written: the first input's name with .png]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The distance along the view axis; 0 where empty
    #[arg(long, value_name = "FILE")]
    depth: Option<PathBuf>,
    /// The index of the face or point; -1 where empty
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The value of the winning point; NaN where there is none
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The side of triangles to leave out; counter-clockwise is the front
    #[arg(long, value_enum, value_name = "SIDE")]
    cull: Option<Side>,
    /// Which point wins a pixel [default: max; nearest for a cloud with colours and no --value]
    #[arg(long, value_enum, value_name = "RULE")]
    points: Option<Rule>,
    /// The side of the square that a point covers, in pixels [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    point_size: Option<u32>,
    /// Print each stage's time, and where the primitives went
    #[arg(long)]
    stats: bool,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Render {
    pub(super) fn run(&self, common: &Common) -> Outcome {
        let camera = self.camera.builder()?;
        let mut outputs = Vec::new();
        let named = [
            (ImageKind::Color, &self.output),
            (ImageKind::Depth, &self.depth),
            (ImageKind::Ids, &self.ids),
            (ImageKind::Values, &self.values),
        ];
        for (kind, path) in named {
            if let Some(path) = path {
                kind.check(path)?;
                outputs.push((kind, Output::create(path)?));
            }
        }
        if outputs.is_empty() {
            let mut name = self.inputs[0].file_stem().unwrap_or_default().to_owned();
            name.push(".png");
            outputs.push((ImageKind::Color, Output::create(name)?));
        }
        let renderer = Renderer::new(common.engine.options())?;
        let mut loaded = tilerast::io::load(&self.inputs, &self.read.options())?;
        print::warnings(loaded.warnings());
        self.set_rules(loaded.scene_mut())?;
        let camera = camera.or(loaded.camera()).fit(loaded.scene())?;
        let uploaded = renderer.upload_for(loaded.scene(), 1)?;
        let frame = renderer.render(&uploaded, &camera)?;
        print::warnings(renderer.take_warnings());
        for (kind, output) in &mut outputs {
            match kind {
                ImageKind::Depth => output.write_depth(frame.size(), &frame.depth(), 1000.0),
                ImageKind::Ids => output.write_ids(frame.size(), &frame.ids()),
                ImageKind::Values => output.write_values(frame.size(), &frame.values()),
                _ => output.write_color(frame.size(), &frame.color(&Shading::default())),
            }?;
        }
        outputs.into_iter().try_for_each(|(_, output)| output.commit())?;
        if self.stats { print::profile(&renderer.profile(&uploaded, &camera)?) } else { Ok(()) }
    }

    fn set_rules(&self, scene: &mut tilerast::Scene) -> Outcome {
        if let Some(side) = self.cull {
            scene.set_cull(match side {
                Side::None => Cull::None,
                Side::Back => Cull::Back,
                Side::Front => Cull::Front,
            });
        }
        if let Some(rule) = self.points {
            scene.set_point_rule(match rule {
                Rule::Max => PointRule::Max,
                Rule::Min => PointRule::Min,
                Rule::Nearest => PointRule::Nearest,
            });
        }
        if let Some(size) = self.point_size {
            scene.set_point_size(size)?;
        }
        Ok(())
    }
}
