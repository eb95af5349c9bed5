use std::path::Path;

use tilerast::Camera;
use tilerast::io::{self, ReadOptions};

use crate::obj::RECTANGLE;
use crate::support::{Folder, assert_bounds, assert_mesh, assert_says};

const ONE_OBJECT: &str = "version = 1\n[[objects]]\nfile = 'a.obj'\n";

pub const ELABORATE: &str = r##"version = 1
[camera]
size = [64, 48]
eye = [1, 2, 9]
target = [1, 2, 0]
fov = 30
[cameras.zenith]
ortho = 5
[cameras.calibrated]
pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 4]]
intrinsics = [50, 60, 30, 20]
[[lights]]
direction = [0, 0, -1]
color = "#FF8000"
intensity = 2
[points]
rule = "min"
size = 3
[[objects]]
file = "a.obj"
scale = [2, 1, 1]
rotate = [90, 0, 90]
translate = [0, 0, 1]
instances = [{ color = "#102030" }, { matrix = [[1, 0, 0, 7], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]] }]
"##;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("a.obj", RECTANGLE);
    folder
}

#[test]
fn an_object_is_scaled_turned_moved_and_then_instanced() {
    let found = folder().info("scene.toml", ELABORATE);
    assert_mesh(&found, 2, 4, 24.0);
    assert_eq!(found.bounds(), Some([[0.0, 0.0, 1.0], [7.0, 4.0, 4.0]]));
}

#[test]
fn named_cameras_keep_their_order_and_inherit() {
    let loaded = folder().load("scene.toml", ELABORATE);
    let placed = Camera::builder().size(64, 48).eye([1.0, 2.0, 9.0]).target([1.0, 2.0, 0.0]);
    assert_eq!(loaded.camera().build().unwrap(), placed.fov(30.0).build().unwrap());
    let [(first, zenith), (second, calibrated)] = loaded.cameras() else { panic!("{:?}", loaded.cameras()) };
    assert_eq!([first, second], ["zenith", "calibrated"]);
    assert_eq!(zenith.build().unwrap(), placed.ortho(5.0).build().unwrap());
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 4.0]];
    let expected = Camera::builder().size(64, 48).pose(pose).intrinsics(50.0, 60.0, 30.0, 20.0);
    assert_eq!(calibrated.build().unwrap(), expected.build().unwrap());
}

#[test]
fn scenes_include_scenes_from_their_own_folder() {
    let folder = folder();
    folder.write(
        "parts/pair.toml",
        "version = 1\n[[objects]]\nfile = '../a.obj'\ninstances = [{}, {translate = [0, 0, 1]}]",
    );
    let found = folder.info("scene.toml", "version = 1\n[[objects]]\nfile = 'parts\\pair.toml'\nscale = 2");
    assert_mesh(&found, 2, 4, 48.0);
    assert_bounds(found.bounds(), [[0.0; 3], [4.0, 6.0, 2.0]]);
}

#[test]
fn cycles_depth_and_runaway_instances_are_refused() {
    let folder = folder();
    let including =
        |file: &str, count| format!("version = 1\n[[objects]]\nfile = '{file}'\ninstances = [{}]", "{},".repeat(count));
    folder.write("b.toml", including("./a.toml", 1));
    folder.refuses("a.toml", including("b.toml", 1), &["cycle"]);
    for level in 0..20 {
        folder.write(&format!("{level}.toml"), including(&format!("{}.toml", level + 1), 1));
    }
    folder.refuses("a.toml", including("0.toml", 1), &["nested", "16"]);
    folder.write("b.toml", including("a.obj", 2000));
    folder.refuses("a.toml", including("b.toml", 2000), &["instances", "2097152"]);
}

#[test]
fn faults_name_the_line_and_the_way_out() {
    let folder = folder();
    for (line, words) in [
        ("colour = '#ffffff'", &["line 4", "`colour`", "did you mean `color`"][..]),
        ("position = [0, 0, 0]", &["did you mean `translate`"]),
        ("instances = [{ rotation = [0, 0, 0] }]", &["did you mean `rotate`"]),
        ("[camera]\nlook_at = [0, 0, 0]", &["line 5", "did you mean `target`"]),
        ("[[light]]", &["did you mean `lights`"]),
        ("[points]\nzzz = 1", &["rule, size"]),
        ("color = [1, 0, 0]", &["line 4", "#d08020"]),
        ("rotate = [0, 0, 0, 1]", &["line 4", "3 numbers"]),
        ("translate = [0, 0, nan]", &["not finite"]),
        ("scale = 2\nmatrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]", &["`matrix` replaces"]),
        ("[camera]\nfov = 200", &["line 4", "fov"]),
        ("[cameras.'../up']", &["name"]),
        ("[points]\nsize = 0", &["line 5", "point size"]),
        ("[[lights]]\ndirection = [0, 0, 0]", &["line 4", "direction"]),
        ("[[objects]]\nfile = 'gone.obj'", &["line 4", "gone.obj"]),
    ] {
        folder.refuses("scene.toml", format!("{ONE_OBJECT}{line}\n"), words);
    }
    folder.refuses("scene.toml", ONE_OBJECT.replace("version = 1", ""), &["version = 1"]);
    folder.refuses("scene.toml", "version = 2\nfog = true", &["version 2"]);
    folder.refuses("scene.toml", "version = 1", &["empty"]);
}

#[test]
fn a_cloud_takes_its_value_from_the_scene_unless_the_caller_names_one() {
    let folder = Folder::new();
    folder.write("a.csv", "x,y,z,heat\n0,0,0,1\n1,1,1,nan\n");
    let path = folder.write("scene.toml", "version = 1\n[[objects]]\nfile = 'a.csv'\nvalue = 'heat'");
    let by_heat = io::info(&path, &ReadOptions::new()).unwrap();
    assert_eq!(by_heat.points(), 1);
    assert_says(&by_heat.fields().join(","), &["heat"]);
    assert_eq!(io::info(&path, &ReadOptions::new().value("z")).unwrap().points(), 2);
}

#[test]
fn the_example_scenes_load_cleanly() {
    for name in ["still-life", "survey", "courtyard"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes").join(name).with_extension("toml");
        let loaded = io::load(&[path], &ReadOptions::new()).unwrap();
        assert_eq!(loaded.warnings(), [""; 0]);
        loaded.camera().build().unwrap();
    }
}
