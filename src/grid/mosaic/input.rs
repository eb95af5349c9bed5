//! One file of a mosaic, and what has been learned of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use crate::base::sync::Lazy;
use crate::error::{Error, Result};
use crate::grid::lattice::Window;
use crate::grid::options::GridOptions;
use crate::grid::surface::ONLY_HEIGHTS;
use crate::grid::tin::Vertex;
use crate::io::format::Format;
use crate::io::points::PointFile;
use crate::io::{ReadOptions, has_only_points};
use crate::scene::Area;

pub(super) enum Content {
    Points(Arc<PointFile>),
    /// Meshes or a scene. They are loaded each time that they are needed.
    Model,
}

/// What a whole pass over an input has shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Findings {
    pub area: Area,
    /// Its ids.
    pub count: u64,
    /// Points without a finite position or without a value.
    pub skipped: u64,
}

/// A file's length, and when it was last written.
type Stamp = (u64, SystemTime);

fn stamp_of(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
    Some((metadata.len(), metadata.modified().ok()?))
}

#[derive(Default)]
pub(super) struct Input {
    pub path: PathBuf,
    pub content: Lazy<Content>,
    /// Its area and its count, as another process has found them, or as a file that cannot be opened claims them.
    pub listed: Option<(Area, u64)>,
    pub findings: Lazy<Findings>,
    /// What loading its model has warned of.
    pub warnings: Lazy<Vec<String>>,
    /// The cells of its points that count.
    pub window: Lazy<Window>,
    /// Of the chosen points, and of the ground.
    pub outlines: [Lazy<Vec<Vertex>>; 2],
    /// That of the file when it was first opened here. What has been learned of it holds only for that file.
    stamp: Lazy<Option<Stamp>>,
    has_failed: AtomicBool,
}

impl Input {
    pub fn at(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn of_file(file: Arc<PointFile>) -> Self {
        let input = Self::at(file.path().into());
        input.content.get_or_make(|| Content::Points(file));
        input
    }

    /// Reads its header the first time, and later makes sure that the file is still the same.
    pub fn open(&self, read: &ReadOptions, options: &GridOptions) -> Result<&Content> {
        let changed = || Error::file(&self.path, "it has changed since the grid was planned");
        if self.stamp.get().is_some_and(|&then| then != stamp_of(&self.path)) {
            return self.watching(Err(changed()));
        }
        let open = || {
            self.stamp.get_or_make(|| stamp_of(&self.path));
            let has_other_value = read.value.as_ref().is_some_and(|field| !field.eq_ignore_ascii_case("z"));
            let needs_points = options.needs_points() || read.filter.needs_points() || has_other_value;
            let format = Format::of(&self.path)?;
            let is_points = has_only_points(&self.path, format)? || needs_points && format == Format::Ply;
            match (is_points, needs_points) {
                (true, _) => {
                    let file = PointFile::open_as(&self.path, Some(format), read)?;
                    if self.listed.zip(file.trusted_area()).is_some_and(|((_, then), (_, now))| then != now) {
                        return Err(changed());
                    }
                    Ok(Content::Points(file.into()))
                }
                (false, true) => Err(Error::file(&self.path, ONLY_HEIGHTS)),
                (false, false) => Ok(Content::Model),
            }
        };
        self.watching(self.content.get_or_try(open))
    }

    /// Its points, if it is open and has any.
    pub fn file(&self) -> Option<&Arc<PointFile>> {
        if let Some(Content::Points(file)) = self.content.get() { Some(file) } else { None }
    }

    /// An area that holds all of it, and the number of its ids, if those are known without reading it.
    pub fn footprint(&self) -> Option<(Area, u64)> {
        let found = || self.findings.get().map(|findings| (findings.area, findings.count));
        self.listed.or_else(|| self.file()?.trusted_area()).or_else(found)
    }

    /// Notes whether something that was done with this input alone has found fault with it.
    pub fn watching<T>(&self, result: Result<T>) -> Result<T> {
        if let Err(Error::File { .. }) = result {
            self.has_failed.store(true, Ordering::Relaxed);
        }
        result
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }
}
