//! The order of imports: each module uses only earlier ones, and the files of each of the engine's form no circle.

mod imports;

use std::collections::BTreeSet;

use imports::{Crate, Import, Read};

/// The modules of one stage do not use each other.
const PIPELINE: [&[&str]; 8] = [
    &["error"],
    &["base"],
    &["scene"],
    &["prepare"],
    &["raster"],
    &["cpu", "gpu"],
    &["resolve", "cuda"],
    &["renderer"],
];

/// The other top-level modules that a module may use, if it has a place in the order.
fn allowed(module: &str) -> Option<Vec<&'static str>> {
    let engine = PIPELINE.concat();
    Some(match module {
        "io" => vec!["error", "base", "scene"],
        "grid" => [engine, vec!["io"]].concat(),
        "jobs" => [engine, vec!["io", "grid"]].concat(),
        "lab" => [engine, vec!["io", "grid", "jobs"]].concat(),
        _ => PIPELINE[..PIPELINE.iter().position(|stage| stage.contains(&module))?].concat(),
    })
}

fn breaches_of_order(library: &Crate) -> BTreeSet<String> {
    let unplaced = library.modules.iter().filter(|module| allowed(&module[0]).is_none());
    let mut faults: BTreeSet<_> = unplaced.map(|module| format!("{} has no place in the order", module[0])).collect();
    for Import { from, to } in &library.imports {
        let used = to.first().map_or("crate", String::as_str);
        if used != from[0] && allowed(&from[0]).is_some_and(|allowed| !allowed.contains(&used)) {
            faults.insert(format!("{} uses {used}", from.join("::")));
        }
    }
    faults
}

fn is_engine_folder(folder: &[String]) -> bool {
    match folder {
        [top] => ["prepare", "raster", "cpu", "gpu", "resolve", "renderer"].contains(&top.as_str()),
        [top, _] => top == "raster",
        _ => false,
    }
}

/// The imports between the files of one engine folder that are part of a circle.
fn circles(library: &Crate) -> BTreeSet<String> {
    let between_siblings = |Import { from, to }: &Import| {
        let (folder, used) = (&from[..from.len() - 1], to.get(..from.len())?);
        (is_engine_folder(folder) && used.starts_with(folder) && used != from)
            .then(|| (from.join("::"), used.join("::")))
    };
    let edges: BTreeSet<_> = library.imports.iter().filter_map(between_siblings).collect();
    let leads_back = |(from, to): &&(String, String)| {
        let mut reached = BTreeSet::from([to]);
        while let Some((_, next)) = edges.iter().find(|(a, b)| reached.contains(a) && !reached.contains(b)) {
            reached.insert(next);
        }
        reached.contains(from)
    };
    edges.iter().filter(leads_back).map(|(from, to)| format!("{from} uses {to}")).collect()
}

fn source(path: &str) -> Option<String> {
    std::fs::read_to_string(format!("{}/src/{path}", env!("CARGO_MANIFEST_DIR"))).ok()
}

#[test]
fn each_module_uses_only_earlier_ones() {
    let faults = breaches_of_order(&Crate::read("lib.rs", &source));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_files_of_an_engine_folder_use_each_other_in_a_circle() {
    let faults = circles(&Crate::read("lib.rs", &source));
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The compiler keeps another crate to the public API, as long as that crate takes in none of the library's files.
#[test]
fn the_command_is_a_crate_of_its_own() {
    let tops: BTreeSet<_> = Crate::read("main.rs", &source).modules.iter().map(|module| module[0].clone()).collect();
    assert_eq!(Vec::from_iter(tops), ["cli"]);
}

fn made_up(files: &[(&str, &str)]) -> Crate {
    let read: Read = &|path| files.iter().find(|file| file.0 == path).map(|file| file.1.into());
    Crate::read("lib.rs", read)
}

#[test]
fn a_breach_is_found_however_it_is_spelled() {
    let root = "mod cpu; pub use resolve::{Frame, shade::Style as Look};";
    let faults = |code| {
        let library = made_up(&[("lib.rs", root), ("cpu/mod.rs", "mod tile;"), ("cpu/tile.rs", code)]);
        Vec::from_iter(breaches_of_order(&library))
    };
    for (code, used) in [
        ("use crate::gpu::Gpu;", "gpu"),
        ("use crate::{scene::{self, Mesh}, io::npy};", "io"),
        ("use crate::Frame;", "resolve"),
        ("fn f() { crate::Look::parse::<u8>('\"', \"\\\"//\"); }", "resolve"),
        ("use super::super::renderer::*;", "renderer"),
        ("use crate::*;", "*"),
        ("#[cfg(test)] fn f() {} use crate::lab;", "lab"),
    ] {
        assert_eq!(faults(code), [format!("cpu::tile uses {used}")], "{code}");
    }
    for code in [
        "use crate::{raster, scene::Mesh}; pub(in crate::cpu) use super::Plane;",
        "/// See [`crate::Frame`].\nconst A: &str = r#\"\" crate::gpu\"#;",
        "#[cfg(test)] mod absent; #[cfg(test)] mod tests { fn f() {} use crate::renderer; }",
    ] {
        assert_eq!(faults(code), [""; 0], "{code}");
    }
    let stray = made_up(&[("lib.rs", "mod extra {}")]);
    assert_eq!(Vec::from_iter(breaches_of_order(&stray)), ["extra has no place in the order"]);
}

#[test]
fn a_circle_is_found_and_a_chain_is_not() {
    let faults = |last| {
        let gpu = "mod a { use super::b::B; } mod b { use crate::gpu::{c::C, d}; } mod c; mod d {}";
        Vec::from_iter(circles(&made_up(&[("lib.rs", "mod gpu;"), ("gpu.rs", gpu), ("gpu/c.rs", last)])))
    };
    assert_eq!(faults("use super::d::D;"), [""; 0]);
    assert_eq!(faults("use super::a::A;"), ["gpu::a uses gpu::b", "gpu::b uses gpu::c", "gpu::c uses gpu::a"]);
}
