//! Which cell a point falls in, and how many cells a grid may have.

use glam::{DVec2, DVec3, I64Vec2};

use crate::error::{Error, Result};
use crate::scene::Bounds;

/// At 8 bytes each, 16 GiB if all are filled.
const MOST_CELLS: f64 = (1_u64 << 31) as f64;
const LONGEST_SIDE: f64 = (1 << 24) as f64;
/// Cells from here on are refused: f64 can hardly tell one from the next.
const FARTHEST_CELL: i64 = 1 << 51;

/// A rectangle of cells, both corners included. Rows count northwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub min: I64Vec2,
    pub max: I64Vec2,
}

impl Default for Window {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Window {
    pub const EMPTY: Self = Self { min: I64Vec2::MAX, max: I64Vec2::MIN };

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub fn with(self, cell: I64Vec2) -> Self {
        self.union(Self { min: cell, max: cell })
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn contains(self, cell: I64Vec2) -> bool {
        (cell.cmpge(self.min) & cell.cmple(self.max)).all()
    }

    /// Columns and rows. The window must be within the limits.
    pub fn size(self) -> I64Vec2 {
        if self.is_empty() { I64Vec2::ZERO } else { self.max - self.min + 1 }
    }

    /// Every cell, row by row.
    pub fn cells(self) -> impl Iterator<Item = I64Vec2> {
        (self.min.y..=self.max.y).flat_map(move |y| (self.min.x..=self.max.x).map(move |x| I64Vec2::new(x, y)))
    }

    pub fn is_within_limits(self) -> bool {
        self.is_empty() || self.is_near() && is_allowed(self.size().as_dvec2())
    }

    fn is_near(self) -> bool {
        self.min.min_element() > -FARTHEST_CELL && self.max.max_element() < FARTHEST_CELL
    }
}

fn is_allowed(size: DVec2) -> bool {
    size.max_element() <= LONGEST_SIDE && size.element_product() <= MOST_CELLS
}

/// Endless square cells. Cell 0, 0 has its lower left corner at the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lattice {
    pub origin: DVec2,
    pub cell_size: f64,
}

impl Lattice {
    /// The column (axis 0) or row (axis 1) of a coordinate. It divides, since a product with the reciprocal rounds
    /// differently at edges.
    #[inline(always)]
    pub fn step(self, axis: usize, coordinate: f64) -> i64 {
        floor((coordinate - self.origin[axis]) / self.cell_size)
    }

    /// The lower left corner of a cell.
    pub fn corner(self, cell: I64Vec2) -> DVec2 {
        self.origin + cell.as_dvec2() * self.cell_size
    }

    /// The cells that hold a box.
    pub fn window_around(self, bounds: Bounds) -> Window {
        let cell = |corner: DVec3| I64Vec2::new(self.step(0, corner.x), self.step(1, corner.y));
        if bounds.is_empty() { Window::EMPTY } else { Window { min: cell(bounds.min), max: cell(bounds.max) } }
    }

    /// The cells from the origin up to `end`.
    pub fn window_to(self, end: DVec2) -> Result<Window> {
        // The corners were rounded when they were parsed, which at survey coordinates is most of the quotient's error.
        let slack = 4.0 * f64::EPSILON * self.origin.abs().max(end.abs()) / self.cell_size;
        let size = ((end - self.origin) / self.cell_size - slack.min(DVec2::splat(0.5))).ceil().max(DVec2::ONE);
        match is_allowed(size) {
            true => Ok(Window { min: I64Vec2::ZERO, max: size.as_i64vec2() - 1 }),
            false => Err(self.too_many_cells(size, "")),
        }
    }

    /// The refusal of a window that is beyond the limits. `qualifier` goes before its size.
    pub fn refusal(self, window: Window, qualifier: &str) -> Error {
        if window.is_near() {
            return self.too_many_cells(window.size().as_dvec2(), qualifier);
        }
        let cell_size = self.cell_size;
        Error::Limit(format!(
            "a cell of {cell_size:?} is too small for these coordinates: the limit is {FARTHEST_CELL} cells from zero"
        ))
    }

    fn too_many_cells(self, size: DVec2, qualifier: &str) -> Error {
        let short = |number: f64| if number < 1e15 { format!("{number:.0}") } else { format!("{number:.1e}") };
        let [columns, rows, gigabytes] = [size.x, size.y, (8e-9 * size.element_product()).ceil()].map(short);
        Error::Limit(format!(
            "a cell of {:?} needs a grid of {qualifier}{columns} x {rows} cells ({gigabytes} GB), \
             which is too large: the limit is {MOST_CELLS} cells and {LONGEST_SIDE} on a side",
            self.cell_size
        ))
    }
}

/// `number.floor() as i64`, clamped to the farthest cell. Unlike those two operations, it vectorises on any x86-64.
#[inline(always)]
fn floor(number: f64) -> i64 {
    // Sums with this have no bits left for a fraction, so adding it rounds, and their bits count in ones.
    const ROUNDER: f64 = (3 * FARTHEST_CELL) as f64;
    let number = number.clamp(-FARTHEST_CELL as f64, FARTHEST_CELL as f64);
    let sum = number + ROUNDER;
    let nearest = sum.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed();
    nearest.wrapping_sub(i64::from(sum - ROUNDER > number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floor_is_the_usual_one_up_to_the_farthest_cell() {
        let farthest = FARTHEST_CELL as f64;
        for size in [0.0, 0.5, 1.0, 1.5, 2.5, 54_127_801.0, farthest - 1.5, farthest, 1e300, f64::INFINITY] {
            for number in [size, -size].into_iter().flat_map(|number| [number.next_down(), number, number.next_up()]) {
                assert_eq!(floor(number), number.clamp(-farthest, farthest).floor() as i64, "{number}");
            }
        }
    }
}
