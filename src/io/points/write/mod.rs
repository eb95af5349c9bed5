//! Writing a stream of points that were read from point files.

mod csv;
mod indices;
mod ply;

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use super::field::{Field, Records};
use super::{PointFile, PointFiles, las};
use crate::error::Result;
use crate::io::{Output, format};

/// The outcome of writing. The caller adds the output's name.
pub(crate) type Written<T = ()> = Result<T, Box<dyn Error>>;

/// A format that points can be saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointFormat {
    /// A NumPy array of the points' indices, as ascending i64.
    Indices,
    /// Comma-separated text under a header, with numbers that read back exactly.
    Csv,
    /// Binary PLY.
    Ply,
    /// LAS. Points from LAS or LAZ keep every attribute, their scale and offset, and their coordinate system.
    Las,
    /// The same, compressed.
    Laz,
}

impl PointFormat {
    /// The format that a path's extension names.
    ///
    /// # Errors
    /// If it names none.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match format::extension(path).as_str() {
            "npy" => Ok(Self::Indices),
            "csv" => Ok(Self::Csv),
            "ply" => Ok(Self::Ply),
            "las" => Ok(Self::Las),
            "laz" => Ok(Self::Laz),
            _ => Err(crate::Error::Options(format!(
                "{}: points are saved as .npy, .csv, .ply, .las or .laz",
                path.display()
            ))),
        }
    }
}

/// Takes points in order, and makes a file of them.
pub(crate) trait PointWriter {
    /// The fields of an input that have to be decoded.
    fn wanted<'a>(&self, input: &'a PointFile) -> Vec<&'a Field> {
        input.table.fields.iter().collect()
    }

    /// Appends some records of an input, which have these indices.
    fn write(&mut self, input: &PointFile, records: Records, indices: &[u64]) -> Written;

    /// Completes the file, which has been given `count` points.
    fn finish(self: Box<Self>, count: u64) -> Written;
}

/// Starts a file for points of `inputs`, and adds to `warnings` what it cannot keep of them.
pub(crate) fn create(
    inputs: &PointFiles,
    output: &mut Output,
    format: PointFormat,
    warnings: &mut Vec<String>,
) -> Result<Box<dyn PointWriter>> {
    let crs = inputs.common_crs(None, warnings)?;
    // An input without points has no say in the form of the output, unless there is no other.
    let mut sources: Vec<_> = inputs.iter().filter(|input| input.count_hint() != Some(0)).collect();
    if sources.is_empty() {
        return Err(inputs.error("the input is empty: there are no points"));
    }
    sources.sort_by_key(|input| input.crs() != crs.as_ref());
    let mut file = || -> Result<BufWriter<File>> { Ok(BufWriter::with_capacity(1 << 20, output.file()?)) };
    let writer: Written<Box<dyn PointWriter>> = match format {
        PointFormat::Indices => indices::create(file()?),
        PointFormat::Csv => csv::create(file()?, shared_fields(&sources, warnings)),
        PointFormat::Ply => ply::create(file()?, &sources, shared_fields(&sources, warnings)),
        PointFormat::Las | PointFormat::Laz => {
            let plan = las::Plan::new(&sources, warnings)?;
            las::create(file()?, plan, format == PointFormat::Laz)
        }
    };
    writer.map_err(|cause| output.failed(cause))
}

/// x, y and z, and then the other fields that all the inputs have, as the first has them.
pub(super) fn shared_fields(inputs: &[&PointFile], warnings: &mut Vec<String>) -> Vec<Field> {
    let is_shared = |field: &&Field| inputs.iter().all(|input| input.field(&field.name).is_some());
    let all = inputs.iter().flat_map(|input| &input.table.fields);
    let lost: std::collections::BTreeSet<_> =
        all.filter(|field| !is_shared(field)).map(|field| field.name.as_str()).collect();
    if !lost.is_empty() {
        warnings.push(format!("left out the fields that not every input has: {}", Vec::from_iter(lost).join(", ")));
    }
    let PointFile { position, table, .. } = inputs[0];
    let axes = position.iter().zip(["x", "y", "z"]).map(|(field, name)| Field { name: name.into(), ..field.clone() });
    // Of two fields with one name, only the first can be asked for.
    let is_first = |field: &&Field| inputs[0].field(&field.name) == Some(field);
    axes.chain(
        table.fields.iter().filter(|field| !position.contains(field)).filter(is_shared).filter(is_first).cloned(),
    )
    .collect()
}

/// The numbers of an input's field of the same name as `field`, which all inputs have been seen to have.
pub(super) fn column(input: &PointFile, field: &Field, records: Records) -> Vec<f64> {
    let mut numbers = Vec::new();
    input.field(&field.name).expect("the field is one of those that the inputs share").read(records, &mut numbers);
    numbers
}
