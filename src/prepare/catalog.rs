//! A scene's primitives, numbered for drawing.

use glam::{DAffine3, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::prepare::appearance::Appearance;
use crate::raster::setup::{Drawable, Footprint, PIXEL, Transform, View, Viewport};
use crate::scene::camera::Camera;
use crate::scene::{Bounds, Cloud, Geometry, Mesh, Point, Scene, ValueType, sampled_bounds, value};

/// The most triangles, and the most points, that a scene can hold, instances included: a tie must not be 0.
pub(crate) const MAX_PRIMITIVES: u64 = u32::MAX as u64;

/// A scene, split into the two layers that are drawn one after the other.
#[derive(Debug)]
pub(crate) struct Catalog {
    pub scene: Scene,
    pub meshes: Layer<Mesh>,
    pub clouds: Layer<Cloud>,
    /// The type that the values of all `clouds` have.
    pub value_type: ValueType,
    /// A box around the meshes.
    mesh_bounds: Bounds,
    /// About where everything is. A sample stands for each cloud, as measuring one takes half as long as drawing it.
    rough_bounds: Bounds,
    pub appearance: Appearance,
}

/// The objects of one kind. Their primitives get ordinals that run on from object to object.
#[derive(Debug)]
pub(crate) struct Layer<G> {
    pub drawables: Vec<Drawable>,
    /// The scene's number for each drawable.
    pub objects: Vec<usize>,
    /// Each mesh or cloud once, with the drawables that are its instances.
    pub geometries: Vec<(G, Vec<u32>)>,
    pub primitives: u64,
}

impl Catalog {
    pub fn new(scene: &Scene) -> Result<Self> {
        if let Some(object) = scene.objects.iter().position(|object| !object.transform.is_finite()) {
            return Err(Error::Geometry(format!("the transform of object {object} is not finite")));
        }
        let meshes = Layer::new(scene, "triangles", |geometry| match geometry {
            Geometry::Mesh(mesh) => Some((mesh, mesh.0.triangles.len())),
            Geometry::Cloud(_) => None,
        })?;
        let mut clouds = Layer::new(scene, "points", |geometry| match geometry {
            Geometry::Cloud(cloud) => Some((cloud, cloud.0.points.len())),
            Geometry::Mesh(_) => None,
        })?;
        let value_type = make_comparable(&mut clouds.geometries);
        let (mut mesh_bounds, mut rough_bounds) = (Bounds::EMPTY, Bounds::EMPTY);
        for &object in &meshes.objects {
            mesh_bounds = mesh_bounds.union(scene.objects[object].loose_bounds());
        }
        for (cloud, instances) in &clouds.geometries {
            let sampled = sampled_bounds(&cloud.0.points, DVec3::ZERO);
            let placed =
                instances.iter().map(|&instance| sampled.transformed(&clouds.drawables[instance as usize].placement));
            rough_bounds = placed.fold(rough_bounds, Bounds::union);
        }
        let rough_bounds = rough_bounds.union(mesh_bounds);
        Ok(Self {
            scene: scene.clone(),
            meshes,
            clouds,
            value_type,
            mesh_bounds,
            rough_bounds,
            appearance: Appearance::default(),
        })
    }

    /// The footprint of all the meshes, if any of it is in view.
    pub fn footprint(&self, view: &View) -> Option<Footprint> {
        let centred = Drawable { placement: DAffine3::from_translation(self.mesh_bounds.centre()), first_ordinal: 0 };
        Footprint::of(
            &view.viewport,
            &view.transform(&centred),
            Vec3::ZERO,
            self.mesh_bounds.size().as_vec3() * 0.501,
            0,
        )
    }

    /// About how many pixels the longest side of any triangle's box can be, for meshes within `footprint`.
    pub fn widest_triangle(&self, viewport: &Viewport, transforms: &[Transform], footprint: &Footprint) -> f32 {
        let half_frame = Vec2::from(viewport.centre.map(|subpixels| subpixels as f32));
        let on_screen = |size: Vec3, transform: &Transform| {
            let size = Vec3::from(transform.rows.map(|row| Vec3::from_slice(&row).abs().dot(size)));
            let foreshortened = (size.truncate() + half_frame * size.z) / footprint.least_depth;
            (if viewport.perspective != 0 { foreshortened } else { size.truncate() }).max_element() / PIXEL as f32
        };
        let instances =
            self.meshes.geometries.iter().flat_map(|(mesh, instances)| instances.iter().map(move |&i| (mesh, i)));
        instances.map(|(mesh, i)| on_screen(mesh.0.largest_triangle, &transforms[i as usize])).fold(0.0, f32::max)
    }

    pub fn view(&self, camera: &Camera) -> View {
        View::new(camera, self.scene.rules, self.value_type, reach(self.rough_bounds, camera))
    }
}

/// About how far from the camera the farthest part of `bounds` is.
pub(crate) fn reach(bounds: Bounds, camera: &Camera) -> f64 {
    let seen = bounds.transformed(&camera.world_to_camera);
    if seen.is_empty() { 1.0 } else { seen.min.abs().max(seen.max.abs()).max_element() }
}

impl<G: Clone> Layer<G> {
    fn new(scene: &Scene, unit: &str, pick: impl Fn(&Geometry) -> Option<(&G, usize)>) -> Result<Self> {
        let mut layer = Self { drawables: Vec::new(), objects: Vec::new(), geometries: Vec::new(), primitives: 0 };
        let mut seen = std::collections::HashMap::new();
        for (number, object) in scene.objects.iter().enumerate() {
            let Some((geometry, count)) = pick(&object.geometry).filter(|&(_, count)| count > 0) else { continue };
            let index = *seen.entry(object.geometry.identity()).or_insert_with(|| {
                layer.geometries.push((geometry.clone(), Vec::new()));
                layer.geometries.len() - 1
            });
            layer.geometries[index].1.push(layer.drawables.len() as u32);
            layer.drawables.push(Drawable { placement: object.placement(), first_ordinal: layer.primitives as u32 });
            layer.objects.push(number);
            layer.primitives += count as u64;
        }
        if layer.primitives > MAX_PRIMITIVES {
            let count = layer.primitives;
            return Err(Error::Limit(format!("the scene has {count} {unit}, and the limit is {MAX_PRIMITIVES}")));
        }
        Ok(layer)
    }

    pub fn is_empty(&self) -> bool {
        self.drawables.is_empty()
    }

    /// The scene's number for the object that a key's primitive is in, and the primitive's index there.
    pub fn locate(&self, key: u64) -> (usize, usize) {
        let ordinal = !(key as u32);
        let drawable = self.drawables.partition_point(|drawable| drawable.first_ordinal <= ordinal) - 1;
        (self.objects[drawable], (ordinal - self.drawables[drawable].first_ordinal) as usize)
    }
}

/// Where the clouds' 32-bit values cannot be held against each other, replaces each value by its place among them all.
fn make_comparable(clouds: &mut [(Cloud, Vec<u32>)]) -> ValueType {
    let first_type = clouds.first().map_or(ValueType::U32, |(cloud, _)| cloud.0.value_type);
    let is_plain = |cloud: &Cloud| cloud.0.value_type == first_type && cloud.0.wide_values.is_none();
    if clouds.len() <= 1 || clouds.iter().all(|(cloud, _)| is_plain(cloud)) {
        return first_type;
    }
    let mut values = Vec::new();
    for (cloud, _) in &*clouds {
        values.par_extend((0..cloud.0.points.len()).into_par_iter().map(|point| cloud.0.value(point)));
    }
    let places = value::places(&values);
    let mut first = 0;
    for (cloud, _) in clouds {
        let points =
            (&cloud.0.points, &values[first..], &places[first..]).into_par_iter().map(|(point, value, &place)| Point {
                position: if value.is_nan() { [f32::NAN; 3] } else { point.position },
                value: place,
            });
        let stand_in = Cloud::new(points.collect::<Vec<_>>(), ValueType::U32);
        first += stand_in.0.points.len();
        *cloud = stand_in;
    }
    ValueType::U32
}
