//! A scene's primitives, numbered for drawing.

use glam::DVec3;
use rayon::prelude::*;

use crate::appearance::Appearance;
use crate::camera::Camera;
use crate::error::{Error, Result};
use crate::scene::{Bounds, Cloud, Geometry, Mesh, Object, Point, Scene, ValueType, value};
use crate::setup::{Drawable, Footprint, Transform, View, Viewport};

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
    /// A box around everything, if it has been measured.
    pub bounds: Bounds,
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
        let bounds = scene.objects.iter().map(Object::loose_bounds).fold(Bounds::EMPTY, Bounds::union);
        Ok(Self { scene: scene.clone(), meshes, clouds, value_type, bounds, appearance: Appearance::default() })
    }

    /// The footprint of each instance of a mesh that is in view.
    pub fn mesh_footprints(&self, viewport: &Viewport, transforms: &[Transform]) -> impl Iterator<Item = Footprint> {
        self.meshes.geometries.iter().flat_map(move |(mesh, instances)| {
            let (centre, half_size) =
                ((mesh.0.bounds.centre() - mesh.0.origin).as_vec3(), mesh.0.bounds.size().as_vec3() / 2.0);
            instances
                .iter()
                .filter_map(move |&i| Footprint::of(viewport, &transforms[i as usize], centre, half_size, 0))
        })
    }

    pub fn view(&self, camera: &Camera) -> View {
        let bounds = self.bounds.transformed(&camera.world_to_camera);
        let reach = if bounds.is_empty() { DVec3::ONE } else { bounds.min.abs().max(bounds.max.abs()) };
        View::new(camera, self.scene.rules, self.value_type, reach.max_element())
    }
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
