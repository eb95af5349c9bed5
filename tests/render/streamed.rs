//! Point files give the same frame whether they are streamed or loaded.

use tilerast::io::{self, PointFiles, ReadOptions};
use tilerast::{Camera, Frame, PointRule, Shading};

use crate::engines::cpu;
use crate::support::{Folder, noise};

/// Rows at survey coordinates, which f32 cannot hold, with colours and with values that often tie.
fn survey(first: u32, west: f64) -> String {
    let row = |index: u32| {
        let [x, y, z, level] = [0, 1, 2, 3].map(|part| f64::from(noise(4 * index + part)));
        let (x, y, z) = (west + 90.0 * x, 5_412_000.0 + 60.0 * y, 300.0 + 20.0 * z);
        format!(
            "{x:.3},{y:.3},{z:.1},{},{},7,{}\n",
            (level * 255.0) as u8,
            index % 256,
            3e8 + (level * 9.0).floor() / 3.0
        )
    };
    (first..first + 3000).map(row).fold("x,y,z,red,green,blue,time\nnan,0,0,0,0,0,0\n".into(), |text, row| text + &row)
}

fn planes(frame: &Frame) -> impl PartialEq {
    let values: Vec<u64> = frame.values().into_iter().map(f64::to_bits).collect();
    (frame.ids(), frame.objects(), frame.depth(), values, frame.color(&Shading::new()))
}

#[test]
fn several_files_stream_to_the_loaded_camera_rule_and_frame() {
    let (west, east) = (survey(0, 612_000.0), survey(5000, 612_050.7));
    let folder = Folder::with(&[("empty.ply", ""), ("west.csv", &west), ("east.csv", &east)]);
    let (paths, renderer) = (["empty.ply", "west.csv", "east.csv"].map(|name| folder.path(name)), cpu());
    for (options, rule) in [
        (ReadOptions::new(), PointRule::Nearest),
        (ReadOptions::new().value("z"), PointRule::Max),
        (ReadOptions::new().value("time"), PointRule::Max),
    ] {
        let (mut loaded, files) = (io::load(&paths, &options).unwrap(), PointFiles::open(&paths, &options).unwrap());
        let camera = files.fit(Camera::builder().size(48, 32)).unwrap();
        assert_eq!(camera, loaded.camera().size(48, 32).fit(loaded.scene()).unwrap());
        assert_eq!((files.point_rule(), loaded.scene().point_rule()), (rule, rule));
        for (rule, size) in [(rule, 1), (PointRule::Min, 3)] {
            let scene = loaded.scene_mut().set_point_rule(rule).set_point_size(size).unwrap();
            let whole = renderer.render(&renderer.upload(scene).unwrap(), &camera).unwrap();
            let mut stream = renderer.stream(&camera, rule, size).unwrap();
            assert_eq!(files.push_to(&mut stream).unwrap().len(), 2);
            assert!(whole.ids().iter().filter(|&&id| id > 3000).count() > 100);
            assert!(planes(&stream.finish().unwrap()) == planes(&whole), "{options:?}, {rule:?}");
        }
    }
}

#[test]
fn the_command_writes_the_same_files_for_a_cloud_that_it_streams() {
    const POINTS: u32 = 4_300_000;
    let record = |index: u32| {
        let [x, y, z, value] = [0, 1, 2, 3].map(|part| noise(4 * index + part));
        [(5000.0 + 100.0 * x).to_bits(), (80.0 * y).to_bits(), z.to_bits(), (value * 3000.0) as u32]
    };
    // A scene file is always loaded.
    let folder = Folder::with(&[("a.toml", "version = 1\n[[objects]]\nfile = 'a.bin'\n")]);
    folder.write("a.bin", bytemuck::cast_slice(&(0..POINTS).map(record).collect::<Vec<_>>()));
    let [streamed, loaded] = ["a.bin", "a.toml"].map(|input| {
        folder.render(&format!("{input} --size 96x64 -o c.png --ids i.npy --values v.npy --depth d.npy"));
        ["c.png", "i.npy", "v.npy", "d.npy"].map(|name| folder.read(name))
    });
    assert!(streamed == loaded);
    assert!(folder.array::<i64>("i.npy", "(64, 96)").iter().any(|&id| id > 1 << 22));
}
