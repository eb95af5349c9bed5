// The tiles' lists and the round's counters. A stage that only reads them needs no atomics, and gets a cache for it.

struct Bins {
    statuses: array<Status, MAX_VIEWS>,
    tiles: array<TileList>,
}

#if READS_BINS
alias Counter = u32;

@group(0) @binding(BINS) var<storage, read> bins: Bins;

fn hi_z_of(tile: i32) -> u32 {
    return bins.tiles[tile].hi_z;
}

fn hi_z_updates() -> u32 {
    return bins.statuses[view].hi_z_updates;
}

// The lowest hi-Z of any tile, after so many updates.
fn lowest_hi_z(updates: u32) -> u32 {
    return select(0u, ~bins.statuses[view].inverted_lowest[min(updates - 1u, KEPT_UPDATES - 1u)], updates > 0u);
}
#else
alias Counter = atomic<u32>;

@group(0) @binding(BINS) var<storage, read_write> bins: Bins;

fn hi_z_of(tile: i32) -> u32 {
    return atomicLoad(&bins.tiles[tile].hi_z);
}

fn hi_z_updates() -> u32 {
    return atomicLoad(&bins.statuses[view].hi_z_updates);
}

// What writes the bins and takes points never has a hi-Z.
fn lowest_hi_z(updates: u32) -> u32 {
    return 0u;
}
#endif
