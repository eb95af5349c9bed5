//! Rendering point files without holding them in memory.

use crate::error::Result;
use crate::io::PointFiles;
use crate::renderer::Stream;

impl PointFiles {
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
        let first_object = stream.object;
        let warnings = self.for_each_cloud(|file, cloud| {
            stream.object = first_object + file as u32;
            stream.push_cloud(&cloud)
        })?;
        stream.object = first_object + self.iter().len() as u32;
        Ok(warnings)
    }
}
