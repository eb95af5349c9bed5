//! What a back end hands over.

use crate::raster::setup::PixelRect;

/// The winning key of each pixel, row by row, in the layers that the scene has.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Keys {
    pub surface: Option<Vec<u64>>,
    /// Only points that are not behind the surface have competed.
    pub points: Option<Vec<u64>>,
}

impl Keys {
    /// Copies the keys of a window into their place in those of the whole frame.
    pub fn paste(&mut self, frame: PixelRect, window: PixelRect, part: &Self) {
        for (whole, part) in [(&mut self.surface, &part.surface), (&mut self.points, &part.points)] {
            let Some(part) = part else { continue };
            let whole = whole.get_or_insert_with(|| vec![0; frame.area()]);
            let rows = whole.chunks_mut(frame.width()).skip(window.top as usize);
            for (row, part) in rows.zip(part.chunks(window.width())) {
                row[window.left as usize..][..part.len()].copy_from_slice(part);
            }
        }
    }
}
