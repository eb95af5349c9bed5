//! Colour, resolved once per pixel from the winner.

mod colormap;

pub use colormap::Colormap;
use glam::Vec3;

use crate::frame::{Frame, Hit, TriangleHit};
use crate::scene::PointRule;

/// How a frame is coloured.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Shading {
    colormap: Colormap,
}

impl Shading {
    /// The colours that the values of points get.
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap }
    }
}

const BACKGROUND: [u8; 3] = [30, 33, 39];
const PLAIN: [u8; 3] = [214, 208, 198];

impl Frame {
    /// The picture, as sRGB with straight alpha.
    pub fn color(&self, shading: &Shading) -> Vec<[u8; 4]> {
        let values = self.values();
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (low, high) = (finite().fold(f64::MAX, f64::min), finite().fold(f64::MIN, f64::max));
        let shows_colors = self.catalog.scene.rules.points == PointRule::Nearest;
        self.map(|pixel, hit| {
            let [red, green, blue] = match hit {
                Hit::Nothing => BACKGROUND,
                Hit::Triangle(hit) => self.lit(pixel, &hit),
                Hit::Point(hit) => (hit.color.filter(|_| shows_colors || hit.is_painted))
                    .unwrap_or_else(|| shading.colormap.color((hit.value - low) / (high - low))),
            };
            [red, green, blue, 255]
        })
    }

    fn lit(&self, pixel: usize, hit: &TriangleHit) -> [u8; 3] {
        let weights = hit.weights(&self.camera, self.centre_of(pixel));
        let normal = self.camera.world_to_camera.transform_vector3(hit.normal(weights).as_dvec3()).as_vec3();
        let normal = if normal.z > 0.0 { -normal } else { normal };
        let light = 0.15 + 0.85 * normal.dot(Vec3::new(-0.4, -0.6, -0.7).normalize()).max(0.0);
        hit.object.color.unwrap_or(PLAIN).map(|channel| (f32::from(channel) * light.powf(1.0 / 2.2)) as u8)
    }
}
