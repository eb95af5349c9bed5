//! What the unit tests share.

use std::io::Write;

use proptest::test_runner::{Config, RngSeed};

use crate::{Backend, Options, Renderer, gpu};

/// Property tests draw the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() }
}

/// A renderer on the best adapter, if there is one. `TILERAST_REQUIRE_GPU` makes its lack a failure.
pub fn gpu_renderer() -> Option<Renderer> {
    if gpu::adapters().is_empty() && std::env::var_os("TILERAST_REQUIRE_GPU").is_none() {
        _ = writeln!(std::io::stderr(), "\n*** SHADER TESTS SKIPPED: there is no adapter ***");
        return None;
    }
    Some(Renderer::new(Options::new().backend(Backend::Gpu)).unwrap())
}
