// The primitives that wait to be binned. Small ones fill the queue from the front and large ones from the back, so
// that the bin stage can give each kind teams of the right size.

#import parts/bins
#import parts/primitive

@group(0) @binding(QUEUE) var<storage, read_write> queue: array<Primitive>;

// The counters run on when the queue is full. The host then sees how much room it takes, and draws again.
fn enqueue(primitive: Primitive, pixels: vec4<i32>) {
    let tiles = size_of(tiles_of(pixels));
    var slot: u32;
    if tiles.x * tiles.y <= SMALL_TILES {
        slot = atomicAdd(&bins.statuses[view].small, 1u);
    } else {
        slot = jobs[view].queue_capacity - 1u - atomicAdd(&bins.statuses[view].large, 1u);
    }
    if slot < jobs[view].queue_capacity {
        queue[view * jobs[view].queue_capacity + slot] = primitive;
    }
}
