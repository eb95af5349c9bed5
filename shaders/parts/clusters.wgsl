// How a workgroup finds its clusters, and drops those that cannot show. Twin of src/binning/work.rs.
//
// An item is one instance of one cluster. A workgroup takes a run of items, tests each with one thread, and then
// draws the survivors one after another with all its threads.

#import setup/footprint
#import parts/bins

@group(0) @binding(TRANSFORMS) var<storage, read> transforms: array<Transform>;
// The last draw only marks where the page's items end.
@group(1) @binding(0) var<storage, read> draws: array<Draw>;
@group(1) @binding(1) var<storage, read> clusters: array<Cluster>;

struct Item {
    cluster: u32,
    drawable: u32,
}

var<workgroup> chosen: array<Item, MAX_GROUP_ITEMS>;
var<workgroup> chosen_count: atomic<u32>;

fn find_item(item: u32) -> Item {
    var first = 0u;
    var end = arrayLength(&draws) - 1u;
    while end - first > 1u {
        let middle = (first + end) / 2u;
        if draws[middle].first_item <= item {
            first = middle;
        } else {
            end = middle;
        }
    }
    let draw = draws[first];
    return Item(draw.first_cluster + item - draw.first_item, draw.drawable);
}

// Whether what has been drawn already beats `best_rank` in every pixel of a footprint.
fn is_hidden(footprint: Footprint, best_rank: u32) -> bool {
    let tiles = tiles_of(footprint.pixels);
    let size = size_of(tiles);
    if size.x * size.y > MAX_TESTED_TILES {
        return false;
    }
    var lowest = 0xFFFFFFFFu;
    for (var y = tiles.y; y <= tiles.w && best_rank < lowest; y++) {
        for (var x = tiles.x; x <= tiles.z; x++) {
            lowest = min(lowest, atomicLoad(&bins.tiles[tile_index(vec2(x, y))].floor));
        }
    }
    return best_rank < lowest;
}

fn must_draw(item: Item) -> bool {
    let cluster = clusters[item.cluster];
    let rows = transforms[item.drawable].rows;
    let floors_found = atomicLoad(&bins.status.floors_found);
#if POINTS
    let footprint = footprint_of(rows, cluster.centre, cluster.half_size, job.viewport.point_size / 2);
    let best_rank = best_point_rank(footprint, cluster.best_rank);
#else
    let footprint = footprint_of(rows, cluster.centre, cluster.half_size, 0);
    let best_rank = best_surface_rank(footprint);
    // Slabs of depth are drawn front to back, with new floors after each.
    let is_past = vec3<u32>(vec3(footprint.least_depth) > job.slab_ends);
    if is_past.x + is_past.y + is_past.z != floors_found {
        return false;
    }
#endif
    return !is_empty(footprint.pixels) && !(floors_found > 0u && is_hidden(footprint, best_rank));
}

// Fills `chosen` and returns how many there are. The whole workgroup must call it.
fn choose_items(group: u32, thread: u32) -> u32 {
    if thread == 0u {
        atomicStore(&chosen_count, 0u);
    }
    workgroupBarrier();
    let number = max(job.first_item, draws[0].first_item) + group * job.group_items + thread;
    if thread < job.group_items && number < min(job.end_item, draws[arrayLength(&draws) - 1u].first_item) {
        let item = find_item(number);
        if must_draw(item) {
            chosen[atomicAdd(&chosen_count, 1u)] = item;
        }
    }
    workgroupBarrier();
    return atomicLoad(&chosen_count);
}
