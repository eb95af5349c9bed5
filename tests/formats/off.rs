use crate::support::{assert_mesh, info, refuses};

pub const RECTANGLE: &str = "OFF\n4 1 0\n0 0 0\n2 0 0\n2 3 0\n0 3 0\n4 0 1 2 3\n";

#[test]
fn the_header_may_take_any_form() {
    for header in ["# a note\nOFF # another\n\n4 1", "OFF 4 1 0", "OFF4 1 0", "4 1 0"] {
        assert_mesh(&info("a.off", RECTANGLE.replace("OFF\n4 1 0", header)), 1, 2, 6.0);
    }
}

#[test]
fn vertices_and_faces_may_have_more_than_positions() {
    let vertices = ["0 0 0", "4 0 0", "4 6 0", "0 6 0"].map(|xyz| format!("{xyz} 2  0 0 1  255 0 0 255  .5 .5\n"));
    assert_mesh(&info("a.off", format!("STCN4OFF\n4 1 0\n{}4 0 1 2 3 0.1 0.2 0.3\n", vertices.concat())), 1, 2, 6.0);
    assert_eq!(info("a.off", "OFF\n2 0 0\n0 0 0\n1 1 1\n").points(), 2);
}

#[test]
fn faults_are_reported() {
    refuses("a.off", RECTANGLE.replace("2 3\n", "2 4\n"), &["line 7", "index 4", "out of range"]);
    refuses("a.off", RECTANGLE.replace("4 1 0", "4 2 0"), &["cut short", "1 of the 2 faces"]);
    refuses("a.off", "OFF\n4000000000000 1 0\n0 0 0\n", &["cut short", "1 of the 4000000000000 vertices"]);
    refuses("a.off", "OFF BINARY\n", &["binary"]);
}
