//! What only the inside can show: broken shaders, and rows that no device gave.

mod reports;
mod verdicts;

use super::lab::Size;
use super::spread::Spread;
use super::*;
use crate::testing::gpu_renderer;

/// A row whose runs lie within 1 % of `ms`.
fn row(variant: &str, ms: f64, columns: &[(&str, f64)]) -> Row {
    let mut row = Row::named(variant);
    row.set_wall(around(ms));
    columns.iter().for_each(|&(column, value)| row.set(column, value));
    row
}

fn around(ms: f64) -> Spread {
    Spread::of([0.99 * ms, ms, 1.01 * ms])
}

#[test]
fn a_variant_with_a_wrong_result_fails_its_study() {
    if gpu_renderer().is_none() {
        return;
    }
    let mistakes = [
        ("occupancy", "= triangles[index - 1u];", "= triangles[index % LIST];", occupancy::IN_ROUNDS),
        ("upload", "index >= arrayLength(&points)", "index + 64u >= arrayLength(&points)", upload::NEW_BUFFER),
        ("select", "position.x > LOW.x", "position.x >= LOW.x", select::DIRECT),
        ("select", "shared_results[i];", "shared_results[0];", select::STAGED_WRITES),
        ("noise", "(place % CELL) + 0.5", "(place % CELL) + 0.499", noise::FIRST),
        ("sync", "var i = 0u", "var i = 1u", "every round, blocking"),
    ];
    for (name, right, wrong, variant) in mistakes {
        let mut study = Study::named(name).unwrap().quick();
        study.design.shader = study.design.shader.replace(right, wrong).leak();
        let folder = tempfile::tempdir().unwrap();
        let error = study.run_into(Options::new().shader_checks(), &folder).expect_err(wrong).to_string();
        assert!(error.contains(&format!("`{variant}` gave a wrong result")), "{name}: {error}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{name}");
    }
}

#[test]
fn a_size_is_halved_until_the_device_can_hold_it() {
    let mut study = Study::named("noise").unwrap();
    study.design.measure = |lab| {
        let size = Size { items: "things", full: 80_000, quick: 1, device_limit: None, host_bytes: 1 };
        lab.scaled(size, |count| match count {
            ..=30_000 => Ok(vec![row("fits", count as f64, &[])]),
            _ => Err(Error::Device("a small GPU is out of memory".into())),
        })
    };
    let report = study.run(Options::new().backend(crate::Backend::Cpu)).unwrap();
    assert_eq!(report.rows()[0].median_ms, 20_000.0);
    assert_eq!(report.notes, ["Scaled down from 80000 to 20000 things, to fit the device's memory."]);
}
