//! From texture coordinates to texels.

use super::arithmetic::floor;
use crate::scene::Wrap;

impl Wrap {
    /// By their numbers, which is how masks and shaders hold them.
    pub(crate) const ALL: [Self; 3] = [Self::Repeat, Self::Mirror, Self::Clamp];

    /// A small coordinate that shows the same, so that it keeps its digits when it is scaled to texels.
    #[inline(always)]
    pub(crate) fn near_origin(self, coordinate: f32) -> f32 {
        match self {
            Self::Clamp => coordinate.clamp(-1.0, 2.0),
            Self::Repeat | Self::Mirror => coordinate - 2.0 * floor(0.5 * coordinate) as f32,
        }
    }

    /// The texel that shows at `index`, along a side of `count` texels.
    #[inline(always)]
    pub(crate) fn texel(self, index: i32, count: u32) -> usize {
        let count = count.cast_signed();
        (match self {
            _ if (0..count).contains(&index) => index,
            Self::Repeat => index.rem_euclid(count),
            Self::Mirror => index.rem_euclid(2 * count).min((!index).rem_euclid(2 * count)),
            Self::Clamp => index.clamp(0, count - 1),
        }) as usize
    }
}
