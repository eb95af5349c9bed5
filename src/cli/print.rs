//! Writing to the two streams without a panic when one is closed.

use std::fmt::Display;
use std::io::{ErrorKind, Write, stderr, stdout};

use tilerast::Profile;

use super::{Failure, Outcome};

/// A line of the result, on standard output.
pub fn line(text: impl Display) -> Outcome {
    writeln!(stdout(), "{text}").map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Failure::Unheard,
        _ => Failure::Run(format!("cannot write to standard output: {error}")),
    })
}

pub fn json(value: &impl serde::Serialize) -> Outcome {
    line(serde_json::to_string_pretty(value).map_err(|error| Failure::Run(error.to_string()))?)
}

/// A line on standard error. If that is closed, there is nowhere left to complain.
pub fn note(text: impl Display) {
    _ = writeln!(stderr(), "{text}");
}

pub fn warnings(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        note(format_args!("warning: {warning}"));
    }
}

/// A profile as two indented lines: counts, then times.
pub fn profile(profile: &Profile) -> Outcome {
    let Profile { primitives, culled, direct, binned, batches, fullest_tile, .. } = profile;
    let tiles = if *batches > 0 { format!("; {batches} batches, fullest tile {fullest_tile}") } else { String::new() };
    line(format_args!("  {primitives} primitives: {culled} culled, {direct} drawn directly, {binned} binned{tiles}"))?;
    let stages: Vec<String> = profile.stages.iter().map(|stage| format!("{} {:.3}", stage.name, stage.ms)).collect();
    line(format_args!("  ms: {}", if stages.is_empty() { "no timestamps".into() } else { stages.join(", ") }))
}
