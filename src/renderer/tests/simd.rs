//! Every instruction set that this processor has gives the same bits.

use fearless_simd::Level;

use crate::base::simd::{FORCED_LEVEL, simd_level};
use crate::renderer::device::every_check;
use crate::{Backend, Options, Renderer};

/// The widest first.
fn levels() -> Vec<Level> {
    let widest = Level::new();
    #[cfg(target_arch = "x86_64")]
    let narrower =
        [widest.as_avx2().map(Level::Avx2), widest.as_sse4_2().map(Level::Sse4_2), widest.as_sse2().map(Level::Sse2)];
    #[cfg(not(target_arch = "x86_64"))]
    let narrower = [Some(Level::baseline())];
    [widest].into_iter().chain(narrower.into_iter().flatten()).collect()
}

#[test]
fn every_level_gives_the_bits_of_the_widest() {
    let results = levels().into_iter().map(|level| {
        let threads =
            rayon::ThreadPoolBuilder::new().num_threads(2).start_handler(move |_| FORCED_LEVEL.set(Some(level)));
        threads.build().unwrap().install(|| {
            assert_eq!(std::mem::discriminant(&simd_level()), std::mem::discriminant(&level));
            let renderer = Renderer::new(Options::new().backend(Backend::Cpu)).unwrap();
            (
                level,
                every_check()
                    .into_iter()
                    .map(|(check, variant)| check.run(&renderer, variant).unwrap())
                    .collect::<Vec<_>>(),
            )
        })
    });
    let results: Vec<_> = results.collect();
    assert!(results.len() >= 2 && results[0].1.iter().all(|bits| bits.iter().any(|&word| word != 0)));
    for (level, bits) in &results[1..] {
        assert!(*bits == results[0].1, "{level:?}");
    }
}
