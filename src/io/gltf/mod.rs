//! glTF 2.0, as JSON and as GLB.

mod accessor;
mod buffers;
mod materials;
mod meshes;
mod nodes;
mod schema;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use self::buffers::{Buffers, file_of_uri};
use self::schema::{Preamble, Root};
use super::model::{Model, Warnings};
use super::{Cause, Parsed, text};

/// The extensions that a file may require. The last two only concern lighting, which is not taken from models.
const EXTENSIONS: [&str; 7] = [
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_lights_punctual",
    "KHR_materials_unlit",
];

pub(super) fn read(path: &Path, bytes: Vec<u8>, warnings: &mut Warnings) -> Result<Model, Cause> {
    let is_glb = bytes.starts_with(b"glTF");
    let bytes = if is_glb { bytes } else { text::decode(bytes) };
    let (json, binary) = if is_glb { split_glb(&bytes)? } else { (&bytes[..], None) };
    let root = parse(json)?;
    let buffers = Buffers::read(path, &root, binary)?;
    let materials = materials::read(path, &root, &buffers, warnings)?;
    let meshes = meshes::read(&root, &buffers, &materials, warnings)?;
    let objects = nodes::place(&root, &buffers, &meshes, warnings)?;
    let uris = root.buffers.iter().map(|buffer| &buffer.uri).chain(root.images.iter().map(|image| &image.uri));
    let references = uris.filter_map(|uri| file_of_uri(path, uri.as_ref()?)).collect();
    Ok(Model { geometries: meshes.into_iter().flatten().collect(), objects, references })
}

/// The JSON chunk and the binary chunk.
fn split_glb(file: &[u8]) -> Parsed<(&[u8], Option<&[u8]>)> {
    const HEADER_BYTES: usize = 12;
    let cut_short = |end: usize| format!("the file is cut short: it ends at byte {}, and needs {end}", file.len());
    let bytes = |at: usize, length: usize| {
        file.get(at..).and_then(|rest| rest.get(..length)).ok_or_else(|| cut_short(at.saturating_add(length)))
    };
    let number = |at| bytes(at, 4).map(|four| u32::from_le_bytes([four[0], four[1], four[2], four[3]]) as usize);
    let (version, length) = (number(4)?, number(8)?);
    if version != 2 {
        return Err(format!("this is GLB version {version}, and only version 2 is supported"));
    }
    bytes(0, length)?;
    let (mut json, mut binary, mut at) = (None, None, HEADER_BYTES);
    while at + 8 <= length && (json.is_none() || binary.is_none()) {
        let chunk = bytes(at + 8, number(at)?)?;
        match bytes(at + 4, 4)? {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = binary.or(Some(chunk)),
            _ => {}
        }
        at += 8 + chunk.len();
    }
    Ok((json.ok_or("the GLB file has no JSON chunk")?, binary))
}

fn parse(json: &[u8]) -> Parsed<Root> {
    let json = text::to_str(json);
    // Some exporters pad a chunk with zeros in place of spaces.
    let json = json.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let Preamble { asset, extensions_required } = parse_json(json)?;
    let version = asset.version.to_string();
    if !version.trim_start_matches('"').starts_with('2') {
        return Err(format!("this is glTF version {version}, and only version 2 is supported"));
    }
    if let Some(least) = asset.min_version.filter(|least| least != "2.0") {
        return Err(format!("it needs a reader of glTF {}, and only 2.0 is supported", text::quote(least.as_bytes())));
    }
    let lacking = extensions_required.iter().filter(|name| !EXTENSIONS.contains(&name.as_str()));
    match lacking.map(|name| text::quote(name.as_bytes())).collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => parse_json(json),
        names => Err(format!("it requires the extension {names}, which is not supported: export it without")),
    }
}

/// glTF lets an integer be written as `3.0` or `3e0`, and a repeated key replace the earlier one. Both are rare, so
/// they take a second, slower try.
fn parse_json<T: DeserializeOwned>(json: &str) -> Parsed<T> {
    fn make_integers(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(make_integers),
            Value::Object(entries) => entries.values_mut().for_each(make_integers),
            _ => match value.as_f64() {
                Some(number) if value.is_f64() && f64::from(number as u32) == number => *value = (number as u32).into(),
                _ => {}
            },
        }
    }
    text::parse_json(json).or_else(|cause| {
        let mut value = text::parse_json(json)?;
        make_integers(&mut value);
        serde_json::from_value(value).map_err(|_| cause)
    })
}
