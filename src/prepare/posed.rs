//! A prepared scene as one view has it: its own table of instances, and any new vertices.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DAffine3;
use rayon::prelude::*;

use super::appearance::PackedNormal;
use super::cluster::Chunk;
use super::instances::{Instance, PrimitiveKind, Storage, storage_of};
use super::scene::{PreparedMesh, PreparedScene};
use crate::base::sync::Lazy;
use crate::scene::camera::Camera;
use crate::scene::{Bounds, ClipSpace, Located, NewPositions, Subset, Vertices, View};

/// New vertices for one of a scene's meshes. Views that bring the same array share one.
pub(crate) struct Deformed<'a> {
    pub geometry: usize,
    pub vertices: Vertices<'a>,
    /// If only a GPU has them, their first word there. The host's positions are then a stand-in.
    pub gathered_at: Option<u32>,
    normals: Lazy<Vec<PackedNormal>>,
    meshlets: Lazy<Vec<Chunk>>,
}

#[derive(Clone)]
pub(crate) struct PosedScene<'a> {
    pub scene: Arc<PreparedScene>,
    pub camera: Camera,
    /// By kind of primitive. They are the scene's own unless the view changes something in them.
    instances: [Arc<[Instance]>; 2],
    /// The mesh instances that have new vertices, in their order.
    pub deformed: Vec<(usize, Arc<Deformed<'a>>)>,
    /// Whether any instance may have an anchor or residuals.
    pub is_anchored: bool,
    /// A box around the meshes.
    pub mesh_bounds: Bounds,
    /// About where everything is.
    pub rough_bounds: Bounds,
    /// These two are the view's.
    pub clip_space: Option<ClipSpace<'a>>,
    pub ceilings: Option<Located<'a, u64>>,
}

impl<'a> PosedScene<'a> {
    /// The scene as it was built.
    pub fn at_rest(scene: &Arc<PreparedScene>, camera: &Camera) -> Self {
        Self::new(scene, &View::new(*camera), Vec::new())
    }

    /// The scene in each of `views`, which have been [checked](View::check).
    pub fn in_views(scene: &Arc<PreparedScene>, views: &[View<'a>]) -> Vec<Self> {
        let deformed_instances = |view: &View<'a>| {
            let instances =
                view.vertices.iter().filter_map(|&(object, new)| Some((scene.meshes.of_object(object)?, new)));
            instances.collect::<Vec<_>>()
        };
        let key = |instance: usize, new: NewPositions| (scene.meshes.instances[instance].geometry, new.identity());
        let distinct: HashMap<_, _> =
            views.iter().flat_map(deformed_instances).map(|(instance, new)| (key(instance, new), new)).collect();
        for &(geometry, _) in distinct.keys() {
            scene.topology(geometry as usize);
        }
        let measure = |(key, new): ((u32, _), _)| (key, Arc::new(Deformed::new(scene, key.0 as usize, new)));
        let measured: HashMap<_, _> = distinct.into_par_iter().map(measure).collect();

        let pose = |view: &View<'a>| {
            let instances = deformed_instances(view).into_iter();
            let deformed = instances.map(|(instance, new)| (instance, measured[&key(instance, new)].clone()));
            Self::new(scene, view, deformed.collect())
        };
        let views_per_task = 1 + 1024 / (1 + scene.source.objects.len());
        views.par_iter().with_min_len(views_per_task).map(pose).collect()
    }

    fn new(scene: &Arc<PreparedScene>, view: &View<'a>, mut deformed: Vec<(usize, Arc<Deformed<'a>>)>) -> Self {
        deformed.sort_unstable_by_key(|&(instance, _)| instance);
        let [mesh_bounds, cloud_bounds] = scene.resting_bounds;
        let mut posed = Self {
            scene: scene.clone(),
            camera: view.camera,
            instances: [scene.meshes.instances.clone(), scene.clouds.instances.clone()],
            is_anchored: scene.is_anchored || deformed.iter().any(|(_, new)| new.vertices.is_anchored()),
            deformed,
            mesh_bounds,
            rough_bounds: mesh_bounds.union(cloud_bounds),
            clip_space: view.clip_space.clone(),
            ceilings: view.ceilings,
        };
        if scene.follows_the_eye || !view.poses.is_empty() || !posed.deformed.is_empty() || view.subset.is_some() {
            posed.place_instances(&view.poses, view.subset.as_deref());
        }
        posed
    }

    fn place_instances(&mut self, poses: &[(usize, DAffine3)], subset: Option<&Subset>) {
        let (scene, eye) = (&self.scene, self.camera.eye());
        let mut transforms: Vec<DAffine3> = scene.source.objects.iter().map(|object| object.transform).collect();
        for &(object, pose) in poses {
            transforms[object] = pose * transforms[object];
        }
        let (mut mesh_bounds, mut cloud_bounds) = (Bounds::EMPTY, Bounds::EMPTY);
        let is_hidden = |instance: &Instance| subset.is_some_and(|subset| !subset.has(instance.object as usize));
        let meshes = scene.meshes.instances.iter().enumerate().map(|(number, instance)| {
            if is_hidden(instance) {
                return Instance { is_hidden: true, ..*instance };
            }
            let (vertices, transform) = (self.vertices(number), transforms[instance.object as usize]);
            mesh_bounds = mesh_bounds.union(vertices.bounds.transformed(&transform));
            instance.placed(transform, Storage::from(vertices), eye)
        });
        let clouds = scene.clouds.instances.iter().map(|instance| {
            if is_hidden(instance) {
                return Instance { is_hidden: true, ..*instance };
            }
            let (object, transform) = (instance.object as usize, transforms[instance.object as usize]);
            let sampled = scene.clouds.geometries[instance.geometry as usize].rough_bounds;
            cloud_bounds = cloud_bounds.union(sampled.transformed(&transform));
            instance.placed(transform, storage_of(&scene.source.objects[object].geometry), eye)
        });
        self.instances = [meshes.collect(), clouds.collect()];
        self.mesh_bounds = mesh_bounds;
        self.rough_bounds = subset.map_or(mesh_bounds.union(cloud_bounds), |subset| subset.rough_bounds);
    }

    #[inline]
    pub fn instances(&self, kind: PrimitiveKind) -> &[Instance] {
        &self.instances[kind as usize]
    }

    #[inline]
    pub fn mesh(&self, instance: usize) -> &PreparedMesh {
        &self.scene.meshes.geometries[self.scene.meshes.instances[instance].geometry as usize]
    }

    #[inline]
    pub fn deformation(&self, instance: usize) -> Option<&Arc<Deformed<'a>>> {
        let place = self.deformed.binary_search_by_key(&instance, |&(instance, _)| instance).ok()?;
        Some(&self.deformed[place].1)
    }

    /// The vertices of a mesh instance in this view.
    #[inline]
    pub fn vertices(&self, instance: usize) -> &Vertices<'a> {
        self.deformation(instance).map_or_else(|| &self.mesh(instance).data().vertices, |deformed| &deformed.vertices)
    }

    /// The normals that the corners of a mesh instance's triangles are lit with in this view.
    pub fn corner_normals(&self, instance: usize) -> &[PackedNormal] {
        let mesh = self.mesh(instance);
        match self.deformation(instance) {
            Some(deformed) => deformed.normals.get_or_make(|| mesh.fans().normals(mesh.data(), &deformed.vertices)),
            None => mesh.normals(),
        }
    }
}

impl<'a> Deformed<'a> {
    /// The mesh's solid triangles, refitted on the host.
    pub fn meshlets(&self, scene: &PreparedScene) -> &[Chunk] {
        self.meshlets.get_or_make(|| scene.topology(self.geometry).refit(&self.vertices))
    }

    fn new(scene: &PreparedScene, geometry: usize, new: NewPositions<'a>) -> Self {
        /// Where a reader has copied vertices, each copy goes where its source does.
        fn spread<T: Copy + Send + Sync>(positions: &[T], sources: &[u32]) -> Vec<T> {
            sources.par_iter().with_min_len(1 << 14).map(|&source| positions[source as usize]).collect()
        }
        let mesh = scene.meshes.geometries[geometry].data();
        let (triangles, used) = (&mesh.triangles, &scene.topology(geometry).used_vertices);
        let vertices = match (new, &mesh.source_vertices) {
            (NewPositions::F32(positions), None) => Vertices::measured_quickly(positions.into(), triangles, used),
            (NewPositions::F32(positions), Some(sources)) => {
                Vertices::measured_quickly(spread(positions, sources).into(), triangles, used)
            }
            (NewPositions::F64(positions), None) => Vertices::from_f64(positions, triangles),
            (NewPositions::F64(positions), Some(sources)) => Vertices::from_f64(&spread(positions, sources), triangles),
            (NewPositions::Gathered(gathered), _) => Vertices::within(gathered.stand_in.into(), gathered.bounds),
        };
        let gathered_at = if let NewPositions::Gathered(gathered) = new { Some(gathered.first_word) } else { None };
        Self { geometry, vertices, gathered_at, normals: Lazy::default(), meshlets: Lazy::default() }
    }
}
