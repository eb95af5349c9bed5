//! Lights.

use glam::{DVec3, Vec3};

use crate::error::{Error, Result};

pub(crate) const MAX_LIGHTS: usize = 8;

/// A light so far away that its rays are parallel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Light {
    /// The unit vector from a surface to the light, in world space.
    pub towards: Vec3,
    /// Linear red, green and blue, with the intensity in them. At 1, a white surface that faces the light is white.
    pub color: Vec3,
}

impl Light {
    /// A light that travels along `direction`, in an sRGB colour.
    pub(super) fn new(direction: [f64; 3], color: [u8; 3], intensity: f32) -> Result<Self> {
        let Some(direction) = DVec3::from(direction).try_normalize() else {
            return Err(Error::Options("the light's direction has no length, or is not finite".into()));
        };
        if !(0.0..=f32::MAX).contains(&intensity) {
            return Err(Error::Options("the light's intensity must be finite, and not negative".into()));
        }
        let linear = DVec3::from(color.map(|byte| srgb_to_linear(f64::from(byte) / 255.0)));
        Ok(Self { towards: -direction.as_vec3(), color: linear.as_vec3() * intensity })
    }
}

/// The light that an sRGB level from 0 to 1 stands for.
pub(crate) fn srgb_to_linear(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}
