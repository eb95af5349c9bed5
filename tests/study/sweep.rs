//! The occupancy sweep over a user's scene and sizes.

use tilerast::{Binner, Cloud, Mesh, Options, Point, ValueType};

use crate::engines::{SMALL_BUFFERS, pixel_camera, scene_of};
use crate::support::{ADAPTER, Study, number, rows};

const TRIANGLE: &str = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n";

#[test]
fn the_command_sweeps_a_file_over_the_sizes_given() {
    let Some(adapter) = &*ADAPTER else { return };
    // In so small a frame the triangle would not reach the tile shader unless it is sent there.
    let mut study =
        Study::new("occupancy a&b.obj --size 16x16 --sizes 1000,0,1008 --quick").with_file("a&b.obj", TRIANGLE);
    let (report, _) = study.succeeds("occupancy");
    let found = rows(&report).iter().map(|row| [number(row, "groupshared_bytes"), number(row, "live_groups")]);
    assert_eq!(found.collect::<Vec<_>>(), [[0.0, 1.0], [1008.0, 1.0]]);
    assert!(String::from_utf8(study.read("occupancy.svg")).unwrap().contains("a&amp;b.obj"));

    let limit = adapter.max_groupshared_bytes;
    Study::new(&format!("occupancy --sizes 0,{}", u32::MAX)).fails(1, &format!("is {limit}"));
    Study::new("occupancy a.obj --size 8x8 --eye 0,0,5 --target 0,0,9")
        .with_file("a.obj", TRIANGLE)
        .fails(1, "in view");
    Study::new("occupancy missing.obj").fails(1, "missing.obj");
}

#[test]
fn the_library_sweeps_triangles_and_points_with_the_cpu_binner() {
    if ADAPTER.is_none() {
        return;
    }
    let mut scene = scene_of(Mesh::new([[0.0, 0.0, 2.0], [40.0, 0.0, 2.0], [0.0, 30.0, 2.0]], [[0, 1, 2]]).unwrap());
    scene.add(Cloud::new([Point { position: [3.5, 3.5, 1.0], value: 7 }], ValueType::U32));
    let study = tilerast::study::Study::named("occupancy").unwrap().quick();
    let study = study.scene("mine", scene, pixel_camera(40, 30).build().unwrap());
    let report = study.clone().sizes([8192, 64]).run(Options::new().binner(Binner::Cpu)).unwrap();
    let sizes: Vec<_> = report.rows().iter().map(|row| row.number("groupshared_bytes")).collect();
    assert_eq!(sizes, [Some(64.0), Some(8192.0)]);
    assert!(report.verdict().contains("on mine"), "{report}");
    assert!(study.sizes([]).run(Options::new()).unwrap_err().to_string().contains("from 1 to 64 sizes"));
}

#[test]
fn a_size_that_the_device_cannot_hold_is_scaled_down_and_says_so() {
    if ADAPTER.is_none() {
        return;
    }
    let study = tilerast::study::Study::named("select").unwrap().quick();
    let report = study.run(Options::new().buffer_limit(SMALL_BUFFERS)).unwrap();
    assert_eq!(report.rows()[0].number("positions"), Some(16384.0));
    assert!(report.to_string().contains("to 16384 positions, to fit the device's limits"), "{report}");
}
