//! The colour of the triangle in each pixel. Twin of `shaders/shade/surface.wgsl`.
//!
//! Every choice here, such as which side of a triangle shows, is made in the arithmetic of `setup`, and so falls the
//! same way on every device. The rest is continuous.

use glam::Vec3;

use super::lighting::{Lamp, lamps, lit};
use super::{Rgba, Style, sampler};
use crate::prepare::appearance::{Mipmap, PackedNormal, Paints, srgb};
use crate::prepare::{Layer, PosedScene};
use crate::raster::setup::{LEAST_AREA, Uvs, Viewport, Weights};
use crate::resolve::facet::Facet;

/// A wire fades out this many pixels from its edge, and takes this share of the light at its middle.
pub(crate) const WIRE_REACH: f32 = 1.0;
pub(crate) const WIRE_DARKNESS: f32 = 0.92;

/// What all pixels of a frame share.
pub(in crate::resolve) struct SurfaceShader<'a> {
    posed: &'a PosedScene<'a>,
    style: Style,
    lamps: Vec<Lamp>,
    paints: &'a Paints,
    /// For each instance, unless the style has no use for them.
    normals: Vec<&'a [PackedNormal]>,
}

/// What all pixels of a triangle share.
pub(in crate::resolve) struct Painted<'a> {
    in_clip_space: [[f32; 3]; 3],
    colors: [Vec3; 3],
    texture: Option<(&'a Mipmap, Uvs)>,
    /// In the camera's axes, on the side from which the corners run counter-clockwise.
    normals: [Vec3; 3],
}

impl<'a> SurfaceShader<'a> {
    pub fn new(posed: &'a PosedScene, style: Style) -> Self {
        let smooth = (0..posed.instances(Layer::Triangles).len()).filter(|_| style.has_smooth_normals());
        Self {
            posed,
            style,
            lamps: lamps(&posed.scene.source.lights, &posed.camera),
            paints: posed.scene.paints(),
            normals: smooth.map(|instance| posed.corner_normals(instance)).collect(),
        }
    }

    #[inline(always)]
    pub fn paint(&self, facet: &Facet) -> Painted<'a> {
        let (scene, mesh) = (&self.posed.scene, facet.of.mesh);
        let (colors, texture) = if let Some(color) = scene.source.objects[facet.of.object as usize].color {
            ([srgb::decode(color); 3], None)
        } else {
            let paint = self.paints.of(scene.meshes.instances[facet.of.instance].geometry as usize, facet.triangle);
            let tint = |vertex: u32| mesh.colors.as_ref().map_or(Vec3::ONE, |all| srgb::decode(all[vertex as usize]));
            let texture = paint.mipmap.and_then(|mipmap| Some((&*self.paints.mipmaps[mipmap], facet.uvs()?)));
            (facet.vertices.map(|vertex| paint.factor * tint(vertex)), texture)
        };

        let (plane, smooth_normals) = (facet.plane(), self.normals.get(facet.of.instance));
        let normal = |corner: usize| {
            let smooth = smooth_normals.map_or(Vec3::ZERO, |normals| normals[3 * facet.triangle + corner].unpack());
            // A file's normals need not agree with its winding.
            let normal = match smooth.dot(plane) {
                0.0 => unit(plane),
                agreement => smooth * (agreement.signum() / PackedNormal::SCALE),
            };
            Vec3::from(facet.placement.camera_normal_rows.map(|row| Vec3::from_slice(&row).dot(normal)))
        };
        Painted { in_clip_space: facet.in_clip_space(), colors, texture, normals: [0, 1, 2].map(normal) }
    }

    /// The colour of pixel (x, y), whose centre has these weights.
    #[inline(always)]
    pub fn color(&self, viewport: &Viewport, painted: &Painted, weights: Vec3, x: i32, y: i32) -> Rgba {
        let seen = Weights::new(viewport, painted.in_clip_space, x, y);
        let blend = |[a, b, c]: [Vec3; 3]| a * weights.x + b * weights.y + c * weights.z;

        let mut color = blend(painted.colors);
        if let Some((mipmap, uvs)) = &painted.texture {
            color *= sampler::sample(mipmap, uvs.at(weights), seen.slopes().map(|slope| uvs.change(slope)));
        }
        if self.style != Style::Unlit {
            let normal = if seen.is_clockwise() { -blend(painted.normals) } else { blend(painted.normals) };
            color = lit(&self.lamps, color, unit(normal));
        }
        if self.style == Style::Wireframe {
            color *= 1.0 - WIRE_DARKNESS * wire_coverage(seen.edge_distance());
        }
        srgb::encode(color, u8::MAX)
    }
}

#[inline]
fn unit(direction: Vec3) -> Vec3 {
    direction / direction.length().max(LEAST_AREA)
}

#[inline]
fn wire_coverage(distance: f32) -> f32 {
    let share = (distance / WIRE_REACH).min(1.0);
    1.0 - share * share
}
