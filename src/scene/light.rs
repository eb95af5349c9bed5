//! Lights.

use glam::Vec3;

/// A light so far away that its rays are parallel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Light {
    /// The unit vector from a surface to the light, in world space.
    pub towards: Vec3,
    /// Linear red, green and blue, with the intensity in them. At 1, a white surface that faces the light is white.
    pub color: Vec3,
}
