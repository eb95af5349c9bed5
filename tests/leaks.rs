//! Frames leave nothing behind. This is a program of its own, so that no other test allocates meanwhile.

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tilerast::{Camera, Cloud, Images, Mesh, Options, Point, Renderer, Scene, ValueType, View};

#[expect(dead_code, reason = "the raster tests use the rest")]
#[path = "raster/engines.rs"]
mod engines;

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

fn bytes_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

fn draw(renderer: &Renderer, scene: &Scene, camera: &Camera, frames: usize) {
    for _ in 0..frames / 100 {
        let uploaded = renderer.upload(scene).unwrap();
        (0..100).for_each(|_| assert_eq!(renderer.render(&uploaded, camera).unwrap().ids()[8], 1));
    }
}

/// Each frame has new vertices, and every tenth new faces too.
fn deform(renderer: &Renderer, _: &Scene, camera: &Camera, frames: usize) {
    let triangle = |depth: f32| [[0.0, 0.0, depth], [9.0, 0.0, depth], [0.0, 9.0, depth]];
    let scene = || engines::scene_of(Mesh::new(triangle(1.0), [[0, 1, 2]]).unwrap());
    let (mut uploaded, mut depth) = (renderer.upload(&scene()).unwrap(), [0.0; 64]);
    for frame in 1..=frames {
        if frame % 10 == 0 {
            uploaded = renderer.update(&uploaded, &scene()).unwrap();
        }
        let moved = triangle(frame as f32);
        renderer
            .render_into(&uploaded, &[View::new(*camera).vertices(0, &moved)], Images::new().depth(&mut depth))
            .unwrap();
        assert_eq!(depth[0], frame as f32);
    }
}

/// Every buffer and bind group of wgpu's has a part on the heap, so this finds what is kept on a GPU too.
#[test]
fn thousands_of_frames_and_their_uploads_leak_nothing() {
    let mut scene =
        engines::scene_of(Mesh::new([[0.0, 0.0, 2.0], [40.0, 0.0, 2.0], [0.0, 9.0, 2.0]], [[0, 1, 2]]).unwrap());
    scene.add(Cloud::new([Point { position: [0.5, 1.5, 1.0], value: 7 }], ValueType::U32));
    let camera = engines::pixel_camera(8, 8).build().unwrap();
    let gpu = engines::gpu(Options::new()).map(|gpu| {
        // A software adapter would take minutes.
        let is_software = gpu.upload(&scene).unwrap().device().unwrap().software;
        (gpu, if is_software { 1000 } else { 10_000 })
    });
    for (renderer, frames) in [(engines::cpu(), 10_000)].into_iter().chain(gpu) {
        for (job, frames) in [(draw as fn(&_, &_, &_, _), frames), (deform, 10_000)] {
            job(&renderer, &scene, &camera, 300);
            let before = bytes_in_use();
            job(&renderer, &scene, &camera, frames);
            // The smallest leak in each frame would be twice this.
            assert!(bytes_in_use() < before + 4 * frames, "{renderer:?} grew from {before} to {}", bytes_in_use());
        }
    }
}
