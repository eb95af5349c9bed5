// What the stages of a cloud's sort share. src/gpu/sort.rs describes it.

#import setup/value

alias Counter = u32;

@group(0) @binding(SORTING) var<storage, read> sorting: Sorting;

// A cluster has four words for each point, and then the index of each.
const CLUSTER_WORDS = 5u * CLUSTER_POINTS;

fn value_rank(value: u32) -> u32 {
    return rank_of_value(value, sorting.float_values != 0u, sorting.value_mask);
}

// Only a page's last cluster is not full.
fn points_in_cluster(cluster: u32) -> u32 {
    return min(sorting.page_points - cluster * CLUSTER_POINTS, CLUSTER_POINTS);
}
