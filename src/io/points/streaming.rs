//! Rendering point files without holding them in memory.

use std::path::Path;

use super::{PointFiles, ReadOptions};
use crate::error::Result;
use crate::io::Loaded;
use crate::io::content::is_point_file;
use crate::io::format::Format;
use crate::renderer::Stream;
use crate::scene::{Cloud, PointRule, Scene, check_extent};

/// Files of this many points take about 200 MB to load.
const LARGE_POINTS: u64 = 1 << 22;
/// A guess at the bytes of a point, for a file that does not say how many it has.
const TEXT_POINT_BYTES: u64 = 24;

impl PointFiles {
    /// Opens the inputs if all are point files, and together so large that they are better streamed than loaded.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn open_if_large(inputs: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Option<Self>> {
        for input in inputs {
            if !is_point_file(input.as_ref())? {
                return Ok(None);
            }
        }
        let files = Self::open(inputs, options)?;
        let guess = |path: &Path| path.metadata().map_or(0, |file| file.len() / TEXT_POINT_BYTES);
        let count = files
            .iter()
            .map(|file| file.count_hint().unwrap_or_else(|| guess(file.path())))
            .fold(0, u64::saturating_add);
        Ok((count >= LARGE_POINTS).then_some(files))
    }

    /// What [`load`](crate::io::load) would give, with only the two corners of each file's box in place of its points.
    /// That is enough for a camera and the rules, and takes one pass over the files.
    ///
    /// # Errors
    /// If a file is damaged.
    pub fn outline(&self, options: &ReadOptions) -> Result<Loaded> {
        let mut scene = Scene::new();
        for file in self.iter() {
            if let Some(corners) = file.extent()?.bounds.to_array() {
                scene.add(Cloud::from_f64(&corners, [0.0; 2]).map_err(|error| file.error(error))?);
            }
            if options.value.is_none() && file.colors().is_some() {
                scene.set_point_rule(PointRule::Nearest);
            }
        }
        let up = self.paths().next().map(Format::of).transpose()?.map(Format::up);
        Ok(Loaded::bare(scene, up))
    }

    /// Adds all the points to `stream`, each file as an object, and returns the warnings.
    ///
    /// # Errors
    /// If a file is damaged, all are empty, or the GPU fails.
    pub fn push_to(&self, stream: &mut Stream) -> Result<Vec<String>> {
        let mut tally = self.tally();
        for file in self.iter() {
            let extent = file.extent()?;
            check_extent(extent.bounds).map_err(|error| file.error(error))?;
            file.for_each_cloud(extent.bounds.origin(), |cloud| {
                tally.add(cloud.0.points.len() as u64, 0);
                stream.push_cloud(&cloud)
            })?;
            tally.add(0, extent.skipped);
            tally.end_file(file);
            stream.object += 1;
        }
        tally.into_warnings()
    }
}
