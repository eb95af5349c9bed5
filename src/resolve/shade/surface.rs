//! The colour of the triangle in each pixel. Twin of `shaders/shade.wgsl`.
//!
//! Every choice here, such as which side of a triangle shows, is made in the arithmetic of `setup`, and so falls the
//! same way on every device. The rest is continuous.

use glam::{DMat3, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use super::lighting::{Lamp, lamps, lit};
use super::{Rgba, Shading, Style, sampler};
use crate::base::shared::shared_struct;
use crate::prepare::appearance::{Mipmap, PackedNormal, Paints, srgb};
use crate::prepare::catalog::Catalog;
use crate::raster::setup::arithmetic::reciprocal;
use crate::raster::setup::{LEAST_AREA, Transform, Uvs, View, Viewport, Weights};
use crate::resolve::Frame;
use crate::scene::camera::Camera;

/// A wire fades out this many pixels from its edge, and takes this share of the light at its middle.
pub(crate) const WIRE_REACH: f32 = 1.0;
pub(crate) const WIRE_DARKNESS: f32 = 0.92;

shared_struct! {
    /// A drawable, as one camera sees it.
    pub(crate) struct Instance {
        transform: Transform,
        /// From a stored normal to one in the camera's axes, but for its length.
        normal_rows: [[f32; 4]; 3],
        /// The linear colour that replaces the mesh's own, unless it is negative.
        color: [f32; 3],
        /// Its place among the catalog's meshes.
        mesh: u32,
    }
}

/// The instances of a scene's meshes, in the order of their ordinals.
pub(crate) fn instances(catalog: &Catalog, camera: &Camera, view: &View) -> Vec<Instance> {
    let layer = &catalog.meshes;
    let mut instances = vec![Instance::default(); layer.drawables.len()];
    for (mesh, (_, drawables)) in layer.geometries.iter().enumerate() {
        drawables.iter().for_each(|&drawable| instances[drawable as usize].mesh = mesh as u32);
    }
    let each = (&mut instances, &layer.drawables, &layer.objects).into_par_iter().with_min_len(2048);
    each.for_each(|(instance, drawable, &object)| {
        instance.transform = view.transform(drawable);
        instance.normal_rows = normal_rows(camera.world_to_camera.matrix3 * drawable.placement.matrix3);
        instance.color = catalog.scene.objects[object].color.map_or(Vec3::NEG_ONE, srgb::decode).into();
    });
    instances
}

/// The matrix of cofactors, which takes the cross product of two edges to that of their images, even in a mirror.
fn normal_rows(matrix: DMat3) -> [[f32; 4]; 3] {
    let [x, y, z] = [0, 1, 2].map(|row| matrix.row(row));
    let rows = [y.cross(z), z.cross(x), x.cross(y)];
    let longest = rows.into_iter().map(DVec3::length).fold(f64::MIN_POSITIVE, f64::max);
    rows.map(|row| (row / longest).as_vec3().extend(0.0).to_array())
}

impl Frame {
    /// The meshes on the background, as if there were no points.
    pub(crate) fn surface_color(&self, shading: &Shading) -> Vec<Rgba> {
        let mut picture = vec![shading.background; self.camera.pixel_count()];
        let Some(keys) = &self.keys.surface else { return picture };
        let (shader, width) = (Shader::new(self, shading.style), self.camera.width as usize);
        picture.par_chunks_mut(width).zip(keys.par_chunks(width)).zip(0..self.camera.height as i32).for_each(
            |((row, keys), y)| {
                let mut pixels = row.iter_mut().zip(0..);
                for run in keys.chunk_by(|&a, &b| a as u32 == b as u32) {
                    let facet = (run[0] != 0).then(|| shader.facet(run[0] as u32));
                    for (pixel, x) in pixels.by_ref().take(run.len()) {
                        if let Some(facet) = &facet {
                            *pixel = srgb::encode(shader.color(facet, x, y), u8::MAX);
                        }
                    }
                }
            },
        );
        picture
    }
}

/// What all pixels of a frame share.
struct Shader<'a> {
    catalog: &'a Catalog,
    viewport: &'a Viewport,
    style: Style,
    instances: Vec<Instance>,
    lamps: Vec<Lamp>,
    paints: &'a Paints,
    normals: Option<&'a [Vec<PackedNormal>]>,
}

/// What all pixels of a triangle share.
struct Facet<'a> {
    in_clip_space: [[f32; 3]; 3],
    colors: [Vec3; 3],
    texture: Option<(&'a Mipmap, Uvs)>,
    /// In the camera's axes, on the side from which the corners run counter-clockwise.
    normals: [Vec3; 3],
}

impl<'a> Shader<'a> {
    fn new(Frame { catalog, camera, view, .. }: &'a Frame, style: Style) -> Self {
        let meshes = &catalog.meshes.geometries;
        Self {
            catalog,
            viewport: &view.viewport,
            style,
            instances: instances(catalog, camera, view),
            lamps: lamps(&catalog.scene.lights, camera),
            paints: catalog.appearance.paints(meshes),
            normals: style.has_smooth_normals().then(|| catalog.appearance.normals(meshes)),
        }
    }

    fn facet(&self, tie: u32) -> Facet<'a> {
        let instance = self.instances.partition_point(|instance| instance.transform.first_tie >= tie) - 1;
        let instance = &self.instances[instance];
        let (number, triangle) = (instance.mesh as usize, (instance.transform.first_tie - tie) as usize);
        let mesh = &*self.catalog.meshes.geometries[number].0.0;
        let (vertices, corners) = (mesh.triangles[triangle], mesh.corners(triangle));

        let (colors, texture) = if instance.color[0] >= 0.0 {
            ([instance.color.into(); 3], None)
        } else {
            let paint = self.paints.of(number, triangle);
            let tint = |vertex: u32| mesh.colors.as_ref().map_or(Vec3::ONE, |all| srgb::decode(all[vertex as usize]));
            let texture = paint.mipmap.zip(mesh.uvs.as_ref());
            let texture = texture.map(|(mipmap, uvs)| (&self.paints.mipmaps[mipmap], Uvs::of(uvs, vertices)));
            (vertices.map(|vertex| paint.factor * tint(vertex)), texture)
        };

        let plane = plane_normal(corners);
        let normal = |corner: usize| {
            let smooth = self.normals.map_or(Vec3::ZERO, |normals| normals[number][3 * triangle + corner].unpack());
            // A file's normals need not agree with its winding.
            let normal = match smooth.dot(plane) {
                0.0 => unit(plane),
                agreement => smooth * (agreement.signum() / PackedNormal::SCALE),
            };
            Vec3::from(instance.normal_rows.map(|row| Vec4::from(row).truncate().dot(normal)))
        };
        let in_clip_space = corners.map(|corner| instance.transform.apply(corner.into()));
        Facet { in_clip_space, colors, texture, normals: [0, 1, 2].map(normal) }
    }

    #[inline]
    fn color(&self, facet: &Facet, x: i32, y: i32) -> Vec3 {
        let seen = Weights::new(self.viewport, facet.in_clip_space, x, y);
        let weights = seen.of_corners();
        let blend = |[a, b, c]: [Vec3; 3]| a * weights.x + b * weights.y + c * weights.z;

        let mut base = blend(facet.colors);
        if let Some((mipmap, uvs)) = &facet.texture {
            base *= sampler::sample(mipmap, uvs.at(weights), seen.slopes().map(|slope| uvs.change(slope)));
        }
        if self.style == Style::Unlit {
            return base;
        }
        let normal = if seen.is_clockwise() { -blend(facet.normals) } else { blend(facet.normals) };
        let color = lit(&self.lamps, base, unit(normal));
        match self.style {
            Style::Wireframe => color * (1.0 - WIRE_DARKNESS * wire_coverage(seen.edge_distance())),
            _ => color,
        }
    }
}

/// The cross product of two edges, after scaling them to about one so that it stays in range.
#[inline]
fn plane_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    let (to_b, to_c) = (b - a, c - a);
    let scale = reciprocal(to_b.abs().max(to_c.abs()).max_element().max(LEAST_AREA));
    (to_b * scale).cross(to_c * scale)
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
