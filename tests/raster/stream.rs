//! Streams, against a plain loop and against clouds that are held whole.

use proptest::prelude::*;
use tilerast::{Cloud, Point, PointRule, Scene, ValueType};

use crate::engines::{ENGINES, assert_same_bits, pixel_camera, render, scene_of};
use crate::points::{RULES, TYPES, awkward_points, plain_loop};
use crate::random::{Random, seeded};

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn any_cut_into_chunks_gives_the_frame_of_the_whole(
        seed: u64,
        length in 200..3000usize,
        value_type in prop::sample::select(&TYPES[..]),
        rule in prop::sample::select(&RULES[..]),
        size in prop::sample::select(&[1, 1, 3, 6][..]),
    ) {
        let (points, camera) = (awkward_points(&mut Random(seed), 5000, [37, 21]), pixel_camera(37, 21).build().unwrap());
        let mut scene = scene_of(Cloud::new(&points[..], value_type));
        let whole = ENGINES[0].render(scene.set_point_rule(rule).set_point_size(size).unwrap(), &camera);
        prop_assert_eq!(whole.ids(), plain_loop(&points, value_type, rule, size, [37, 21]));
        for engine in ENGINES.iter() {
            let mut stream = engine.renderer.stream(&camera, rule, size).unwrap();
            for (number, chunk) in points.chunks(length).enumerate() {
                match number % 3 {
                    0 => stream.push(chunk, value_type),
                    1 => stream.push_with(chunk.len(), value_type, |room| room.copy_from_slice(chunk)),
                    _ => stream.push_cloud(&Cloud::new(chunk, value_type)),
                }
                .unwrap();
            }
            assert_same_bits(&stream.finish().unwrap(), &whole, engine.name);
        }
    }
}

/// Small buffers take these in many waves, each sifted by the floors of earlier ones.
#[test]
fn sifting_drops_no_winner_and_most_losers() {
    let mut points = Random(12).cloud(400_000, [0.0, 0.0, 1.0], [32.0, 16.0, 2.0]);
    for point in &mut points {
        *point = Point { position: point.position.map(|at| (64.0 * at).floor() / 64.0), value: point.value % 500 };
    }
    let (camera, scene) = (pixel_camera(32, 16).build().unwrap(), scene_of(Cloud::new(&points[..], ValueType::U32)));
    for engine in ENGINES.iter() {
        let uploaded = engine.renderer.upload_for(&scene, 1).unwrap();
        let ids = engine.renderer.render(&uploaded, &camera).unwrap().ids();
        assert!(ids == plain_loop(&points, ValueType::U32, PointRule::Max, 1, [32, 16]), "{}", engine.name);
        if engine.name.contains("small buffers") && uploaded.device().is_some_and(|device| device.atomics_64) {
            assert_eq!(uploaded.device_bytes(), 0);
            assert!(engine.renderer.profile(&uploaded, &camera).unwrap().culled > 250_000);
        }
    }
}

#[test]
fn chunks_of_different_types_compete_by_their_real_values() {
    let point = |value: u32| [Point { position: [0.5, 0.5, 1.0], value }];
    let mut stream = ENGINES[0].renderer.stream(&pixel_camera(1, 1).build().unwrap(), PointRule::Max, 1).unwrap();
    stream.push(&point(16_777_216f32.to_bits()), ValueType::F32).unwrap();
    stream.push(&point(u32::MAX), ValueType::I32).unwrap();
    stream.push_cloud(&Cloud::from_f64(&[[0.5, 0.5, 1.0]], [16_777_216.5]).unwrap()).unwrap();
    stream.push(&point(16_777_216), ValueType::U32).unwrap();
    let frame = stream.finish().unwrap();
    assert_eq!((frame.ids(), frame.values()), (vec![2], vec![16_777_216.5]));
}

#[test]
fn a_stream_of_nothing_is_an_empty_frame() {
    let camera = pixel_camera(3, 2).build().unwrap();
    for engine in ENGINES.iter() {
        let frame = engine.renderer.stream(&camera, PointRule::Min, 1).unwrap().finish().unwrap();
        assert_same_bits(&frame, &engine.render(&Scene::new(), &camera), engine.name);
    }
}

#[test]
fn the_parts_of_a_job_merge_in_any_order() {
    // Few values and few depths make many ties, and parts of very different reach get different depth scales.
    let mut points = Random(41).cloud(6000, [0.0, 0.0, 1.0], [12.0, 9.0, 5.0]);
    for (number, point) in points.iter_mut().enumerate() {
        point.position[2] = point.position[2].round() * if number / 1000 == 2 { 1e9 } else { 1.0 };
        point.value %= 5;
    }
    let camera = pixel_camera(12, 9).build().unwrap();
    for rule in [PointRule::Max, PointRule::Min, PointRule::Nearest] {
        let expected = render(scene_of(Cloud::new(points.clone(), ValueType::U32)).set_point_rule(rule), &camera);
        for order in [[0, 1, 2, 3, 4, 5], [5, 4, 3, 2, 1, 0], [2, 5, 0, 3, 1, 4]] {
            let part = |part: usize| {
                let mut stream = ENGINES[part % ENGINES.len()].renderer.stream(&camera, rule, 1).unwrap();
                stream.set_next_id(1000 * part as u64).unwrap();
                stream.push(&points[1000 * part..][..1000], ValueType::U32).unwrap();
                stream
            };
            let mut whole = part(order[0]);
            order[1..].iter().for_each(|&other| whole.merge(part(other)).unwrap());
            assert_same_bits(&whole.finish().unwrap(), &expected, &format!("{rule:?} in the order {order:?}"));
        }
    }
    let stream = |rule| ENGINES[0].renderer.stream(&camera, rule, 1).unwrap();
    assert!(stream(PointRule::Max).merge(stream(PointRule::Min)).is_err());
    assert!(stream(PointRule::Max).set_next_id(u64::MAX).is_err());
}
