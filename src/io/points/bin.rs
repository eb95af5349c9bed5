//! Raw records: x, y and z as little-endian f32, and a 32-bit value.

use std::path::Path;

use super::field::{Field, Scalar};
use super::source::{Packed, Table, read_at};
use crate::error::Setting;
use crate::io::Cause;
use crate::scene::{Point, ValueType};

const RECORD_SIZE: usize = size_of::<Point>();

pub(super) fn open(path: &Path, file_size: u64, value_type: Option<ValueType>) -> Result<Table, Cause> {
    let count = file_size / RECORD_SIZE as u64;
    if !file_size.is_multiple_of(RECORD_SIZE as u64) {
        return Err(
            format!("the file is cut short or not of {RECORD_SIZE}-byte records: it has {file_size} bytes").into()
        );
    }
    let value = match value_type {
        None if values_look_like_floats(path, count)? => {
            return Err(Cause::settled_by(
                Setting::ValueType,
                "the values look like floats, and their type is not given",
            ));
        }
        None | Some(ValueType::U32) => Scalar::U32,
        Some(ValueType::I32) => Scalar::I32,
        Some(ValueType::F32) => Scalar::F32,
    };
    let fields = [("x", 0, Scalar::F32), ("y", 4, Scalar::F32), ("z", 8, Scalar::F32), ("value", 12, value)];
    let fields = fields.map(|(name, at, scalar)| Field::new(name, at, scalar)).into();
    Ok(Table::new(fields, RECORD_SIZE, Some(count), Packed::new(0, count, RECORD_SIZE, file_size)?))
}

/// Floats of everyday size take up a small part of all bit patterns, which integers hardly ever keep to.
fn values_look_like_floats(path: &Path, count: u64) -> Result<bool, Cause> {
    const SAMPLE: u64 = 1024;
    let mut records = vec![[[0; 4]; 4]; count.min(SAMPLE) as usize];
    read_at(path, 0, records.as_flattened_mut().as_flattened_mut())?;
    let mut sizes =
        records.iter().map(|record| f32::from_le_bytes(record[3]).abs()).filter(|&size| size > 0.0).peekable();
    Ok(sizes.peek().is_some() && sizes.all(|size| (1e-9..1e9).contains(&size)))
}
