// The tiles' lists and the round's counters. A stage that only reads them needs no atomics, and gets a cache for it.

struct Bins {
    status: Status,
    tiles: array<TileList>,
}

#if READS_BINS
alias Counter = u32;

@group(0) @binding(BINS) var<storage, read> bins: Bins;

fn floor_of(tile: i32) -> u32 {
    return bins.tiles[tile].floor;
}

fn floors_found() -> u32 {
    return bins.status.floors_found;
}
#else
alias Counter = atomic<u32>;

@group(0) @binding(BINS) var<storage, read_write> bins: Bins;

fn floor_of(tile: i32) -> u32 {
    return atomicLoad(&bins.tiles[tile].floor);
}

fn floors_found() -> u32 {
    return atomicLoad(&bins.status.floors_found);
}
#endif
