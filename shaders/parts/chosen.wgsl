// An instance of a cluster that is to be drawn.

@group(0) @binding(MVPS) var<storage, read> mvps: array<Mvp>;

// All that drawing needs of an item, so that nothing has to be waited for before its data can be asked for.
struct Chosen {
    first_word: u32,
    // The number of primitives in the low half, and of vertices in the high half.
    counts: u32,
    first_index: u32,
    mvp: u32,
}

fn primitive_count(cluster: Chosen) -> u32 {
    return cluster.counts & 0xFFFFu;
}
