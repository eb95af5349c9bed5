//! NumPy arrays with a row for each point.

use std::path::Path;

use super::field::{Field, Scalar};
use super::source::{Packed, RecordBlock, RecordBlocks, Source, Table, interleave, read_at, runs};
use crate::error::Setting;
use crate::io::{Cause, Parsed, input, text};

const MAGIC: &[u8] = b"\x93NUMPY";
const LONGEST_HEADER: u64 = 1 << 16;
const NAMES: [&str; 4] = ["x", "y", "z", "value"];

pub(super) fn open(path: &Path, file_size: u64, columns: Option<&[String]>) -> Result<Table, Cause> {
    let start = input::read_start(path, LONGEST_HEADER)?;
    let (header, data_start) = split_header(&start)?;
    let (scalar, big_endian) = element_type(entry(&header, "descr")?)?;
    let shape = entry(&header, "shape")?.split_inclusive(')').next().unwrap_or_default();
    let lengths = shape.split(['(', ',', ')', ' ', 'L']).filter(|word| !word.is_empty()).map(str::parse::<u64>);
    let lengths: Vec<_> = lengths.collect::<Result<_, _>>().unwrap_or_default();
    let (count, names) = match (&lengths[..], columns) {
        (&[count, width], Some(names)) if width == names.len() as u64 && width > 0 => (count, names.to_vec()),
        (&[_, width], Some(names)) => {
            let message = format!("{} columns are named, and the array has {width}", names.len());
            return Err(Cause::settled_by(Setting::Columns, message));
        }
        (&[count, width @ (3 | 4)], None) => (count, NAMES[..width as usize].iter().map(|&name| name.into()).collect()),
        _ => {
            let shape = text::quote(shape.as_bytes());
            let message =
                format!("the array's shape is {shape}; points need (n, 3) or (n, 4), or names for more columns");
            let is_wide_table = matches!(lengths[..], [_, width] if width > 4);
            return Err(if is_wide_table { Cause::settled_by(Setting::Columns, message) } else { message.into() });
        }
    };
    let (width, size) = (names.len(), scalar.size());
    let named = names.into_iter().enumerate().filter(|(_, name)| name != "_");
    let fields = named.map(|(column, name)| Field { big_endian, ..Field::new(name, column * size, scalar) }).collect();
    // Either order takes the same room.
    let packed = Packed::new(data_start, count, width * size, file_size)?;
    Ok(match entry(&header, "fortran_order")?.starts_with("True") {
        true => Table::new(fields, width * size, Some(count), ByColumn { start: data_start, count, width, size }),
        false => Table::new(fields, width * size, Some(count), packed),
    })
}

/// The header's dictionary, and where the numbers start.
fn split_header(start: &[u8]) -> Parsed<(String, u64)> {
    let (from, length) = match start.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => (10, u32::from_le_bytes([a, b, 0, 0])),
        Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d])),
        Some(_) => return Err("byte 6: the NPY header is cut short, or of an unknown version".into()),
        None => return Err("this is not an NPY file: it does not start with NumPy's signature".into()),
    };
    let header = start[from..].get(..length as usize).ok_or("the file is cut short inside its NPY header")?;
    Ok((text::to_str(header).replace('"', "'"), (from + header.len()) as u64))
}

/// The dictionary from the value of `key` on.
fn entry<'a>(header: &'a str, key: &str) -> Parsed<&'a str> {
    let (_, rest) = header.split_once(&format!("'{key}'")).ok_or_else(|| format!("the NPY header has no `{key}`"))?;
    Ok(rest.trim_start_matches([' ', ':']))
}

/// The type that a description such as `'<f4'` stands for, and whether it is big-endian.
fn element_type(description: &str) -> Parsed<(Scalar, bool)> {
    let Some((code, _)) = description.strip_prefix('\'').and_then(|rest| rest.split_once('\'')) else {
        return Err("the array has named fields; save a plain one of shape (n, 3) or (n, 4)".into());
    };
    let scalar = match code.trim_start_matches(['<', '>', '|', '=']).as_bytes() {
        &[kind, size @ b'1'..=b'8'] => Scalar::from_kind(kind, (size - b'0').into()),
        _ => None,
    };
    let unknown =
        || format!("the array's type {} cannot be read; save it as float32 or float64", text::quote(code.as_bytes()));
    Ok((scalar.ok_or_else(unknown)?, code.starts_with('>')))
}

/// An array in Fortran's order: all of one column, and then all of the next.
struct ByColumn {
    start: u64,
    count: u64,
    width: usize,
    /// Of one number.
    size: usize,
}

impl Source for ByColumn {
    fn blocks<'a>(&'a self, path: &'a Path, _wanted: &'a [&'a Field]) -> Result<RecordBlocks<'a>, Cause> {
        let &Self { start, count, width, size } = self;
        Ok(Box::new(runs(count, width * size).map(move |(first, length)| {
            Ok(RecordBlock::new(length * width * size, move |records| {
                records.resize(length * width * size, 0);
                let mut numbers = vec![0; length * size];
                for column in 0..width {
                    read_at(path, start + (column as u64 * count + first) * size as u64, &mut numbers)?;
                    interleave(&numbers, column * size..(column + 1) * size, records, width * size);
                }
                Ok(())
            }))
        })))
    }
}
