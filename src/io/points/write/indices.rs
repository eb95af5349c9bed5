//! The indices of points as a NumPy array.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use super::writer::{PointWriter, Written};
use crate::io::npy;
use crate::io::points::{Field, PointFile, Records};

struct Indices(BufWriter<File>);

pub(super) fn create(mut file: BufWriter<File>) -> Written<Box<dyn PointWriter>> {
    file.write_all(&npy::header::<i64>(&[0]))?;
    Ok(Box::new(Indices(file)))
}

impl PointWriter for Indices {
    fn wanted<'a>(&self, _input: &'a PointFile) -> Vec<&'a Field> {
        Vec::new()
    }

    fn write(&mut self, _input: &PointFile, _records: Records, indices: &[u64]) -> Written {
        Ok(self.0.write_all(bytemuck::cast_slice(indices))?)
    }

    fn finish(mut self: Box<Self>, count: u64) -> Written {
        self.0.rewind()?;
        self.0.write_all(&npy::header::<i64>(&[count.try_into()?]))?;
        Ok(self.0.flush()?)
    }
}
