//! The numbers that a frame's arithmetic starts from. The host derives them in f64, once, for every back end.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine3, DMat4, DVec4};
use rayon::prelude::*;

use super::{HALF_PIXEL, PIXEL, TILE, TILE_BITS};
use crate::base::shared::shared_struct;
use crate::scene::camera::Camera;
use crate::scene::{Cull, PointRule, Rules, ValueType};

/// Depths are scaled by a power of two, which changes no digit, until the near plane is at about 2⁻³⁰. With the far
/// plane at 2⁵⁰ or less, nothing that follows can overflow or become subnormal, where GPUs differ.
const SCALED_NEAR_EXPONENT: f64 = -30.0;
const SCALED_FAR: f64 = (1u64 << 50) as f64;
/// The near plane of a camera that names none. Float keys lose nothing to a close one.
const DEFAULT_NEAR: f64 = 1e-6;
/// Stands in for a translation of zero, and swallows any subnormal product that it is added to.
const LEAST_TRANSLATION: f64 = 1.0 / (1u64 << 60) as f64;

/// A rectangle of pixels, or of tiles, with all four edges included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PixelRect {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl PixelRect {
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        (self.left > self.right) | (self.top > self.bottom)
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    #[inline(always)]
    pub fn width(self) -> usize {
        (self.right - self.left + 1) as usize
    }

    #[inline(always)]
    pub fn height(self) -> usize {
        (self.bottom - self.top + 1) as usize
    }

    #[inline(always)]
    pub fn area(self) -> usize {
        self.width() * self.height()
    }

    /// The tiles that these pixels touch, counted from the top left of `window`, whose corner is a tile's.
    #[inline(always)]
    pub fn tiles_in(self, window: Self) -> Self {
        Self {
            left: (self.left - window.left) >> TILE_BITS,
            top: (self.top - window.top) >> TILE_BITS,
            right: (self.right - window.left) >> TILE_BITS,
            bottom: (self.bottom - window.top) >> TILE_BITS,
        }
    }

    /// The pixels of this window's row of tiles number `band`.
    #[inline(always)]
    pub fn band(self, band: usize) -> Self {
        let top = self.top + band as i32 * TILE;
        Self { top, bottom: self.bottom.min(top + TILE - 1), ..self }
    }
}

shared_struct! {
    /// What all primitives of a frame share.
    pub(crate) struct Viewport {
        /// The part of the frame that is being drawn.
        pub window: PixelRect,
        /// The frame's centre, in subpixels from its top left corner.
        pub centre: [i32; 2],
        /// The planes, in scaled depth.
        pub near: f32,
        pub far: f32,
        /// Not 0 in perspective.
        pub perspective: u32,
        /// Turns the bits of a nearness into a rank, and back.
        pub nearness_mask: u32,
        /// Zeros that no shader compiler can know to be zeros: see `pin` and `mul` in `arithmetic.wgsl`.
        zero: u32,
        minus_zero: f32,
        pub point_size: i32,
        /// Not 0 if points compete by depth.
        pub points_by_depth: u32,
        /// Not 0 if their values are floats.
        pub float_values: u32,
        /// Turns the bits of a value, a float's once they sort as a signed integer does, into a rank.
        pub value_mask: u32,
    }
}

impl Viewport {
    /// Nearness is linear across a triangle's pixels, and higher for what is nearer: 1/depth in perspective, and
    /// -depth otherwise. Its sign is therefore the same in a whole frame, and one mask makes its bits sort.
    #[inline(always)]
    pub fn rank(&self, nearness: f32) -> u32 {
        nearness.to_bits() ^ self.nearness_mask
    }

    /// This viewport, for drawing only `window`.
    pub fn through(self, window: PixelRect) -> Self {
        Self { window, ..self }
    }

    /// All tiles of the window.
    #[inline(always)]
    pub fn tiles(&self) -> PixelRect {
        self.window.tiles_in(self.window)
    }
}

shared_struct! {
    /// From an object's stored positions to clip space: x and y in subpixels from the frame's centre (in perspective,
    /// times the depth), and the scaled depth.
    pub(crate) struct Transform {
        pub rows: [[f32; 4]; 3],
        /// What rounding `rows` to f32 lost. Only the clipper needs it.
        pub residuals: [[f32; 4]; 3],
        /// The tie of the object's first primitive. Each later one's is one less.
        pub first_tie: u32,
        /// Triangles whose area on the screen has this sign are left out; 0 leaves out none.
        pub culled_sign: i32,
        padding: [u32; 2],
    }
}

/// An object, as far as drawing it goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drawable {
    /// From its stored positions to the world.
    pub placement: DAffine3,
    /// The ordinal of its first primitive. Triangles and points are counted apart.
    pub first_ordinal: u32,
}

/// A camera and the rules, ready for arithmetic in f32.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub viewport: Viewport,
    world_to_camera: DAffine3,
    camera_to_clip: [DVec4; 3],
    depth_scale: f64,
    cull: Cull,
}

impl View {
    /// `reach` bounds the depth of everything in the scene. It moves the near plane only for scenes so small or so
    /// large that the default would not do.
    pub fn new(camera: &Camera, rules: Rules, value_type: ValueType, reach: f64) -> Self {
        let reach = reach.clamp(1e-100, 1e100);
        let near = camera.near.filter(|&near| near > 0.0).unwrap_or(DEFAULT_NEAR.min(reach * 1e-9));
        let near = near.max(reach * SCALED_NEAR_EXPONENT.exp2() / SCALED_FAR * 2.0);
        let depth_scale = (SCALED_NEAR_EXPONENT - near.log2().floor()).exp2();
        let far = camera.far.map_or(SCALED_FAR, |far| (far.max(near) * depth_scale).min(SCALED_FAR));

        let (focal, shift) = (camera.focal * f64::from(PIXEL), camera.shift * f64::from(PIXEL));
        let camera_to_clip = if camera.perspective {
            [DVec4::new(focal.x, 0.0, shift.x, 0.0), DVec4::new(0.0, focal.y, shift.y, 0.0), DVec4::Z]
                .map(|row| row * depth_scale)
        } else {
            [DVec4::new(focal.x, 0.0, 0.0, shift.x), DVec4::new(0.0, focal.y, 0.0, shift.y), DVec4::Z * depth_scale]
        };
        let [width, height] = camera.size().map(u32::cast_signed);
        let viewport = Viewport {
            window: PixelRect { left: 0, top: 0, right: width - 1, bottom: height - 1 },
            centre: [width * HALF_PIXEL, height * HALF_PIXEL],
            near: (near * depth_scale) as f32,
            far: far as f32,
            perspective: camera.perspective.into(),
            nearness_mask: if camera.perspective { 0 } else { !0 },
            zero: 0,
            minus_zero: -0.0,
            point_size: rules.point_size.cast_signed(),
            points_by_depth: (rules.points == PointRule::Nearest).into(),
            float_values: (value_type == ValueType::F32).into(),
            value_mask: value_type.rank_mask(rules.points),
        };
        Self { viewport, world_to_camera: camera.world_to_camera, camera_to_clip, depth_scale, cull: rules.cull }
    }

    pub fn transform(&self, object: &Drawable) -> Transform {
        // Survey coordinates in the camera and in the object cancel here, in f64.
        let to_camera = DMat4::from(self.world_to_camera * object.placement).transpose();
        let exact = self.camera_to_clip.map(|row| {
            let row = to_camera * row;
            if row.w.abs() < LEAST_TRANSLATION { row.with_w(LEAST_TRANSLATION) } else { row }
        });
        // Rows run down the screen, so a front has a negative area, unless the placement mirrors it.
        let front_sign = if object.placement.matrix3.determinant() < 0.0 { 1 } else { -1 };
        Transform {
            rows: exact.map(|row| row.as_vec4().to_array()),
            residuals: exact.map(|row| (row - row.as_vec4().as_dvec4()).as_vec4().to_array()),
            first_tie: !object.first_ordinal,
            culled_sign: match self.cull {
                Cull::None => 0,
                Cull::Back => -front_sign,
                Cull::Front => front_sign,
            },
            padding: [0; 2],
        }
    }

    pub fn transforms(&self, objects: &[Drawable]) -> Vec<Transform> {
        objects.par_iter().with_min_len(2048).map(|object| self.transform(object)).collect()
    }

    /// The distance along the view axis, in world units, of a surface with this rank.
    #[inline]
    pub fn depth(&self, rank: u32) -> f32 {
        let nearness = f64::from(f32::from_bits(rank ^ self.viewport.nearness_mask));
        (if self.viewport.perspective != 0 { 1.0 / nearness } else { -nearness } / self.depth_scale) as f32
    }
}
