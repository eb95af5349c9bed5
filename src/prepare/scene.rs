//! A scene's geometries and instances, as every back end and every frame shares them.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::appearance::{Fans, Mipmap, PackedNormal, Paints, corner_normals};
use super::cluster::{Cutouts, Topology};
use super::instances::{InstanceTable, PrimitiveKind};
use super::sides::SingleSided;
use crate::base::sync::Lazy;
use crate::error::{Error, Result};
use crate::scene::{Bounds, Cloud, Geometry, Mesh, MeshData, Point, Scene, ValueType, sampled_bounds, value};

/// A mesh, and what is worked out from it alone. Each part is made for the first frame that needs it.
pub(crate) struct PreparedMesh {
    mesh: Mesh,
    /// Whether its triangles are sorted into tight meshlets.
    pub(super) is_sorted: bool,
    pub(super) single_sided: SingleSided,
    topology: Lazy<Topology>,
    fans: Lazy<Fans>,
    normals: Lazy<Vec<PackedNormal>>,
}

impl PreparedMesh {
    fn new(mesh: &Mesh, is_sorted: bool) -> Self {
        let (topology, fans, normals) = Default::default();
        Self { mesh: mesh.clone(), is_sorted, single_sided: SingleSided::of(&mesh.0), topology, fans, normals }
    }

    #[inline(always)]
    pub fn data(&self) -> &MeshData {
        &self.mesh.0
    }

    /// The same for every upload that shows this mesh, and for nothing else while one of them lives.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.mesh.0).addr()
    }

    /// The normals that the three corners of each triangle are lit with.
    pub fn normals(&self) -> &[PackedNormal] {
        self.normals.get_or_make(|| corner_normals(self.data()))
    }

    /// The triangles around each vertex, from which normals follow new positions.
    pub fn fans(&self) -> &Fans {
        self.fans.get_or_make(|| Fans::new(self.data()))
    }
}

pub(crate) struct PreparedCloud {
    /// The cloud, or a stand-in whose values compare with those of the scene's other clouds.
    pub cloud: Cloud,
    /// The box around a sample of its points, as measuring them all takes half as long as drawing them.
    pub(super) rough_bounds: Bounds,
}

pub(crate) struct PreparedScene {
    pub source: Scene,
    pub meshes: InstanceTable<Arc<PreparedMesh>>,
    pub clouds: InstanceTable<PreparedCloud>,
    /// The type that the values of all `clouds` have.
    pub value_type: ValueType,
    pub cutouts: Cutouts,
    /// The boxes around the meshes and around the clouds' samples, while nothing has moved.
    pub(super) resting_bounds: [Bounds; 2],
    pub(super) is_anchored: bool,
    /// Whether any geometry is anchored at the eye, so that its instances differ from view to view.
    pub(super) follows_the_eye: bool,
    paints: Lazy<Paints>,
    /// Those of the scene that this one replaces.
    earlier_mipmaps: Vec<Arc<Mipmap>>,
}

impl PreparedScene {
    /// Takes over what `earlier` has worked out for the same meshes. Other meshes are to be `sorted` or not.
    pub fn new(scene: &Scene, sorted: bool, earlier: Option<&Self>) -> Result<Self> {
        if let Some(object) = scene.objects.iter().position(|object| !object.transform.is_finite()) {
            return Err(Error::Geometry(format!("the transform of object {object} is not finite")));
        }
        let earlier_meshes = earlier.iter().flat_map(|earlier| &earlier.meshes.geometries);
        let known: HashMap<_, _> = earlier_meshes.map(|mesh| (mesh.identity(), mesh)).collect();
        let mut meshes = InstanceTable::new(scene, PrimitiveKind::Triangles, |geometry| {
            let Geometry::Mesh(mesh) = geometry else { return None };
            let fresh = || PreparedMesh::new(mesh, sorted).into();
            Some(known.get(&geometry.identity()).map_or_else(fresh, |&mesh| Arc::clone(mesh)))
        })?;
        for instance in Arc::make_mut(&mut meshes.instances) {
            instance.has_single_sided = !meshes.geometries[instance.geometry as usize].single_sided.is_empty();
        }
        let mut clouds = InstanceTable::new(scene, PrimitiveKind::Points, |geometry| {
            let Geometry::Cloud(cloud) = geometry else { return None };
            Some(PreparedCloud { cloud: cloud.clone(), rough_bounds: sampled_bounds(&cloud.0.points, cloud.0.origin) })
        })?;

        let mesh_boxes = meshes.instances.iter().map(|instance| {
            meshes.geometries[instance.geometry as usize].data().vertices.bounds.transformed(&instance.transform)
        });
        let cloud_boxes = (clouds.instances.iter()).map(|instance| {
            clouds.geometries[instance.geometry as usize].rough_bounds.transformed(&instance.transform)
        });
        let mipmaps = |earlier: &Self| earlier.paints.get().map_or(&earlier.earlier_mipmaps, |p| &p.mipmaps).clone();
        let has_cloud_residuals = clouds.instances.iter().any(|instance| instance.has_residuals);
        Ok(Self {
            source: scene.clone(),
            resting_bounds: [
                mesh_boxes.fold(Bounds::EMPTY, Bounds::union),
                cloud_boxes.fold(Bounds::EMPTY, Bounds::union),
            ],
            is_anchored: meshes.geometries.iter().any(|mesh| mesh.data().vertices.is_anchored()) || has_cloud_residuals,
            follows_the_eye: meshes.geometries.iter().any(|mesh| mesh.data().vertices.follow_the_eye())
                || has_cloud_residuals,
            value_type: make_comparable(&mut clouds.geometries),
            cutouts: Cutouts::new(meshes.geometries.iter().map(|mesh| (mesh.data(), &mesh.single_sided))),
            meshes,
            clouds,
            paints: Lazy::default(),
            earlier_mipmaps: earlier.map(mipmaps).unwrap_or_default(),
        })
    }

    /// The kinds of primitive that there are to draw, in the order of drawing.
    pub fn primitive_kinds(&self) -> impl Iterator<Item = PrimitiveKind> + Clone + use<> {
        let kinds =
            [(PrimitiveKind::Triangles, self.meshes.primitives), (PrimitiveKind::Points, self.clouds.primitives)];
        kinds.into_iter().filter_map(|(kind, primitives)| (primitives > 0).then_some(kind))
    }

    /// The meshlets of a geometry's solid triangles by their vertex numbers, for views that deform it.
    pub fn topology(&self, geometry: usize) -> &Topology {
        let mesh = &self.meshes.geometries[geometry];
        let masked = &self.cutouts.of_mesh[geometry].runs;
        mesh.topology.get_or_make(|| Topology::new(mesh.data(), &mesh.single_sided, mesh.is_sorted, masked))
    }

    pub fn paints(&self) -> &Paints {
        let meshes = self.meshes.geometries.iter().map(|mesh| mesh.data());
        self.paints.get_or_make(|| Paints::new(meshes, &self.earlier_mipmaps))
    }
}

/// Where the clouds' 32-bit values cannot be compared with each other, replaces each value by its place among them all.
fn make_comparable(clouds: &mut [PreparedCloud]) -> ValueType {
    let first_type = clouds.first().map_or(ValueType::U32, |first| first.cloud.0.value_type);
    let is_plain = |cloud: &Cloud| cloud.0.value_type == first_type && cloud.0.wide_values.is_none();
    if clouds.len() <= 1 || clouds.iter().all(|prepared| is_plain(&prepared.cloud)) {
        return first_type;
    }
    let mut values = Vec::new();
    for PreparedCloud { cloud, .. } in &*clouds {
        values.par_extend((0..cloud.0.points.len()).into_par_iter().map(|point| cloud.0.value(point)));
    }
    let places = value::places(&values);
    let mut first = 0;
    for PreparedCloud { cloud, .. } in clouds {
        let points =
            (&cloud.0.points, &values[first..], &places[first..]).into_par_iter().map(|(point, value, &place)| Point {
                position: if value.is_nan() { [f32::NAN; 3] } else { point.position },
                value: place,
            });
        let mut stand_in = Cloud::new(points.collect::<Vec<_>>(), ValueType::U32);
        Arc::make_mut(&mut stand_in.0).residuals.clone_from(&cloud.0.residuals);
        first += stand_in.0.points.len();
        *cloud = stand_in;
    }
    ValueType::U32
}
