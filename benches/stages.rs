//! The stages of a frame, one at a time: `cargo bench`.
//!
//! The stages are private, so their times come from the renderer's own profile of whole frames. Those on the GPU are by
//! its clock. Both binners are left out where there is no hardware GPU, as a software one takes seconds for a frame.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use tilerast::bench::Workload;
use tilerast::{Backend, Binner, Options, Renderer};

const WORKLOADS: [&str; 3] = ["soup-10k", "soup-1m", "sheets-2m"];

/// Each of `stages` is the benchmark's name and the profile's.
fn time_stages(criterion: &mut Criterion, group: &str, renderer: &Renderer, stages: &[(&str, &str)]) {
    let mut group = criterion.benchmark_group(group);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    for name in WORKLOADS {
        let workload = Workload::named(name).expect("a standard workload");
        let uploaded = renderer.upload(workload.scene()).expect("room for the workload");
        let time_of = |stage: &str| {
            let profile = renderer.profile(&uploaded, &workload.camera()).expect("a frame");
            profile.stages.iter().find(|time| time.name == stage).map(|time| Duration::from_secs_f64(time.ms / 1e3))
        };
        // A frame leaves out the stages that have nothing to do.
        for (title, stage) in stages.iter().filter(|(_, stage)| time_of(stage).is_some()) {
            group.bench_function(format!("{title}/{name}"), |bencher| {
                bencher.iter_custom(|frames| (0..frames).filter_map(|_| time_of(stage)).sum());
            });
        }
    }
}

fn stages(criterion: &mut Criterion) {
    let on_cpu = Renderer::new(Options::new().backend(Backend::Cpu)).expect("threads");
    time_stages(criterion, "cpu", &on_cpu, &[("setup", "setup"), ("raster", "tile")]);
    if tilerast::devices().iter().any(|device| device.auto) {
        let host_binned = Renderer::new(Options::new().binner(Binner::Cpu)).expect("the GPU that was just listed");
        time_stages(criterion, "cpu-binner", &host_binned, &[("binning", "host bin")]);
        let on_gpu = Renderer::new(Options::new().binner(Binner::Gpu)).expect("the GPU that was just listed");
        time_stages(criterion, "gpu", &on_gpu, &[("setup", "triangles"), ("binning", "bin"), ("raster", "tile")]);
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
