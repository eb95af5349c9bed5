//! Telling which format a file has.

use std::path::Path;

use super::{input, stl, text};
use crate::error::{Error, Result};

/// How much of a file's start is looked at.
const SNIFFED_BYTES: u64 = 16 << 10;

/// A format that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Obj,
    /// A mesh or a cloud: the header tells which.
    Ply,
    Stl,
    Off,
    /// glTF as JSON or as GLB.
    Gltf,
    /// A scene file in TOML.
    Scene,
    /// LAS, LAZ or COPC.
    Las,
    Pcd,
    /// Points as rows of text.
    Text,
    Npy,
    Bin,
}

const EXTENSIONS: [(&str, Format); 18] = [
    ("obj", Format::Obj),
    ("ply", Format::Ply),
    ("stl", Format::Stl),
    ("off", Format::Off),
    ("gltf", Format::Gltf),
    ("glb", Format::Gltf),
    ("toml", Format::Scene),
    ("las", Format::Las),
    ("laz", Format::Las),
    ("pcd", Format::Pcd),
    ("xyz", Format::Text),
    ("csv", Format::Text),
    ("tsv", Format::Text),
    ("txt", Format::Text),
    ("pts", Format::Text),
    ("asc", Format::Text),
    ("npy", Format::Npy),
    ("bin", Format::Bin),
];

impl Format {
    /// The format of a file: by its content where that is plain to see, else by its extension.
    ///
    /// A file of no bytes has the format of its extension, so that its reader can call it empty.
    pub fn of(path: &Path) -> Result<Self> {
        let failed = |cause| Error::file(path, cause);
        let (_, length) = input::open(path).map_err(failed)?;
        let start = input::read_start(path, SNIFFED_BYTES).map_err(failed)?;
        let named = Self::from_extension(path);
        if let Some(format) = Self::from_content(&start, length, named) {
            return Ok(format);
        }
        if let Some(what) = unreadable_kind(&start).filter(|_| named != Some(Self::Bin)) {
            return Err(Error::file(path, format_args!("this is {what}")));
        }
        named.or_else(|| has_rows_of_numbers(&text::decode(start)).then_some(Self::Text)).ok_or_else(|| {
            let known = EXTENSIONS.map(|(extension, _)| extension).join(", ");
            let problem = if length == 0 { "the file is empty" } else { "unknown format" };
            Error::file(path, format_args!("{problem}; the formats that can be read are {known}"))
        })
    }

    /// Which way is up in most files of this format.
    pub fn up(self) -> [f64; 3] {
        match self {
            Self::Obj | Self::Gltf | Self::Ply | Self::Off => [0.0, 1.0, 0.0],
            _ => [0.0, 0.0, 1.0],
        }
    }

    fn from_extension(path: &Path) -> Option<Self> {
        let extension = extension(path);
        EXTENSIONS.into_iter().find_map(|(known, format)| (known == extension).then_some(format))
    }

    fn from_content(start: &[u8], length: u64, named: Option<Self>) -> Option<Self> {
        // The header of a binary STL is free text, so this comes before any signature. Raw records can fit by chance.
        if stl::has_binary_length(start, length) && named != Some(Self::Bin) {
            return Some(Self::Stl);
        }
        match start {
            [b'L', b'A', b'S', b'F', ..] => Some(Self::Las),
            [b'g', b'l', b'T', b'F', 1 | 2, 0, 0, 0, ..] => Some(Self::Gltf),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Self::Npy),
            _ if named == Some(Self::Scene) => None,
            _ => Self::from_text(&text::decode(start.to_vec())),
        }
    }

    fn from_text(start: &[u8]) -> Option<Self> {
        let statements = || text::lines(start).map(text::words).filter_map(|mut words| Some((words.next()?, words)));
        let has = |keyword: &str| statements().any(|(word, _)| word.eq_ignore_ascii_case(keyword.as_bytes()));
        let (first, _) = statements().find(|(word, _)| !word.starts_with(b"#"))?;
        let is_vertex =
            |(word, rest): (&[u8], text::Words)| word == b"v" && rest.take(3).filter_map(text::parse_f64).count() == 3;
        let off_prefix = |word: &[u8]| word.iter().take_while(|letter| b"STCN4n".contains(letter)).count();
        let is_off = |word: &[u8]| {
            word[off_prefix(word)..].strip_prefix(b"OFF").is_some_and(|glued| glued.iter().all(u8::is_ascii_digit))
        };
        match first {
            _ if first.eq_ignore_ascii_case(b"ply") && has("format") => Some(Self::Ply),
            _ if first.eq_ignore_ascii_case(b"solid") && has("facet") => Some(Self::Stl),
            _ if is_off(first) => Some(Self::Off),
            _ if has("fields") && has("type") && has("data") => Some(Self::Pcd),
            [b'{', ..] if [&b"\"asset\""[..], b"\"accessors\""].iter().any(|key| text::contains(start, key)) => {
                Some(Self::Gltf)
            }
            _ if statements().any(is_vertex) => Some(Self::Obj),
            _ => None,
        }
    }
}

/// A path's extension in lower case, or nothing.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// What people often have in place of the file that they meant.
fn unreadable_kind(start: &[u8]) -> Option<&'static str> {
    const SIGNATURES: [(&[u8], &str); 7] = [
        (b"version https://git-lfs", "a Git LFS pointer, not the data: run `git lfs pull`"),
        (b"<!doctype html", "a web page, perhaps from a failed download"),
        (b"<html", "a web page, perhaps from a failed download"),
        (b"PK\x03\x04", "a zip archive: unpack it first"),
        (b"\x1f\x8b\x08", "compressed with gzip: unpack it first"),
        (b"\x89PNG", "a PNG image, not a model or a cloud"),
        (b"\xff\xd8\xff", "a JPEG image, not a model or a cloud"),
    ];
    let start = start.trim_ascii_start();
    let begins_with =
        |signature: &[u8]| start.get(..signature.len()).is_some_and(|s| s.eq_ignore_ascii_case(signature));
    SIGNATURES.into_iter().find_map(|(signature, what)| begins_with(signature).then_some(what))
}

/// Whether most lines hold three numbers or more.
fn has_rows_of_numbers(start: &[u8]) -> bool {
    let is_row = |line: &&[u8]| line.split(|byte| b" \t,;".contains(byte)).filter_map(text::parse_f64).count() >= 3;
    let lines = || text::lines(start).filter(|line| !line.trim_ascii().is_empty());
    2 * lines().filter(is_row).count() > lines().count()
}
