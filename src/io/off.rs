//! OFF, Geomview's object file format.

use super::Parsed;
use super::mesh::{Attribute, Polygons, color, from_bottom_left, vertex_index};
use super::model::{Model, Warnings};
use super::text::{self, Words};

/// The letters before `OFF`, which say what a vertex has besides its position.
#[derive(Clone, Copy, Default)]
struct Layout {
    has_weight: bool,
    has_normal: bool,
    has_uv: bool,
}

pub(super) fn read(bytes: Vec<u8>, warnings: &mut Warnings) -> Parsed<Model> {
    let text = text::decode(bytes);
    let at = |line: &[u8], cause: String| format!("line {}: {cause}", text::line_of(&text, line));
    let mut lines = text::lines(&text).map(|line| text::before_comment(line).trim_ascii()).filter(|l| !l.is_empty());
    let Some(first) = lines.next() else { return Ok(Model::default()) };
    let (layout, counts) = match parse_keyword(first).map_err(|cause| at(first, cause))? {
        (layout, []) => (layout, lines.next().ok_or("the file is cut short: it ends before its counts")?),
        glued => glued,
    };
    let [vertex_count, face_count] = parse_counts(counts).map_err(|cause| at(counts, cause))?;
    let mut next_line = |found: u64, declared: u64, what: &str| {
        let cut_short = || format!("the file is cut short: it ends after {found} of the {declared} {what} it declares");
        lines.next().ok_or_else(cut_short)
    };

    let mut polygons = Polygons::default();
    let (mut normals, mut vertex_colors, mut face_colors) = (Vec::new(), Vec::new(), Vec::new());
    let mut uvs = Vec::new();
    for vertex in 0..vertex_count {
        let line = next_line(vertex, vertex_count, "vertices")?;
        let (position, normal, color) = parse_vertex(text::words(line), layout).map_err(|cause| at(line, cause))?;
        polygons.positions.push(position);
        normals.extend(normal);
        vertex_colors.push(color);
        if layout.has_uv {
            uvs.push(parse_uv(line));
        }
    }
    for face in 0..face_count {
        let line = next_line(face, face_count, "faces")?;
        let corners = &mut polygons.faces.corners;
        face_colors.push(parse_face(text::words(line), vertex_count, corners).map_err(|cause| at(line, cause))?);
        polygons.faces.end_face();
    }
    if let Some(line) = lines.next() {
        warnings.add(at(line, format!("what follows the {face_count} declared faces is not read")));
    }

    let given = |colors: &[[f32; 3]]| colors.iter().any(|c| !c[0].is_nan()).then(|| color::to_bytes(colors, false));
    let per_face = given(&face_colors).map(|colors| Attribute::PerCorner(polygons.faces.spread(&colors)));
    polygons.colors = per_face.or_else(|| given(&vertex_colors).map(Attribute::PerVertex));
    polygons.normals = layout.has_normal.then_some(Attribute::PerVertex(normals));
    polygons.uvs = layout.has_uv.then_some(Attribute::PerVertex(uvs));
    polygons.is_v_flipped = true;
    polygons.into_model(warnings)
}

/// The layout, and the rest of the line. The keyword is optional, and the counts may touch it.
fn parse_keyword(line: &[u8]) -> Parsed<(Layout, &[u8])> {
    let Some(at) = line.windows(3).position(|three| three.eq_ignore_ascii_case(b"OFF")) else {
        return Ok((Layout::default(), line));
    };
    let (letters, rest) = (&line[..at], line[at + 3..].trim_ascii());
    if letters.contains(&b'n') || rest.starts_with(b"BINARY") {
        return Err("binary and n-dimensional OFF are not supported".into());
    }
    let has = |letter| letters.contains(&letter);
    Ok((Layout { has_weight: has(b'4'), has_normal: has(b'N'), has_uv: has(b'S') }, rest))
}

fn parse_counts(line: &[u8]) -> Parsed<[u64; 2]> {
    let mut counts = text::words(line).map(|word| u64::try_from(text::parse_i64(word)?).ok());
    let counts = counts.next().flatten().zip(counts.next().flatten());
    counts
        .map(Into::into)
        .ok_or_else(|| format!("expected the counts of vertices and faces, not {}", text::quote(line)))
}

/// The position, the normal and the colour.
type Vertex = ([f64; 3], Option<[f32; 3]>, [f32; 3]);

fn parse_vertex(mut words: Words, layout: Layout) -> Parsed<Vertex> {
    let position: [f64; 3] = words.numbers("a vertex")?;
    let [weight] = if layout.has_weight { words.numbers("a weight")? } else { [1.0] };
    let normal = layout.has_normal.then(|| words.numbers("a normal")).transpose()?;
    let color = parse_color(words, if layout.has_uv { 2 } else { 0 })?;
    Ok((position.map(|coordinate| coordinate / weight), normal.map(|normal| normal.map(|n| n as f32)), color))
}

/// The last two words of a vertex. No picture uses them, so one that is no number counts as zero.
fn parse_uv(line: &[u8]) -> [f32; 2] {
    let (u, v) = text::words(line).fold((&line[..0], &line[..0]), |(_, last), word| (last, word));
    from_bottom_left(text::parse_f64(u).unwrap_or(0.0), text::parse_f64(v).unwrap_or(0.0))
}

/// Adds a face's corners, and gives its colour.
fn parse_face(mut words: Words, vertex_count: u64, corners: &mut Vec<u32>) -> Parsed<[f32; 3]> {
    let word = words.next().unwrap_or_default();
    let size = text::parse_i64(word).filter(|&size| size >= 0);
    let size = size.ok_or_else(|| format!("expected a face's number of corners, not {}", text::quote(word)))?;
    for found in 0..size {
        let word = words.next().ok_or_else(|| format!("the face ends after {found} of its {size} corners"))?;
        corners.push(vertex_index(text::number(word)?, vertex_count)?);
    }
    parse_color(words, 0)
}

/// The colour ahead of a line's last `others` words. One number alone is an index into a palette that no file has.
fn parse_color(mut words: Words, others: usize) -> Parsed<[f32; 3]> {
    match words.clone().nth(others + 2) {
        Some(_) => Ok(words.numbers("a colour")?.map(|channel| channel as f32)),
        None => Ok(color::MISSING),
    }
}
