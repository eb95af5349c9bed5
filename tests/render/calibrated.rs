//! What the command writes for an OpenCV camera agrees with the mesh.

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec2, Vec3};

use crate::support::{Folder, sphere};

#[test]
fn depth_back_projected_through_its_camera_lies_on_the_mesh() {
    // An ellipsoid at survey coordinates.
    let centre = DVec3::new(500_000.0, 4_100_000.0, 120.0);
    let corners: Vec<DVec3> =
        sphere(5).into_iter().map(|at| centre + Vec3::from(at).as_dvec3() * DVec3::new(3.0, 2.0, 1.5)).collect();
    let vertices = corners.iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z));
    let faces = (0..corners.len() / 3).map(|face| format!("f {} {} {}\n", 3 * face + 1, 3 * face + 2, 3 * face + 3));
    let folder = Folder::with(&[("a.obj", &vertices.chain(faces).collect::<String>())]);

    let (fx, fy, cx, cy) = (140.0, 95.0, 41.25, 52.5);
    let rotation = DMat3::from_rotation_x(2.0) * DMat3::from_rotation_z(0.7);
    let pose = DAffine3::from_mat3_translation(rotation, DVec3::new(0.8, -0.6, 8.0) - rotation * centre);
    let rows = (0..3).flat_map(|row| rotation.row(row).extend(pose.translation[row]).to_array());
    let rows = rows.map(|number| number.to_string()).collect::<Vec<_>>().join(",");
    folder.render(&format!(
        "a.obj --size 120x80 --intrinsics {fx},{fy},{cx},{cy} --pose {rows} --depth d.npy --ids i.npy \
         --barycentrics b.npy --normals n.npy"
    ));

    let (depths, ids) = (folder.array::<f32>("d.npy", "(80, 120)"), folder.array::<i64>("i.npy", "(80, 120)"));
    let [weights, normals] = ["b.npy", "n.npy"].map(|name| folder.array::<Vec3>(name, "(80, 120, 3)"));
    assert!(ids.iter().filter(|&&id| id >= 0).count() > 2500);
    for (pixel, &id) in ids.iter().enumerate() {
        let Ok(face) = usize::try_from(id) else {
            assert_eq!((depths[pixel], weights[pixel], normals[pixel]), (0.0, Vec3::ZERO, Vec3::ZERO));
            continue;
        };
        let ray = DVec3::new(((pixel % 120) as f64 - cx) / fx, ((pixel / 120) as f64 - cy) / fy, 1.0);
        let point = pose.inverse().transform_point3(ray * f64::from(depths[pixel]));
        let [a, b, c] = [0, 1, 2].map(|corner| corners[3 * face + corner] - point);
        let normal = (b - a).cross(c - a).normalize();
        // Snapping moves a corner by up to 1/512 of a pixel, which is 0.1 units wide here.
        assert!(normal.dot(a).abs() < 3e-4, "pixel {pixel} is {} off its face", normal.dot(a));
        assert!(normal.abs_diff_eq(normals[pixel].as_dvec3(), 1e-5));
        let blended = rotation * (DMat3::from_cols(a, b, c) * weights[pixel].as_dvec3());
        assert!(blended.cross(ray).length() < 5e-4, "the weights of pixel {pixel} miss its ray");
    }
}

#[test]
fn written_cameras_give_the_same_views_again() {
    let folder = Folder::with(&[
        ("a.obj", "v 0 0 0\nv 2 0 0\nv 0 1 0\nv 0 0 3\nf 1 2 3\nf 1 3 4\nf 1 4 2\n"),
        ("out/.keep", ""),
    ]);
    folder.render("a.obj --size 40x30 --orbit 3 --ids out/first_{view}.npy --write-cameras cameras.json");
    assert!(String::from_utf8(folder.read("cameras.json")).unwrap().contains("\"out/first_0002.npy\""));
    folder.render("a.obj --cameras cameras.json --ids again_{name}.npy");
    let views = ["0000", "0001", "0002"].map(|view| {
        assert_eq!(folder.read(&format!("out/first_{view}.npy")), folder.read(&format!("again_first_{view}.npy")));
        folder.read(&format!("out/first_{view}.npy"))
    });
    assert!(views[0] != views[1] && views[1] != views[2]);

    folder.render("a.obj --cameras cameras.json --camera first_0001 --size 80x60 --ids one.npy");
    assert!(folder.array::<i64>("one.npy", "(60, 80)").contains(&0));
}

#[test]
fn the_weights_of_a_polygon_belong_to_the_corners_that_are_written() {
    let vertices =
        [[-1.0, -1.0], [1.0, -1.0], [1.5, 0.5], [0.0, 1.5], [-1.5, 0.5]].map(|[x, y]| Vec3::new(x, y, x / 4.0));
    let uv = |at: Vec3| 0.5 + at.truncate() / 4.0;
    let lines = vertices.map(|at| format!("v {} {} {}\nvt {} {}\n", at.x, at.y, at.z, uv(at).x, uv(at).y));
    let folder = Folder::with(&[("a.obj", &(lines.concat() + "f 1/1 2/2 3/3 4/4 5/5\n"))]);
    folder.render(
        "a.obj --size 40x30 --eye 0,0,5 --target 0,0,0 --ids i.npy --barycentrics b.npy --corners c.npy \
         --positions p.npy --uv u.npy --distance d.npy",
    );

    let (ids, distances) = (folder.array::<i64>("i.npy", "(30, 40)"), folder.array::<f32>("d.npy", "(30, 40)"));
    let (weights, uvs) = (folder.array::<Vec3>("b.npy", "(30, 40, 3)"), folder.array::<Vec2>("u.npy", "(30, 40, 2)"));
    let corners = folder.array::<[i64; 3]>("c.npy", "(30, 40, 3)");
    let positions = folder.array::<Vec3>("p.npy", "(30, 40, 3)");
    let covered: Vec<usize> = (0..ids.len()).filter(|&pixel| ids[pixel] == 0).collect();
    assert!((0..5).all(|vertex| covered.iter().any(|&pixel| corners[pixel].contains(&vertex))));
    for pixel in covered {
        let [a, b, c] = corners[pixel].map(|vertex| vertices[vertex as usize]);
        let blended = Mat3::from_cols(a, b, c) * weights[pixel];
        assert!(blended.distance(positions[pixel]) < 1e-3, "pixel {pixel}");
        assert!((blended.distance(Vec3::new(0.0, 0.0, 5.0)) - distances[pixel]).abs() < 1e-3, "pixel {pixel}");
        assert!(uvs[pixel].distance(uv(blended)) < 1e-3, "pixel {pixel}: {} for {}", uvs[pixel], uv(blended));
    }
}
