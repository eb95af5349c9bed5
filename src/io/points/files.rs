//! Several point files that are read as one cloud.

use std::path::{Path, PathBuf};

use super::{Crs, PointFile, ReadOptions};
use crate::error::{Error, Result, Setting};
use crate::io::{Cause, format};

/// In a folder, files with these extensions are point clouds.
const SURE_EXTENSIONS: [&str; 6] = ["las", "laz", "pcd", "ply", "xyz", "pts"];
/// Files with these may as well be notes, an index or an earlier result.
const LOOSE_EXTENSIONS: [&str; 6] = ["csv", "tsv", "txt", "asc", "npy", "bin"];

type Progress = Box<dyn Fn(u64, Option<u64>) + Send + Sync>;

/// Point files that are streamed as one cloud, to [grid](crate::Grid) it, [select](Self::select) from it or
/// [draw](Self::push_to) it. The indices of points run on from one file to the next.
pub struct PointFiles {
    files: Vec<PointFile>,
    warnings: Vec<String>,
    progress: Option<Progress>,
}

impl PointFiles {
    /// Reads the headers of files. A folder stands for the point files in it, in the order of their names.
    ///
    /// # Errors
    /// If a file is not a point cloud, has a damaged header or lacks the value's field, or a folder has no point files.
    pub fn open(inputs: impl IntoIterator<Item = impl AsRef<Path>>, options: &ReadOptions) -> Result<Self> {
        let mut opened = Self { files: Vec::new(), warnings: Vec::new(), progress: None };
        for input in inputs {
            match input.as_ref() {
                folder if folder.is_dir() => opened.add_folder(folder, options)?,
                path => opened.files.push(PointFile::open(path, options)?),
            }
        }
        if opened.files.is_empty() { Err(Error::Options("no point files are given".into())) } else { Ok(opened) }
    }

    fn add_folder(&mut self, folder: &Path, options: &ReadOptions) -> Result<()> {
        let entries: std::io::Result<_> =
            folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.map_err(|cause| Error::file(folder, cause))?;
        paths.retain(|path| {
            !path.is_dir() && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        });
        paths.sort();
        let has_one_of = |path: &Path, extensions: [&str; 6]| extensions.contains(&format::extension(path).as_str());
        // Where all the candidates are of one kind, such as CSV, one that cannot be read is a fault and not a stray.
        let has_sure_files = paths.iter().any(|path| has_one_of(path, SURE_EXTENSIONS));
        let count_before = self.files.len();
        for path in paths.iter().filter(|path| has_one_of(path, SURE_EXTENSIONS) || has_one_of(path, LOOSE_EXTENSIONS))
        {
            match PointFile::open(path, options) {
                Ok(file) => self.files.push(file),
                Err(error) if has_sure_files && has_one_of(path, LOOSE_EXTENSIONS) => {
                    self.warnings.push(format!("passed over {error}"))
                }
                Err(error) => return Err(error),
            }
        }
        match self.files.len() > count_before {
            true => Ok(()),
            false => Err(Error::file(folder, "the folder is empty of point files, such as .las, .laz or .xyz")),
        }
    }

    /// Has `report` called as points are read, with their number so far and the total, if the headers give one.
    /// The number starts again with each pass over the files.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(u64, Option<u64>) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Box::new(report)), ..self }
    }

    /// The files, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PointFile::path)
    }

    /// About how many points the files hold, without reading them: by their headers, or else by their sizes.
    pub fn estimated_count(&self) -> u64 {
        const TEXT_POINT_BYTES: u64 = 24;
        let guess = |path: &Path| path.metadata().map_or(0, |file| file.len() / TEXT_POINT_BYTES);
        self.iter().map(|file| file.count_hint().unwrap_or_else(|| guess(file.path()))).fold(0, u64::saturating_add)
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, PointFile> {
        self.files.iter()
    }

    /// An error that concerns all the files.
    pub(crate) fn error(&self, cause: &str) -> Error {
        match self.files.len() - 1 {
            0 => self.files[0].error(cause),
            others => self.files[0].error(format_args!("{cause} (in this file or the {others} after it)")),
        }
    }

    /// The one coordinate system of all the files. `label` is what the user says that it is.
    pub(crate) fn common_crs(&self, label: Option<Crs>, warnings: &mut Vec<String>) -> Result<Option<Crs>> {
        let mut stated = self.iter().filter_map(|file| Some((file, file.crs()?)));
        let Some((first, crs)) = stated.next() else { return Ok(label) };
        if let Some((other, other_crs)) = stated.find(|(_, other)| !other.is_same(crs)) {
            let first = first.path().display();
            return Err(other.error(format_args!(
                "its coordinate system (CRS) is {other_crs}, and that of {first} is a different one, {crs}"
            )));
        }
        match (label, self.iter().find(|file| file.crs().is_none() && file.count_hint() != Some(0))) {
            // What cannot be understood may be put right.
            (Some(label), _) if crs.geo_keys().is_none() => return Ok(Some(label)),
            (Some(label), _) if !label.is_same(crs) => {
                let message = format!("its coordinate system is {crs}, and not {label}");
                return Err(first.error(Cause::settled_by(Setting::Epsg, message)));
            }
            (None, Some(bare)) => {
                warnings.push(format!(
                    "{} states no coordinate system, and is taken to be in {crs}",
                    bare.path().display()
                ));
            }
            _ => {}
        }
        Ok(Some(crs.clone()))
    }

    /// Starts counting the points of one pass over all the files.
    pub(crate) fn tally(&self) -> Tally<'_> {
        let total = self.iter().try_fold(0_u64, |total, file| total.checked_add(file.count_hint()?));
        Tally { files: self, total, count: 0, skipped: 0, usable_before: 0, empty_files: Vec::new() }
    }
}

impl std::fmt::Debug for PointFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.paths()).finish()
    }
}

/// The points that a pass has come by.
pub(crate) struct Tally<'a> {
    files: &'a PointFiles,
    total: Option<u64>,
    count: u64,
    skipped: u64,
    /// How many points that were not skipped came before the present file.
    usable_before: u64,
    empty_files: Vec<PathBuf>,
}

impl Tally<'_> {
    /// The index of the next point.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Counts a block of points, of which some were `skipped`.
    pub fn add(&mut self, count: u64, skipped: u64) {
        self.count += count;
        self.skipped += skipped;
        if let Some(report) = &self.files.progress {
            report(self.count, self.total);
        }
    }

    pub fn end_file(&mut self, file: &PointFile) {
        let usable = self.count - self.skipped;
        if std::mem::replace(&mut self.usable_before, usable) == usable {
            self.empty_files.push(file.path().into());
        }
    }

    /// What there is to say about the inputs, or an error if all were empty.
    pub fn into_warnings(self) -> Result<Vec<String>> {
        match (self.count, self.skipped) {
            (0, _) => return Err(self.files.error("the input is empty: there are no points")),
            (count, skipped) if count == skipped => {
                return Err(self.files.error("the input is empty: no point has finite coordinates and a value"));
            }
            _ => {}
        }
        let mut warnings = self.files.warnings.clone();
        warnings.extend(self.files.iter().filter_map(PointFile::warning));
        warnings.extend(self.empty_files.iter().map(|path| format!("{} is empty", path.display())));
        if self.skipped > 0 {
            warnings.push(format!(
                "skipped {} of the points for a coordinate that is not finite or a NaN value",
                self.skipped
            ));
        }
        Ok(warnings)
    }
}
