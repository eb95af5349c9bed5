//! From values to colours.

use crate::resolve::shade::{Colormap, Rgba};

/// The share of the values that a range may leave out at each end, so that a few strays do not flatten the rest.
const STRAYS: f64 = 0.01;

/// A colour map with the values at its two ends.
pub(super) struct Scale {
    pub colormap: Colormap,
    pub range: [f64; 2],
}

impl Scale {
    pub fn color(&self, value: f64) -> Rgba {
        let [low, high] = self.range;
        // Halves, as the whole difference may overflow.
        let share = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        self.color_at(if share.is_nan() { 0.5 } else { share })
    }

    /// The colour at a share of the way from the low end to the high one.
    pub fn color_at(&self, share: f64) -> Rgba {
        let [red, green, blue] = self.colormap.color(share);
        [red, green, blue, u8::MAX]
    }
}

/// The range of most of these finite values; of all, where most are the same.
pub(super) fn robust_range(mut values: Vec<f64>) -> Option<[f64; 2]> {
    let last = values.len().checked_sub(1)?;
    let strays = (values.len() as f64 * STRAYS) as usize;
    let mut without =
        |strays| [strays, last - strays].map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
    Some(Some(without(strays)).filter(|[low, high]| low < high).unwrap_or_else(|| without(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_leaves_out_strays_unless_they_are_all_there_is_to_see() {
        let with_stray = |values: Vec<f64>| robust_range([values, vec![1e9]].concat());
        assert_eq!(with_stray((0..199).map(f64::from).collect()), Some([2.0, 197.0]));
        assert_eq!(with_stray(vec![7.0; 199]), Some([7.0, 1e9]));
        assert_eq!(with_stray(vec![1.0, 2.0]), Some([1.0, 1e9]));
        assert_eq!(robust_range(Vec::new()), None);
    }
}
