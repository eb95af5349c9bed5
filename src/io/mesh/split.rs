//! Turning attributes of corners into attributes of vertices.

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

    /// Whether `values` already has each vertex's own. So it is where an OBJ file's corners are all like `7/7/7`.
    fn is_per_vertex(&self, corners: &[u32], vertex_count: usize) -> bool {
        match self {
            Self::PerVertex(_) => true,
            Self::PerCorner(_) => false,
            Self::Indexed { values, indices } => values.len() == vertex_count && indices == corners,
        }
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
    /// The vertex that each copy was made of. The copies come after the other vertices.
    pub originals: Vec<u32>,
}

/// What two corners must agree in to share a vertex.
#[derive(Clone, Copy, Default, PartialEq)]
struct CornerValues {
    normal: [f32; 3],
    color: [u8; 3],
    uv: [f32; 2],
}

/// Makes one index serve all attributes: where the corners of a vertex disagree, some are pointed at copies of it.
pub(super) fn share_indices(
    corners: &mut [u32],
    vertex_count: usize,
    normals: Option<Attribute<[f32; 3]>>,
    colors: Option<Attribute<[u8; 3]>>,
    uvs: Option<Attribute<[f32; 2]>>,
) -> Vertices {
    if normals.iter().all(|normals| normals.is_per_vertex(corners, vertex_count))
        && colors.iter().all(|colors| colors.is_per_vertex(corners, vertex_count))
        && uvs.iter().all(|uvs| uvs.is_per_vertex(corners, vertex_count))
    {
        return Vertices {
            normals: normals.map(Attribute::into_values),
            colors: colors.map(Attribute::into_values),
            uvs: uvs.map(Attribute::into_values),
            originals: Vec::new(),
        };
    }

    let (mut values, mut originals) = (vec![CornerValues::default(); vertex_count], Vec::new());
    // The copies of a vertex form a list, from the newest back to the vertex itself.
    let mut newest: Vec<Option<u32>> = vec![None; vertex_count];
    let mut older = newest.clone();
    for (corner, index) in corners.iter_mut().enumerate() {
        let vertex = *index as usize;
        let wanted = CornerValues {
            normal: normals.as_ref().map_or([0.0; 3], |normals| normals.at(corner, vertex)),
            color: colors.as_ref().map_or([0; 3], |colors| colors.at(corner, vertex)),
            uv: uvs.as_ref().map_or([0.0; 2], |uvs| uvs.at(corner, vertex)),
        };
        if newest[vertex].is_none() {
            (values[vertex], newest[vertex]) = (wanted, Some(*index));
            continue;
        }
        let copies = std::iter::successors(newest[vertex], |&copy| older[copy as usize]);
        let suitable = copies.take(COPIES_SEARCHED).find(|&copy| values[copy as usize] == wanted);
        *index = suitable.unwrap_or_else(|| {
            let copy = values.len() as u32;
            values.push(wanted);
            originals.push(vertex as u32);
            older.push(newest[vertex].replace(copy));
            copy
        });
    }
    Vertices {
        normals: normals.map(|_| values.iter().map(|vertex| vertex.normal).collect()),
        colors: colors.map(|_| values.iter().map(|vertex| vertex.color).collect()),
        uvs: uvs.map(|_| values.iter().map(|vertex| vertex.uv).collect()),
        originals,
    }
}
