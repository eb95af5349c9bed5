//! A grid as a picture.

use std::error::Error;
use std::io::Write;

use glam::{DVec2, DVec3, I64Vec2};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;

use super::raster::Grid;
use crate::io::points::Crs;
use crate::resolve::shade::Colormap;

/// A picture is held whole, at four bytes a pixel.
const MOST_PIXELS: usize = 1 << 28;
/// Towards a sun in the north-west, 45 degrees high, as on maps.
const SUN: DVec3 = DVec3::new(-0.5, 0.5, std::f64::consts::FRAC_1_SQRT_2);
/// How much of its colour a slope in full shadow keeps.
const AMBIENT: f64 = 0.3;
const METRES_PER_DEGREE: f64 = 111_320.0;

/// How a [`Grid`] looks as a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GridStyle {
    colormap: Colormap,
    range: Option<[f64; 2]>,
    has_hillshade: bool,
}

impl GridStyle {
    /// The default colour map, from the lowest value to the highest, without shading.
    pub fn new() -> Self {
        Self::default()
    }

    /// The colours of the values.
    #[must_use]
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// The values at the two ends of the colour map.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }

    /// Shades the values as heights, lit from the north-west.
    #[must_use]
    pub fn hillshade(self) -> Self {
        Self { has_hillshade: true, ..self }
    }
}

pub(super) fn write(grid: &Grid, style: GridStyle, file: impl Write) -> Result<(), Box<dyn Error>> {
    let (width, height) = (grid.width(), grid.height());
    if width * height > MOST_PIXELS {
        return Err(
            format!("a picture of {width} x {height} is over the limit of {MOST_PIXELS} pixels; use .tif").into()
        );
    }
    let [low, high] = style.range.unwrap_or_else(|| value_range(grid));
    let spacing = ground_spacing(grid);
    let mut pixels = vec![[0; 4]; width * height];
    pixels.par_chunks_mut(width).enumerate().for_each(|(row, pixels)| {
        for (column, pixel) in pixels.iter_mut().enumerate() {
            let Some(value) = grid.value(column, row) else { continue };
            let light = if style.has_hillshade { light_on(grid, grid.cell(column, row), spacing) } else { 1.0 };
            let color = style.colormap.color(if low == high { 0.5 } else { (value - low) / (high - low) });
            let [red, green, blue] = color.map(|level| (f64::from(level) * light).round() as u8);
            *pixel = [red, green, blue, u8::MAX];
        }
    });
    Ok(PngEncoder::new(file).write_image(
        pixels.as_flattened(),
        width as u32,
        height as u32,
        ExtendedColorType::Rgba8,
    )?)
}

fn value_range(grid: &Grid) -> [f64; 2] {
    let finite = grid.cells.values().filter(|value| value.is_finite()).map(|value| [value; 2]);
    finite.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
}

/// The sides of a cell in the unit of the heights, which is taken to be metres where x and y are degrees.
fn ground_spacing(grid: &Grid) -> DVec2 {
    let [_, south, _, north] = grid.bounds();
    match grid.crs.as_ref().is_some_and(Crs::is_geographic) {
        true => grid.lattice.cell_size * METRES_PER_DEGREE * DVec2::new(south.midpoint(north).to_radians().cos(), 1.0),
        false => DVec2::splat(grid.lattice.cell_size),
    }
}

/// The brightness of a cell, where level ground has 1.
fn light_on(grid: &Grid, cell: I64Vec2, spacing: DVec2) -> f64 {
    let rise = |step: I64Vec2| {
        let [before, here, after] = [cell - step, cell, cell + step].map(|cell| grid.cells.value(cell));
        [(after - before) / 2.0, after - here, here - before].into_iter().find(|rise| rise.is_finite()).unwrap_or(0.0)
    };
    let slope = DVec2::new(rise(I64Vec2::X), rise(I64Vec2::Y)) / spacing;
    let facing = (-slope).extend(1.0).normalize().dot(SUN).max(0.0);
    AMBIENT + (1.0 - AMBIENT) * facing / SUN.z
}
