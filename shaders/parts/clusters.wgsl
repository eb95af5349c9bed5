// How a workgroup finds its clusters, and drops those that cannot show. Twin of src/raster/binning/work.rs.
//
// A workgroup tests each of its items with one thread, and then draws the survivors one after another with all its
// threads. Items are dealt out like cards: neighbours are mostly culled or kept together, and in runs they would leave
// a few workgroups with all the work.

#import setup/footprint
#import parts/bins
#import parts/draws

@group(0) @binding(MVPS) var<storage, read> mvps: array<Mvp>;

// All that drawing needs of an item, so that nothing has to be waited for before its data can be asked for.
struct Chosen {
    first_word: u32,
    // The number of primitives in the low half, and of vertices in the high half.
    counts: u32,
    first_index: u32,
    mvp: u32,
}

var<workgroup> chosen: array<Chosen, MAX_GROUP_ITEMS>;
var<workgroup> chosen_count: atomic<u32>;

fn primitive_count(cluster: Chosen) -> u32 {
    return cluster.counts & 0xFFFFu;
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
            lowest = min(lowest, hi_z_of(tile_index(vec2(x, y))));
        }
    }
    return best_rank < lowest;
}

fn must_draw(cluster: Cluster, mvp: Mvp) -> bool {
    let updates = hi_z_updates();
#if POINTS
    let footprint = footprint_of(mvp, cluster.centre, cluster.half_size, jobs[view].viewport.point_size / 2);
    let best_rank = best_point_rank(footprint, cluster.best_rank);
#else
    let footprint = footprint_of(mvp, cluster.centre, cluster.half_size, 0);
    let best_rank = best_surface_rank(footprint);
    // Slabs of depth are drawn front to back, with an update of the hi-Z after each.
    let is_past = vec2<u32>(vec2(footprint.least_depth) > jobs[view].slab_ends);
    if is_past.x + is_past.y != updates {
        return false;
    }
#endif
    return !is_empty(footprint.pixels) && !(updates > 0u && is_hidden(footprint, best_rank));
}

fn choose_item(item: Item) {
    let mvp = jobs[view].first_mvp + item.instance;
    let first_refitted = mvps[mvp].first_refitted;
    // An instance has draws both at rest and refitted, and each view takes one of the two.
    var place = item.cluster;
    var is_taken = first_refitted == AT_REST;
    if (item.cluster & REFITTED) != 0u {
        is_taken = first_refitted < ON_HOST;
        place = select(0u, first_refitted + (item.cluster - REFITTED), is_taken);
    }
    let cluster = clusters[place];
    if must_draw(cluster, mvps[mvp]) && is_taken {
        let counts = cluster.count | (cluster.vertices << 16u);
        chosen[atomicAdd(&chosen_count, 1u)] = Chosen(cluster.first_word, counts, cluster.first_index, mvp);
    }
}

// Fills `chosen` and returns how many there are. The whole workgroup must call it.
fn choose_items(group: u32, groups: u32, thread: u32) -> u32 {
    if thread == 0u {
        atomicStore(&chosen_count, 0u);
    }
    workgroupBarrier();
    let number = max(jobs[view].first_item, draws[0].first_item) + thread * groups + group;
    if thread < MAX_GROUP_ITEMS && number < min(jobs[view].end_item, page_end()) {
        choose_item(find_item(number));
    }
    return workgroupUniformLoad(&chosen_count);
}
