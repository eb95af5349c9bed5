use crate::support::{assert_mesh, assert_says, floats, info, refuses};

pub const RECTANGLE: &str = "solid a plate\n\
    facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 2 3 0\nendloop\nendfacet\n\
    facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 3 0\nvertex 0 3 0\nendloop\nendfacet\n\
    endsolid a plate\n";

pub fn binary(title: &[u8]) -> Vec<u8> {
    let mut file = title.to_vec();
    file.resize(80, b' ');
    file.extend(2_u32.to_le_bytes());
    for [x1, y1, x2, y2] in [[2.0, 0.0, 2.0, 3.0], [2.0, 3.0, 0.0, 3.0]] {
        file.extend(floats(&[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, x1, y1, 0.0, x2, y2, 0.0]));
        file.extend([0; 2]);
    }
    file
}

#[test]
fn text_may_have_any_case_and_several_solids() {
    assert_mesh(&info("a.stl", RECTANGLE.to_uppercase()), 2, 2, 6.0);
    assert_mesh(&info("a.stl", RECTANGLE.replace("a plate", "vertex").repeat(3)), 6, 6, 18.0);
    assert_mesh(&info("a.stl", RECTANGLE.replace("end", "end ")), 2, 2, 6.0);
    assert_mesh(&info("a.stl", RECTANGLE.repeat(12_000)), 24_000, 24_000, 72_000.0);
}

#[test]
fn binary_may_look_like_text_and_have_trailing_bytes() {
    for (title, trailing) in [(&b"solid facet normal"[..], 0), (b"solid", 3), (b"", 1), (b"s\0o\0l\0i\0d\0", 0)] {
        assert_mesh(&info("a.stl", [binary(title), vec![7; trailing]].concat()), 2, 2, 6.0);
    }
    assert_says(&info("a.stl", [binary(b""), vec![0; 64]].concat()).warnings().concat(), &["64 bytes"]);
}

#[test]
fn faults_are_reported() {
    refuses("a.stl", &binary(b"solid")[..150], &["cut short", "2 triangles", "byte 150"]);
    refuses("a.stl", [&[0; 80][..], &[0xFF; 54]].concat(), &["4294967295 triangles"]);
    refuses("a.stl", RECTANGLE.replace("endsolid a plate\n", ""), &["cut short", "endsolid"]);
    refuses("a.stl", RECTANGLE.replace("vertex 2 0 0", "vertex 2 0"), &["line 5", "3 numbers"]);
    refuses("a.stl", "solid a\nendsolid a\n", &["empty"]);
}
