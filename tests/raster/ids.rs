//! Ids, objects and ties.

use tilerast::{Cloud, Error, Mesh, Object, Point, Scene, ValueType};

use crate::engines::{cpu, pixel_camera, render, scene_of};
use crate::random::mesh_of;

/// A triangle over the pixel in this column of the top row, and no other.
fn over_column(column: f32) -> [[f32; 3]; 3] {
    [[column, 0.0, 1.0], [column + 1.25, 0.0, 1.0], [column, 1.25, 1.0]]
}

fn moved_right(object: impl Into<Object>, pixels: f64) -> Object {
    object.into().transformed([[1.0, 0.0, 0.0, pixels], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]])
}

#[test]
fn ids_run_on_through_the_objects_and_instances_share_theirs() {
    let pair = mesh_of(&[over_column(0.0), over_column(1.0)]);
    let cloud = Cloud::new([Point { position: [2.5, 0.5, 1.0], value: 7 }], ValueType::U32);
    let mut scene = scene_of(pair.clone());
    scene.add(cloud.clone()).add(mesh_of(&[over_column(3.0)])).add(moved_right(pair, 4.0)).add(moved_right(cloud, 4.0));
    let frame = render(&scene, &pixel_camera(8, 1).build().unwrap());
    assert_eq!(frame.ids(), [0, 1, 2, 3, 0, 1, 2, -1]);
    assert_eq!(frame.objects(), [0, 0, 1, 2, 3, 3, 4, -1]);
}

#[test]
fn at_equal_depth_the_lowest_object_wins_and_then_the_lowest_id() {
    let early = mesh_of(&[over_column(0.0)]);
    let mut scene = scene_of(early.clone());
    scene.add(mesh_of(&[over_column(1.0), over_column(1.0)])).add(moved_right(early, 1.0));
    let frame = render(&scene, &pixel_camera(2, 1).build().unwrap());
    assert_eq!((frame.ids(), frame.objects()), (vec![0, 1], vec![0, 1]));
}

#[test]
fn an_empty_scene_gives_empty_pixels() {
    let nothing_finite = mesh_of(&[[[f32::NAN; 3]; 3]]);
    for scene in [
        Scene::new(),
        scene_of(Mesh::new([], []).unwrap()),
        scene_of(nothing_finite),
        scene_of(Cloud::new([], ValueType::F32)),
    ] {
        let frame = render(&scene, &pixel_camera(2, 1).build().unwrap());
        assert_eq!((frame.ids(), frame.depth(), frame.normals()), (vec![-1; 2], vec![0.0; 2], vec![[0.0; 3]; 2]));
        assert!(frame.values().iter().all(|value| value.is_nan()));
    }
}

#[test]
fn bad_geometry_is_refused() {
    let error = Mesh::new([[0.0; 3]; 3], [[0, 1, 2], [0, 1, 3]]).unwrap_err();
    assert!(error.to_string().contains("triangle 1"), "{error}");
    let adrift = moved_right(mesh_of(&[over_column(0.0)]), f64::NAN);
    assert!(matches!(cpu().upload(&scene_of(adrift)), Err(Error::Geometry(_))));

    let (big, mut scene) = (mesh_of(&vec![over_column(0.0); 1 << 16]), Scene::new());
    (0..1 << 16).for_each(|_| _ = scene.add(big.clone()));
    let error = cpu().upload(&scene).unwrap_err();
    assert!(error.to_string().contains("limit is 4294967295"), "{error}");
}
