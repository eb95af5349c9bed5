//! Points in the caller's memory, read as a file of records would be.

use std::path::Path;

use super::field::{Field, Scalar};
use super::source::{RecordBlock, RecordBlocks, Source, Table, runs};
use super::{PointFile, PointFiles, ReadOptions};
use crate::error::{Error, Result};
use crate::io::Cause;

struct InMemory<F> {
    count: u64,
    record_size: usize,
    fill: F,
}

impl PointFiles {
    /// `count` points that are in memory, in whatever layout. They give the bits of a file with the same fields, and
    /// are never all copied at once unless they are [loaded](Self::load).
    ///
    /// Each field is a name, such as `x`, `value` or `red`, and a type as NumPy writes it: `f4`, `f8`, or `u` or `i`
    /// with 1, 2, 4 or 8. The range of colours is judged as a file's is. `fill` gets the index of a point and room for
    /// some records from there on, and writes their fields side by side, little-endian. Many threads call it, in each
    /// pass.
    ///
    /// ```
    /// use tilerast::io::{PointFiles, ReadOptions};
    ///
    /// let points = [[0.0_f32, 0.0, 1.0], [4.0, 2.0, 3.0]];
    /// let fill = move |first: u64, records: &mut [u8]| {
    ///     let numbers = points[first as usize..].as_flattened();
    ///     records.chunks_mut(4).zip(numbers).for_each(|(place, x)| place.copy_from_slice(&x.to_le_bytes()));
    /// };
    /// let fields = [("x", "f4"), ("y", "f4"), ("z", "f4")];
    /// let files = PointFiles::in_memory("points", &fields, 2, fill, &ReadOptions::new())?;
    /// assert_eq!(files.load()?.scene().bounds(), Some([[0.0, 0.0, 1.0], [4.0, 2.0, 3.0]]));
    /// # Ok::<(), tilerast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a type is unknown, or x, y or a field that the options name is missing.
    pub fn in_memory(
        name: &str,
        fields: &[(&str, &str)],
        count: u64,
        fill: impl Fn(u64, &mut [u8]) + Send + Sync + 'static,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (mut laid_out, mut record_size) = (Vec::new(), 0);
        for &(field, kind) in fields {
            let scalar = kind
                .split_at_checked(1)
                .and_then(|(letter, size)| Scalar::from_kind(letter.as_bytes()[0], size.parse().ok()?));
            let scalar =
                scalar.ok_or_else(|| Error::Options(format!("`{kind}` is no type for the field `{field}`")))?;
            laid_out.push(Field::new(field, record_size, scalar));
            record_size += scalar.size();
        }
        let record_size = record_size.max(1);
        let table = Table::new(laid_out, record_size, Some(count), InMemory { count, record_size, fill });
        Ok(Self::of(PointFile::in_memory(name, table, options)?))
    }
}

impl<F: Fn(u64, &mut [u8]) + Send + Sync> Source for InMemory<F> {
    fn is_file(&self) -> bool {
        false
    }

    fn blocks<'a>(&'a self, _: &'a Path, _: &'a [&'a Field]) -> Result<RecordBlocks<'a>, Cause> {
        Ok(Box::new(runs(self.count, self.record_size).map(move |(first, count)| {
            let size = count * self.record_size;
            Ok(RecordBlock::new(size, move |records| {
                records.resize(size, 0);
                (self.fill)(first, records);
                Ok(())
            }))
        })))
    }
}
