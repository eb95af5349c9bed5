//! The binary data of a glTF file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::schema::{Root, View, item};
use crate::io::mesh::reference;
use crate::io::{Cause, Parsed};

/// Accessors can share data or have none, so a small file could ask for any amount of memory. This many vertices and
/// indices are read in any case, and `ELEMENTS_PER_BYTE` more for each byte of the buffers.
const FREE_ELEMENTS: usize = 1 << 22;
const ELEMENTS_PER_BYTE: usize = 16;

pub(super) struct Buffers<'a> {
    views: &'a [View],
    /// For each of the file's buffers, its place in `contents`. Several may name one file.
    slots: Vec<usize>,
    contents: Vec<Cow<'a, [u8]>>,
    element_limit: usize,
    elements_read: AtomicUsize,
}

impl<'a> Buffers<'a> {
    /// `binary` is the binary chunk of a GLB file.
    pub fn read(path: &Path, root: &'a Root, binary: Option<&'a [u8]>) -> Result<Self, Cause> {
        let (mut slots, mut contents, mut slot_of_uri) = (Vec::new(), Vec::new(), HashMap::new());
        for (index, buffer) in root.buffers.iter().enumerate() {
            let slot = *slot_of_uri.entry(&buffer.uri).or_insert(contents.len());
            if slot == contents.len() {
                contents.push(match &buffer.uri {
                    Some(uri) => {
                        read_uri(path, uri).map_err(|cause| cause.within(format_args!("buffer {index}")))?.into()
                    }
                    None => binary.unwrap_or_default().into(),
                });
            }
            slots.push(slot);
        }
        let bytes: usize = contents.iter().map(|content: &Cow<[u8]>| content.len()).sum();
        let element_limit = bytes.saturating_mul(ELEMENTS_PER_BYTE).saturating_add(FREE_ELEMENTS);
        Ok(Self { views: &root.buffer_views, slots, contents, element_limit, elements_read: AtomicUsize::new(0) })
    }

    /// The bytes of a buffer view, and its stride or zero.
    pub fn view(&self, index: usize) -> Parsed<(&[u8], usize)> {
        let &View { buffer, byte_offset, byte_length, byte_stride } = item(self.views, index, "buffer view")?;
        let content = &self.contents[*item(&self.slots, buffer, "buffer")?];
        let end = byte_offset.saturating_add(byte_length);
        let cut_short = || {
            let length = content.len();
            format!("buffer {buffer} is cut short: it ends at byte {length}, and buffer view {index} needs {end}")
        };
        Ok((content.get(byte_offset..end).ok_or_else(cut_short)?, byte_stride))
    }

    /// Asks for leave to allocate `count` vertices or indices.
    pub fn claim(&self, count: usize) -> Parsed<()> {
        let limit = self.element_limit;
        match count <= limit && self.elements_read.fetch_add(count, Ordering::Relaxed) <= limit - count {
            true => Ok(()),
            false => {
                Err(format!("the counts of vertices and indices are over the limit of {limit} for so little data"))
            }
        }
    }
}

/// The file beside `path` that a URI names, if it does.
pub(super) fn file_of_uri(path: &Path, uri: &str) -> Option<PathBuf> {
    let unescaped = Some(uri).filter(|uri| !uri.starts_with("data:")).map(percent_decode_str)?.decode_utf8_lossy();
    reference::find(path, &unescaped).or_else(|_| reference::find(path, uri)).ok()
}

/// The data that a URI holds, or the file beside `path` that it names.
pub(super) fn read_uri(path: &Path, uri: &str) -> Result<Vec<u8>, Cause> {
    const BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true),
    );
    match uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((kind, data)) if kind.ends_with("base64") => {
            BASE64.decode(data).map_err(|cause| format!("the embedded data is not base64: {cause}").into())
        }
        Some((_, data)) => Ok(percent_decode_str(data).collect()),
        // Not every exporter escapes a `%` in a file's name.
        None => reference::read(path, &percent_decode_str(uri).decode_utf8_lossy())
            .or_else(|cause| reference::read(path, uri).map_err(|_| cause)),
    }
}
