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

impl Wrap {
    /// The texel that shows at `index`, along a side of `count` texels.
    #[inline]
    pub fn texel(self, index: i32, count: u32) -> usize {
        let count = count.cast_signed();
        (match self {
            _ if (0..count).contains(&index) => index,
            Self::Repeat => index.rem_euclid(count),
            Self::Mirror => index.rem_euclid(2 * count).min((!index).rem_euclid(2 * count)),
            Self::Clamp => index.clamp(0, count - 1),
        }) as usize
    }
}
