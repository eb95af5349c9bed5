//! The pass over the files that fills a grid.

use std::ops::ControlFlow;

use glam::DVec2;

use super::cells::Cells;
use super::lattice::{Lattice, Window};
use super::options::GridOptions;
use super::sieve::{Sieve, Sifted};
use crate::error::Result;
use crate::io::PointFiles;
use crate::io::points::{PointFile, Tally};
use crate::scene::Bounds;

/// Returns the cells, and adds to `warnings` what the points gave cause for.
pub(super) fn gather(
    files: &PointFiles,
    options: &GridOptions,
    warnings: &mut Vec<String>,
) -> Result<(Lattice, Cells)> {
    let origin = options.bounds.map_or(DVec2::ZERO, |[x0, y0, ..]| DVec2::new(x0, y0));
    let lattice = Lattice { origin, cell_size: options.cell_size };
    let crop = options.bounds.map(|[.., x1, y1]| lattice.window_to(DVec2::new(x1, y1))).transpose()?;
    let sieves = files.iter().map(|file| Ok((file, Sieve::new(file, options, lattice, crop)?)));
    let gatherer = Gatherer { files, sieves: sieves.collect::<Result<_>>()?, lattice };
    if crop.is_none() {
        gatherer.check_claims()?;
    }

    let mut cells = Cells::new(options.keeps_ids);
    cells.grow_to(crop.unwrap_or_default());
    let mut hit_count = 0;
    let tally = gatherer.sift_all(|first_id, sifted, window| {
        hit_count += sifted.hits.len();
        cells.grow_to(crop.unwrap_or(window));
        cells.add(&sifted.hits, first_id, options.reduce)
    })?;
    warnings.extend(tally.into_warnings()?);
    match (hit_count, crop) {
        (0, None) => return Err(files.error("the grid is empty: no point passes the filters")),
        (0, Some(_)) => warnings.push("the grid is empty: no point that counts lies inside the bounds".into()),
        _ => {}
    }
    Ok((lattice, cells))
}

struct Gatherer<'a> {
    files: &'a PointFiles,
    sieves: Vec<(&'a PointFile, Sieve<'a>)>,
    lattice: Lattice,
}

impl Gatherer<'_> {
    /// Hands `take` each block in order, with the id of its first point and the window of all hits so far. Fails as
    /// soon as that window is beyond the limits.
    fn sift_all(&self, mut take: impl FnMut(u64, &Sifted, Window) -> Result<()>) -> Result<Tally<'_>> {
        let mut tally = self.files.tally();
        let mut window = Window::EMPTY;
        for (file, sieve) in &self.sieves {
            file.for_each_block(
                &sieve.wanted(),
                |records, sifted| sieve.sift(records, sifted),
                |_, sifted: &mut Sifted| {
                    window = window.union(sifted.window);
                    if !window.is_within_limits() {
                        return Err(self.refusal(window));
                    }
                    take(tally.count(), sifted, window)?;
                    tally.add(sifted.count, sifted.skipped);
                    Ok(ControlFlow::Continue(()))
                },
            )?;
            tally.end_file(file);
        }
        Ok(tally)
    }

    fn claimed_bounds(&self) -> Bounds {
        self.files.iter().map(PointFile::claimed_bounds).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Where the headers foretell a grid beyond the limits, finds out whether they are right before any cell is made.
    /// If they are, the first blocks usually prove it.
    fn check_claims(&self) -> Result<()> {
        match self.lattice.window_around(self.claimed_bounds()).is_within_limits() {
            true => Ok(()),
            false => self.sift_all(|_, _, _| Ok(())).map(drop),
        }
    }

    /// The error for points that have been `seen` to need too many cells. The headers tell how many the rest need,
    /// unless these points give them the lie.
    fn refusal(&self, seen: Window) -> crate::Error {
        let claimed = self.lattice.window_around(self.claimed_bounds());
        match claimed.union(seen) == claimed {
            true => self.lattice.refusal(claimed, ""),
            false => self.lattice.refusal(seen, "at least "),
        }
    }
}
