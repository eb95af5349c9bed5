//! The resolve stage: every image against geometry, and every way to it against the others.

use glam::{DAffine3, DMat4, DVec2, DVec3, EulerRot};
use tilerast::{Camera, Cloud, Error, Frame, Image, Images, Mesh, Object, Renderer, Scene, Shading, Style, Texture};
use tilerast::{Uploaded, ValueType, View};

use crate::engines::{ENGINES, cpu, scene_of};
use crate::random::Random;

/// Every image of some views. Pixels start out as junk, so that one that is never written shows.
#[derive(Clone, Default)]
pub struct All {
    pub color: Vec<[u8; 4]>,
    pub depth: Vec<f32>,
    pub ids: Vec<i64>,
    pub objects: Vec<i64>,
    pub values: Vec<f64>,
    pub normals: Vec<[f32; 3]>,
    pub barycentrics: Vec<[f32; 3]>,
    pub corners: Vec<[i64; 3]>,
    pub positions: Vec<[f32; 3]>,
    pub uv: Vec<[f32; 2]>,
    pub distance: Vec<f32>,
}

impl All {
    pub fn junk(pixels: usize) -> Self {
        fn junk<T: bytemuck::Pod>(pixels: usize) -> Vec<T> {
            vec![bytemuck::pod_read_unaligned(&[0x55; 24][..size_of::<T>()]); pixels]
        }
        Self {
            color: junk(pixels),
            depth: junk(pixels),
            ids: junk(pixels),
            objects: junk(pixels),
            values: junk(pixels),
            normals: junk(pixels),
            barycentrics: junk(pixels),
            corners: junk(pixels),
            positions: junk(pixels),
            uv: junk(pixels),
            distance: junk(pixels),
        }
    }

    pub fn images(&mut self) -> Images<'_> {
        let images = Images::new().color(&mut self.color).depth(&mut self.depth).ids(&mut self.ids);
        let images = images.objects(&mut self.objects).values(&mut self.values).normals(&mut self.normals);
        let images = images.barycentrics(&mut self.barycentrics).corners(&mut self.corners);
        images.positions(&mut self.positions).uv(&mut self.uv).distance(&mut self.distance)
    }

    pub fn rendered(renderer: &Renderer, uploaded: &Uploaded, views: &[View], pixels: usize) -> Self {
        let mut all = Self::junk(pixels);
        renderer.render_into(uploaded, views, all.images()).unwrap();
        all
    }

    /// Those of frames that are drawn one at a time on the CPU, end to end.
    pub fn of_frames(frames: impl IntoIterator<Item = Frame>) -> Self {
        let mut all = Self::default();
        for frame in frames {
            all.color.extend(frame.color(&Shading::new()));
            all.depth.extend(frame.depth());
            all.ids.extend(frame.ids());
            all.objects.extend(frame.objects());
            all.values.extend(frame.values());
            all.normals.extend(frame.normals());
            all.barycentrics.extend(frame.barycentrics());
            all.corners.extend(frame.corners());
            all.positions.extend(frame.positions());
            all.uv.extend(frame.uv());
            all.distance.extend(frame.distance());
        }
        all
    }

    /// Colours may differ by one level.
    #[track_caller]
    pub fn assert_same_bits(&self, expected: &Self, name: &str) {
        #[track_caller]
        fn same<T: bytemuck::Pod + std::fmt::Debug>(found: &[T], expected: &[T], image: &str, name: &str) {
            assert_eq!(found.len(), expected.len());
            for (pixel, (a, b)) in found.iter().zip(expected).enumerate() {
                assert!(bytemuck::bytes_of(a) == bytemuck::bytes_of(b), "{name}: {image} {pixel} is {a:?}, not {b:?}");
            }
        }
        same(&self.ids, &expected.ids, "id", name);
        same(&self.objects, &expected.objects, "object", name);
        same(&self.depth, &expected.depth, "depth", name);
        same(&self.values, &expected.values, "value", name);
        same(&self.distance, &expected.distance, "distance", name);
        same(&self.corners, &expected.corners, "corners", name);
        same(&self.barycentrics, &expected.barycentrics, "barycentrics", name);
        same(&self.normals, &expected.normals, "normal", name);
        same(&self.positions, &expected.positions, "position", name);
        same(&self.uv, &expected.uv, "uv", name);
        assert_same_picture(&self.color, &expected.color, name);
    }
}

#[track_caller]
pub fn assert_same_picture(found: &[[u8; 4]], expected: &[[u8; 4]], name: &str) {
    for (pixel, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!(
            (0..4).all(|channel| a[channel].abs_diff(b[channel]) <= 1),
            "{name}: colour {pixel} is {a:?}, not {b:?}"
        );
    }
}

pub fn frame_on_cpu(scene: &Scene, camera: &Camera) -> Frame {
    ENGINES[0].render(scene, camera)
}

pub fn rows(transform: DAffine3) -> [[f64; 4]; 3] {
    [0, 1, 2].map(|row| DMat4::from(transform).row(row).to_array())
}

/// A turn, a stretch that may mirror, and a small step.
pub fn any_transform(random: &mut Random) -> DAffine3 {
    let [a, b, c] = random.in_box([-3.0; 3], [3.0; 3]).map(f64::from);
    let stretch = DVec3::from(random.in_box([0.5; 3], [1.3; 3]).map(f64::from)) * DVec3::new(a.signum(), 1.0, 1.0);
    let step = random.in_box([-0.4; 3], [0.4; 3]).map(f64::from).into();
    DAffine3::from_scale_rotation_translation(stretch, glam::DQuat::from_euler(EulerRot::XYZ, a, b, c), step)
}

/// The arrays of a mesh whose vertices are shared at random.
struct Tangle {
    positions: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
}

impl Tangle {
    fn new(random: &mut Random) -> Self {
        let mut each = |low: f32, high: f32| (0..40).map(|_| random.in_box([low; 3], [high; 3])).collect::<Vec<_>>();
        let (positions, normals, uvs) = (each(-1.0, 1.0), each(0.1, 1.0), each(-2.0, 2.0));
        let triangles = (0..12).map(|i| [3 * i, 3 * i + 1, (3 * i + 2 + random.bits() % 30) % 40]).collect();
        Self { positions, triangles, normals, uvs: uvs.into_iter().map(|[u, v, _]| [u, v]).collect() }
    }

    fn mesh(&self) -> Mesh {
        Mesh::new(self.positions.clone(), self.triangles.clone()).unwrap().with_uvs(self.uvs.clone()).unwrap()
    }
}

/// It is at the origin, and looks along z.
fn pinhole(width: u32, height: u32) -> Camera {
    Camera::builder()
        .size(width, height)
        .intrinsics(70.0, 64.0, 41.3, 28.0)
        .pose(rows(DAffine3::IDENTITY))
        .build()
        .unwrap()
}

#[test]
fn the_images_of_a_surface_are_those_of_a_ray_cast() {
    let mut random = Random(21);
    for case in 0..8 {
        let (tangle, transform) =
            (Tangle::new(&mut random), DAffine3::from_translation(3.0 * DVec3::Z) * any_transform(&mut random));
        let has_normals = case % 2 == 0;
        let mesh =
            if has_normals { tangle.mesh().with_normals(tangle.normals.clone()).unwrap() } else { tangle.mesh() };
        let all = All::of_frames([frame_on_cpu(
            &scene_of(Object::from(mesh).transformed(rows(transform))),
            &pinhole(80, 60),
        )]);

        let (wide, mut compared) = (|vector: [f32; 3]| DVec3::from(vector.map(f64::from)), 0);
        for (pixel, &id) in all.ids.iter().enumerate() {
            let Ok(id) = usize::try_from(id) else {
                assert!(all.corners[pixel] == [-1; 3] && all.distance[pixel] == 0.0 && all.normals[pixel] == [0.0; 3]);
                assert!(all.positions[pixel].iter().chain(&all.uv[pixel]).all(|x| x.is_nan()));
                continue;
            };
            let vertices = tangle.triangles[id].map(|vertex| vertex as usize);
            assert_eq!(all.corners[pixel], vertices.map(|vertex| vertex as i64));
            let ray = DVec3::new(((pixel % 80) as f64 - 41.3) / 70.0, ((pixel / 80) as f64 - 28.0) / 64.0, 1.0);
            let [a, b, c] = vertices.map(|vertex| transform.transform_point3(wide(tangle.positions[vertex])));
            let volumes = DVec3::new(ray.dot(b.cross(c)), ray.dot(c.cross(a)), ray.dot(a.cross(b)));
            let weights = volumes / volumes.element_sum();
            let plane = (b - a).cross(c - a).normalize();
            // Snapping decides pixels on an edge, and moves the depth of a triangle that is seen edge-on.
            if weights.min_element() < 0.0 || plane.dot(ray.normalize()).abs() < 0.2 {
                continue;
            }
            compared += 1;
            let blend = |of: &dyn Fn(usize) -> DVec3| (0..3).map(|i| of(vertices[i]) * weights[i]).sum::<DVec3>();
            let position = blend(&|vertex| wide(tangle.positions[vertex]));
            let uv = blend(&|vertex| DVec2::from(tangle.uvs[vertex].map(f64::from)).extend(0.0));
            let normal = match has_normals {
                true => (transform.matrix3.inverse().transpose() * blend(&|vertex| wide(tangle.normals[vertex])))
                    .normalize(),
                false => plane * transform.matrix3.determinant().signum(),
            };
            assert!(wide(all.barycentrics[pixel]).abs_diff_eq(weights, 1e-4));
            assert!(wide(all.positions[pixel]).abs_diff_eq(position, 1e-4));
            assert!(wide([all.uv[pixel][0], all.uv[pixel][1], 0.0]).abs_diff_eq(uv, 4e-4));
            assert!(wide(all.normals[pixel]).abs_diff_eq(normal, 1e-4));
            assert!((f64::from(all.distance[pixel]) - transform.transform_point3(position).length()).abs() < 2e-3);
        }
        assert!(compared > 200, "{compared}");
    }
}

#[test]
fn a_point_has_a_position_and_a_distance_and_no_surface() {
    let cloud = Cloud::from_f64(&[[1.0, 0.5, -1.0]], [7.0]).unwrap();
    let scene =
        scene_of(Object::from(cloud).transformed(rows(DAffine3::from_translation(DVec3::new(-0.39, 0.0, 3.0)))));
    let all = All::of_frames([frame_on_cpu(&scene, &pinhole(80, 60))]);
    let pixel = all.ids.iter().position(|&id| id == 0).unwrap();
    assert_eq!((pixel, all.positions[pixel], all.corners[pixel]), (44 * 80 + 63, [1.0, 0.5, -1.0], [-1; 3]));
    assert!((all.distance[pixel] - 2.0 * (1.0f32 + 0.31 * 0.31 + 0.25 * 0.25).sqrt()).abs() < 1e-5);
    assert!(all.uv[pixel][0].is_nan());
}

/// Instances with and without normals, a texture with holes, and a painted object.
fn varied_scene(with_points: bool) -> Scene {
    let (mut random, mut scene) = (Random(22), Scene::new());
    let texels: Vec<[u8; 4]> = (0..64).map(|_| random.bits().to_le_bytes()).collect();
    let holes = Texture::new(8, 8, texels).unwrap().with_alpha_cutoff(0.3).unwrap();
    let [plain, smooth, masked] = [(); 3].map(|()| Tangle::new(&mut random));
    let objects = [
        Object::from(plain.mesh()),
        Object::from(smooth.mesh().with_normals(smooth.normals.clone()).unwrap()).colored([200, 90, 30]),
        Object::from(masked.mesh().with_texture(&holes).unwrap()),
    ];
    for object in objects.iter().chain(&objects[..1]) {
        scene.add(object.clone().transformed(rows(any_transform(&mut random))));
    }
    if with_points {
        scene.add(Cloud::new(random.cloud(600, [-1.5; 3], [1.5; 3]), ValueType::I32));
    }
    scene
}

/// Close, far off to one side, looking away, orthographic, and of another size.
fn varied_cameras() -> (Vec<Camera>, usize) {
    let camera = |eye: [f64; 3], target: [f64; 3]| Camera::builder().size(67, 41).eye(eye).target(target);
    let cameras = [
        camera([0.3, 0.2, 1.0], [0.0; 3]).fov(90.0),
        camera([2.0, 3.0, 14.0], [3.0, 1.0, 0.0]),
        camera([0.0, 0.0, 9.0], [0.0, 0.1, 20.0]),
        camera([3.0, 1.0, 3.0], [0.0; 3]).ortho(5.0),
        camera([0.0, 1.0, 5.0], [0.0; 3]).size(130, 17),
    ];
    (cameras.map(|camera| camera.build().unwrap()).into(), 4 * 67 * 41 + 130 * 17)
}

#[test]
fn every_way_to_the_images_gives_the_same_bits() {
    let (cameras, pixels) = varied_cameras();
    let views: Vec<View> = cameras.iter().copied().map(View::new).collect();
    for scene in [varied_scene(false), varied_scene(true), Scene::new()] {
        let expected = All::of_frames(cameras.iter().map(|camera| frame_on_cpu(&scene, camera)));
        for engine in ENGINES.iter() {
            let (renderer, name) = (&engine.renderer, engine.name);
            let uploaded = renderer.upload_for(&scene, engine.frames).unwrap();
            All::rendered(renderer, &uploaded, &views, pixels).assert_same_bits(&expected, name);

            use Image::*;
            let every = [Color, Depth, Ids, Objects, Values, Normals, Barycentrics, Corners, Positions, Uv, Distance];
            let mut from_device = All::junk(pixels);
            renderer
                .render_on_device(&uploaded, &views, &every, &Shading::new())
                .unwrap()
                .read(from_device.images())
                .unwrap();
            from_device.assert_same_bits(&expected, &format!("{name}, on the device"));

            let mut few = All { ids: vec![0; pixels], distance: vec![1.0; pixels], ..expected.clone() };
            renderer
                .render_into(&uploaded, &views, Images::new().ids(&mut few.ids).distance(&mut few.distance))
                .unwrap();
            few.assert_same_bits(&expected, &format!("{name}, two images"));
        }
    }
}

/// A kernel copies the big images of the first batch. Those of the last begin where no binding can.
#[test]
fn big_images_on_the_device_have_the_same_bits() {
    let scene = varied_scene(false);
    let camera =
        |[width, height]: [u32; 2]| Camera::builder().size(width, height).eye([0.3, 0.2, 4.0]).target([0.0; 3]);
    let cameras = [[401, 333], [333, 401]].map(|size| camera(size).build().unwrap());
    let expected = All::of_frames(cameras.iter().map(|camera| frame_on_cpu(&scene, camera)));
    assert!(expected.ids.iter().filter(|&&id| id >= 0).count() > 10_000);
    for engine in ENGINES.iter() {
        let (uploaded, junk) = (engine.renderer.upload(&scene).unwrap(), All::junk(2 * 401 * 333));
        let mut found = All { depth: junk.depth, ids: junk.ids, normals: junk.normals, ..expected.clone() };
        let (views, images) = (cameras.map(View::new), [Image::Depth, Image::Ids, Image::Normals]);
        let on_device = engine.renderer.render_on_device(&uploaded, &views, &images, &Shading::new()).unwrap();
        on_device.read(Images::new().depth(&mut found.depth).ids(&mut found.ids).normals(&mut found.normals)).unwrap();
        found.assert_same_bits(&expected, engine.name);
    }
}

#[test]
fn pictures_in_arrays_are_those_of_frames() {
    let (scene, camera) = (varied_scene(true), varied_cameras().0[3]);
    let (on_cpu, frame) = (cpu(), frame_on_cpu(&scene, &camera));
    for (style, samples) in [(Style::Flat, 1), (Style::TileLoad, 1), (Style::Wireframe, 4)] {
        let shading = Shading::new().style(style).background([9, 8, 7, 0]);
        let expected = on_cpu.picture(&on_cpu.upload(&scene).unwrap(), &frame, &shading, samples).unwrap();
        for engine in ENGINES.iter() {
            let (uploaded, mut picture) = (engine.renderer.upload(&scene).unwrap(), vec![[1; 4]; expected.len()]);
            let images = Images::new().color(&mut picture).shading(&shading).samples(samples);
            engine.renderer.render_into(&uploaded, &[View::new(camera)], images).unwrap();
            assert_same_picture(&picture, &expected, &format!("{}, {style:?}", engine.name));
        }
    }
}

#[test]
fn memory_of_the_wrong_size_is_an_error() {
    let (renderer, views) = (cpu(), [View::new(pinhole(4, 3)), View::new(pinhole(2, 2))]);
    let uploaded = renderer.upload(&varied_scene(false)).unwrap();
    let error = renderer.render_into(&uploaded, &views, Images::new().depth(&mut [0.0; 16]).uv(&mut [[0.0; 2]; 12]));
    assert_eq!(error.unwrap_err().to_string(), "there are 12 places for 16 pixels of uv, in all views together");
    assert!(matches!(renderer.render_into(&uploaded, &views, Images::new().samples(0)), Err(Error::Options(_))));

    let on_device = renderer.render_on_device(&uploaded, &views, &[Image::Depth], &Shading::new()).unwrap();
    assert!(on_device.read(Images::new().depth(&mut [0.0; 15])).is_err());
    assert!(on_device.read(Images::new().ids(&mut [0; 16])).is_err());
    for engine in ENGINES.iter() {
        let uploaded = engine.renderer.upload(&varied_scene(false)).unwrap();
        engine.renderer.render_into(&uploaded, &[], Images::new().ids(&mut [])).unwrap();
        engine.renderer.render_on_device(&uploaded, &[], &[Image::Ids], &Shading::new()).unwrap();
    }
}
