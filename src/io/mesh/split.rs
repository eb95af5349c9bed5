//! Turning attributes of corners into attributes of vertices.

use super::Polygons;

/// How many of a vertex's newest copies are searched for one that suits a corner. Missing an older one only costs a
/// further copy, whereas a full search would be quadratic at the tip of a cone.
const COPIES_SEARCHED: usize = 8;

/// Normals, colours or texture coordinates, as a file has them.
pub(in crate::io) enum Attribute<T> {
    PerVertex(Vec<T>),
    PerCorner(Vec<T>),
    /// An index into `values` for each corner. One that is out of range stands for none.
    Indexed {
        values: Vec<T>,
        indices: Vec<u32>,
    },
}

impl<T: Copy + Default> Attribute<T> {
    #[inline]
    fn at(&self, corner: usize, vertex: usize) -> T {
        match self {
            Self::PerVertex(values) => values[vertex],
            Self::PerCorner(values) => values[corner],
            Self::Indexed { values, indices } => values.get(indices[corner] as usize).copied().unwrap_or_default(),
        }
    }

    fn is_per_vertex(&self) -> bool {
        matches!(self, Self::PerVertex(_))
    }

    fn into_values(self) -> Vec<T> {
        let (Self::PerVertex(values) | Self::PerCorner(values) | Self::Indexed { values, .. }) = self;
        values
    }
}

/// The attributes of each vertex.
pub(super) struct Vertices {
    pub normals: Option<Vec<[f32; 3]>>,
    pub colors: Option<Vec<[u8; 3]>>,
    pub uvs: Option<Vec<[f32; 2]>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Look {
    normal: [f32; 3],
    color: [u8; 3],
    uv: [f32; 2],
}

/// Takes the attributes out of `polygons`, copying each vertex whose corners disagree, so that one index serves all.
pub(super) fn share_indices(polygons: &mut Polygons) -> Vertices {
    let (normals, colors, uvs) = (polygons.normals.take(), polygons.colors.take(), polygons.uvs.take());
    if normals.iter().all(Attribute::is_per_vertex)
        && colors.iter().all(Attribute::is_per_vertex)
        && uvs.iter().all(Attribute::is_per_vertex)
    {
        return Vertices {
            normals: normals.map(Attribute::into_values),
            colors: colors.map(Attribute::into_values),
            uvs: uvs.map(Attribute::into_values),
        };
    }

    let positions = &mut polygons.positions;
    let mut looks = vec![Look::default(); positions.len()];
    // The copies of a vertex form a list, from the newest back to the vertex itself.
    let mut newest: Vec<Option<u32>> = vec![None; positions.len()];
    let mut older = newest.clone();
    for (corner, index) in polygons.faces.corners.iter_mut().enumerate() {
        let vertex = *index as usize;
        let look = Look {
            normal: normals.as_ref().map_or([0.0; 3], |normals| normals.at(corner, vertex)),
            color: colors.as_ref().map_or([0; 3], |colors| colors.at(corner, vertex)),
            uv: uvs.as_ref().map_or([0.0; 2], |uvs| uvs.at(corner, vertex)),
        };
        if newest[vertex].is_none() {
            (looks[vertex], newest[vertex]) = (look, Some(*index));
            continue;
        }
        let copies = std::iter::successors(newest[vertex], |&copy| older[copy as usize]);
        let suitable = copies.take(COPIES_SEARCHED).find(|&copy| looks[copy as usize] == look);
        *index = suitable.unwrap_or_else(|| {
            let copy = positions.len() as u32;
            positions.push(positions[vertex]);
            looks.push(look);
            older.push(newest[vertex].replace(copy));
            copy
        });
    }
    Vertices {
        normals: normals.map(|_| looks.iter().map(|look| look.normal).collect()),
        colors: colors.map(|_| looks.iter().map(|look| look.color).collect()),
        uvs: uvs.map(|_| looks.iter().map(|look| look.uv).collect()),
    }
}
