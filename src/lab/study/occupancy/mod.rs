//! Why can staging triangles in groupshared memory make a tile rasterizer slower?
//!
//! A multiprocessor hides the wait for memory by switching between the workgroups that it holds, and it holds only as
//! many as its groupshared memory has room for. A bare tile kernel takes that cost apart from the cost of the copy, and
//! tilerast's tile shader then shows it at every size.

mod batch;

use std::sync::atomic::Ordering;

use batch::{Batch, LIST, TILE, Triangle};
use wgpu::BufferUsages;

use super::axis::Scale;
use super::lab::Lab;
use super::plot::{Bar, Marks, Panel};
use super::race::{Sample, Variant, differences, timed};
use super::rig::{Rig, STORAGE};
use super::row::{Row, fastest, find};
use super::spread::{NO_DIFFERENCE, Spread, figure};
use super::{Design, Subject};
use crate::error::{Error, Result};
use crate::lab::bench::Workload;
use crate::scene::camera::Camera;

pub(super) const DESIGN: Design = Design {
    name: "occupancy",
    question: "Why can staging triangles in groupshared memory make a tile rasterizer slower?",
    shader: include_str!("../../../../shaders/study/occupancy.wgsl"),
    has_cpu_rows: false,
    has_picture: false,
    columns: &["gpu_ms", "groupshared_bytes", "live_groups"],
    measure,
    verdict,
    plot,
};

pub(super) const MOST_SIZES: usize = 64;
const SIZES: [u32; 13] = [0, 256, 1024, 2048, 4096, 6144, 8192, 12288, 16384, 20480, 24576, 32768, 49152];
const QUICK_SIZES: [u32; 4] = [0, 1024, 4096, 16384];
const SMALL_FRAME: [u32; 2] = [320, 180];

/// A triangle and its index.
const SLOT_BYTES: u32 = size_of::<Triangle>() as u32 + 4;
/// Too few to keep a group off any multiprocessor.
const FEW_SLOTS: u32 = 8;
/// One dispatch is too short to time well.
const REPEATS: usize = 16;

pub(super) const DIRECT: &str = "direct reads";
pub(super) const STAGED: &str = "staged";
pub(super) const PADDED: &str = "padding alone";
pub(super) const IN_ROUNDS: &str = "staging alone";

fn measure(lab: &Lab) -> Result<Vec<Row>> {
    lab.on_gpu(|rig| {
        let is_small = lab.study.quick || lab.is_software();
        let sizes = sizes(lab, rig, is_small)?;
        if let Some(subject) = &lab.study.subject {
            return product(lab, rig, subject, &sizes);
        }
        let workload = if is_small { "soup-64" } else { "soup-10k" };
        let standard = Workload::named(workload)?;
        let mut subject = Subject { name: workload.into(), scene: standard.scene().clone(), camera: standard.camera() };
        if is_small {
            let [width, height] = SMALL_FRAME;
            let focal = subject.camera.focal * f64::from(height) / f64::from(subject.camera.height);
            subject.camera = Camera { width, height, focal, ..subject.camera };
            lab.note(format!("Scaled down to {width}x{height} pixels and {workload}, to be quick."));
        }
        let bare = bare_kernel(lab, rig, subject.camera.size(), if is_small { 1 } else { REPEATS })?;
        Ok([bare, product(lab, rig, &subject, &sizes)?].concat())
    })
}

/// As they are allocated: in steps of 16 bytes.
fn sizes(lab: &Lab, rig: &Rig, is_small: bool) -> Result<Vec<u32>> {
    let (name, limit) = (&rig.gpu.info.name, rig.gpu.info.max_groupshared_bytes);
    let usual = if is_small { &QUICK_SIZES[..] } else { &SIZES };
    let usual = usual.iter().copied().filter(|&bytes| bytes < limit).chain([limit]);
    let mut sizes = lab.study.sizes.clone().unwrap_or_else(|| usual.collect());
    if let Some(bytes) = sizes.iter().find(|&&bytes| bytes > limit) {
        return Err(Error::Limit(format!("a size is {bytes} bytes, and the groupshared limit of {name} is {limit}")));
    }
    sizes.iter_mut().for_each(|bytes| *bytes = bytes.next_multiple_of(16));
    sizes.sort_unstable();
    sizes.dedup();
    Ok(sizes)
}

fn bare_kernel(lab: &Lab, rig: &Rig, size: [u32; 2], repeats: usize) -> Result<Vec<Row>> {
    let (batch, mut slots) = (Batch::new(size), LIST as u32);
    if slots * SLOT_BYTES > rig.gpu.info.max_groupshared_bytes {
        slots /= 2;
        lab.note(format!("Scaled down to {slots} staged triangles at a time, to fit the device's limits."));
    }
    let expected = &batch.image();
    let (triangles, lists) = (rig.filled(&batch.triangles, STORAGE)?, rig.filled(&batch.lists, STORAGE)?);
    let (image, census) = (&rig.buffer(size_of_val(&expected[..]), STORAGE)?, &rig.buffer(8, STORAGE)?);
    let settings = |takes_census: u32| rig.filled(&[size[0], size[1], takes_census, 0], BufferUsages::UNIFORM);
    let settings = [settings(0)?, settings(1)?];

    let variant = |(name, entry_point, slots): (&str, &str, u32)| {
        let pipeline = rig.compile(entry_point, &[("SLOTS", slots.max(1))]);
        let [timed, counted] = settings.each_ref().map(|settings| {
            rig.launch(&pipeline, &[settings, &triangles, &lists, image, census], size.map(|side| side.div_ceil(TILE)))
        });
        let run = move || {
            rig.dispatch(&counted);
            let live_groups = Some(rig.read(census, |counts| counts[1].into())?);
            rig.wipe([image, census])?;
            let sample = rig.time(&timed, repeats)?;
            Ok(Sample { live_groups, wrong: rig.read(image, |found| differences(found, expected))?, ..sample })
        };
        Variant::new(name, run).with("groupshared_bytes", slots * SLOT_BYTES)
    };
    let ways =
        [(DIRECT, "direct", 0), (IN_ROUNDS, "staged", FEW_SLOTS), (PADDED, "padded", slots), (STAGED, "staged", slots)];
    lab.race(3, ways.map(variant).into())
}

/// All sizes draw one upload in the same buffers. Only the tile shader's pipeline changes.
fn product(lab: &Lab, rig: &Rig, Subject { name, scene, camera }: &Subject, sizes: &[u32]) -> Result<Vec<Row>> {
    let (renderer, judge) = (&lab.renderer, if lab.gives_same_bits { &lab.on_cpu } else { &lab.renderer });
    let expected = &judge.render(&judge.upload_for(scene, 1)?, camera)?.keys;
    let uploaded = &renderer.upload(scene)?;
    if renderer.profile(uploaded, camera)?.tile_entries == 0 {
        return Err(Error::Study(format!("{name}: nothing of it is in view, so the tile shader has nothing to draw")));
    }
    let variant = |&bytes: &u32| {
        let run = move || {
            rig.gpu.groupshared.store(bytes, Ordering::Relaxed);
            let profile = renderer.profile(uploaded, camera)?;
            let (drawn, wall_ms) = timed(|| renderer.draw(uploaded, camera));
            let found = drawn?.read()?.keys;
            let kinds = [(&found.triangles, &expected.triangles), (&found.points, &expected.points)];
            let [surface, points] = kinds.map(|(found, expected)| {
                differences(found.as_deref().unwrap_or_default(), expected.as_deref().unwrap_or_default())
            });
            let tile_shader = profile.stages.iter().filter(|stage| stage.name == "tile");
            let times = tile_shader.map(|stage| ("gpu", stage.ms)).collect();
            Ok(Sample { wall_ms, times, live_groups: Some(profile.live_groups), wrong: surface + points })
        };
        Variant::new(format!("tilerast, {bytes} bytes"), run).with("groupshared_bytes", bytes).with("scene", &**name)
    };
    lab.race(8, sizes.iter().map(variant).collect())
}

fn sweep(rows: &[Row]) -> impl DoubleEndedIterator<Item = &Row> {
    rows.iter().filter(|row| row.columns.contains_key("scene"))
}

fn bytes(row: &Row) -> f64 {
    row.number("groupshared_bytes").unwrap_or(0.0)
}

fn live(row: &Row) -> f64 {
    row.number("live_groups").unwrap_or(0.0)
}

fn verdict(rows: &[Row]) -> Vec<Option<String>> {
    vec![staged_or_direct(rows), memory_or_copy(rows), copy_alone(rows), best_size(rows), price_of_memory(rows)]
}

fn staged_or_direct(rows: &[Row]) -> Option<String> {
    let (direct, staged) = (find(rows, DIRECT)?, find(rows, STAGED)?);
    let comparison = staged.kernel_time().against(direct.kernel_time());
    let (with, without) = (live(staged), live(direct));
    Some(format!("Staging {comparison} direct reads, with {with} groups alive at once against {without}."))
}

/// From direct reads to padding only the memory changes, and from padding to staging only the copy.
fn memory_or_copy(rows: &[Row]) -> Option<String> {
    let [direct, padded, staged] = [find(rows, DIRECT)?, find(rows, PADDED)?, find(rows, STAGED)?];
    let step = |from: &Row, to: &Row| {
        let (from, to) = (from.kernel_time(), to.kernel_time());
        let change = 100.0 * (to.median - from.median) / direct.kernel_time().median;
        match (to.exceeds(from), from.exceeds(to)) {
            (true, _) => (change, format!("adds {change:.0} %")),
            (_, true) => (change, format!("saves {:.0} %", -change)),
            _ => (0.0, format!("makes {NO_DIFFERENCE}")),
        }
    };
    let ((memory, memory_words), (copy, copy_words)) = (step(direct, padded), step(padded, staged));
    let cause = match (memory > copy, live(padded) < live(direct)) {
        _ if !staged.kernel_time().exceeds(direct.kernel_time()) => "staging is no slower here",
        _ if memory.max(copy) <= 0.0 => "neither alone explains the slowdown",
        (true, true) => "the main cause is occupancy",
        (true, false) => "the main cause is the memory, though no fewer groups are alive",
        (false, _) => "the main cause is the copy",
    };
    Some(format!("On the time of direct reads, holding the memory {memory_words} and the copy {copy_words}: {cause}."))
}

fn copy_alone(rows: &[Row]) -> Option<String> {
    let (direct, in_rounds) = (find(rows, DIRECT)?, find(rows, IN_ROUNDS)?);
    let comparison = in_rounds.kernel_time().against(direct.kernel_time());
    Some(format!("Staging in rounds through {} bytes {comparison} direct reads.", bytes(in_rounds)))
}

/// The smallest size that is as fast as any.
fn best(rows: &[Row]) -> Option<&Row> {
    let least = fastest(sweep(rows), Row::kernel_time)?.kernel_time();
    sweep(rows).find(|row| !row.kernel_time().exceeds(least))
}

fn best_size(rows: &[Row]) -> Option<String> {
    let (best, smallest) = (best(rows)?, sweep(rows).next()?);
    let start = format!("For tilerast's tile shader on {}, no size beats {} bytes", best.text("scene"), bytes(best));
    Some(match smallest.kernel_time().against(best.kernel_time()) {
        comparison if bytes(smallest) < bytes(best) => {
            format!("{start}; with {} it {comparison} that.", bytes(smallest))
        }
        _ => format!("{start}."),
    })
}

fn price_of_memory(rows: &[Row]) -> Option<String> {
    let best = best(rows)?;
    let largest = sweep(rows).next_back().filter(|largest| bytes(largest) > bytes(best))?;
    let (from, to) = (best.kernel_time(), largest.kernel_time());
    let groups = match live(largest) < live(best) {
        true => format!("the groups alive at once fall from {} to {}", live(best), live(largest)),
        false => format!("no fewer groups are alive at once ({})", live(largest)),
    };
    let per_kib = 1e3 * (to.median - from.median) / ((bytes(largest) - bytes(best)) / 1024.0);
    let price =
        if to.exceeds(from) { format!(": {} µs for each further KiB", figure(per_kib)) } else { String::new() };
    Some(format!("With {} bytes {groups}, and it {} that size{price}.", bytes(largest), to.against(from)))
}

fn plot(rows: &[Row]) -> Vec<Vec<Panel>> {
    let curve = |value: fn(&Row) -> Option<Spread>| {
        sweep(rows).filter_map(|row| Some((bytes(row) / 1024.0, value(row)?))).collect::<Vec<_>>()
    };
    let x = ("groupshared memory of a workgroup (KiB)", Scale::Binary);
    let times = Panel {
        title: format!("tilerast drawing {}", sweep(rows).next().map_or("", |row| row.text("scene"))),
        legend: vec!["frame (wall clock)", "tile shader (GPU clock)"],
        x,
        marks: Marks::Curves(
            ("time (ms)", Scale::Linear),
            vec![curve(|row| Some(row.wall())), curve(|row| row.time("gpu"))],
        ),
    };
    let groups = Panel {
        title: "Occupancy of its tile shader".into(),
        legend: Vec::new(),
        x,
        marks: Marks::Curves(
            ("workgroups alive at once", Scale::Linear),
            vec![curve(|row| Some(Spread::of([live(row)])))],
        ),
    };
    let bar = |row: &Row| {
        let time = row.kernel_time().map(|ms| 1e3 * ms);
        let remark = format!("{} µs, {} groups alive", figure(time.median), live(row));
        Bar::new(
            format!("{}, {} bytes", row.variant, bytes(row)),
            time,
            usize::from(row.variant.starts_with("stag")),
            remark,
        )
    };
    let bare = Panel {
        title: "A bare tile kernel on 64 triangles of 256 bytes".into(),
        legend: vec!["no copy", "copy"],
        x: ("time of a dispatch (µs)", Scale::Linear),
        marks: Marks::Bars(rows.iter().filter(|row| !row.columns.contains_key("scene")).map(bar).collect()),
    };
    vec![vec![times, groups], vec![bare]]
}
