//! Anti-aliasing: the mean of several pictures, each drawn with the camera shifted by a part of a pixel.
//!
//! No frame is ever larger than the picture, so this works at every size, and on every back end alike.

use glam::{DVec2, Vec4};
use rayon::prelude::*;

use super::Rgba;
use crate::prepare::appearance::srgb;

pub(crate) const MAX_SAMPLES: u32 = 64;

/// Where in a pixel the samples lie, from its centre. Each has a row and a column of its own, so an edge that is
/// nearly level or upright passes through `count` shades.
pub(crate) fn sample_offsets(count: u32) -> impl Iterator<Item = DVec2> {
    // Multiples of the golden ratio spread evenly whatever their number. Four give the classic rotated grid.
    let height = |sample: u32| (f64::from(sample + 1) * (1.0 + 5f64.sqrt()) / 2.0).fract();
    (0..count).map(move |column| {
        let row = (0..count).filter(|&other| height(other) < height(column)).count();
        (DVec2::new(column.into(), row as f64) + 0.5) / f64::from(count) - 0.5
    })
}

/// A sum of pictures in linear light, each pixel weighted by its alpha.
pub(crate) struct Average {
    sums: Vec<Vec4>,
    count: f32,
}

impl Average {
    pub fn new(pixels: usize) -> Self {
        Self { sums: vec![Vec4::ZERO; pixels], count: 0.0 }
    }

    pub fn add(&mut self, picture: &[Rgba]) {
        self.sums.par_iter_mut().zip(picture).with_min_len(1 << 14).for_each(|(sum, &[red, green, blue, alpha])| {
            *sum += srgb::decode([red, green, blue]).extend(1.0) * f32::from(alpha);
        });
        self.count += 1.0;
    }

    /// A pixel that is wholly transparent has no colour but the background's.
    pub fn finish(self, background: Rgba, picture: &mut [Rgba]) {
        picture.par_iter_mut().zip(self.sums).with_min_len(1 << 14).for_each(|(pixel, sum)| {
            *pixel = match sum.w {
                0.0 => background,
                weight => srgb::encode(sum.truncate() / weight, (weight / self.count + 0.5) as u8),
            };
        });
    }
}
