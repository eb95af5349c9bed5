use std::fmt::Write;

use crate::support::{Folder, assert_mesh, assert_says, info, png, refuses};

pub const RECTANGLE: &str = "v 0 0 0\nv 2 0 0\nv 2 3 0\nv 0 3 0\nf 1 2 3 4\n";

/// Every kind of statement, around the same rectangle.
pub const ELABORATE: &str = "# From C:\\models\\\nmtllib a.mtl\no a name\nv 0 0 0 1\nv +2 0 0 1 0 0\nv .2e+1 \\\n3. 0 # a note\n\
    v 0 3 0#glued\nvt 0 0\nvt 1\nvt 1 1 0\nvn 0 0 1\ns off\nusemtl red\nf 1/1/1 2//1 3/-1\nf -4 -2/3/1 -1//\n";

#[test]
fn every_form_of_vertex_and_corner_is_read() {
    assert_mesh(&info("a.obj", ELABORATE), 2, 2, 6.0);
    assert_mesh(&info("a.obj", [b"# caf\xe9\ng \xfc\n", RECTANGLE.as_bytes()].concat()), 1, 2, 6.0);
}

#[test]
fn concave_polygons_keep_their_area_and_count_from_any_corner() {
    // A U with two corners in the middle of its edges, and a dart.
    let u = [(0, 0), (2, 0), (5, 0), (5, 4), (4, 4), (4, 1), (2, 1), (1, 1), (1, 4), (0, 4)];
    for (outline, area) in [(&u[..], 11.0), (&[(0, 0), (4, 2), (0, 4), (3, 2)], 2.0)] {
        let count = outline.len();
        for (start, step) in (0..count).flat_map(|start| [(start, 1), (start, count - 1)]) {
            let mut text: String = outline.iter().map(|(a, b)| format!("v {} 7 {b}\n", a + 5_000_000)).collect();
            text.push('f');
            (0..count).for_each(|corner| write!(text, " {}", 1 + (start + step * corner) % count).unwrap());
            assert_mesh(&info("a.obj", text), 1, count as u64 - 2, area);
        }
    }
}

#[test]
fn a_file_of_many_pieces_reads_as_one() {
    const QUADS: u64 = 40_000;
    let mut text = String::new();
    for x in 0..QUADS {
        let next = x + 1;
        writeln!(text, "v {x} 0 0\nv {next} 0 0\nv {next} 1 0\nv {x} 1 0").unwrap();
        text.push_str(if x < QUADS / 2 { "f -4 -3 -2\nf -4 -2 -1\n" } else { "vn 0 0 1\nf -4//-1 -3 -2 -1\n" });
    }
    assert_mesh(&info("a.obj", &text), QUADS / 2 * 3, 2 * QUADS, QUADS as f64);
    refuses("a.obj", text + "f 1 2 x\n", &[&format!("line {}:", 6 * QUADS + 1), "`x`"]);
}

#[test]
fn vertices_alone_are_a_cloud_and_lines_are_left_out() {
    let cloud = info("a.obj", "v 0 0 0\nv 1 2 3\np 1 2\n");
    assert_eq!((cloud.points(), cloud.faces(), cloud.warnings()), (2, 0, &[][..]));
    let mesh = info("a.obj", format!("{RECTANGLE}l 1 2 3\np 1\nf 1 2\n"));
    assert_mesh(&mesh, 2, 2, 6.0);
    assert_says(&mesh.warnings().concat(), &["`l`", "`p`", "fewer than 3 corners"]);
}

#[test]
fn faults_are_reported_by_line() {
    refuses("a.obj", format!("{RECTANGLE}f 1 \\\n 2 3\nf 1 2 9\n"), &["line 8", "index 9", "out of range"]);
    refuses("a.obj", format!("{RECTANGLE}f 0 1 2\n"), &["line 6", "index 0"]);
    refuses("a.obj", format!("f -1 -2 -3\n{RECTANGLE}"), &["line 1", "index -1"]);
    refuses("a.obj", format!("{RECTANGLE}vt 0 0\nf 1/1 2/2 3/1\n"), &["line 7", "texture coordinate index 2"]);
    refuses("a.obj", "v 0 0 0\nv 1,5 0 0\n", &["line 2", "`1,5`"]);
    refuses("a.obj", "v 0 0 0\nv 1 0", &["line 2", "cut short"]);
    refuses("a.obj", format!("{RECTANGLE}f 1 2"), &["line 6", "cut short"]);
}

#[test]
fn what_is_missing_is_a_warning() {
    let folder = Folder::new();
    assert_says(&folder.info("model.obj", ELABORATE).warnings().concat(), &["`a.mtl` is missing"]);
    for (library, words) in [
        ("newmtl blue\n", "`red` is not in"),
        ("newmtl red\nKd 1\nKs spectral\nmap_Kd gone.png\n", "`gone.png` is missing"),
        ("newmtl red\nmap_Kd a.mtl\n", "cannot be decoded"),
        ("newmtl red\nmap_Kd .\n", "not a regular file"),
        ("newmtl red\nmap_Kd scheme://nowhere/a.png\n", "URL"),
    ] {
        folder.write("a.mtl", library);
        assert_says(&folder.info("model.obj", ELABORATE).warnings().concat(), &[words]);
    }
}

#[test]
fn textures_are_found_as_other_systems_name_them() {
    let folder = Folder::new();
    folder.write("maps/old wood.png", png(1, &[[255; 4]]));
    folder.write("near.png", png(1, &[[255; 4]]));
    for map in [r".\Maps\OLD WOOD.png", "-s 1 1 1 -clamp on -bm .5 maps/old wood.png", r"C:\Users\someone\near.png"] {
        folder.write("a.mtl", format!("newmtl red\r\n\tmap_Kd {map}\r\n"));
        assert_eq!(folder.info("model.obj", ELABORATE).warnings(), [""; 0]);
    }
}

#[test]
fn a_texture_over_the_limit_is_refused() {
    let folder = Folder::new();
    folder.write("wide.png", png(16385, &vec![[0; 4]; 16385]));
    folder.write("a.mtl", "newmtl red\nmap_Kd wide.png\n");
    folder.refuses("model.obj", ELABORATE, &["wide.png", "16384"]);
}
