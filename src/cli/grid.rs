//! `tilerast grid`.

use std::path::PathBuf;

use clap::ValueEnum;
use tilerast::{Colormap, ErrorKind, GridFormat, GridOptions, GridStyle, Reduce, Returns};

use super::read_flags::ReadFlags;
use super::{Common, Failure, Outcome, parse, point_job, print};

const EXAMPLES: &str = "\
Examples:
  tilerast grid survey.laz --cell 0.5 -o surface.tif
  tilerast grid tiles/ --cell 1 --classes 2 --reduce min --fill 50 -o ground.tif
  tilerast grid survey.laz --cell 1 --hillshade -o preview.png";

#[derive(Clone, Copy, ValueEnum)]
enum Rule {
    Max,
    Min,
    Count,
}

#[derive(Clone, Copy, ValueEnum)]
enum Return {
    First,
    Last,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Grid {
    /// Point clouds, or folders of them
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The side of a cell, in the units of x and y
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    cell: f64,
    /// The raster: .tif, .npy or .png
    #[arg(short, long, value_name = "FILE", required_unless_present = "ids")]
    output: Option<PathBuf>,
    /// The index of each cell's winner, as .npy; -1 where empty
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The area to cover [default: the points, with cells on multiples of their size]
    #[arg(long, value_name = "X0,Y0,X1,Y1", value_parser = parse::numbers::<4>, allow_hyphen_values = true)]
    bounds: Option<[f64; 4]>,
    /// What a cell keeps of its points
    #[arg(long, value_enum, default_value = "max", value_name = "RULE")]
    reduce: Rule,
    /// Close holes of up to N cells with the means of their neighbours
    #[arg(long, value_name = "N", default_value_t = 0)]
    fill: usize,
    /// The coordinate system of inputs that state none; nothing is transformed
    #[arg(long, value_name = "EPSG:N", value_parser = epsg_code)]
    crs: Option<u32>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    picture: Picture,
    #[command(flatten)]
    read: ReadFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters (by default all points count)")]
struct Filters {
    /// Only these classes, such as 2 for ground
    #[arg(long, value_name = "N,N,...", value_delimiter = ',')]
    classes: Option<Vec<u8>>,
    /// Not these classes, such as 7,18 for noise
    #[arg(long, value_name = "N,N,...", value_delimiter = ',')]
    drop_classes: Vec<u8>,
    /// Only this return of each pulse
    #[arg(long, value_enum, value_name = "WHICH")]
    returns: Option<Return>,
    /// Only points with a z in this range, ends included
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse::numbers::<2>, allow_hyphen_values = true)]
    z_range: Option<[f64; 2]>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Pictures (.png)")]
struct Picture {
    /// viridis, magma, inferno, plasma, cividis, turbo or gray [default: viridis]
    #[arg(long, value_name = "NAME")]
    colormap: Option<Colormap>,
    /// The values at the ends of the colour map [default: the lowest and the highest]
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse::numbers::<2>, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// Shade the values as heights, lit from the north-west
    #[arg(long)]
    hillshade: bool,
}

fn epsg_code(text: &str) -> Result<u32, String> {
    let code = text.to_ascii_uppercase().trim_start_matches("EPSG:").parse();
    code.map_err(|_| "expected an EPSG code, such as EPSG:25832".into())
}

fn warnings_with_hint(grid: &tilerast::Grid) -> Vec<String> {
    let mut warnings = grid.warnings().to_vec();
    if let Some(about_noise) = warnings.last_mut().filter(|_| grid.noisy_cells() > 0) {
        about_noise.push_str("; --drop-classes 7,18 leaves out the noise");
    }
    warnings
}

impl Grid {
    pub(super) fn run(&self, common: &Common) -> Outcome {
        let format = self.picture.applied_to(self.output.as_ref().map(GridFormat::of).transpose()?)?;
        if let Some(path) = self.ids.as_ref().filter(|path| !matches!(GridFormat::of(path), Ok(GridFormat::Npy))) {
            return Err(Failure::Usage(format!("{}: ids are saved as .npy", path.display())));
        }
        let files = point_job::open(&self.inputs, &self.read, common)?;
        let mut raster = self.output.as_ref().map(|path| point_job::output(path, files.paths())).transpose()?;
        let others = files.paths().chain(self.output.as_deref());
        let mut ids = self.ids.as_ref().map(|path| point_job::output(path, others)).transpose()?;
        let grid = tilerast::Grid::new(&files, &self.options()).map_err(|error| match error.kind() {
            ErrorKind::Limit => Failure::Run(format!("{error}; use a larger --cell or smaller --bounds")),
            _ => error.into(),
        })?;
        drop(files);
        print::warnings(warnings_with_hint(&grid));

        if let Some((output, format)) = raster.as_mut().zip(format) {
            grid.write(output, format)?;
        }
        if let Some(output) = &mut ids {
            grid.write_ids(output)?;
        }
        raster.into_iter().chain(ids).try_for_each(|output| output.commit())?;
        if !common.json {
            return Ok(());
        }
        print::json(&serde_json::json!({
            "width": grid.width(),
            "height": grid.height(),
            "cell": self.cell,
            "bounds": grid.bounds(),
            "filled": grid.filled(),
            "epsg": grid.epsg(),
        }))
    }

    fn options(&self) -> GridOptions {
        let Filters { classes, drop_classes, returns, z_range } = &self.filters;
        let reduce = match self.reduce {
            Rule::Max => Reduce::Max,
            Rule::Min => Reduce::Min,
            Rule::Count => Reduce::Count,
        };
        let returns = returns.map(|which| match which {
            Return::First => Returns::First,
            Return::Last => Returns::Last,
        });
        let options = GridOptions::new(self.cell).reduce(reduce).fill(self.fill).drop_classes(drop_classes.clone());
        let options = self.bounds.into_iter().fold(options, GridOptions::bounds);
        let options = self.crs.into_iter().fold(options, GridOptions::epsg);
        let options = classes.iter().cloned().fold(options, GridOptions::classes);
        let options = returns.into_iter().fold(options, GridOptions::returns);
        let options = z_range.iter().fold(options, |options, &[low, high]| options.z_range(low, high));
        if self.ids.is_some() { options.keep_ids() } else { options }
    }
}

impl Picture {
    fn applied_to(&self, format: Option<GridFormat>) -> Outcome<Option<GridFormat>> {
        let style = self.colormap.into_iter().fold(GridStyle::new(), GridStyle::colormap);
        let style = self.range.into_iter().fold(style, |style, [low, high]| style.range(low, high));
        let style = if self.hillshade { style.hillshade() } else { style };
        match format {
            Some(GridFormat::Png(_)) => Ok(Some(GridFormat::Png(style))),
            _ if style == GridStyle::new() => Ok(format),
            _ => Err(Failure::Usage("--colormap, --range and --hillshade need a .png output".into())),
        }
    }
}
