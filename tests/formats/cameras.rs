use std::path::Path;

use serde_json::{Value, json};
use tilerast::io::{self, CameraOptions, Output};
use tilerast::{Camera, CameraBuilder};

use crate::support::{Folder, assert_says, png};

/// At (1, 2, 3), looking down -z with y up: the same camera in each file below.
const POSE: [[f64; 4]; 3] = [[1.0, 0.0, 0.0, -1.0], [0.0, -1.0, 0.0, 2.0], [0.0, 0.0, -1.0, 3.0]];
pub const COLMAP_CAMERAS: &str = "# a note\n7 PINHOLE 64 48 50 60 30.5 20.5\n";
pub const COLMAP_IMAGES: &str = "# a note\n2 0 1 0 0 -1 2 3 7 b c.jpg\n\n1 0 1 0 0 -1 2 3 7 a.jpg\n1.5 2.5 -1 3 4 9\n";

fn expected() -> CameraBuilder {
    Camera::builder().size(64, 48).pose(POSE).intrinsics(50.0, 60.0, 30.0, 20.0)
}

pub fn transforms(mut shared: Value) -> String {
    let matrix = json!([[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]);
    shared["frames"] = json!([{"file_path": "./train/r_0", "transform_matrix": matrix}]);
    shared.to_string()
}

pub fn intrinsics() -> Value {
    json!({"w": 64.0, "h": 48, "fl_x": 50, "fl_y": 60, "cx": 30.5, "cy": 20.5, "k1": 0})
}

/// `cameras.bin` and `images.bin`.
pub fn colmap_binary() -> [Vec<u8>; 2] {
    let doubles = |values: &[f64]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let (short, long) = (|n: u32| n.to_le_bytes().to_vec(), |n: u64| n.to_le_bytes().to_vec());
    let cameras = [long(1), short(7), short(1), long(64), long(48), doubles(&[50.0, 60.0, 30.5, 20.5])];
    let pose = doubles(&[0.0, 1.0, 0.0, 0.0, -1.0, 2.0, 3.0]);
    let image = |id, name: &str| [short(id), pose.clone(), short(7), name.into(), long(1), vec![0; 24]].concat();
    [cameras.concat(), [long(2), image(2, "b c.jpg\0"), image(1, "a.jpg\0")].concat()]
}

fn read(path: impl AsRef<Path>) -> Vec<(String, CameraBuilder)> {
    io::read_cameras(path, &CameraOptions::new()).unwrap()
}

fn refusal(path: impl AsRef<Path>) -> String {
    io::read_cameras(path, &CameraOptions::new()).unwrap_err().to_string()
}

#[test]
fn nerf_axes_and_pixel_centres_become_opencv_ones() {
    let path = Folder::new();
    let path = path.write("transforms.json", transforms(intrinsics()));
    assert_eq!(read(&path), [("r_0".into(), expected())]);
    let doubled = io::read_cameras(&path, &CameraOptions::new().size(128, 96)).unwrap();
    assert_eq!(doubled[0].1, expected().size(128, 96).intrinsics(100.0, 120.0, 60.5, 40.5));
}

#[test]
fn comments_and_trailing_commas_change_nothing() {
    let folder = Folder::new();
    let typed = transforms(intrinsics())
        .replace("./train/", ".//train/")
        .replacen('{', "// One view.\n{ /* Its \"size\": */", 1)
        .replace("}]", "}, // the last\r\n]");
    assert_eq!(read(folder.write("a.json", &typed)), [("r_0".into(), expected())]);
    assert_says(&refusal(folder.write("a.json", typed.replace("50", "100/2"))), &["`/` starts no comment"]);
}

#[test]
fn an_angle_alone_takes_its_size_from_the_image() {
    let folder = Folder::new();
    folder.write("train/r_0.png", png(8, &[[0; 4]; 32]));
    let path = folder.write("transforms.json", transforms(json!({"camera_angle_x": 1.0})));
    let focal = 4.0 / 0.5_f64.tan();
    assert_eq!(read(path)[0].1, expected().size(8, 4).intrinsics(focal, focal, 3.5, 1.5));
}

#[test]
fn each_axis_takes_its_angle_in_radians_or_else_in_degrees() {
    let keys = json!({"w": 64, "h": 48, "camera_angle_x": 1.0, "x_fov": 10, "y_fov": 90});
    let matrix = read(Folder::new().write("a.json", transforms(keys)))[0].1.build().unwrap().intrinsic_matrix();
    assert!((matrix[0][0] - 32.0 / 0.5_f64.tan()).abs() < 1e-12 && (matrix[1][1] - 24.0).abs() < 1e-12, "{matrix:?}");
}

#[test]
fn colmap_is_read_as_text_and_binary_by_folder_or_file() {
    let (folder, [cameras, images]) = (Folder::new(), colmap_binary());
    folder.write("text/cameras.txt", COLMAP_CAMERAS);
    folder.write("text/images.txt", COLMAP_IMAGES);
    folder.write("project/sparse/0/cameras.bin", cameras);
    folder.write("project/sparse/0/images.bin", &images);
    for path in ["text", "text/images.txt", "project", "project/sparse/0/cameras.bin"] {
        assert_eq!(read(folder.path(path)), [("a".into(), expected()), ("b c".into(), expected())], "{path}");
    }
    folder.write("project/sparse/0/images.bin", &images[..images.len() - 1]);
    assert_says(&refusal(folder.path("project")), &["images.bin", "cut short"]);
}

#[test]
fn images_of_one_name_are_told_apart_by_folder() {
    let folder = Folder::new();
    folder.write("cameras.txt", COLMAP_CAMERAS);
    folder.write("images.txt", COLMAP_IMAGES.replace("a.jpg", "../left/0.png").replace("b c.jpg", "right\\0.png"));
    assert_eq!(read(folder.path("")).into_iter().map(|(name, _)| name).collect::<Vec<_>>(), ["left_0", "right_0"]);
}

#[test]
fn distortion_can_be_ignored() {
    let folder = Folder::new();
    folder.write("images.txt", COLMAP_IMAGES);
    let colmap = folder.write("cameras.txt", "7 OPENCV 64 48 50 60 30.5 20.5 0.1 0 0 0\n");
    let mut fisheye = intrinsics();
    fisheye["camera_model"] = json!("OPENCV_FISHEYE");
    for path in [colmap, folder.write("a.json", transforms(fisheye))] {
        assert!(!read(&path)[0].1.build().unwrap().lens().is_pinhole());
        assert_eq!(io::read_cameras(path, &CameraOptions::new().ignore_distortion()).unwrap()[0].1, expected());
    }
}

#[test]
fn written_cameras_read_back() {
    let folder = Folder::new();
    let cameras = [("a.png", expected().near(0.5).far(9.0)), ("b.png", expected().size(10, 20).ortho(5.0))];
    let cameras = cameras.map(|(name, camera)| (name, camera.build().unwrap()));
    let mut output = Output::create(folder.path("transforms.json")).unwrap();
    output.write_cameras(&cameras).unwrap();
    output.commit().unwrap();
    let again: Vec<_> =
        read(folder.path("")).into_iter().map(|(name, camera)| (name, camera.build().unwrap())).collect();
    assert_eq!(again, [("a".into(), cameras[0].1), ("b".into(), cameras[1].1)]);
}

#[test]
fn faults_are_reported() {
    let folder = Folder::new();
    let refusal_of = |json: &str| refusal(folder.write("a.json", json));
    assert_says(&refusal_of("{\"frames\": []}"), &["empty"]);
    assert_says(&refusal_of(&transforms(json!({}))), &["frame 0", "camera_angle_x"]);
    assert_says(&refusal_of(&transforms(json!({"fl_x": 50}))), &["no `w` and `h`"]);
    assert_says(&refusal_of(&transforms(intrinsics()).replace("[1,0,0,1]", "[0,0,0,1]")), &["`r_0`", "pose"]);
}
