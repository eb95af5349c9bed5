//! What holds for inputs of any format.

use tilerast::Camera;
use tilerast::io::{self, ReadOptions};

use crate::support::{Folder, assert_mesh, assert_says, info, refuses};
use crate::{gltf, obj, off, ply, stl};

/// The same 2 × 3 rectangle in each text format.
fn texts() -> [(&'static str, String); 5] {
    [
        ("obj", obj::RECTANGLE.into()),
        ("ply", ply::RECTANGLE.into()),
        ("off", off::RECTANGLE.into()),
        ("stl", stl::RECTANGLE.into()),
        ("gltf", format!("{:#}\n", gltf::Model::rectangle().embedded())),
    ]
}

#[test]
fn text_may_be_saved_in_any_way() {
    for (extension, text) in texts() {
        let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
        let variants: [Vec<u8>; 8] = [
            format!("\u{feff}{text}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            text.replace('\n', " \n\n").into(),
            text.replace(' ', "\t").into(),
            text.trim_end().into(),
        ];
        for variant in variants {
            let found = info(&format!("model.{extension}"), variant);
            assert_eq!((found.triangles(), found.area(), found.warnings()), (2, 6.0, &[][..]), "{extension}");
        }
    }
}

#[test]
fn the_content_settles_the_format() {
    let binaries = [gltf::Model::rectangle().glb(), stl::binary(b"ply\nformat"), ply::binary(false, "float", "int")];
    for content in texts().map(|(_, text)| text.into_bytes()).into_iter().chain(binaries) {
        for name in ["a.OBJ", "a.Stl", "mod\u{e8}le 1.ply", "a.glb", "a.txt", "a"] {
            assert_eq!(info(name, &content).area(), 6.0, "{name}");
        }
    }
}

#[test]
fn what_is_no_model_is_named() {
    refuses("a.obj", "version https://git-lfs.github.com/spec/v1\n", &["git lfs pull"]);
    refuses("a.glb", "\n<!DOCTYPE html>\n<html>", &["web page"]);
    refuses("a.stl", "version https://git-lfs.github.com/spec/v1\n", &["git lfs pull"]);
    refuses("a.fbx", "Kaydara FBX Binary", &["unknown format", "obj, ply"]);
    let folder = Folder::new();
    assert_says(&io::info(folder.path(""), &ReadOptions::new()).unwrap_err().to_string(), &["folder"]);
    assert_says(&io::info(folder.path("gone.obj"), &ReadOptions::new()).unwrap_err().to_string(), &["gone.obj"]);
}

#[test]
fn an_empty_input_is_an_error_alone_and_a_warning_among_others() {
    for extension in ["obj", "ply", "stl", "off", "gltf", "glb", "toml"] {
        refuses(&format!("a.{extension}"), "", &["empty"]);
    }
    let folder = Folder::new();
    let (empty, full) = (folder.write("a.obj", "# nothing\n"), folder.write("b.obj", obj::RECTANGLE));
    let loaded = io::load(&[&empty, &full], &ReadOptions::new()).unwrap();
    assert_says(&loaded.warnings().concat(), &["a.obj", "empty"]);
    assert_says(&io::load(&[&empty, &empty], &ReadOptions::new()).unwrap_err().to_string(), &["empty"]);
}

#[test]
fn what_is_not_finite_is_counted_in_one_warning() {
    let folder = Folder::new();
    let mesh = folder.write("a.obj", format!("{}v nan 0 0\nv 1.#INF 0 0\nf 1 2 5\nf 1 2 6\n", obj::RECTANGLE));
    let cloud = folder.write("b.xyz", "0 0 0\nnan 1 1\n");
    let loaded = io::load(&[mesh, cloud], &ReadOptions::new()).unwrap();
    let [warning] = loaded.warnings() else { panic!("{:?}", loaded.warnings()) };
    assert_says(warning, &["2 triangles and 1 point"]);
    assert_eq!(loaded.scene().bounds(), Some([[0.0; 3], [2.0, 3.0, 0.0]]));
}

#[test]
fn up_follows_the_first_format() {
    let folder = Folder::new();
    let (obj, stl) = (folder.write("a.obj", obj::RECTANGLE), folder.write("a.stl", stl::RECTANGLE));
    let camera = |paths: &[_]| io::load(paths, &ReadOptions::new()).unwrap().camera();
    assert_eq!(camera(&[&obj, &stl]), Camera::builder().up([0.0, 1.0, 0.0]));
    assert_eq!(camera(&[&stl, &obj]), Camera::builder().up([0.0, 0.0, 1.0]));
}

#[test]
fn info_is_json_and_a_table() {
    let found = info("a.obj", obj::RECTANGLE);
    assert_mesh(&found, 1, 2, 6.0);
    let expected = serde_json::json!({
        "faces": 1, "triangles": 2, "points": 0, "area": 6.0, "bounds": [[0.0, 0.0, 0.0], [2.0, 3.0, 0.0]],
        "fields": [], "crs": null,
    });
    assert_eq!(serde_json::to_value(&found).unwrap(), expected);
    assert_says(&found.to_string(), &["triangles  2\n", "y          0 to 3\n"]);
}
