// The clusters of a page, and their instances. An item is one instance of one cluster.

// The last draw only marks where the page's items end.
@group(1) @binding(0) var<storage, read> draws: array<Draw>;
@group(1) @binding(1) var<storage, read> clusters: array<Cluster>;

struct Item {
    // It has the bit REFITTED if it counts from where the instance's refitted meshlets begin.
    cluster: u32,
    instance: u32,
}

fn page_end() -> u32 {
    return draws[arrayLength(&draws) - 1u].first_item;
}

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
    return Item(draw.first_cluster + item - draw.first_item, draw.instance);
}
