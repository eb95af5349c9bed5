//! Between sRGB, which files hold, and linear light, which can be added. Twin of `shaders/shade/srgb.wgsl`.

use std::sync::LazyLock;

use glam::Vec3;

/// Even near black, where the curve is steepest, a step is a fifth of a level.
const STEPS: usize = 1 << 14;

static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| match level as f32 / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        bright => ((bright + 0.055) / 1.055).powf(2.4),
    })
});

static LEVELS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let encoded = (0..=STEPS).map(|step| match step as f32 / STEPS as f32 {
        dark @ ..=0.003_130_8 => dark * 12.92,
        bright => 1.055 * bright.powf(1.0 / 2.4) - 0.055,
    });
    encoded.map(|encoded| (encoded * 255.0).round() as u8).collect()
});

#[inline]
pub(crate) fn decode([red, green, blue]: [u8; 3]) -> Vec3 {
    let linear = &*LINEAR;
    Vec3::new(linear[usize::from(red)], linear[usize::from(green)], linear[usize::from(blue)])
}

/// Channels are clamped to 0..1.
#[inline]
pub(crate) fn encode(color: Vec3, alpha: u8) -> [u8; 4] {
    let levels = &*LEVELS;
    let level = |linear: f32| levels[((linear * STEPS as f32 + 0.5) as u32 as usize).min(STEPS)];
    [level(color.x), level(color.y), level(color.z), alpha]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_level_survives_the_round_trip() {
        for level in 0..=u8::MAX {
            assert_eq!(encode(decode([level; 3]), level), [level; 4]);
        }
    }
}
