//! The lenses of camera files: where they put points, and that they survive being written.

use std::f64::consts::{PI, TAU};

use serde_json::{Value, json};
use tilerast::io::{self, CameraOptions, Output};
use tilerast::{Backend, Camera, Cloud, Lens, LensModel, Options, Rect, Renderer, Scene, Setting};

use crate::support::{Folder, assert_says};

/// In the camera's axes, which in all these files are the world's.
const POINTS: [[f64; 3]; 2] = [[0.6, -0.35, 1.0], [-0.9, 1.1, 2.0]];
const IDENTITY: [[f64; 4]; 3] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

/// By id: the name, the parameters, and x and y of both points from `Camera.img_from_cam` of pycolmap 4.2.
const COLMAP: [(&str, &str, [f64; 4]); 18] = [
    ("SIMPLE_PINHOLE", "50 30.5 20.5", [60.5, 3.0, 8.0, 48.0]),
    ("PINHOLE", "50 60 30.5 20.5", [60.5, -0.5, 8.0, 53.5]),
    ("SIMPLE_RADIAL", "50 30.5 20.5 -0.1", [59.0525, 3.844375, 9.13625, 46.61125]),
    ("RADIAL", "50 30.5 20.5 -0.1 0.03", [59.262026, 3.722152, 8.964108, 46.821646]),
    ("OPENCV", "50 60 30.5 20.5 -0.1 0.03 0.01 -0.02", [57.849526, 1.307082, 7.806608, 53.345975]),
    ("OPENCV_FISHEYE", "50 60 30.5 20.5 -0.1 0.03 0.01 -0.02", [55.86422, 2.745046, 11.597037, 48.224346]),
    ("FULL_OPENCV", "50 60 30.5 20.5 -0.1 0.03 0.01 -0.02 0.04 0.2 -0.05 0.06", [55.5595, 2.9101, 9.586775, 50.735064]),
    ("FOV", "50 60 30.5 20.5 0.9", [58.863276, 0.645707, 9.334304, 51.543021]),
    ("SIMPLE_RADIAL_FISHEYE", "50 30.5 20.5 -0.1", [55.753908, 5.768554, 11.685116, 43.495969]),
    ("RADIAL_FISHEYE", "50 30.5 20.5 -0.1 0.03", [55.860769, 5.706218, 11.599611, 43.600476]),
    (
        "THIN_PRISM_FISHEYE",
        "50 60 30.5 20.5 -0.1 0.03 0.01 -0.02 0.04 0.02 -0.05 0.06",
        [53.922512, 4.749256, 9.718602, 50.62312],
    ),
    (
        "RAD_TAN_THIN_PRISM_FISHEYE",
        "50 60 30.5 20.5 -0.1 0.03 0.01 -0.02 0.04 0.02 -0.05 0.06 0.07 -0.01 0.03 0.02",
        [53.969418, 6.277971, 10.118387, 52.901925],
    ),
    ("SIMPLE_DIVISION", "50 30.5 20.5 -0.2", [58.057256, 4.424934, 9.904139, 45.672718]),
    ("DIVISION", "50 60 30.5 20.5 0.15", [63.057177, -2.290024, 5.975038, 56.469944]),
    ("SIMPLE_FISHEYE", "50 30.5 20.5", [56.720336, 5.204804, 10.938431, 44.408584]),
    ("FISHEYE", "50 60 30.5 20.5", [56.720336, 2.145765, 10.938431, 49.190301]),
    ("EUCM", "50 60 30.5 20.5 0.6 1.1", [56.761863, 2.116696, 10.906126, 49.237681]),
    ("EQUIRECTANGULAR", "64 48", [37.504668, 19.545151, 27.692845, 31.103031]),
];

fn by_colmap(name: &str) -> [f64; 4] {
    COLMAP.iter().find(|model| model.0 == name).unwrap().2
}

fn by_formula(project: impl Fn([f64; 3]) -> [f64; 2]) -> [f64; 4] {
    POINTS.map(project).as_flattened().try_into().unwrap()
}

/// Selects each point with a rectangle that is far smaller than a pixel.
#[track_caller]
fn assert_lands(camera: &Camera, expected: [f64; 4], name: &str) {
    const MARGIN: f64 = 1e-5;
    let (renderer, mut scene) = (Renderer::new(Options::new().backend(Backend::Cpu).threads(1)).unwrap(), Scene::new());
    scene.add(Cloud::from_f64(&POINTS, vec![0.0; 2]).unwrap());
    let uploaded = renderer.upload(&scene).unwrap();
    for (id, &[x, y]) in (0..).zip(expected.as_chunks().0) {
        let rect = Rect::screen(camera, [x - MARGIN, y - MARGIN, x + MARGIN, y + MARGIN]);
        assert_eq!(renderer.select(&uploaded, &rect).unwrap().indices().unwrap(), [id], "{name}");
    }
}

/// The camera of a file of 64×48 pixels must put the points there, and likewise at another size.
#[track_caller]
fn assert_file_lands(path: &std::path::Path, [x0, y0, x1, y1]: [f64; 4], name: &str) {
    let camera = |options| io::read_cameras(path, &options).unwrap()[0].1.build().unwrap();
    assert_lands(&camera(CameraOptions::new()), [x0, y0, x1, y1], name);
    assert_lands(&camera(CameraOptions::new().size(192, 24)), [3.0 * x0, y0 / 2.0, 3.0 * x1, y1 / 2.0], name);
}

/// A file of one frame, with these keys beside the usual ones.
fn transforms(shared: &Value, own: &Value) -> String {
    let with = |mut keys: Value, more: &Value| {
        keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        keys
    };
    let frame = with(json!({"transform_matrix": [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 0]]}), own);
    with(json!({"w": 64, "h": 48, "fl_x": 50, "fl_y": 60, "cx": 30.5, "cy": 20.5, "frames": [frame]}), shared)
        .to_string()
}

/// The only camera of such a file, and its warnings.
fn read(shared: &Value, own: &Value, options: &CameraOptions) -> tilerast::Result<(Camera, Vec<String>)> {
    let (folder, mut warnings) = (Folder::new(), Vec::new());
    let cameras =
        io::read_cameras_with_warnings(folder.write("a.json", transforms(shared, own)), options, &mut warnings)?;
    Ok((cameras[0].1.build()?, warnings))
}

/// A `cameras.bin` whose one camera has the id 7.
pub fn colmap_binary(id: usize) -> Vec<u8> {
    let parameters = COLMAP[id].1.split(' ').flat_map(|word| word.parse::<f64>().unwrap().to_le_bytes());
    let ids = [7, id as u32].map(u32::to_le_bytes).concat();
    [1_u64.to_le_bytes().into(), ids, [64, 48].map(u64::to_le_bytes).concat(), parameters.collect()].concat()
}

/// A `cameras.txt` with every model.
pub fn colmap_text() -> String {
    COLMAP.iter().enumerate().map(|(id, (name, parameters, _))| format!("{id} {name} 64 48 {parameters}\n")).collect()
}

/// A frame for each way to give a lens.
pub fn elaborate_transforms() -> String {
    let matrix = json!([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]);
    let mut frames = [
        json!({"k1": -0.1, "k4": 0.01, "p1": 0.02}),
        json!({"is_fisheye": true, "k3": 0.1}),
        json!({"camera_model": "EUCM", "distortion_params": [0.6, 1.1]}),
        json!({"camera_model": "EQUIRECTANGULAR"}),
        json!({"ftheta_p0": 0, "ftheta_p1": 0.02, "ftheta_p2": 1e-5}),
        json!({"orthographic": true, "scale": 2, "cx": 9}),
    ];
    frames.iter_mut().for_each(|frame| frame["transform_matrix"] = matrix.clone());
    transforms(&json!({"frames": frames}), &json!({}))
}

#[test]
fn every_model_of_colmap_projects_as_colmap_does() {
    let folder = Folder::new();
    let text = folder.write("text/cameras.txt", colmap_text());
    let pose = [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0].map(f64::to_le_bytes).concat();
    let image = [&1_u64.to_le_bytes()[..], &[1, 0, 0, 0], &pose, &[7, 0, 0, 0], b"a\0", &[0; 8]].concat();
    folder.write("binary/images.bin", image);
    for (id, (name, _, expected)) in COLMAP.into_iter().enumerate() {
        folder.write("text/images.txt", format!("1 1 0 0 0 0 0 0 {id} a.png\n"));
        assert_file_lands(&text, expected, name);
        assert_file_lands(&folder.write("binary/cameras.bin", colmap_binary(id)), expected, name);
    }
}

#[test]
fn the_keys_of_nerfstudio_and_instant_ngp_project_as_they_do() {
    // From `cv2.projectPoints`, plus half a pixel.
    let opencv_5 = [57.98432, 1.212726, 7.690699, 53.515974];
    let opencv_12 = [57.131847, 4.057967, 11.226762, 51.950094];
    let twelve = [-0.1, 0.03, 0.01, -0.02, 0.04, 0.2, -0.05, 0.06, 0.07, -0.01, 0.03, 0.02];
    let aria = [-0.1, 0.03, 0.01, -0.02, 0.04, 0.02, -0.05, 0.06, 0.07, -0.01, 0.03, 0.02];
    let in_pixels = |x: f64, y: f64| [30.5 + 50.0 * x, 20.5 + 60.0 * y];
    let eighth_power = by_formula(|[x, y, z]| {
        let factor = 1.0 + 0.3 * (x.hypot(y) / z).powi(8);
        in_pixels(factor * x / z, factor * y / z)
    });
    let sheared_fisheye = by_formula(|[x, y, z]| {
        let [u, v] = [x, y].map(|side| side / x.hypot(y) * x.hypot(y).atan2(z));
        in_pixels(u + 0.1 * u * v, v + 0.05 * (u * u + 3.0 * v * v))
    });
    let zoomed_panorama = by_formula(|[x, y, z]| in_pixels(x.atan2(z) / PI, y.atan2(x.hypot(z)) / PI));
    let equal_area = by_formula(|[x, y, z]| [32.0 + 64.0 * x.atan2(z) / TAU, 24.0 + 24.0 * y / x.hypot(y).hypot(z)]);
    let f_theta = by_formula(|[x, y, z]| {
        let angle = x.hypot(y).atan2(z);
        let radius = (0..99).fold(0.0, |r: f64, _| (angle - 3e-5 * r * r + 1e-6 * r.powi(3) - 2e-8 * r.powi(4)) / 0.02);
        [30.5 + radius * x / x.hypot(y), 20.5 + radius * y / x.hypot(y)]
    });
    let cases = [
        (json!({"k1": -0.1, "k2": 0.03, "p1": 0.01, "p2": -0.02}), by_colmap("OPENCV")),
        (json!({"camera_model": "OPENCV", "distortion_params": [-0.1, 0.03, 0.04, 0, 0.01, -0.02]}), opencv_5),
        (json!({"camera_model": "OPENCV", "k4": 0.3}), eighth_power),
        (json!({"camera_model": "FULL_OPENCV", "distortion_params": twelve}), opencv_12),
        (
            json!({"is_fisheye": true, "k1": -0.1, "k2": 0.03, "k3": 0.01, "k4": -0.02, "p1": 0}),
            by_colmap("OPENCV_FISHEYE"),
        ),
        (json!({"camera_model": "OPENCV_FISHEYE"}), by_colmap("FISHEYE")),
        (json!({"camera_model": "OPENCV_FISHEYE", "p1": 0.05}), sheared_fisheye),
        (json!({"camera_model": "FISHEYE624", "distortion_params": aria}), by_colmap("RAD_TAN_THIN_PRISM_FISHEYE")),
        (json!({"camera_model": "FOV", "omega": 0.9}), by_colmap("FOV")),
        (
            json!({"camera_model": "EQUIRECTANGULAR", "fl_x": 32, "fl_y": 48, "cx": 32, "cy": 24}),
            by_colmap("EQUIRECTANGULAR"),
        ),
        (json!({"camera_model": "EQUIRECTANGULAR", "k1": 0.1}), zoomed_panorama),
        (json!({"latlong": true}), by_colmap("EQUIRECTANGULAR")),
        (json!({"latlong": false, "is_fisheye": false}), by_colmap("PINHOLE")),
        (json!({"equirectangular": true}), equal_area),
        (json!({"ftheta_p0": 0, "ftheta_p1": 0.02, "ftheta_p2": 3e-5, "ftheta_p3": -1e-6, "ftheta_p4": 2e-8}), f_theta),
    ];
    let (folder, none) = (Folder::new(), json!({}));
    for (keys, expected) in cases {
        for file in [transforms(&keys, &none), transforms(&none, &keys)] {
            assert_file_lands(&folder.write("a.json", file), expected, &keys.to_string());
        }
    }
}

#[test]
fn an_orthographic_camera_keeps_its_principal_point_and_its_unit() {
    let expected = by_formula(|[x, y, _]| [30.5 + 15.0 * x, 20.5 + 15.0 * y]);
    for keys in [
        json!({"camera_model": "ORTHOPHOTO", "fl_x": 15, "fl_y": 15}),
        json!({"orthographic": true, "fl_x": 60, "scale": 0.25}),
        json!({"orthographic": true, "fl_x": 60, "aabb": [[0, 0, 0], [1, 4, 2]]}),
    ] {
        let (camera, warnings) = read(&keys, &json!({}), &CameraOptions::new()).unwrap();
        assert!(camera.is_orthographic() && warnings.is_empty());
        assert_lands(&camera, expected, &keys.to_string());
    }
}

#[test]
fn the_lens_of_a_frame_goes_before_that_of_the_file() {
    let lens = |shared, own| read(&shared, &own, &CameraOptions::new()).unwrap().0.lens();
    assert!(lens(json!({"latlong": true}), json!({"camera_model": "PINHOLE"})).is_pinhole());
    assert!(lens(json!({"is_fisheye": true}), json!({"is_fisheye": false})).is_pinhole());
    let own = lens(json!({"distortion_params": [0.2, 0, 0, 0, 0, 0]}), json!({"k1": 0.1}));
    assert_eq!(own.coefficients(), [0.1, 0.0, 0.0, 0.0]);
}

#[test]
fn a_lens_that_cannot_be_drawn_is_refused_unless_it_is_to_be_ignored() {
    for (keys, words) in [
        (json!({"k1": 1e30}), "must be within"),
        (json!({"k1": 0.1, "k5": 0.1}), "FULL_OPENCV"),
        (json!({"distortion_params": [0.1, 0, 0, 0]}), "has 4 numbers"),
        (json!({"camera_model": "FISHEYE624", "distortion_params": [0.1, 0, 0, 0, 0, 0]}), "has 6 coefficients"),
        (json!({"camera_model": "EUCM", "alpha": 2, "beta": 1}), "alpha"),
        (json!({"camera_model": "MEI", "k1": 0.1}), "`MEI` is not known"),
        (json!({"ftheta_p0": 0.1, "ftheta_p1": 0.02}), "ftheta_p0"),
    ] {
        let error = read(&keys, &json!({}), &CameraOptions::new()).unwrap_err();
        assert_says(&error.to_string(), &["a.json", words]);
        assert_eq!(error.setting(), Some(Setting::IgnoreDistortion));
        assert!(read(&keys, &json!({}), &CameraOptions::new().ignore_distortion()).unwrap().0.lens().is_pinhole());
    }
    for model in ["OMNIDIRECTIONALSTEREO_L", "VR180_R"] {
        let error = read(&json!({"camera_model": model}), &json!({}), &CameraOptions::new().ignore_distortion());
        assert_says(&error.unwrap_err().to_string(), &[model, "stereo"]);
    }
}

#[test]
fn what_is_drawn_only_roughly_gets_a_warning() {
    let moved = json!([[1, 0, 0, 9], [0, -1, 0, 0], [0, 0, -1, 0]]);
    for (own, words) in [
        (json!({"transform_matrix_end": moved}), "rolling shutter"),
        (json!({"camera_model": "CYLINDER"}), "`CYLINDER` is not known"),
        (json!({"camera_model": "ORTHOPHOTO"}), "square pixels"),
    ] {
        assert_says(&read(&json!({}), &own, &CameraOptions::new()).unwrap().1.concat(), &[words]);
    }
    let still = json!({"transform_matrix": null, "transform_matrix_start": moved, "transform_matrix_end": moved});
    let (camera, warnings) = read(&json!({"rolling_shutter": [0, 0, 1]}), &still, &CameraOptions::new()).unwrap();
    assert!(camera.pose()[0][3] == -9.0 && warnings.is_empty());
}

#[test]
fn an_angle_that_contradicts_the_focal_length_gets_a_warning() {
    let outcome = |shared, own| {
        let (camera, warnings) = read(&shared, &own, &CameraOptions::new()).unwrap();
        assert_eq!(camera.intrinsic_matrix()[0][0], 50.0);
        warnings.concat()
    };
    // 64 by 48 pixels, at focal lengths of 50 and 60, span 65.24 by 43.60 degrees.
    let rounded = json!({"camera_angle_x": 1.139, "camera_angle_y": 0.761, "x_fov": 65.2, "y_fov": 43.6});
    assert_eq!(outcome(rounded, json!({})), "");
    for (key, angle) in [("camera_angle_x", 0.761), ("camera_angle_y", 1.139), ("x_fov", 43.6), ("y_fov", 65.2)] {
        assert_says(&outcome(json!({key: angle}), json!({})), &[key, "disagrees"]);
        assert_eq!(outcome(json!({key: angle}), json!({"fl_x": 50})), "", "a frame may differ from its file");
    }
}

fn written(folder: &Folder, cameras: &[Camera]) -> Value {
    let mut output = Output::create(folder.path("transforms.json")).unwrap();
    output.write_cameras(&cameras.iter().map(|&camera| ("a.png", camera)).collect::<Vec<_>>()).unwrap();
    output.commit().unwrap();
    serde_json::from_slice(&std::fs::read(folder.path("transforms.json")).unwrap()).unwrap()
}

fn camera_with(model: &str, coefficients: &[f64]) -> tilerast::CameraBuilder {
    Camera::builder().size(64, 48).pose(IDENTITY).lens(Lens::new(model.parse().unwrap(), coefficients).unwrap())
}

#[test]
fn every_lens_reads_back_as_it_was_written() {
    let counts: [(&str, &[usize]); 11] = [
        ("opencv", &[0, 4, 5, 8, 12]),
        ("fisheye", &[0, 4]),
        ("equirect", &[0]),
        ("equal-area", &[0]),
        ("polynomial", &[6]),
        ("thin-prism-fisheye", &[8]),
        ("fisheye624", &[0, 12]),
        ("fov", &[1]),
        ("division", &[1]),
        ("eucm", &[2]),
        ("f-theta", &[0, 3]),
    ];
    // These take all 17 digits.
    let coefficients: Vec<f64> = (1..=12).map(|index| 0.1 / f64::from(7 * index).sqrt()).collect();
    let skewed = [[-50.0, 3.0, 30.0], [0.0, 60.0, 20.0], [0.0, 0.0, 1.0]];
    let settings =
        counts.iter().flat_map(|(model, counts)| counts.iter().map(|&n| camera_with(model, &coefficients[..n])));
    let cameras: Vec<_> = settings
        .flat_map(|camera| [camera, camera.intrinsic_matrix(skewed)])
        .map(|camera| camera.build().unwrap())
        .collect();
    let folder = Folder::new();
    for cameras in cameras.chunks(1).chain([&cameras[..]]) {
        written(&folder, cameras);
        let again = io::read_cameras(folder.path(""), &CameraOptions::new()).unwrap();
        assert_eq!(again.len(), cameras.len());
        for ((_, again), camera) in again.into_iter().zip(cameras) {
            let again = again.build().unwrap();
            assert_eq!((again.lens(), again.pose()), (camera.lens(), camera.pose()));
            // A panorama's focal lengths are written in another unit.
            let [found, expected] = [&again, camera].map(|camera| camera.intrinsic_matrix().concat());
            assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-13), "{found:?} for {camera:?}");
        }
    }
}

#[test]
fn written_lenses_have_the_keys_that_each_tool_reads() {
    let folder = Folder::new();
    let pinhole = camera_with("opencv", &[]).build().unwrap();
    let file = written(&folder, &[pinhole, camera_with("opencv", &[0.1, 0.2, 0.3, 0.4, 0.5]).build().unwrap()]);
    assert_eq!(file["camera_model"], "OPENCV");
    assert_eq!(["k1", "k2", "p1", "p2", "k3"].map(|key| file["frames"][1][key].clone()), [0.1, 0.2, 0.3, 0.4, 0.5]);
    assert_eq!(written(&folder, &[pinhole, camera_with("fisheye", &[]).build().unwrap()])["camera_model"], "MIXED");
    let panorama = written(&folder, &[camera_with("equirect", &[]).build().unwrap()]);
    assert_eq!(["fl_x", "fl_y"].map(|key| panorama["frames"][0][key].clone()), [32.0, 48.0]);

    // Instant NGP reads neither `camera_model` nor `distortion_params`.
    for (model, coefficients, read_as) in [
        ("fisheye", &[0.1, 0.0, 0.02, 0.01][..], LensModel::Fisheye),
        ("fisheye", &[], LensModel::FTheta),
        ("f-theta", &[0.1, -0.02, 0.01], LensModel::FTheta),
        ("equirect", &[], LensModel::Equirect),
        ("equal-area", &[], LensModel::EqualArea),
    ] {
        let camera = camera_with(model, coefficients).build().unwrap();
        let mut frame = written(&folder, &[camera])["frames"][0].take();
        frame.as_object_mut().unwrap().retain(|key, _| key != "camera_model" && key != "distortion_params");
        assert!(frame.get("p1").is_none());
        let again = read(&json!({}), &frame, &CameraOptions::new()).unwrap().0;
        assert_eq!(again.lens().model(), read_as);
        let numbers = |camera: Camera| [&camera.intrinsic_matrix().concat(), camera.lens().coefficients()].concat();
        assert!(numbers(again).iter().zip(numbers(camera)).all(|(a, b)| (a - b).abs() < 1e-12), "{again:?}");
    }
}

#[test]
fn a_scene_file_gives_its_cameras_lenses() {
    let folder = Folder::new();
    folder.write("a.obj", crate::obj::RECTANGLE);
    let scene =
        |cameras: &str| format!("version = 1\n[[objects]]\nfile = 'a.obj'\n[camera]\nsize = [64, 48]\n{cameras}");
    let cameras = "pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]\nfov = 50\ndistortion = [-0.1, 0, 0, 0]\n\
        [cameras.same]\n[cameras.around]\nlens = 'equirect'\n[cameras.plain]\nlens = 'opencv'\n[cameras.flat]\northo = 3";
    let loaded = folder.load("a.toml", scene(cameras));
    let found: Vec<_> = loaded.cameras().iter().map(|(_, camera)| camera.build().unwrap()).collect();
    let plain = camera_with("opencv", &[]);
    let expected = [
        camera_with("opencv", &[-0.1, 0.0, 0.0, 0.0]).fov(50.0),
        camera_with("equirect", &[]),
        plain.fov(50.0),
        plain.ortho(3.0),
    ];
    assert_eq!(found, expected.map(|camera| camera.build().unwrap()));
    folder.refuses("a.toml", scene("lens = 'fish'"), &["line 4", "no lens `fish`", "fisheye"]);
    folder.refuses("a.toml", scene("lens = 'fisheye'\ndistortion = [1, 2]"), &["2 coefficients", "k1,k2,k3,k4"]);
    folder.refuses("a.toml", scene("distortion = [nan, 0, 0, 0]"), &["NaN"]);
}
