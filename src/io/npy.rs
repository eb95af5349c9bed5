//! Writing NumPy's `.npy` arrays.

use std::io::{self, Write};

use bytemuck::Pod;

/// A number that an array can hold.
pub(crate) trait Element: Pod {
    /// NumPy's letter for its kind.
    const KIND: char;
}

impl Element for u8 {
    const KIND: char = 'u';
}

impl Element for i64 {
    const KIND: char = 'i';
}

impl Element for f32 {
    const KIND: char = 'f';
}

impl Element for f64 {
    const KIND: char = 'f';
}

/// Writes an array whose last axis varies fastest.
pub(crate) fn write<T: Element>(file: &mut impl Write, shape: &[usize], elements: &[T]) -> io::Result<()> {
    debug_assert_eq!(shape.iter().product::<usize>(), elements.len());
    file.write_all(&header::<T>(shape))?;
    file.write_all(bytemuck::cast_slice(elements))
}

/// The header for elements in this machine's byte order.
///
/// Its length is the same for any shape of up to three axes, so a stream can write it again once it knows its count.
pub(crate) fn header<T: Element>(shape: &[usize]) -> Vec<u8> {
    const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x01\x00";
    /// With the ten bytes before it, a multiple of 64, as the format asks.
    const TEXT_BYTES: u16 = 118;
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    // Spelt as NumPy spells it, for the simple readers of other languages.
    let axes =
        shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ") + if shape.len() == 1 { "," } else { "" };
    let text =
        format!("{{'descr': '{order}{}{}', 'fortran_order': False, 'shape': ({axes}), }}", T::KIND, size_of::<T>());
    let padded = format!("{text:width$}\n", width = usize::from(TEXT_BYTES) - 1);
    [MAGIC_AND_VERSION, &TEXT_BYTES.to_le_bytes(), padded.as_bytes()].concat()
}
