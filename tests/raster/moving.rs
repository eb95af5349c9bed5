//! Scenes that move give the bits of scenes that were built that way, alone and in batches.

use proptest::prelude::*;
use tilerast::{Camera, Cloud, Cull, Error, Images, Mesh, Object, Options, Scene, Texture, ValueType, View};

use crate::engines::{ENGINES, cpu, gpu, scene_of};
use crate::images::{All, any_transform, frame_on_cpu, rows};
use crate::random::{Random, seeded};

const SIDE: u32 = 24;
const SIZE: [u32; 2] = [45, 33];
const PIXELS: usize = (SIZE[0] * SIZE[1]) as usize;

/// A sheet of several meshlets. Its last vertex is in no triangle.
fn sheet_triangles() -> Vec<[u32; 3]> {
    let corners = (0..SIDE * SIDE).map(|cell| cell / SIDE * (SIDE + 1) + cell % SIDE);
    corners.flat_map(|a| [[a, a + 1, a + SIDE + 1], [a + 1, a + SIDE + 2, a + SIDE + 1]]).collect()
}

/// It has smooth parts and creases.
fn sheet_vertices(random: &mut Random) -> Vec<[f32; 3]> {
    let [height, wave, fold] = random.in_box([0.1, 1.0, -0.5], [0.5, 6.0, 0.5]);
    let vertex = |vertex: u32| {
        let [x, y] = [vertex % (SIDE + 1), vertex / (SIDE + 1)].map(|i| 2.0 * i as f32 / SIDE as f32 - 1.0);
        [x, y, height * (wave * x).sin() * y + (y - fold).abs()]
    };
    (0..(SIDE + 1).pow(2)).map(vertex).chain([[50.0, 60.0, -70.0]]).collect()
}

/// What can happen to vertices.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Stay,
    Bend,
    /// The whole mesh goes far outside its old box, and a pose brings it back into view.
    Leave,
    /// Some vertices fly off, as in a simulation that explodes.
    Explode,
    /// Some become NaN or infinite.
    Break,
    Vanish,
}

impl Fate {
    fn strategy() -> impl Strategy<Value = Self> {
        prop::sample::select(
            &[Self::Stay, Self::Bend, Self::Bend, Self::Leave, Self::Explode, Self::Break, Self::Vanish][..],
        )
    }

    fn vertices(self, random: &mut Random) -> Option<Vec<[f32; 3]>> {
        let mut vertices = sheet_vertices(random);
        for vertex in &mut vertices {
            let is_hit = random.bits().is_multiple_of(40);
            match self {
                Self::Stay => return None,
                Self::Leave => vertex[0] += 3000.0,
                Self::Explode if is_hit => *vertex = random.in_box([-1e4; 3], [1e4; 3]),
                Self::Break if is_hit => {
                    vertex[random.bits() as usize % 3] = [f32::NAN, f32::INFINITY][random.bits() as usize % 2]
                }
                Self::Vanish => *vertex = [f32::NAN; 3],
                _ => {}
            }
        }
        Some(vertices)
    }
}

/// Two sheets, of which the second has holes, and perhaps a cloud.
struct Cast {
    vertices: [Vec<[f32; 3]>; 2],
    holes: Texture,
    cloud: Option<Cloud>,
    transforms: [[[f64; 4]; 3]; 3],
}

/// What one view changes.
struct Change {
    camera: Camera,
    vertices: [Option<Vec<[f32; 3]>>; 2],
    poses: Vec<(usize, [[f64; 4]; 3])>,
}

impl Cast {
    fn new(random: &mut Random, at_rest: Fate, with_points: bool) -> Self {
        let texels: Vec<[u8; 4]> = (0..16).map(|_| random.bits().to_le_bytes()).collect();
        let mut transforms = [(); 3].map(|()| rows(any_transform(random)));
        // The first sheet is the one that may leave, which is simplest to undo if it has no transform of its own.
        transforms[0] = rows(glam::DAffine3::IDENTITY);
        Self {
            vertices: [sheet_vertices(random), at_rest.vertices(random).unwrap_or_else(|| sheet_vertices(random))],
            holes: Texture::new(4, 4, texels).unwrap().with_alpha_cutoff(0.4).unwrap(),
            cloud: with_points.then(|| Cloud::new(random.cloud(1500, [-1.0; 3], [1.0; 3]), ValueType::U32)),
            transforms,
        }
    }

    fn built(&self, vertices: [Option<&Vec<[f32; 3]>>; 2], poses: &[(usize, [[f64; 4]; 3])]) -> Scene {
        let mesh = |i: usize| Mesh::new(vertices[i].unwrap_or(&self.vertices[i]).clone(), sheet_triangles()).unwrap();
        let uvs: Vec<_> = (0..self.vertices[1].len()).map(|i| [(i % 25) as f32 / 9.0, (i / 25) as f32 / 9.0]).collect();
        let masked = mesh(1).with_uvs(uvs).unwrap().with_texture(&self.holes).unwrap();
        let objects = [Object::from(mesh(0)), masked.into()].into_iter().chain(self.cloud.clone().map(Object::from));
        let mut scene = Scene::new();
        for (number, object) in objects.enumerate() {
            let own_poses = poses.iter().filter(|pose| pose.0 == number).map(|pose| pose.1);
            scene.add(own_poses.fold(object.transformed(self.transforms[number]), Object::transformed));
        }
        scene
    }

    fn change(&self, random: &mut Random, fates: [Fate; 2]) -> Change {
        let mut poses = Vec::new();
        if let Fate::Leave = fates[0] {
            poses.push((0, rows(glam::DAffine3::from_translation(glam::DVec3::X * -3000.0))));
        }
        for object in 0..2 + usize::from(self.cloud.is_some()) {
            poses.extend((!random.bits().is_multiple_of(3)).then(|| (object, rows(any_transform(random)))));
        }
        let eye = random.in_box([-1.5, -1.5, 0.8], [1.5, 1.5, 4.0]).map(f64::from);
        let camera = Camera::builder().size(SIZE[0], SIZE[1]).eye(eye).target([0.0; 3]);
        let camera = if random.bits().is_multiple_of(4) { camera.ortho(2.5) } else { camera.fov(60.0) };
        Change { camera: camera.build().unwrap(), vertices: fates.map(|fate| fate.vertices(random)), poses }
    }
}

impl Change {
    fn view(&self) -> View<'_> {
        let view = self.poses.iter().fold(View::new(self.camera), |view, &(object, pose)| view.pose(object, pose));
        let deformed = self.vertices.iter().enumerate().filter_map(|(object, new)| Some((object, new.as_ref()?)));
        deformed.fold(view, |view, (object, new)| view.vertices(object, new))
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The second sheet may be broken at rest, so that new vertices also bring triangles back.
    #[test]
    fn views_give_the_bits_of_scenes_built_that_way(
        seed: u64,
        at_rest in prop::sample::select(&[Fate::Stay, Fate::Break][..]),
        with_points: bool,
        cull in prop::sample::select(&[Cull::None, Cull::Back][..]),
        fates in prop::collection::vec([Fate::strategy(), Fate::strategy()], 1..7),
    ) {
        let random = &mut Random(seed);
        let cast = Cast::new(random, at_rest, with_points);
        let changes: Vec<Change> = fates.iter().map(|&fates| cast.change(random, fates)).collect();
        let built = |change: &Change| {
            let mut scene = cast.built(change.vertices.each_ref().map(Option::as_ref), &change.poses);
            frame_on_cpu(scene.set_cull(cull), &change.camera)
        };
        let expected = All::of_frames(changes.iter().map(built));
        let views: Vec<View> = changes.iter().map(Change::view).collect();
        for engine in ENGINES.iter() {
            let uploaded = engine.renderer.upload_for(cast.built([None; 2], &[]).set_cull(cull), engine.frames).unwrap();
            All::rendered(&engine.renderer, &uploaded, &views, views.len() * PIXELS).assert_same_bits(&expected, engine.name);

            // A batch of one, after which nothing of the other views may linger.
            let alone = All::rendered(&engine.renderer, &uploaded, &views[..1], PIXELS);
            prop_assert_eq!(&alone.ids[..], &expected.ids[..PIXELS], "{}", engine.name);
        }
    }
}

#[test]
fn hundreds_of_views_span_batches_and_equal_single_frames() {
    let random = &mut Random(31);
    let (shapes, mut scene) = ([(); 3].map(|()| sheet_vertices(random)), Scene::new());
    scene.add(Mesh::new(shapes[0].clone(), sheet_triangles()).unwrap());
    let camera = Camera::builder().size(15, 9).eye([0.0, 0.0, 3.0]).target([0.0; 3]).build().unwrap();
    let poses: Vec<_> = (0..300).map(|_| rows(any_transform(random))).collect();
    let shape = |view: usize| &shapes[view / 7 % 3];
    let views: Vec<_> = (0..300).map(|view| View::new(camera).pose(0, poses[view]).vertices(0, shape(view))).collect();

    let built =
        |view: usize| Object::from(Mesh::new(shape(view).clone(), sheet_triangles()).unwrap()).transformed(poses[view]);
    let expected = All::of_frames((0..300).map(|view| frame_on_cpu(&scene_of(built(view)), &camera)));
    assert!(expected.ids.iter().filter(|&&id| id >= 0).count() > 300 * 20);
    for engine in ENGINES.iter() {
        let uploaded = engine.renderer.upload_for(&scene, engine.frames).unwrap();
        All::rendered(&engine.renderer, &uploaded, &views, 300 * 15 * 9).assert_same_bits(&expected, engine.name);
    }
}

#[test]
fn one_instance_deforms_alone_and_drops_the_normals_that_it_was_given() {
    let flat = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]];
    let mesh = Object::from(Mesh::new(flat, [[0, 1, 2]]).unwrap().with_normals([[1.0, 0.0, 0.0]; 3]).unwrap());
    let beside = |x: f64| rows(glam::DAffine3::from_translation(glam::DVec3::X * x));
    let scene = Scene::new().add(mesh.clone().transformed(beside(-2.0))).add(mesh.transformed(beside(2.0))).clone();
    let camera = Camera::builder().size(2, 1).eye([0.0, 0.0, 8.0]).target([0.0; 3]).ortho(4.0).build().unwrap();
    let sloping = flat.map(|[x, y, _]| [x, y, 1.0 - 0.75 * y]);
    for engine in ENGINES.iter() {
        let uploaded = engine.renderer.upload_for(&scene, engine.frames).unwrap();
        let all = All::rendered(&engine.renderer, &uploaded, &[View::new(camera).vertices(1, &sloping)], 2);
        assert_eq!((all.ids, all.objects, all.depth), (vec![0, 0], vec![0, 1], vec![8.0, 7.0]), "{}", engine.name);
        assert_eq!(all.normals, [[1.0, 0.0, 0.0], [0.0, 0.6, 0.8]], "{}", engine.name);
    }
}

#[test]
fn new_faces_give_the_bits_of_a_fresh_upload() {
    let random = &mut Random(32);
    let cast = Cast::new(random, Fate::Stay, true);
    let (still, camera) = (cast.built([None; 2], &[]), cast.change(random, [Fate::Stay; 2]).camera);
    for engine in ENGINES.iter() {
        let mut uploaded = engine.renderer.upload_for(&still, engine.frames).unwrap();
        for count in [500, 0, 1100, 37] {
            let fresh = Mesh::new(sheet_vertices(random), &sheet_triangles()[..count]).unwrap();
            let mut scene = still.clone();
            scene.add(Object::from(fresh).transformed(rows(any_transform(random))));
            if count == 37 {
                scene.set_point_rule(tilerast::PointRule::Min);
            }
            uploaded = engine.renderer.update(&uploaded, &scene).unwrap();
            let expected = All::of_frames([frame_on_cpu(&scene, &camera)]);
            All::rendered(&engine.renderer, &uploaded, &[View::new(camera)], PIXELS)
                .assert_same_bits(&expected, engine.name);
        }
    }
}

#[test]
fn vertices_beyond_a_gpus_buffers_are_drawn_from_the_host() {
    let Some(renderer) = gpu(Options::new().buffer_limit(crate::engines::SMALL_BUFFERS)) else { return };
    let random = &mut Random(33);
    let [at_rest, moved] = [(); 2].map(|()| random.soup(9000, [-1.0; 3], [1.0; 3], 0.2));
    let camera = Camera::builder().size(SIZE[0], SIZE[1]).eye([0.0, 0.0, 3.0]).target([0.0; 3]).build().unwrap();
    let uploaded = renderer.upload(&scene_of(crate::random::mesh_of(&at_rest))).unwrap();
    let expected = All::of_frames([frame_on_cpu(&scene_of(crate::random::mesh_of(&moved)), &camera)]);
    let view = View::new(camera).vertices(0, moved.as_flattened());
    All::rendered(&renderer, &uploaded, &[view], PIXELS).assert_same_bits(&expected, "small buffers");
}

#[test]
fn views_that_do_not_suit_the_scene_are_errors() {
    let cast = Cast::new(&mut Random(34), Fate::Stay, true);
    let (renderer, camera) = (cpu(), Camera::builder().size(1, 1).eye([1.0; 3]).target([0.0; 3]).build().unwrap());
    let (uploaded, right) = (renderer.upload(&cast.built([None; 2], &[])).unwrap(), &cast.vertices[0]);
    let too_wide: Vec<_> = (0..right.len()).map(|vertex| [vertex as f64 * 1e40, 0.0, 0.0]).collect();
    let view = || View::new(camera);
    for (wrong, message) in [
        (view().pose(3, cast.transforms[0]), "there is no object 3: the scene has 3"),
        (view().vertices(usize::MAX, right), "there is no object"),
        (view().pose(2, [[f64::NAN; 4]; 3]), "the pose of object 2 is not finite"),
        (view().vertices(1, &right[1..]), "there are 625 positions for the 626 vertices of object 1"),
        (view().vertices(0, &[]), "there are 0 positions"),
        (view().vertices(2, right), "object 2 is a cloud"),
        (view().vertices_f64(0, &too_wide), "the coordinates span"),
    ] {
        let mut depth = [-1.0; 2];
        let error = renderer.render_into(&uploaded, &[view(), wrong], Images::new().depth(&mut depth)).unwrap_err();
        assert!(
            matches!(error, Error::Geometry(_) | Error::Limit(_)) && error.to_string().starts_with(message),
            "{error}"
        );
        assert_eq!(depth, [-1.0; 2], "nothing is drawn before all views are checked");
    }
}

#[test]
fn handles_outlive_what_they_came_from() {
    let cast = Cast::new(&mut Random(35), Fate::Stay, true);
    let (scene, camera) = (cast.built([None; 2], &[]), cast.change(&mut Random(36), [Fate::Stay; 2]).camera);
    let expected = frame_on_cpu(&scene, &camera).ids();
    for renderer in [Some(cpu()), gpu(Options::new())].into_iter().flatten() {
        let uploaded = renderer.upload(&scene).unwrap();
        let drawn = renderer.draw(&uploaded, &camera).unwrap();
        let mut selection = renderer.select(&uploaded, &tilerast::Rect::world([-9.0, -9.0, 9.0, 9.0])).unwrap();
        drop((renderer, uploaded));
        let elsewhere = std::thread::spawn(move || (drawn.read().unwrap().ids(), selection.count().unwrap()));
        assert_eq!(elsewhere.join().unwrap(), (expected.clone(), 1500));
    }
}
