//! Points as binary PLY.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use super::writer::{PointWriter, Written, column};
use crate::io::points::field::{Coding, Scalar};
use crate::io::points::source::interleave;
use crate::io::points::{Field, PointFile, Records};

struct Ply {
    file: BufWriter<File>,
    /// As they are written.
    fields: Vec<Field>,
    /// Colours, as viewers expect them: a byte for each channel, at the end of a record.
    has_colors: bool,
    record_size: usize,
}

pub(super) fn create(
    file: BufWriter<File>,
    inputs: &[&PointFile],
    mut fields: Vec<Field>,
) -> Written<Box<dyn PointWriter>> {
    let has_colors = inputs.iter().all(|input| input.has_colors());
    if let Some(colors) = inputs[0].colors().filter(|_| has_colors) {
        fields.retain(|field| !colors.channels.contains(field));
    }
    let mut record_size = 0;
    for field in &mut fields {
        *field = Field::new(&field.name, record_size, common_type(inputs, &field.name));
        record_size += field.scalar.size();
    }
    let mut ply = Ply { file, fields, has_colors, record_size: record_size + if has_colors { 3 } else { 0 } };
    ply.write_header(0)?;
    Ok(Box::new(ply))
}

/// The type that the inputs store a field in, where they agree on one that PLY has, and else f64.
fn common_type(inputs: &[&PointFile], name: &str) -> Scalar {
    let types = inputs.iter().filter_map(|input| input.field(name)).map(|field| match (field.coding, field.scalar) {
        (Coding::Scaled { .. }, _) | (_, Scalar::U64 | Scalar::I64) => Scalar::F64,
        (_, scalar) => scalar,
    });
    types.reduce(|a, b| if a == b { a } else { Scalar::F64 }).unwrap_or(Scalar::F64)
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "char",
        Scalar::U8 => "uchar",
        Scalar::I16 => "short",
        Scalar::U16 => "ushort",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "int64",
        Scalar::U64 => "uint64",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

impl Ply {
    /// The comment is padded so that the header has one length for any count, and can be written again at the end.
    fn write_header(&mut self, count: u64) -> Written {
        let padding = " ".repeat(u64::MAX.to_string().len() - count.to_string().len());
        writeln!(self.file, "ply\nformat binary_little_endian 1.0\ncomment tilerast{padding}\nelement vertex {count}")?;
        for field in &self.fields {
            let name = field.name.replace(|c: char| !c.is_ascii_graphic(), "_");
            writeln!(self.file, "property {} {}", type_name(field.scalar), if name.is_empty() { "_" } else { &name })?;
        }
        if self.has_colors {
            writeln!(self.file, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
        }
        Ok(writeln!(self.file, "end_header")?)
    }
}

impl PointWriter for Ply {
    fn write(&mut self, input: &PointFile, records: Records, _indices: &[u64]) -> Written {
        let mut bytes = vec![0; records.len() * self.record_size];
        for field in &self.fields {
            field.write(&column(input, field, records), &mut bytes, self.record_size);
        }
        if let Some(channels) = input.colors().filter(|_| self.has_colors) {
            let mut colors = Vec::new();
            channels.read(records, &mut colors);
            interleave(colors.as_flattened(), self.record_size - 3..self.record_size, &mut bytes, self.record_size);
        }
        Ok(self.file.write_all(&bytes)?)
    }

    fn finish(mut self: Box<Self>, count: u64) -> Written {
        self.file.rewind()?;
        self.write_header(count)?;
        Ok(self.file.flush()?)
    }
}
