//! What a surface looks like.

use std::sync::Arc;

/// The base colour of a surface. Factor, texture and vertex colours multiply.
#[derive(Clone, Debug)]
pub(crate) struct Material {
    /// Linear red, green, blue and alpha.
    pub factor: [f32; 4],
    pub texture: Option<Arc<Texture>>,
    /// The surface has a hole wherever its alpha is below this.
    pub alpha_cutoff: Option<f32>,
}

/// An sRGB image with straight alpha. Texture coordinate (0, 0) is the top left corner.
#[derive(Debug)]
pub(crate) struct Texture {
    pub width: u32,
    pub height: u32,
    pub texels: Vec<[u8; 4]>,
    /// Along u, then along v.
    pub wrap: [Wrap; 2],
}

/// What a texture shows outside 0..1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}
