//! The 32-bit values that points compete with.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::PointRule;

/// A point as the rasterizer reads it: three f32 coordinates and a 32-bit value, 16 bytes in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Point {
    /// x, y and z.
    pub position: [f32; 3],
    /// The value's bits, which a [`ValueType`] gives meaning to: for an f32, `value.to_bits()`.
    pub value: u32,
}

/// How the 32 bits of [`Point::value`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// An unsigned integer.
    U32,
    /// A signed integer.
    I32,
    /// A float. Points whose value is NaN are skipped, and the two zeros are equal.
    F32,
}

const SIGN: u32 = 1 << 31;

impl ValueType {
    pub(crate) fn decode(self, bits: u32) -> f64 {
        match self {
            Self::U32 => bits.into(),
            Self::I32 => bits.cast_signed().into(),
            Self::F32 => f32::from_bits(bits).into(),
        }
    }

    /// Turns a value's bits, a float's after [`sortable_float`], into a number that is higher for the better value.
    pub(crate) fn rank_mask(self, rule: PointRule) -> u32 {
        (if self == Self::U32 { 0 } else { SIGN }) ^ (if rule == PointRule::Min { !0 } else { 0 })
    }

    /// The rank that a value, which is not NaN, competes with.
    #[inline(always)]
    pub(crate) fn rank(self, bits: u32, rule: PointRule) -> u32 {
        (if self == Self::F32 { sortable_float(bits) } else { bits }) ^ self.rank_mask(rule)
    }

    #[inline(always)]
    pub(crate) fn is_nan(self, bits: u32) -> bool {
        self == Self::F32 && f32::from_bits(bits).is_nan()
    }

    pub(crate) fn encode(self, value: f64) -> u32 {
        match self {
            Self::U32 => value as u32,
            Self::I32 => (value as i32).cast_unsigned(),
            Self::F32 => (value as f32).to_bits(),
        }
    }
}

/// A float's bits as a signed integer that sorts as the float does, with the two zeros equal.
#[inline(always)]
pub(crate) fn sortable_float(bits: u32) -> u32 {
    if bits & SIGN == 0 { bits } else { SIGN.wrapping_sub(bits) }
}

/// `values` in 32 bits each, if one type holds them all exactly. NaN may become any value.
pub(crate) fn narrow(values: &[f64]) -> Option<(ValueType, Vec<u32>)> {
    let holds = |kind: &ValueType| values.par_iter().all(|&v| v.is_nan() || kind.decode(kind.encode(v)) == v);
    let kind = [ValueType::F32, ValueType::U32, ValueType::I32].into_iter().find(holds)?;
    Some((kind, values.par_iter().map(|&value| kind.encode(value)).collect()))
}

/// The place of each value among the distinct ones, from the lowest: a stand-in that competes exactly as it does.
/// There must be at most 2³² values.
pub(crate) fn places(values: &[f64]) -> Vec<u32> {
    // Adding zero makes the two zeros one.
    let mut sorted: Vec<(f64, u32)> = values.par_iter().enumerate().map(|(i, &v)| (v + 0.0, i as u32)).collect();
    sorted.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut places = vec![0; values.len()];
    for (place, equals) in sorted.chunk_by(|a, b| a.0 == b.0).enumerate() {
        for &(_, index) in equals {
            places[index as usize] = place as u32;
        }
    }
    places
}
