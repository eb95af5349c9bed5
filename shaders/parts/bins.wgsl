// The tiles' lists and the round's counters, for the stages that write them.

alias Counter = atomic<u32>;

struct Bins {
    status: Status,
    tiles: array<TileList>,
}

@group(0) @binding(BINS) var<storage, read_write> bins: Bins;
