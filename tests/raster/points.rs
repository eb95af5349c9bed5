//! Points, against a plain loop.

use proptest::prelude::*;
use tilerast::{Camera, Cloud, Point, PointRule, Scene, ValueType};

use crate::engines::{ENGINES, pixel_camera, render, scene_of};
use crate::random::{Random, mesh_of, seeded};

pub const RULES: [PointRule; 3] = [PointRule::Max, PointRule::Min, PointRule::Nearest];
pub const TYPES: [ValueType; 3] = [ValueType::U32, ValueType::I32, ValueType::F32];

fn decode(bits: u32, value_type: ValueType) -> f64 {
    match value_type {
        ValueType::U32 => bits.into(),
        ValueType::I32 => bits.cast_signed().into(),
        _ => f32::from_bits(bits).into(),
    }
}

/// The winner of each pixel, for points given in pixels.
pub fn plain_loop(
    points: &[Point],
    value_type: ValueType,
    rule: PointRule,
    size: u32,
    [width, height]: [u32; 2],
) -> Vec<i64> {
    let merit = |point: &Point| match rule {
        PointRule::Max => decode(point.value, value_type),
        PointRule::Min => -decode(point.value, value_type),
        _ => -f64::from(point.position[2]),
    };
    let mut ids = vec![-1; (width * height) as usize];
    for (id, point) in points.iter().enumerate() {
        if decode(point.value, value_type).is_nan()
            || !point.position.iter().all(|x| x.is_finite())
            || point.position[2] <= 0.0
        {
            continue;
        }
        let [left, top] =
            [0, 1].map(|axis| (f64::from(point.position[axis]) - f64::from(size - 1) / 2.0).floor() as i64);
        for row in top.max(0)..(top + i64::from(size)).min(height.into()) {
            for column in left.max(0)..(left + i64::from(size)).min(width.into()) {
                let held = &mut ids[(row * i64::from(width) + column) as usize];
                if *held < 0 || merit(point) > merit(&points[*held as usize]) {
                    *held = id as i64;
                }
            }
        }
    }
    ids
}

/// Points on a grid of eighths of a pixel in and round a frame, many of them tied, some of them not to be drawn.
pub fn awkward_points(random: &mut Random, count: usize, [width, height]: [u32; 2]) -> Vec<Point> {
    const SPECIAL: [u32; 9] =
        [0, 1, 0x7F80_0000, 0x7FC0_0000, 0x7FFF_FFFF, 0x8000_0000, 0x8000_0001, 0xFF80_0000, u32::MAX];
    let mut points = random.cloud(count, [-3.0, -3.0, -0.5], [width as f32 + 3.0, height as f32 + 3.0, 4.0]);
    for point in &mut points {
        point.position = point.position.map(|at| (8.0 * at).round() / 8.0);
        match random.bits() % 50 {
            0 => point.position[random.bits() as usize % 3] = [f32::NAN, f32::INFINITY][random.bits() as usize % 2],
            1..20 => point.value = SPECIAL[random.bits() as usize % SPECIAL.len()],
            _ => {}
        }
    }
    points
}

#[track_caller]
fn check(points: &[Point], value_type: ValueType, rule: PointRule, size: u32, frame_size: [u32; 2]) {
    let mut scene = scene_of(Cloud::new(points, value_type));
    scene.set_point_rule(rule).set_point_size(size).unwrap();
    let frame = render(&scene, &pixel_camera(frame_size[0], frame_size[1]).build().unwrap());
    let expected = plain_loop(points, value_type, rule, size, frame_size);
    assert!(frame.ids() == expected, "{value_type:?}, {rule:?}, size {size}");
    for ((id, value), depth) in expected.into_iter().zip(frame.values()).zip(frame.depth()) {
        match usize::try_from(id).map(|id| points[id]) {
            Ok(point) => assert_eq!((value, depth), (decode(point.value, value_type), point.position[2])),
            Err(_) => assert!(value.is_nan() && depth == 0.0),
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn small_clouds_match_a_plain_loop(
        seed: u64,
        count in 1..4000usize,
        value_type in prop::sample::select(&TYPES[..]),
        rule in prop::sample::select(&RULES[..]),
        size in prop::sample::select(&[1, 1, 1, 2, 3, 4, 5, 18, 64][..]),
    ) {
        check(&awkward_points(&mut Random(seed), count, [37, 21]), value_type, rule, size, [37, 21]);
    }
}

#[test]
fn dense_clouds_match_a_plain_loop_in_any_order() {
    let mut points = awkward_points(&mut Random(1), 120_000, [40, 20]);
    for rule in RULES {
        check(&points, ValueType::I32, rule, 1, [40, 20]);
    }
    // Runs of a scan are flat and thin, and get a preparation of their own.
    points = Random(2).cloud(200_000, [0.0, 0.0, 1.0], [40.0, 20.0, 2.0]);
    points.iter_mut().for_each(|point| point.position = point.position.map(|at| (64.0 * at).floor() / 64.0));
    points.sort_by(|a, b| a.position[1].total_cmp(&b.position[1]));
    for rule in RULES {
        check(&points, ValueType::U32, rule, 1, [40, 20]);
    }
    points.iter_mut().for_each(|point| point.value = (100.0 * point.position[1]) as u32 + point.value % 300);
    check(&points, ValueType::U32, PointRule::Max, 2, [40, 20]);
}

/// The CPU finds floors only between waves of millions of points.
#[test]
fn later_waves_skip_only_what_cannot_win() {
    let (points, size) = (awkward_points(&mut Random(5), 2_500_000, [200, 100]), [200, 100]);
    let (camera, one_thread) = (pixel_camera(size[0], size[1]).build().unwrap(), &ENGINES[0].renderer);
    for (value_type, rule) in TYPES.into_iter().zip(RULES.into_iter().rev()) {
        let mut scene = scene_of(Cloud::new(&points[..], value_type));
        let uploaded = one_thread.upload_for(scene.set_point_rule(rule), 1).unwrap();
        let ids = one_thread.render(&uploaded, &camera).unwrap().ids();
        assert!(ids == plain_loop(&points, value_type, rule, 1, size), "{value_type:?}, {rule:?}");
    }
}

#[test]
fn all_points_may_share_one_pixel() {
    let mut points = Random(3).cloud(30_000, [5.25, 3.25, 1.0], [5.75, 3.75, 2.0]);
    points.iter_mut().for_each(|point| point.value %= 1000);
    check(&points, ValueType::U32, PointRule::Max, 1, [20, 20]);
}

#[test]
fn a_point_behind_a_mesh_does_not_compete() {
    let wall = mesh_of(&[[[-9.0, -9.0, 2.0], [30.0, -9.0, 2.0], [-9.0, 30.0, 2.0]]]);
    let point = |x: f32, z: f32, value: u32| Point { position: [x, 0.5, z], value };
    let points = [point(0.5, 3.0, 9), point(0.5, 1.0, 4), point(1.5, 3.0, 9), point(2.5, 2.0, 0)];
    let mut scene = scene_of(wall);
    let frame = render(scene.add(Cloud::new(points, ValueType::U32)), &pixel_camera(3, 1).build().unwrap());
    assert_eq!((frame.ids(), frame.depth()), (vec![2, 0, 4], vec![1.0, 2.0, 2.0]));
    assert_eq!(format!("{:?}", frame.values()), "[4.0, NaN, 0.0]");
}

#[test]
fn values_of_any_type_compete_and_come_out_exactly() {
    let point = |x: f32, value: u32| Point { position: [x, 0.5, 1.0], value };
    let times = [245_383.123_456_7, 245_383.123_456_8, f64::NAN];
    let mut scene = Scene::new();
    scene.add(Cloud::new([point(0.5, 16_777_216f32.to_bits()), point(1.5, (-0.5f32).to_bits())], ValueType::F32));
    scene.add(Cloud::new([point(0.5, 16_777_217), point(1.5, (-1i32).cast_unsigned())], ValueType::I32));
    scene.add(Cloud::from_f64(&[[2.5, 0.5, 1.0]; 3], times).unwrap());
    let frame = render(&scene, &pixel_camera(3, 1).build().unwrap());
    assert_eq!((frame.ids(), frame.values()), (vec![2, 1, 5], vec![16_777_217.0, -0.5, times[1]]));
}

#[test]
fn points_land_where_opencv_projects_them() {
    let [fx, fy, cx, cy] = [50.0, 70.0, 11.25, 30.5];
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let camera = Camera::builder().size(40, 50).intrinsics(fx, fy, cx, cy).pose(pose).build().unwrap();
    let mut random = Random(4);
    // Each pixel gets one point, within 0.49 of its centre, at a depth of its own.
    let point = |pixel: u32| {
        let [du, dv, z] = random.in_box([-0.49, -0.49, 0.5], [0.49, 0.49, 90.0]).map(f64::from);
        let (u, v) = (f64::from(pixel % 40) + du, f64::from(pixel / 40) + dv);
        Point { position: [(u - cx) / fx * z, (v - cy) / fy * z, z].map(|at| at as f32), value: 0 }
    };
    let cloud = Cloud::new((0..2000).map(point).collect::<Vec<_>>(), ValueType::U32);
    assert_eq!(render(&scene_of(cloud), &camera).ids(), (0..2000).collect::<Vec<i64>>());
}
