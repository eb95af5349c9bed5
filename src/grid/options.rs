//! What a grid is to hold.

use crate::error::{Error, Result};

/// What a cell keeps of its points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduce {
    /// The highest value.
    #[default]
    Max,
    /// The lowest value.
    Min,
    /// How many there are.
    Count,
}

/// One of the returns of each laser pulse. A pulse's only return is both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Returns {
    /// The first, from the top of whatever was hit.
    First,
    /// The last, which is the likeliest to come from the ground.
    Last,
}

/// Settings for a [`Grid`](super::Grid). By default every point counts, and a cell keeps the highest value.
#[derive(Clone, Debug)]
pub struct GridOptions {
    pub(super) cell_size: f64,
    pub(super) bounds: Option<[f64; 4]>,
    pub(super) reduce: Reduce,
    pub(super) classes: Option<Vec<u8>>,
    pub(super) dropped_classes: Vec<u8>,
    pub(super) returns: Option<Returns>,
    pub(super) z_range: Option<[f64; 2]>,
    pub(super) fill: usize,
    pub(super) epsg: Option<u32>,
    pub(super) keeps_ids: bool,
}

impl GridOptions {
    /// Square cells with sides of `cell_size`, in the units of x and y.
    pub fn new(cell_size: f64) -> Self {
        Self {
            cell_size,
            bounds: None,
            reduce: Reduce::Max,
            classes: None,
            dropped_classes: Vec::new(),
            returns: None,
            z_range: None,
            fill: 0,
            epsg: None,
            keeps_ids: false,
        }
    }

    /// Cells start at `x0, y0` and there are enough to reach `x1, y1`; points outside them are left out. By default
    /// cells start at multiples of their size, and there are just enough for the points that count.
    #[must_use]
    pub fn bounds(self, [x0, y0, x1, y1]: [f64; 4]) -> Self {
        Self { bounds: Some([x0, y0, x1, y1]), ..self }
    }

    /// What a cell keeps of its points.
    #[must_use]
    pub fn reduce(self, reduce: Reduce) -> Self {
        Self { reduce, ..self }
    }

    /// Only points of these classes count.
    #[must_use]
    pub fn classes(self, classes: impl IntoIterator<Item = u8>) -> Self {
        Self { classes: Some(classes.into_iter().collect()), ..self }
    }

    /// Points of these classes do not count.
    #[must_use]
    pub fn drop_classes(self, classes: impl IntoIterator<Item = u8>) -> Self {
        Self { dropped_classes: classes.into_iter().collect(), ..self }
    }

    /// Only these returns count.
    #[must_use]
    pub fn returns(self, returns: Returns) -> Self {
        Self { returns: Some(returns), ..self }
    }

    /// Only points with a z from `low` to `high`, both included, count.
    #[must_use]
    pub fn z_range(self, low: f64, high: f64) -> Self {
        Self { z_range: Some([low, high]), ..self }
    }

    /// Closes each hole of up to `cells` empty cells, joined by their sides, with the means of their neighbours.
    #[must_use]
    pub fn fill(self, cells: usize) -> Self {
        Self { fill: cells, ..self }
    }

    /// The EPSG code of the coordinate system, for inputs that state none. Nothing is transformed.
    #[must_use]
    pub fn epsg(self, code: u32) -> Self {
        Self { epsg: Some(code), ..self }
    }

    /// Also keeps the index of each cell's winner, which doubles the memory.
    #[must_use]
    pub fn keep_ids(self) -> Self {
        Self { keeps_ids: true, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_count = self.reduce == Reduce::Count;
        let is_box = |[x0, y0, x1, y1]: [f64; 4]| x0 < x1 && y0 < y1 && (x1 - x0 + y1 - y0).is_finite();
        let fault = if !(self.cell_size.is_finite() && self.cell_size > 0.0) {
            "the cell size must be a positive number"
        } else if !self.bounds.is_none_or(is_box) {
            "the bounds must be finite, with X0 below X1 and Y0 below Y1"
        } else if !self.z_range.is_none_or(|[low, high]| low <= high) {
            "the z range must give its low end first"
        } else if is_count && self.keeps_ids {
            "a count has no winners, so it has no ids"
        } else if is_count && self.fill > 0 {
            "a count has no holes to fill: an empty cell counts zero"
        } else {
            return Ok(());
        };
        Err(Error::Options(fault.into()))
    }
}
