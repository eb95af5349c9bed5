//! How finely something is drawn does not depend on what else its mesh or cloud holds.

use tilerast::{Camera, Cloud, Mesh, Object, PointRule, View};

use crate::engines::{ENGINES, assert_same_bits, render, scene_of};
use crate::images::All;

const SURVEY: [f64; 3] = [612_345.0, 5_412_345.0, 300.0];
/// Where a patch is, how far apart its points are, and where the rest of the file is.
const CASES: [([f64; 3], f64, [f64; 3]); 4] = [
    (SURVEY, 0.02, [0.0; 3]),
    (SURVEY, 0.02, [7e8, -3e8, 1e7]),
    (SURVEY, 0.002, [712_345.0, 5_312_345.0, 200.0]),
    ([120.25, 31.5, 0.001], 2e-7, [0.0; 3]),
];

/// Twenty by twenty points, each in the centre of a pixel of `from_above`.
fn patch([x, y, z]: [f64; 3], step: f64) -> Vec<[f64; 3]> {
    (0..400).map(|i| [x + step * f64::from(i % 20), y - step * f64::from(i / 20), z]).collect()
}

/// Three pixels for each step.
fn from_above([x, y, z]: [f64; 3], step: f64) -> Camera {
    let [x, y] = [x + 9.5 * step, y - 9.5 * step];
    let camera = Camera::builder().size(60, 60).eye([x, y, z + 100.0 * step]).target([x, y, z]).up([0.0, 1.0, 0.0]);
    camera.intrinsics(300.0, 300.0, 29.5, 29.5).build().unwrap()
}

#[test]
fn a_stray_point_moves_no_other() {
    for (place, step, stray) in CASES {
        let (points, camera) = ([patch(place, step), vec![stray]].concat(), from_above(place, step));
        let cloud = Cloud::from_f64(&points, vec![1.0; 401]).unwrap();
        let frame = render(&scene_of(cloud.clone()), &camera);
        let (ids, depth) = (frame.ids(), frame.depth());
        for id in 0..400 {
            let pixel = (id / 20 * 3 + 1) * 60 + id % 20 * 3 + 1;
            assert_eq!(ids[pixel], id as i64, "{stray:?}");
            assert!((f64::from(depth[pixel]) / step - 100.0).abs() < 1e-3);
        }
        for engine in ENGINES.iter() {
            let mut stream = engine.renderer.stream(&camera, PointRule::Max, 1).unwrap();
            stream.push_cloud(&cloud).unwrap();
            assert_same_bits(&stream.finish().unwrap(), &frame, engine.name);
        }
    }
}

#[test]
fn a_stray_triangle_moves_no_other() {
    let cells = (0..19 * 19).map(|cell| cell / 19 * 20 + cell % 19);
    let triangles: Vec<_> =
        cells.flat_map(|a| [[a, a + 20, a + 1], [a + 1, a + 20, a + 21]]).chain([[400, 401, 402]]).collect();
    for (place, step, stray @ [x, y, z]) in CASES {
        let with_stray = |place| [patch(place, step), vec![stray, [x + step, y, z], [x, y + step, z]]].concat();
        // The camera is off the lattice, so that no pixel's centre lies on an edge.
        let camera = from_above([place[0] + 0.1 * step, place[1] - 0.05 * step, place[2]], step);
        let scene = scene_of(Mesh::from_f64(&with_stray(place), triangles.clone()).unwrap());
        let expected = All::of_frames([render(&scene, &camera)]);
        for (pixel, (&id, weights)) in expected.ids.iter().zip(&expected.barycentrics).enumerate() {
            let [column, row] = [(pixel % 60) as f64 - 0.7, (pixel / 60) as f64 - 0.85].map(|pixels| pixels / 3.0);
            if column < 0.0 || row < 0.0 || column > 19.0 || row > 19.0 {
                assert_eq!(id, -1);
                continue;
            }
            let is_second = column.fract() + row.fract() > 1.0;
            assert_eq!(id, 2 * (19 * row as i64 + column as i64) + i64::from(is_second), "{stray:?}");
            assert!(
                (f64::from(weights[0]) - (1.0 - row.fract() - if is_second { 0.0 } else { column.fract() })).abs()
                    < 1e-3
            );
            assert_eq!(expected.normals[pixel], [0.0, 0.0, 1.0]);
        }

        // The same as new vertices of a mesh that was somewhere else.
        let elsewhere = scene_of(Mesh::from_f64(&with_stray(stray), triangles.clone()).unwrap());
        for engine in ENGINES.iter() {
            let (renderer, moved) = (&engine.renderer, with_stray(place));
            for (scene, view) in [(&scene, View::new(camera)), (&elsewhere, View::new(camera).vertices_f64(0, &moved))]
            {
                let uploaded = renderer.upload_for(scene, engine.frames).unwrap();
                All::rendered(renderer, &uploaded, &[view], 3600).assert_same_bits(&expected, engine.name);
            }
        }
    }
}

#[test]
fn a_stray_costs_whole_numbers_nothing_either() {
    let grid: Vec<_> =
        (0..400).map(|i| [612_345 + i % 20, 5_412_345 + i / 20, 300 + i * i % 3].map(f64::from)).collect();
    let with_stray = [&grid[..], &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]].concat();
    let cells = (0..19 * 19).map(|cell| cell / 19 * 20 + cell % 19);
    let triangles: Vec<_> = cells.flat_map(|a| [[a, a + 1, a + 20], [a + 1, a + 21, a + 20]]).collect();
    let all_triangles = [&triangles[..], &[[400, 401, 402]]].concat();
    let narrow: Vec<_> = with_stray.iter().map(|position| position.map(|x| x as f32)).collect();
    let cloud = |points: &[[f64; 3]]| Object::from(Cloud::from_f64(points, vec![1.0; points.len()]).unwrap());
    let alone = Object::from(Mesh::from_f64(&grid, triangles).unwrap());

    let camera =
        Camera::builder().size(90, 90).eye([612_335.3, 5_412_330.7, 325.0]).target([612_355.0, 5_412_355.0, 300.0]);
    let ids = |object| render(&scene_of(object), &camera.up([0.0, 0.0, 1.0]).build().unwrap()).ids();
    for (alone, with_stray) in [
        (alone.clone(), Mesh::from_f64(&with_stray, all_triangles.clone()).unwrap().into()),
        (alone, Mesh::new(narrow, all_triangles).unwrap().into()),
        (cloud(&grid), cloud(&with_stray)),
    ] {
        let (expected, found) = (ids(alone), ids(with_stray));
        assert!(expected.iter().filter(|&&id| id >= 0).count() > 300);
        assert!(expected.iter().zip(found).filter(|(a, b)| *a != b).count() <= 4);
    }
}

#[test]
fn a_distant_eye_costs_no_precision() {
    // The patch's triangles are so small beside the stray that the mesh has residuals.
    let vertices = [patch([0.3, 0.3, 0.1], 1e-5), vec![[-0.4, 0.0, 0.0]]].concat();
    let triangles: Vec<_> =
        (0..19 * 19).map(|cell| cell / 19 * 20 + cell % 19).map(|a| [a, a + 20, a + 1]).chain([[400; 3]]).collect();
    let scene = scene_of(Mesh::from_f64(&vertices, triangles).unwrap());
    let [near, far] = [1.0, 1e4].map(|distance| {
        let camera = Camera::builder().size(60, 60).ortho(3e-4).target([0.3001, 0.2999, 0.1]);
        render(&scene, &camera.eye([0.3001 + 0.3 * distance, 0.2999 + 0.2 * distance, 0.1 + distance]).build().unwrap())
            .ids()
    });
    assert!(near.iter().filter(|&&id| id >= 0).count() > 500);
    assert!(near.iter().zip(far).filter(|(a, b)| *a != b).count() <= 10);
}
