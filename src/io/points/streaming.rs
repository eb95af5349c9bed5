//! Rendering point files without holding them in memory.

use super::{PointFile, PointFiles};
use crate::error::Result;
use crate::io::format::Format;
use crate::renderer::Stream;
use crate::scene::camera::{Camera, CameraBuilder};
use crate::scene::{Bounds, PointRule};

impl PointFiles {
    /// The camera that `settings` give for these files, as they would for the [loaded](crate::io::load) scene. If they
    /// leave something to be fitted, that takes a pass over the points.
    ///
    /// # Errors
    /// If a file is damaged, or no camera can have these settings.
    pub fn fit(&self, settings: CameraBuilder) -> Result<Camera> {
        let boxes = if settings.needs_fit() { self.boxes()? } else { Vec::new() };
        let up = self.with_points().next().map(|file| Format::of(file.path())).transpose()?.map(Format::up);
        settings.or(up.into_iter().fold(CameraBuilder::default(), CameraBuilder::up)).fit_boxes(&boxes)
    }

    /// The rule that the [loaded](crate::io::load) scene would have: [`PointRule::Nearest`] if a file has colours and
    /// no value field is named, and else [`PointRule::Max`].
    pub fn point_rule(&self) -> PointRule {
        let shows_colors = self.with_points().any(|file| !file.is_value_named && file.has_colors());
        if shows_colors { PointRule::Nearest } else { PointRule::Max }
    }

    /// Adds all the points to `stream`, each file as an object, and returns the warnings. The frame is that of the
    /// [loaded](crate::io::load) scene, in memory that does not grow with the files.
    ///
    /// ```
    /// use tilerast::io::{PointFiles, ReadOptions};
    /// use tilerast::{Camera, Options, Renderer};
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("survey.xyz");
    /// # std::fs::write(&path, "0.5 0.5 10\n0.7 0.2 12\n2.5 1.5 11\n").unwrap();
    /// let files = PointFiles::open([path], &ReadOptions::new())?;
    /// let camera = files.fit(Camera::builder().size(64, 64))?;
    /// let renderer = Renderer::new(Options::new())?;
    /// let mut stream = renderer.stream(&camera, files.point_rule(), 1)?;
    /// let warnings = files.push_to(&mut stream)?;
    /// assert!(warnings.is_empty() && stream.finish()?.values().contains(&12.0));
    /// # Ok::<(), tilerast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a file is damaged, all are empty, or the GPU fails.
    pub fn push_to(&self, stream: &mut Stream) -> Result<Vec<String>> {
        // Points are rounded from the middle of their file's box, so that comes first.
        self.boxes()?;
        let mut tally = self.tally();
        for file in self.iter() {
            file.for_each_cloud(|cloud| {
                tally.add(cloud.0.points.len() as u64, 0);
                stream.push_cloud(&cloud)
            })?;
            tally.add(0, file.extent()?.skipped);
            tally.end_file(file);
            stream.object += 1;
        }
        tally.into_warnings()
    }

    /// The box around each file's points. It takes a pass, the first time.
    fn boxes(&self) -> Result<Vec<Bounds>> {
        let mut tally = self.tally();
        self.iter().map(|file| Ok(file.survey(|count| tally.add(count, 0))?.extent.bounds)).collect()
    }

    fn with_points(&self) -> impl Iterator<Item = &PointFile> {
        self.iter().filter(|file| file.count_hint() != Some(0))
    }
}
