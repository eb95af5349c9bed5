//! From a block of records to the points that count and their cells. This is the part that runs in parallel.

use glam::I64Vec2;

use super::cells::Hit;
use super::lattice::{Lattice, Window};
use super::options::{GridOptions, Returns};
use crate::error::Result;
use crate::io::points::{Field, PointBlock, PointFile, Records, is_usable};

/// The classes that LAS gives to low and to high noise.
const NOISE: [u8; 2] = [7, 18];

/// A block is sifted in runs of this many points, whose columns stay in the fastest cache.
const RUN_POINTS: usize = 512;

/// What is left of a block, and the buffers that it went through.
#[derive(Default)]
pub(super) struct Sifted {
    pub hits: Vec<Hit>,
    /// The cells of the hits.
    pub window: Window,
    /// Points without a finite position or without a value.
    pub skipped: u64,
    /// All the points of the block.
    pub count: u64,
    block: PointBlock,
    /// The class, withheld flag, return number and number of returns of each point, or zeros.
    marks: [Vec<u8>; 4],
    /// The column and the row of each point.
    steps: [Vec<i64>; 2],
}

/// The filters of a grid, fitted to one file.
pub(super) struct Sieve<'a> {
    point: [&'a Field; 4],
    /// The fields of [`Sifted::marks`], where the file has them and they matter.
    marks: [Option<&'a Field>; 4],
    class_counts: [bool; 256],
    returns: Option<Returns>,
    z_range: [f64; 2],
    lattice: Lattice,
    crop: Option<Window>,
}

impl<'a> Sieve<'a> {
    pub fn new(file: &'a PointFile, options: &GridOptions, lattice: Lattice, crop: Option<Window>) -> Result<Self> {
        let required = |name, is_needed: bool| is_needed.then(|| file.require(name)).transpose();
        let filters_classes = options.classes.is_some() || !options.dropped_classes.is_empty();
        let marks = [
            required("classification", filters_classes)?.or(file.field("classification")),
            file.field("withheld"),
            required("return_number", options.returns.is_some())?,
            required("number_of_returns", options.returns == Some(Returns::Last))?,
        ];
        let class_counts = std::array::from_fn(|class| {
            let is_in = |classes: &Vec<u8>| classes.contains(&(class as u8));
            options.classes.as_ref().is_none_or(is_in) && !is_in(&options.dropped_classes)
        });
        let z_range = options.z_range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        Ok(Self { point: file.point_fields(), marks, class_counts, returns: options.returns, z_range, lattice, crop })
    }

    /// The fields that have to be decoded.
    pub fn wanted(&self) -> Vec<&'a Field> {
        self.point.into_iter().chain(self.marks.into_iter().flatten()).collect()
    }

    pub fn sift(&self, records: Records, sifted: &mut Sifted) {
        sifted.hits.clear();
        (sifted.window, sifted.skipped, sifted.count) = (Window::EMPTY, 0, 0);
        for bytes in records.bytes.chunks(RUN_POINTS * records.record_size) {
            self.sift_run(Records { bytes, ..records }, sifted);
        }
    }

    fn sift_run(&self, records: Records, sifted: &mut Sifted) {
        sifted.block.read(self.point, records);
        for (field, bytes) in self.marks.iter().zip(&mut sifted.marks) {
            match field {
                Some(field) => field.read_small(records, bytes),
                None => bytes.resize(records.len(), 0),
            }
        }
        // The divisions have loops of their own, without branches, so that they are vectorised.
        let lattice = self.lattice;
        for (axis, coordinates) in [&sifted.block.x, &sifted.block.y].into_iter().enumerate() {
            sifted.steps[axis].clear();
            sifted.steps[axis].extend(coordinates.iter().map(|&coordinate| lattice.step(axis, coordinate)));
        }
        let [columns, rows] = sifted.steps.each_ref().map(|steps| &steps[..records.len()]);
        let [classes, withheld, return_numbers, return_counts] =
            sifted.marks.each_ref().map(|marks| &marks[..records.len()]);
        let (mut hits, mut window, mut skipped) = (std::mem::take(&mut sifted.hits), sifted.window, sifted.skipped);
        let first = sifted.count as u32;
        for (index, (position, value)) in sifted.block.points().enumerate() {
            if !is_usable(position, value) {
                skipped += 1;
                continue;
            }
            // Scanners with one return to a pulse often leave both numbers at zero.
            let is_wanted_return = match self.returns {
                None => true,
                Some(Returns::First) => return_numbers[index] <= 1,
                Some(Returns::Last) => return_numbers[index] >= return_counts[index],
            };
            let cell = I64Vec2::new(columns[index], rows[index]);
            if is_wanted_return
                && self.class_counts[usize::from(classes[index])]
                && (self.z_range[0]..=self.z_range[1]).contains(&position.z)
                && self.crop.is_none_or(|crop| crop.contains(cell))
            {
                let is_suspect = NOISE.contains(&classes[index]) || withheld[index] != 0;
                hits.push(Hit { cell, value, index: first + index as u32, is_suspect });
                window = window.with(cell);
            }
        }
        (sifted.hits, sifted.window, sifted.skipped) = (hits, window, skipped);
        sifted.count += records.len() as u64;
    }
}
