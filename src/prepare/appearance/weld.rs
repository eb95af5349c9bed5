//! Finding the vertices that lie in one place, as those of an STL file or along a texture's seam do.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::scene::Vertices;

const VACANT: u32 = u32::MAX;

/// For each vertex, one that stands for all in its place. Which of them that is depends on the threads.
pub(super) fn representatives(vertices: &Vertices) -> Vec<u32> {
    // Adding zero makes the two zeros one.
    let place = |vertex: usize| vertices.parts(vertex).map(|part| (part + 0.0).to_array().map(f32::to_bits));
    // An open hash table that all threads fill at once. It has more slots than vertices, so every search ends.
    let size = vertices.len() + vertices.len() / 4 + 1;
    let slots: Vec<AtomicU32> = (0..size).into_par_iter().map(|_| AtomicU32::new(VACANT)).collect();
    let representative = |vertex: usize| {
        if !vertices.parts(vertex)[0].is_finite() {
            return vertex as u32;
        }
        let own_place = place(vertex);
        let mut slot = ((u128::from(hash(own_place)) * size as u128) >> 64) as usize;
        loop {
            let claim = match slots[slot].load(Relaxed) {
                VACANT => slots[slot].compare_exchange(VACANT, vertex as u32, Relaxed, Relaxed),
                holder => Err(holder),
            };
            match claim {
                Ok(_) => return vertex as u32,
                Err(holder) if place(holder as usize) == own_place => return holder,
                Err(_) => slot = (slot + 1) % size,
            }
        }
    };
    (0..vertices.len()).into_par_iter().with_min_len(1 << 12).map(representative).collect()
}

fn hash(words: [[u32; 3]; 2]) -> u64 {
    words
        .into_iter()
        .flatten()
        .fold(0, |hash: u64, word| (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(GOLDEN_RATIO))
}

const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
