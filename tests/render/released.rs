//! Pictures and cameras against the files in `released/`, which the binary of release 0.1.0 wrote.

use std::path::{Path, PathBuf};

use tilerast::Camera;
use tilerast::io::{self, CameraOptions};

use crate::support::Folder;

/// The side of the blocks whose means are compared, in pixels.
const BLOCK: u32 = 4;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn released(name: &str) -> PathBuf {
    in_repository("tests/render/released").join(name)
}

fn released_picture(name: &str) -> image::RgbaImage {
    image::open(released(name)).unwrap().into_rgba8()
}

fn block_sums(picture: &image::RgbaImage) -> Vec<[u32; 4]> {
    let columns = picture.width().div_ceil(BLOCK);
    let mut sums = vec![[0; 4]; (columns * picture.height().div_ceil(BLOCK)) as usize];
    for (x, y, pixel) in picture.enumerate_pixels() {
        let block = &mut sums[(y / BLOCK * columns + x / BLOCK) as usize];
        block.iter_mut().zip(pixel.0).for_each(|(sum, level)| *sum += u32::from(level));
    }
    sums
}

/// Colour is promised only to within one level, so no block's mean may differ by more than that.
fn look_alike(a: &image::RgbaImage, b: &image::RgbaImage) -> bool {
    let mut pairs = block_sums(a).into_iter().flatten().zip(block_sums(b).into_iter().flatten());
    a.dimensions() == b.dimensions() && pairs.all(|(a, b)| a.abs_diff(b) <= BLOCK * BLOCK)
}

#[test]
fn the_example_scenes_keep_their_look() {
    let folder = Folder::with(&[]);
    for (name, scene, flags) in [
        ("still-life.png", "still-life.toml", ""),
        ("still-life-flat.png", "still-life.toml", "--shading flat"),
        ("courtyard.png", "courtyard.toml", ""),
        ("courtyard-unlit.png", "courtyard.toml", "--shading unlit"),
        ("courtyard-wireframe.png", "courtyard.toml", "--shading wireframe"),
        ("courtyard-antialiased.png", "courtyard.toml", "--aa 4"),
        ("survey.png", "survey.toml", ""),
    ] {
        let mut command = folder.command(&format!("render --size 128x72 --backend cpu {flags} -o {name}"));
        let output = command.arg(in_repository("scenes").join(scene)).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        assert!(look_alike(&folder.picture(name), &released_picture(name)), "{name} has changed");
    }
}

#[test]
fn one_level_is_no_change_and_two_levels_or_another_style_are() {
    let picture = released_picture("still-life.png");
    let brighter = |levels| image::imageops::brighten(&picture, levels);
    assert!(look_alike(&picture, &brighter(1)));
    assert!(!look_alike(&picture, &brighter(2)));
    assert!(!look_alike(&picture, &released_picture("still-life-flat.png")));
}

#[test]
fn the_cameras_that_it_wrote_read_back_whole() {
    let posed = Camera::builder().pose([[0.0, 1.0, 0.0, -2.0], [0.0, 0.0, 1.0, 0.25], [1.0, 0.0, 0.0, 5.0]]);
    let expected = [
        ("lens".into(), posed.size(64, 48).intrinsics(50.0, 60.0, 30.0, 20.0).near(0.5).far(20.0)),
        ("map".into(), posed.size(10, 20).ortho(5.0)),
    ];
    assert_eq!(io::read_cameras(released("transforms.json"), &CameraOptions::new()).unwrap(), expected);
}
