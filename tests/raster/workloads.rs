//! The standard workloads, against the counts of other rasterizers.

use tilerast::Options;
use tilerast::bench::Workload;

use crate::engines::{cpu, gpu};

/// The counts are CudaRaster's. Its transform rounds differently, which may move a few pixels.
#[test]
fn they_cover_what_they_do_elsewhere() {
    for (name, covered) in [("soup-64", 1_723_922), ("soup-10k", 2_073_466), ("sheets-100k", 2_073_484)] {
        let measured = Workload::named(name).unwrap().measure(&cpu(), Some(1)).unwrap();
        assert!(measured.covered.abs_diff(covered) <= 3, "{name} covers {}", measured.covered);
    }
}

#[test]
fn checksums_tell_frames_apart_and_not_back_ends() {
    let [few, many] = ["soup-64", "soup-10k"].map(|name| Workload::named(name).unwrap());
    let on_cpu = few.measure(&cpu(), Some(1)).unwrap();
    assert_ne!(on_cpu.checksum, many.measure(&cpu(), Some(1)).unwrap().checksum);

    let Some(renderer) = gpu(Options::new()) else { return };
    let on_gpu = few.measure(&renderer, Some(1)).unwrap();
    assert_eq!(on_gpu.checksum, on_cpu.checksum);
    // SwiftShader cannot tell a fragment shader the number of its triangle, which the pipeline needs.
    if on_gpu.device.contains("SwiftShader") {
        return;
    }
    let by_pipeline = few.measure_pipeline(Some(1)).unwrap().unwrap();
    assert!(by_pipeline.covered.abs_diff(on_cpu.covered) <= 20, "the pipeline covers {}", by_pipeline.covered);
}
