//! The options that decide what a pixel shows.

use std::io::{IsTerminal, stderr};

use clap::ValueEnum;
use tilerast::{Cull, Frame, PointRule, Scene};

use crate::cli::print;

/// A cloud that covers less of the frame than this is hard to make out.
const SPARSE_PERCENT: f64 = 6.0;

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
#[command(next_help_heading = "What a pixel shows")]
pub struct RuleFlags {
    /// The side of triangles to leave out; counter-clockwise is the front
    #[arg(long, value_enum, value_name = "SIDE")]
    cull: Option<Side>,
    /// Which point wins a pixel [default: max; nearest for a cloud with colours and no --value]
    #[arg(long, value_enum, value_name = "RULE")]
    points: Option<Rule>,
    /// The side of the square that a point covers, in pixels [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    point_size: Option<u32>,
}

impl RuleFlags {
    /// Sets the rules that were given, and leaves the others as the files have them.
    pub fn apply(&self, scene: &mut Scene) -> tilerast::Result<()> {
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

    /// Tells a person, but no script, what to do about a picture that is nearly empty.
    pub fn advise_on_point_size(&self, frame: &Frame) {
        if self.point_size.is_some() || !stderr().is_terminal() {
            return;
        }
        let values = frame.values();
        let percent = 100.0 * values.iter().filter(|value| !value.is_nan()).count() as f64 / values.len() as f64;
        if percent > 0.0 && percent < SPARSE_PERCENT {
            let size = (2.0 * SPARSE_PERCENT / percent).sqrt().ceil().min(8.0);
            print::note(format_args!("note: points cover {percent:.2} % of the picture; try --point-size {size}"));
        }
    }
}
