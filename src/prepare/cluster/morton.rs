//! An order in which neighbours in space are mostly neighbours in memory.

use glam::{DVec3, Vec3};

use crate::scene::Bounds;

const AXIS_BITS: u32 = 10;
pub(super) const CODE_BITS: u32 = 3 * AXIS_BITS;

/// A Z-order curve through cubic cells.
pub(super) struct Morton {
    corner: Vec3,
    cells_per_unit: f32,
}

impl Morton {
    /// The curve through `bounds`, for positions that are relative to `origin`.
    pub fn new(bounds: Bounds, origin: DVec3) -> Self {
        let cells_per_unit = f64::from(1 << AXIS_BITS) / bounds.size().max_element();
        Self { corner: (bounds.min - origin).as_vec3(), cells_per_unit: cells_per_unit as f32 }
    }

    #[inline]
    pub fn code(&self, position: Vec3) -> u32 {
        let cell =
            ((position - self.corner) * self.cells_per_unit).as_uvec3().min(glam::UVec3::splat((1 << AXIS_BITS) - 1));
        spread(cell.x) | spread(cell.y) << 1 | spread(cell.z) << 2
    }
}

/// Puts two zeros in front of each of ten bits.
#[inline]
fn spread(bits: u32) -> u32 {
    let bits = (bits | bits << 16) & 0x0300_00FF;
    let bits = (bits | bits << 8) & 0x0300_F00F;
    let bits = (bits | bits << 4) & 0x030C_30C3;
    (bits | bits << 2) & 0x0924_9249
}

/// A sort key above an index, so that plain integers can be sorted.
#[inline]
pub(super) fn entry(key: u32, index: usize) -> u64 {
    u64::from(key) << 32 | index as u64
}
