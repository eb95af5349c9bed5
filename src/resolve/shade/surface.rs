//! The colour of the triangle in each pixel. Twin of `shaders/shade/surface.wgsl`.
//!
//! Every choice here, such as which side of a triangle shows, is made in the arithmetic of `setup`, and so falls the
//! same way on every device. The rest is continuous.

use glam::Vec3;

use super::lighting::{Lamp, lamps, lit, unit};
use super::reflection::{Reflector, reflected};
use super::{Rgba, Style, normal_map, sampler};
use crate::prepare::appearance::{PackedNormal, PaintMap, Paints, PreparedFinish, srgb};
use crate::prepare::{PosedScene, PrimitiveKind};
use crate::raster::DrawList;
use crate::raster::lens::Atlas;
use crate::raster::setup::{Uvs, Viewport, Weights, centre_of};
use crate::resolve::facet::Facet;
use crate::resolve::rays::Rays;
use crate::scene::material::{Lighting, MapRole};

/// A wire fades out this many pixels from its edge, and takes this share of the light at its middle.
pub(crate) const WIRE_REACH: f32 = 1.0;
pub(crate) const WIRE_DARKNESS: f32 = 0.92;

/// What all pixels of a frame share.
pub(in crate::resolve) struct SurfaceShader<'a> {
    posed: &'a PosedScene<'a>,
    rays: Rays,
    atlas: Option<&'a Atlas>,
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
    texture: Option<(&'a PaintMap, Uvs)>,
    finish: Option<&'a PreparedFinish>,
    /// In the camera's axes, on the side from which the corners run counter-clockwise.
    normals: [Vec3; 3],
}

/// A triangle at the centre of one pixel.
struct Spot {
    seen: Weights,
    weights: Vec3,
    pixel: [i32; 2],
}

impl Spot {
    #[inline(always)]
    fn blend(&self, [a, b, c]: [Vec3; 3]) -> Vec3 {
        a * self.weights.x + b * self.weights.y + c * self.weights.z
    }

    /// A normal of the triangle's front as a unit normal of the side that shows.
    #[inline(always)]
    fn on_visible_side(&self, normal: Vec3) -> Vec3 {
        unit(if self.seen.is_clockwise() { -normal } else { normal })
    }
}

impl<'a> SurfaceShader<'a> {
    pub fn new(list: &'a DrawList, rays: Rays, style: Style) -> Self {
        let posed = &list.posed;
        let smooth = (0..posed.instances(PrimitiveKind::Triangles).len()).filter(|_| style.has_smooth_normals());
        Self {
            posed,
            rays,
            atlas: list.atlas.as_deref(),
            style,
            lamps: lamps(&posed.scene.source.lights, &posed.camera),
            paints: posed.scene.paints(),
            normals: smooth.map(|instance| posed.corner_normals(instance)).collect(),
        }
    }

    #[inline(always)]
    pub fn paint(&self, facet: &Facet) -> Painted<'a> {
        let (scene, mesh) = (&self.posed.scene, facet.of.mesh);
        let (colors, texture, finish) = if let Some(color) = scene.source.objects[facet.of.object as usize].color {
            ([srgb::decode(color); 3], None, None)
        } else {
            let paint = self.paints.of(scene.meshes.instances[facet.of.instance].geometry as usize, facet.triangle);
            let tint = |vertex: u32| mesh.colors.as_ref().map_or(Vec3::ONE, |all| srgb::decode(all[vertex as usize]));
            let texture = paint.texture.as_ref().and_then(|map| Some((map, facet.uvs()?)));
            (facet.vertices.map(|vertex| paint.factor * tint(vertex)), texture, paint.finish.as_deref())
        };
        let normals = self.corner_normals(facet).map(|normal| in_camera_axes(facet, normal));
        Painted { in_clip_space: facet.in_clip_space(), colors, texture, finish, normals }
    }

    /// In the mesh's own axes, on the side from which the corners run counter-clockwise.
    #[inline(always)]
    fn corner_normals(&self, facet: &Facet) -> [Vec3; 3] {
        let (plane, smooth_normals) = (facet.plane(), self.normals.get(facet.of.instance));
        [0, 1, 2].map(|corner| {
            let smooth = smooth_normals.map_or(Vec3::ZERO, |normals| normals[3 * facet.triangle + corner].unpack());
            // A file's normals need not agree with its winding.
            match smooth.dot(plane) {
                0.0 => unit(plane),
                agreement => smooth * (agreement.signum() / PackedNormal::SCALE),
            }
        })
    }

    /// The colour of a pixel whose centre has these weights.
    #[inline(always)]
    pub fn color(&self, viewport: &Viewport, facet: &Facet, painted: &Painted, weights: Vec3, pixel: [i32; 2]) -> Rgba {
        let seen = match self.atlas {
            None => Weights::new(viewport, painted.in_clip_space, centre_of(pixel)),
            Some(atlas) => {
                Weights::along(atlas.ray_at(pixel), painted.in_clip_space).stretched(atlas.stretch_at(pixel))
            }
        };
        let spot = Spot { seen, weights, pixel };
        let mut base = spot.blend(painted.colors);
        if let Some((map, uvs)) = &painted.texture {
            base *= self.sample(map, uvs, &spot);
        }
        let mut color = match painted.finish {
            Some(finish) => self.finished(facet, painted, finish, &spot, base),
            None if self.style == Style::Unlit => base,
            None => lit(&self.lamps, base, spot.on_visible_side(spot.blend(painted.normals)), 1.0),
        };
        if self.style == Style::Wireframe {
            color *= 1.0 - WIRE_DARKNESS * wire_coverage(spot.seen.edge_distance());
        }
        srgb::encode(color, u8::MAX)
    }

    #[inline(always)]
    fn sample(&self, map: &PaintMap, uvs: &Uvs, spot: &Spot) -> Vec3 {
        let steps = spot.seen.slopes().map(|slope| uvs.change(slope));
        sampler::sample(&self.paints.mipmaps[map.mipmap], map.wrap, uvs.at(spot.weights), steps)
    }

    /// The light that leaves a surface with a finish. It is kept out of the loop that draws all the others.
    #[inline(never)]
    fn finished(&self, facet: &Facet, painted: &Painted, prepared: &PreparedFinish, spot: &Spot, base: Vec3) -> Vec3 {
        let finish = &*prepared.source;
        let texel = |role: MapRole| {
            let map = prepared.maps[role as usize].as_ref();
            map.map_or(Vec3::ONE, |map| self.sample(map, &facet.uvs_of_set(map.uv_set), spot))
        };
        let emitted = Vec3::from(finish.emissive) * texel(MapRole::Emissive);
        if self.style == Style::Unlit || finish.lighting == Lighting::Unlit {
            return base + emitted;
        }

        let normal = spot.on_visible_side(match &prepared.maps[MapRole::Normal as usize] {
            Some(map) if self.style.has_smooth_normals() => {
                let tangent = normal_map::tangent(facet, &facet.uvs_of_set(map.uv_set), spot.weights);
                let smooth = unit(spot.blend(self.corner_normals(facet)));
                in_camera_axes(facet, normal_map::bend(smooth, tangent, texel(MapRole::Normal), finish.normal_scale))
            }
            _ => spot.blend(painted.normals),
        });
        let openness = 1.0 + finish.occlusion_strength * (texel(MapRole::Occlusion).x - 1.0);
        if finish.lighting == Lighting::Matte {
            return lit(&self.lamps, base, normal, openness) + emitted;
        }
        let [_, roughness, metallic] = texel(MapRole::MetallicRoughness).into();
        let (metallic, roughness) = (finish.metallic * metallic, finish.roughness * roughness);
        let [x, y] = spot.pixel;
        let to_eye = -unit(self.atlas.map_or_else(|| self.rays.direction(x, y), |atlas| atlas.ray_at(spot.pixel)));
        reflected(&self.lamps, &Reflector { base, normal, metallic, roughness, openness }, to_eye) + emitted
    }
}

#[inline(always)]
fn in_camera_axes(facet: &Facet, normal: Vec3) -> Vec3 {
    facet.placement.camera_normal_rows.map(|row| Vec3::from_slice(&row).dot(normal)).into()
}

#[inline]
fn wire_coverage(distance: f32) -> f32 {
    let share = (distance / WIRE_REACH).min(1.0);
    1.0 - share * share
}
