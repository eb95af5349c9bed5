//! STL, as text and binary.
//!
//! Facet normals are not read: they only repeat the winding, and are often zero or stale.

use rayon::prelude::*;

use super::mesh::{Faces, Polygons, join};
use super::model::{Model, Warnings};
use super::{Parsed, text};

const HEADER_BYTES: usize = 84;
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;
const PIECE_BYTES: usize = 1 << 20;

pub(super) fn read(bytes: Vec<u8>, warnings: &mut Warnings) -> Parsed<Model> {
    let polygons = if is_text(&bytes) { parse_text(&text::decode(bytes))? } else { parse_binary(&bytes, warnings)? };
    polygons.into_model(warnings)
}

/// Whether a file with this start is exactly as long as a binary STL that has triangles.
pub(super) fn has_binary_length(start: &[u8], length: u64) -> bool {
    let count = start.first_chunk().map_or(0, declared_count);
    count > 0 && HEADER_BYTES as u64 + FACET_BYTES as u64 * u64::from(count) == length
}

fn declared_count(&[.., a, b, c, d]: &[u8; HEADER_BYTES]) -> u32 {
    u32::from_le_bytes([a, b, c, d])
}

/// Many binary files start with `solid` too. What gives them away is their count, whose top byte is below any
/// character of text in a file of under 7 GB.
fn is_text(bytes: &[u8]) -> bool {
    let start = text::decode(bytes[..bytes.len().min(8 * HEADER_BYTES)].to_vec());
    let is_utf16 = text::is_utf16(bytes) && text::contains(&start.to_ascii_lowercase(), b"solid");
    let is_plain = bytes.iter().take(HEADER_BYTES).all(|&byte| byte >= b'\t');
    (is_utf16 || is_plain) && !has_binary_length(bytes, bytes.len() as u64)
}

fn parse_binary(bytes: &[u8], warnings: &mut Warnings) -> Parsed<Polygons> {
    let (header, body) = bytes
        .split_first_chunk::<HEADER_BYTES>()
        .ok_or_else(|| format!("the file is cut short: it ends at byte {}, inside the header", bytes.len()))?;
    let (facets, spare) = body.as_chunks::<FACET_BYTES>();
    let count = match declared_count(header) as usize {
        // A writer that streams cannot go back to fill in the count.
        0 if spare.is_empty() => facets.len(),
        declared => declared,
    };
    if count > facets.len() {
        return Err(format!(
            "the file is cut short or its count is wrong: the header declares {count} triangles, and it ends at byte \
             {}, after {}",
            bytes.len(),
            facets.len()
        ));
    }
    if count < facets.len() {
        let unread = body.len() - count * FACET_BYTES;
        warnings.add(format_args!("the {unread} bytes after the {count} declared triangles are not read"));
    }
    let corners = facets[..count].par_iter().map(|facet| {
        let (floats, _) = facet.as_chunks();
        [3, 6, 9].map(|x| [x, x + 1, x + 2].map(|at| f64::from(f32::from_le_bytes(floats[at]))))
    });
    let positions = corners.collect::<Vec<_>>().into_flattened();
    let faces = Faces::of_triangles((0..positions.len()).map(|corner| corner as u32).collect());
    Ok(Polygons { positions, faces, ..Polygons::default() })
}

/// What some whole lines of a file hold.
#[derive(Default)]
struct Piece {
    positions: Vec<[f64; 3]>,
    /// For each `endloop` and `endfacet`, how many of the positions come before it.
    ends: Vec<usize>,
    /// Whether a solid has begun and not ended after these lines, if they say.
    is_open: Option<bool>,
}

fn parse_text(text: &[u8]) -> Parsed<Polygons> {
    let pieces: Vec<&[u8]> = text::pieces(text, PIECE_BYTES).collect();
    let parsed: Vec<Result<Piece, _>> = pieces.into_par_iter().map(parse_piece).collect();
    let mut pieces = parsed.into_iter().collect::<Result<Vec<_>, _>>().map_err(|(line, cause)| {
        let is_last = text.as_ptr_range().end == line.as_ptr_range().end;
        format!("line {}: {}{cause}", text::line_of(text, line), if is_last { "the file is cut short: " } else { "" })
    })?;
    if pieces.iter().rev().find_map(|piece| piece.is_open) == Some(true) {
        return Err(format!("line {}: the file is cut short: it ends before `endsolid`", text::lines(text).count()));
    }

    let (mut faces, mut before) = (Faces::default(), 0);
    for piece in &pieces {
        for end in piece.ends.iter().map(|end| before + end) {
            if end > faces.corners.len() {
                faces.corners.extend(faces.corners.len() as u32..end as u32);
                faces.end_face();
            }
        }
        before += piece.positions.len();
    }
    if faces.corners.len() < before {
        return Err("the last facet has no `endfacet`".into());
    }
    Ok(Polygons { positions: join(&mut pieces, |piece| &mut piece.positions), faces, ..Polygons::default() })
}

/// An error comes with its line.
fn parse_piece(text: &[u8]) -> Result<Piece, (&[u8], String)> {
    let mut piece = Piece::default();
    for line in text::lines(text) {
        let mut words = text::words(line);
        while let Some(word) = words.next() {
            let is = |keyword: &str| word.eq_ignore_ascii_case(keyword.as_bytes());
            if is("vertex") {
                piece.positions.push(words.numbers("a vertex").map_err(|cause| (line, cause))?);
                piece.is_open = Some(true);
            } else if is("endloop") || is("endfacet") {
                piece.ends.push(piece.positions.len());
            } else if is("normal") {
                words.nth(2);
            } else if is("solid") || is("color") {
                piece.is_open = Some(true);
                break;
            } else if is("end") || word.get(..8).is_some_and(|start| start.eq_ignore_ascii_case(b"endsolid")) {
                // Written apart, `end loop` and `end facet` occur too.
                piece.is_open =
                    Some(is("end") && !words.next().is_some_and(|what| what.eq_ignore_ascii_case(b"solid")));
                piece.ends.push(piece.positions.len());
                break;
            } else if !(is("facet") || is("outer") || is("loop") || word.iter().all(u8::is_ascii_control)) {
                return Err((line, format!("expected an STL keyword, not {}", text::quote(word))));
            }
        }
    }
    Ok(piece)
}
