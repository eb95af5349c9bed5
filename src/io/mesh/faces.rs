//! A list of polygons.

use std::ops::Range;

use super::parts::join;

/// Polygons, as the vertex indices of their corners.
#[derive(Default)]
pub(in crate::io) struct Faces {
    /// Face after face.
    pub corners: Vec<u32>,
    /// Where each face ends in `corners`. Empty as long as all are triangles, as they are in most big files.
    ends: Vec<usize>,
    count: usize,
}

impl Faces {
    pub fn of_triangles(corners: Vec<u32>) -> Self {
        debug_assert!(corners.len().is_multiple_of(3));
        Self { count: corners.len() / 3, corners, ends: Vec::new() }
    }

    /// The faces of all the parts, in order.
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut parts: Vec<Self> = parts.into_iter().collect();
        let mut ends = Vec::new();
        if !parts.iter().all(Self::are_triangles) {
            let mut start = 0;
            for part in &parts {
                ends.extend((0..part.count).map(|face| start + part.range(face).end));
                start += part.corners.len();
            }
        }
        let count = parts.iter().map(Self::len).sum();
        Self { corners: join(&mut parts, |part| &mut part.corners), ends, count }
    }

    /// Makes a face of the corners that have been pushed since the last one.
    #[inline]
    pub fn end_face(&mut self) {
        self.count += 1;
        if !self.are_triangles() || self.corners.len() != 3 * self.count {
            self.ends.extend((self.ends.len() + 1..self.count).map(|triangles| 3 * triangles));
            self.ends.push(self.corners.len());
        }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn are_triangles(&self) -> bool {
        self.ends.is_empty()
    }

    /// Where a face's corners are in `corners`.
    pub fn range(&self, face: usize) -> Range<usize> {
        self.start(face)..self.start(face + 1)
    }

    /// How many corners the faces before this one have.
    pub fn start(&self, face: usize) -> usize {
        if self.are_triangles() || face == 0 { 3 * face } else { self.ends[face - 1] }
    }

    /// How many faces are too small to be a triangle.
    pub fn count_too_small(&self) -> usize {
        (0..self.ends.len()).filter(|&face| self.range(face).len() < 3).count()
    }

    /// Each face's value, once for each of its corners.
    pub fn spread<T: Copy>(&self, per_face: &[T]) -> Vec<T> {
        (0..self.count).flat_map(|face| self.range(face).map(move |_| per_face[face])).collect()
    }
}
