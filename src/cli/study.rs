//! `tilerast study`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use tilerast::bench::Workload;

use super::camera_flags::CameraFlags;
use super::read_flags::ReadFlags;
use super::{Common, Failure, Outcome, bench, print};

const STUDIES: &str = "\
Studies:
  occupancy  What does each kilobyte of groupshared memory cost a tile rasterizer, and why?
  upload     How fast can gigabytes of points reach the GPU?
  select     Does preloading into shared memory speed up a kernel that reads each value once?
  noise      Why does a compute shader's time vary so much from run to run?
  sync       Does one long wait cost more CPU time than many short ones?

Examples:
  tilerast study upload --out results
  tilerast study occupancy bunny.obj --sizes 0,4096,16384 --out results";

#[derive(clap::Args)]
#[command(after_help = STUDIES)]
pub struct Study {
    /// Which study
    #[arg(value_parser = PossibleValuesParser::new(tilerast::study::Study::names()))]
    name: String,
    /// For occupancy: a file of your own, or a workload of `bench`, to sweep over
    scene: Option<String>,
    /// The folder for NAME.json, NAME.csv and NAME.svg; it is made if it is missing
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Small sizes and few runs: seconds, even on a software adapter
    #[arg(long)]
    quick: bool,
    /// For occupancy: the groupshared sizes to compare [default: from 0 to the adapter's limit]
    #[arg(long, value_name = "BYTES,...", value_delimiter = ',')]
    sizes: Option<Vec<u32>>,
    #[command(flatten)]
    camera: CameraFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl Study {
    pub(super) fn run(&self, common: &Common) -> Outcome {
        let study = tilerast::study::Study::named(&self.name)?;
        let study = self.sizes.clone().into_iter().fold(study, tilerast::study::Study::sizes);
        let mut study = if self.quick { study.quick() } else { study };
        if let Some((name, workload)) = self.workload()? {
            study = study.scene(name, workload.scene().clone(), workload.camera());
        }
        if !self.quick {
            print::note("Measuring, for up to a minute. Other programs that use the GPU or the CPU add noise.");
        }
        let report = study.run_into(common.engine.options(), &self.out)?;
        if common.json { print::json(&report) } else { print::line(report) }
    }

    fn workload(&self) -> Outcome<Option<(&str, Workload)>> {
        let is_file = self.scene.as_deref().is_some_and(|name| !bench::is_standard(name));
        if self.camera.builder()? != tilerast::Camera::builder() && !is_file {
            return Err(Failure::Usage("camera options are for a file of your own".into()));
        }
        self.scene.as_deref().map(|name| Ok((name, bench::workload(name, &self.camera, &self.read)?))).transpose()
    }
}
