//! What a back end hands over: the visibility buffer, which holds the winning key of each pixel.

use std::ops::Range;

use rayon::prelude::*;

use super::setup::{PixelRect, key};
use crate::prepare::PrimitiveKind;

/// The keys of each kind of primitive that the scene has, row by row.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct VisibilityBuffer {
    pub triangles: Option<Vec<u64>>,
    /// Only points that no triangle hides have competed.
    pub points: Option<Vec<u64>>,
}

impl VisibilityBuffer {
    /// Whether anything shows in any pixel.
    pub fn has_winner(&self) -> bool {
        let has_keys = |keys: &Vec<u64>| {
            // The middle of a frame is the likeliest to be covered.
            let (top, bottom) = keys.split_at(keys.len() / 2);
            bottom.iter().chain(top).any(|&key| key != 0)
        };
        self.triangles.iter().chain(&self.points).any(has_keys)
    }

    pub fn plane_mut(&mut self, kind: PrimitiveKind) -> &mut Option<Vec<u64>> {
        match kind {
            PrimitiveKind::Triangles => &mut self.triangles,
            PrimitiveKind::Points => &mut self.points,
        }
    }

    /// Copies the keys of a window into their place in those of the whole frame.
    pub fn paste(&mut self, frame: PixelRect, window: PixelRect, part: Self) {
        if window == frame {
            *self = part;
            return;
        }
        for (whole, part) in [(&mut self.triangles, part.triangles), (&mut self.points, part.points)] {
            let Some(part) = part else { continue };
            let whole = whole.get_or_insert_with(|| vec![0; frame.area()]);
            let rows = whole.chunks_mut(frame.width()).skip(window.top as usize);
            for (row, part) in rows.zip(part.chunks(window.width())) {
                row[window.left as usize..][..part.len()].copy_from_slice(part);
            }
        }
    }
}

/// The keys of one kind of primitive, however they lie in memory.
pub(crate) trait KeyPlane: Sync {
    /// Gives the two halves of the keys from pixel (x, y) on. `x` is at the left side of a tile.
    fn read(&self, x: usize, y: usize, ranks: &mut [u32], ties: &mut [u32]);

    /// Whether the pixels of these columns are known to be empty without a look at them.
    fn is_untouched(&self, _columns: Range<usize>) -> bool {
        false
    }

    /// The keys of a frame of this size, row by row.
    fn keys(&self, frame: PixelRect) -> Vec<u64> {
        let mut keys = vec![0; frame.area()];
        self.copy_into(frame, &mut keys);
        keys
    }

    fn copy_into(&self, frame: PixelRect, keys: &mut [u64]) {
        let width = frame.width();
        let halves = || [vec![0; width], vec![0; width]];
        keys.par_chunks_mut(width).enumerate().for_each_init(halves, |[ranks, ties], (y, row)| {
            self.read(0, y, ranks, ties);
            row.iter_mut().zip(ranks.iter().zip(ties)).for_each(|(whole, (&rank, &mut tie))| *whole = key(rank, tie));
        });
    }
}

/// Keys that lie row by row.
pub(crate) struct RowMajor<'a> {
    pub keys: &'a [u64],
    pub width: usize,
}

impl KeyPlane for RowMajor<'_> {
    fn read(&self, x: usize, y: usize, ranks: &mut [u32], ties: &mut [u32]) {
        for ((rank, tie), &key) in ranks.iter_mut().zip(ties).zip(&self.keys[y * self.width + x..]) {
            (*rank, *tie) = ((key >> 32) as u32, key as u32);
        }
    }
}
