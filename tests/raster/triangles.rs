//! Coverage, depth, clipping and culling.

use proptest::prelude::*;
use tilerast::{Camera, Cull, Mesh, Object};

use crate::engines::{assert_same_bits, covered, pixel_camera, render, scene_of};
use crate::random::{Corners, Random, grid, mesh_of, on_subpixel_grid, seeded};
use crate::reference::{Pinhole, depth_by_edges};

fn snapped_triangle() -> impl Strategy<Value = Corners> {
    let corner = (on_subpixel_grid(), on_subpixel_grid(), 1.0..2.0f32).prop_map(|(x, y, z)| [x, y, z]);
    proptest::array::uniform3(corner)
}

fn pinhole_among_triangles(random: &mut Random) -> Pinhole {
    let [eye, target] = [(); 2].map(|()| random.in_box([-1.0; 3], [1.0; 3]).map(f64::from));
    Pinhole { size: [45, 35], eye, target, fov: random.between(20.0, 140.0).into(), near: 0.05, far: 1.5 }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn coverage_and_depth_match_wide_integers(triangles in prop::collection::vec(snapped_triangle(), 1..12)) {
        let (width, height) = (47, 35);
        // This one keeps the mesh's box round the origin, so that it is not recentred.
        let triangles = [&triangles[..], &[[[0.0; 3]; 3]]].concat();
        let frame = render(&scene_of(mesh_of(&triangles)), &pixel_camera(width, height).build().unwrap());
        for (pixel, (id, depth)) in (0..).zip(frame.ids().into_iter().zip(frame.depth())) {
            let depth_of = |triangle| depth_by_edges(triangle, pixel % width, pixel / width);
            let Some(nearest) = triangles.iter().filter_map(depth_of).reduce(f64::min) else {
                prop_assert_eq!((id, depth), (-1, 0.0));
                continue;
            };
            prop_assert!(id >= 0 && depth_of(&triangles[id as usize]).is_some_and(|own| own < nearest + 1e-4));
            prop_assert!((f64::from(depth) - nearest).abs() < 1e-4, "{depth} is not {nearest}");
        }
    }

    /// At one depth the lowest id wins, so a pixel that two triangles cover changes hands when the order is reversed.
    #[test]
    fn a_jittered_mesh_covers_each_pixel_once(seed: u64, cells in 1..40u32, on_centres: bool) {
        let (mut random, step) = (Random(seed), 120.0 / cells as f32);
        let mut triangles = grid(cells, |i, j| {
            let [x, y] = [i, j].map(|at| -35.0 + step * at as f32 + random.between(-0.15, 0.15) * step);
            if on_centres { [(2.0 * x).round() / 2.0, (2.0 * y).round() / 2.0, 1.0] } else { [x, y, 1.0] }
        });
        let camera = pixel_camera(50, 50).build().unwrap();
        let ids = render(&scene_of(mesh_of(&triangles)), &camera).ids();
        triangles.reverse();
        let reversed = render(&scene_of(mesh_of(&triangles)), &camera).ids();
        for (id, reversed) in ids.into_iter().zip(reversed) {
            prop_assert!(id >= 0, "a crack");
            prop_assert_eq!(id, triangles.len() as i64 - 1 - reversed, "an overlap");
        }
    }

    #[test]
    fn a_camera_among_triangles_matches_ray_casting(seed: u64) {
        let mut random = Random(seed);
        let triangles = random.soup(60, [-1.0; 3], [1.0; 3], 3.0);
        let pinhole = pinhole_among_triangles(&mut random);
        let frame = render(&scene_of(mesh_of(&triangles)), &pinhole.camera());
        prop_assert!(pinhole.check(&triangles, &frame) > 1500);
    }

    #[test]
    fn the_order_of_corners_changes_no_bit(seed: u64) {
        let mut random = Random(seed);
        let mut triangles = random.soup(60, [-1.0; 3], [1.0; 3], 3.0);
        let camera = pinhole_among_triangles(&mut random).camera();
        let before = render(&scene_of(mesh_of(&triangles)), &camera);
        for triangle in &mut triangles {
            triangle.rotate_left(random.bits() as usize % 3);
            triangle.swap(0, random.bits() as usize % 2);
        }
        assert_same_bits(&render(&scene_of(mesh_of(&triangles)), &camera), &before, "reordered");
    }

    #[test]
    fn clipping_leaves_no_crack_in_a_closed_room(seed: u64, cells in 1..7u32) {
        let mut random = Random(seed);
        let wall = |side: usize| grid(cells, |i, j| {
            let mut corner = [2.0 * i as f32 / cells as f32 - 1.0, 2.0 * j as f32 / cells as f32 - 1.0, [-1.0, 1.0][side % 2]];
            corner.rotate_left(side / 2);
            corner.map(|at| 1.001 * at)
        });
        let room: Vec<Corners> = (0..6).flat_map(wall).collect();
        let Pinhole { eye, target, fov, .. } = pinhole_among_triangles(&mut random);
        let camera = Camera::builder().size(96, 80).eye(eye).target(target).fov(fov).build().unwrap();
        prop_assert_eq!(covered(&render(&scene_of(mesh_of(&room)), &camera)), 96 * 80);
    }
}

#[test]
fn a_floor_a_million_units_wide_is_right_underfoot() {
    let floor = grid(1, |i, j| [2e6 * i as f32 - 1e6, 0.0, 2e6 * j as f32 - 1e6]);
    let pinhole =
        Pinhole { size: [64, 48], eye: [0.3, 1.0, 0.2], target: [1.0, 0.0, -0.8], fov: 50.0, near: 0.01, far: 100.0 };
    let frame = render(&scene_of(mesh_of(&floor)), &pinhole.camera());
    assert!(pinhole.check(&floor, &frame) > 3000);
    assert!(frame.ids().contains(&0) && frame.ids().contains(&1));
}

#[test]
fn an_edge_between_far_corners_crosses_the_frame_where_it_should() {
    let far = 3e7;
    let triangle = [[-far, -far / 2.0, 1.0], [far, far / 2.0, 1.0], [-far, far, 1.0]];
    let ids = render(&scene_of(mesh_of(&[triangle])), &pixel_camera(40, 30).build().unwrap()).ids();
    let expected: Vec<i64> =
        (0..40 * 30).map(|pixel| if 4 * (pixel / 40) + 2 > 2 * (pixel % 40) + 1 { 0 } else { -1 }).collect();
    assert_eq!(ids, expected);
}

#[test]
fn culling_goes_by_the_winding_on_the_screen() {
    let counter_clockwise = mesh_of(&[[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]]);
    let through_the_near_plane = mesh_of(&[[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 9.0, 9.0]]]);
    let mirror = [[-1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    // A mirrored object keeps its front, as glTF has it.
    let mirrored = Object::from(counter_clockwise.clone()).transformed(mirror);
    for object in [counter_clockwise.into(), through_the_near_plane.into(), mirrored] {
        for (z, hidden_by) in [(3.0, Cull::Front), (-3.0, Cull::Back)] {
            let camera = Camera::builder().size(16, 16).eye([0.0, 0.0, z]).target([0.0; 3]).build().unwrap();
            for cull in [Cull::None, Cull::Back, Cull::Front] {
                let frame = render(scene_of(object.clone()).set_cull(cull), &camera);
                assert_eq!(covered(&frame) == 0, cull == hidden_by, "{object:?} from z = {z} with {cull:?}");
            }
        }
    }
}

#[test]
fn survey_coordinates_look_as_the_origin_does() {
    let triangles = Random(5).soup(300, [-0.5; 3], [0.5; 3], 0.4);
    let frame_at = |offset: [f64; 3]| {
        let place = |at: [f64; 3]| [0, 1, 2].map(|axis| at[axis] + offset[axis]);
        let positions: Vec<_> =
            triangles.as_flattened().iter().map(|at| place(at.map(|x| (f64::from(x) * 1e6).round() / 1e6))).collect();
        let mesh =
            Mesh::from_f64(&positions, (0..300).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect::<Vec<_>>()).unwrap();
        let camera = Camera::builder().size(80, 60).eye(place([0.5, 0.25, 2.0])).target(place([0.0; 3]));
        render(&scene_of(mesh), &camera.build().unwrap())
    };
    let (at_origin, surveyed) = (frame_at([0.0; 3]), frame_at([612_345.0, 5_123_456.0, 250.0]));
    assert!(covered(&at_origin) > 500);
    assert_eq!(surveyed.ids(), at_origin.ids());
    assert!(surveyed.depth().into_iter().zip(at_origin.depth()).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn the_unit_of_length_changes_nothing() {
    let triangles = Random(6).soup(200, [-1.0; 3], [1.0; 3], 2.0);
    let frame_at = |scale: f32| {
        let scaled: Vec<Corners> = triangles.iter().map(|triangle| triangle.map(|at| at.map(|x| x * scale))).collect();
        let eye = [0.1, 0.2, 2.5].map(|x| x * f64::from(scale));
        render(&scene_of(mesh_of(&scaled)), &Camera::builder().size(40, 30).eye(eye).target([0.0; 3]).build().unwrap())
    };
    let plain = frame_at(1.0);
    assert!(covered(&plain) > 300);
    for scale in [(-70.0f32).exp2(), 70.0f32.exp2()] {
        let scaled = frame_at(scale);
        assert_eq!(scaled.ids(), plain.ids());
        assert_eq!(scaled.depth(), plain.depth().iter().map(|depth| depth * scale).collect::<Vec<_>>());
    }
}

#[test]
fn triangles_that_are_not_finite_keep_their_ids_and_draw_nothing() {
    let whole = [[-9.0, -9.0, 2.0], [30.0, -9.0, 2.0], [-9.0, 30.0, 2.0]];
    let spoilt = |value: f32| [[value, 0.0, 1.0], [8.0, 0.0, 1.0], [0.0, 8.0, 1.0]];
    let mesh = mesh_of(&[spoilt(f32::NAN), spoilt(f32::INFINITY), spoilt(f32::NEG_INFINITY), whole]);
    assert_eq!(render(&scene_of(mesh), &pixel_camera(4, 4).build().unwrap()).ids(), [3; 16]);
}
