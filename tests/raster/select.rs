//! Selection, against a comparison in f64.

use proptest::prelude::*;
use tilerast::{Cloud, Object, Point, Rect, Scene, ValueType};

use crate::engines::{ENGINES, pixel_camera, scene_of};
use crate::points::awkward_points;
use crate::random::{Random, mesh_of, seeded};

#[track_caller]
fn check(scene: &Scene, rect: &Rect, expected: &[u64]) {
    for engine in ENGINES.iter() {
        // Two frames keep the points resident, and as they are.
        let uploaded = engine.renderer.upload_for(scene, engine.frames.max(2)).unwrap();
        let mut selection = engine.renderer.select(&uploaded, rect).unwrap();
        assert!(selection.indices().unwrap() == expected, "{}", engine.name);
        assert_eq!(selection.count().unwrap(), expected.len() as u64);
        let mask = selection.mask().unwrap();
        assert!(expected.iter().all(|id| mask[(id / 64) as usize] >> (id % 64) & 1 == 1));
    }
}

fn between(at: f64, a: f64, b: f64, with_edges: bool) -> bool {
    a.min(b) < at && at < a.max(b) || with_edges && (at == a || at == b)
}

proptest! {
    #![proptest_config(seeded(12))]

    /// Centimetres are not exact in binary, and one point in fifty is right on an edge.
    #[test]
    fn world_rectangles_are_exact_at_survey_coordinates(seed: u64, faces in 0..70usize, with_edges: bool) {
        let mut random = Random(seed);
        let mut place = || [612_340.0, 5_412_780.0, 0.0].map(|base| base + f64::from(random.bits() % 100) * 7.01);
        let positions: Vec<[f64; 3]> = (0..9001).map(|_| place()).collect();
        let ([x0, y0, _], [x1, y1, _]) = (place(), place());
        // The mesh moves the cloud's ids off the borders of words.
        let mut scene = scene_of(mesh_of(&vec![[[0.0; 3]; 3]; faces]));
        scene.add(Cloud::from_f64(&positions, vec![1.0; positions.len()]).unwrap());

        let is_inside = |&(_, [x, y, _]): &(u64, &[f64; 3])| between(*x, x0, x1, with_edges) && between(*y, y0, y1, with_edges);
        let expected: Vec<u64> = (faces as u64..).zip(&positions).filter(is_inside).map(|(id, _)| id).collect();
        let rect = Rect::world([x0, y0, x1, y1]);
        check(&scene, &if with_edges { rect } else { rect.exclude_edges() }, &expected);
    }

    #[test]
    fn screen_rectangles_keep_to_the_depth_range(seed: u64, with_edges: bool) {
        let points = awkward_points(&mut Random(seed), 6000, [37, 21]);
        let camera = pixel_camera(37, 21).near(0.5).far(3.0).build().unwrap();
        let is_inside = |&(_, point): &(u64, &Point)| {
            let [x, y, z] = point.position.map(f64::from);
            let in_rect = between(x, 30.0, 4.5, with_edges) && between(y, 2.0, 17.25, with_edges);
            in_rect && between(z, 0.5, 3.0, true) && !f32::from_bits(point.value).is_nan()
        };
        let expected: Vec<u64> = (0..).zip(&points).filter(is_inside).map(|(id, _)| id).collect();
        let rect = Rect::screen(&camera, [30.0, 2.0, 4.5, 17.25]);
        check(&scene_of(Cloud::new(points, ValueType::F32)), &if with_edges { rect } else { rect.exclude_edges() }, &expected);
    }
}

#[test]
fn a_perspective_rectangle_is_a_pyramid() {
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let camera = tilerast::Camera::builder().size(100, 100).pose(pose).fov(90.0).build().unwrap();
    let points = Random(13).cloud(5000, [-3.0; 3], [3.0; 3]);
    let is_inside = |&(_, point): &(u64, &Point)| {
        let [x, y, z] = point.position;
        z > 0.0 && x > 0.0 && x < z && y.abs() < z / 2.0
    };
    let expected: Vec<u64> = (0..).zip(&points).filter(is_inside).map(|(id, _)| id).collect();
    check(&scene_of(Cloud::new(points, ValueType::U32)), &Rect::screen(&camera, [50.0, 25.0, 100.0, 75.0]), &expected);
}

#[test]
fn any_number_of_points_may_lie_on_an_edge() {
    for count in [5000, 40_000] {
        let on_edge = Cloud::new(Random(14).cloud(count, [1.0, 0.0, 0.0], [1.0, 1.0, 1.0]), ValueType::U32);
        let rect = Rect::world([1.0, -1.0, 2.0, 2.0]);
        check(&scene_of(on_edge.clone()), &rect, &(0..count as u64).collect::<Vec<_>>());
        check(&scene_of(on_edge), &rect.exclude_edges(), &[]);
    }
}

#[test]
fn a_point_is_selected_if_any_instance_is_inside() {
    let cloud = Cloud::new([0.0, 1.0, 2.0].map(|x| Point { position: [x, 0.0, 0.0], value: 0 }), ValueType::U32);
    let mut scene = scene_of(cloud.clone());
    scene.add(Object::from(cloud).transformed([[0.0, 1.0, 0.0, 0.0], [-1.0, 0.0, 0.0, 2.0], [0.0, 0.0, 1.0, 0.0]]));
    check(&scene, &Rect::world([-0.5, -0.5, 0.5, 0.5]), &[0, 2]);
    check(&scene, &Rect::world([f64::NEG_INFINITY, -0.5, f64::INFINITY, 0.5]), &[0, 1, 2]);
    check(&scene, &Rect::world([f64::NAN, -0.5, 0.5, 0.5]), &[]);
}
