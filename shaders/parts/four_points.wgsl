// A thread's part of a cluster of points: four in a row. All four loads start before one is needed, as it takes that
// many in flight to keep memory busy.

@group(1) @binding(2) var<storage, read> vectors: array<vec4<u32>>;

const_assert CLUSTER_POINTS == 4u * GROUP;

struct FourPoints {
    words: array<vec4<u32>, 4>,
    // Their indices in the cloud.
    indices: vec4<u32>,
    // False past the cluster's end.
    exist: vec4<bool>,
}

// The thread's first point must exist.
fn fetch_four(first_word: u32, count: u32, first_index: u32, thread: u32) -> FourPoints {
    let numbers = 4u * thread + vec4(0u, 1u, 2u, 3u);
    let places = first_word / 4u + min(numbers, vec4(count - 1u));
    let words = array(vectors[places[0]], vectors[places[1]], vectors[places[2]], vectors[places[3]]);
    var indices = first_index + numbers;
    if first_index == LISTED {
        indices = vectors[first_word / 4u + count + thread];
    }
    return FourPoints(words, indices, numbers < vec4(count));
}
