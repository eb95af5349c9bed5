//! A job that is split gives the bits of one that is not.

use std::fs;
use std::io::{Cursor, Seek, SeekFrom};

use las::point::Classification;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;
use tilerast::io::{PointFiles, PointFormat, ReadOptions};
use tilerast::{Grid, GridOptions, Mosaic, PartialGrid, Rect, Reduce, Statistic};

use crate::commands::run;
use crate::mutation::Random;
use crate::support::{Folder, ORIGIN, assert_refused, header, npy_elements, record, selected};

fn point([east, north]: [f64; 2], z: f64, class: u8) -> las::Point {
    let classification = Classification::new(class).unwrap();
    las::Point { x: ORIGIN[0] + east, y: ORIGIN[1] + north, z, classification, ..Default::default() }
}

/// Ten metres square, and as high as it lies east.
fn level_tile(west: f64) -> Vec<las::Point> {
    (0..200).map(|i| point([west + f64::from(i % 20) / 2.0, f64::from(i / 20)], west, 2)).collect()
}

/// Four by four tiles of 30 metres, in the shape of an L with a lake on the corner of four. On a lattice, each place
/// has two points, and the edges of tiles are in both.
fn tiles(is_lattice: bool) -> Folder {
    let (folder, mut random) = (Folder::new(), Random(5));
    for (column, row) in (0..16).map(|tile| (tile % 4, tile / 4)).filter(|&(column, row)| column < 3 || row < 2) {
        let place = |random: &mut Random, index: u32| match is_lattice {
            true => [index / 2 % 61, index / 122].map(|step| f64::from(step) / 2.0),
            false => [(); 2].map(|()| random.below(3000) as f64 / 100.0),
        };
        let mut points = Vec::new();
        for index in 0..2 * 61 * 61 {
            let [x, y] = place(&mut random, index);
            let (x, y) = (x + f64::from(30 * column), y + f64::from(30 * row));
            let z = random.below(900) as f64 / 100.0;
            points.extend(((x - 55.0).hypot(y - 62.0) > 24.0).then(|| point([x, y], z, 1 + (index % 2) as u8)));
        }
        folder.las(&format!("{row}{column}.las"), header(2, 0), &points);
    }
    folder
}

#[track_caller]
fn assert_is_part_of(part: &Grid, whole: &Grid, cell: f64) {
    let [left, top] = [part.bounds()[0] - whole.bounds()[0], whole.bounds()[3] - part.bounds()[3]];
    let [left, top] = [left, top].map(|length| (length / cell).round() as usize);
    assert!(left + part.width() <= whole.width() && top + part.height() <= whole.height());
    for band in 0..whole.band_names().len() {
        let (ours, theirs) = (part.band(band), whole.band(band));
        for (column, row) in (0..ours.len()).map(|cell| (cell % part.width(), cell / part.width())) {
            let [found, expected] =
                [ours[row * part.width() + column], theirs[(top + row) * whole.width() + left + column]];
            assert_eq!(found.to_bits(), expected.to_bits(), "{found} is not {expected} at {column}, {row}");
            assert_eq!(part.id(column, row), whole.id(left + column, top + row));
        }
    }
}

#[test]
fn each_part_has_the_cells_of_the_whole() {
    for (is_lattice, cell) in [(false, 0.7), (true, 1.0), (true, 0.375)] {
        let (folder, plain) = (tiles(is_lattice), GridOptions::new(cell));
        let shifted = [ORIGIN[0] + 20.5, ORIGIN[1] - 3.5, ORIGIN[0] + 140.0, ORIGIN[1] + 99.0];
        let mut jobs = vec![plain.clone().tin().classes([2]), plain.clone().tin().reduce(Reduce::Min).bounds(shifted)];
        if !is_lattice {
            jobs.extend([
                plain.clone().keep_ids().take("classification").fill(6),
                plain.clone().statistics([Statistic::Std, Statistic::Percentile(20.0), Statistic::Count]).fill(3000),
                plain.clone().tin().max_edge(1.5).fill(20),
                plain.clone().above_ground().keep_ids(),
                plain.above_ground().tin().classes([1]),
            ]);
        }
        for options in jobs {
            let open = |read: ReadOptions| Mosaic::open([folder.root()], &read, &options).unwrap();
            let (whole, mosaic) = (open(ReadOptions::new()).whole().unwrap(), open(ReadOptions::new().trust_bounds()));
            let parts: Vec<_> = (0..14).filter_map(|input| mosaic.part(input).unwrap()).collect();
            assert!(parts.len() > 12, "{options:?}");
            parts.iter().for_each(|part| assert_is_part_of(part, &whole, cell));
        }
    }
}

#[test]
fn a_window_of_a_tin_has_the_cells_of_the_whole_even_in_a_lake() {
    let (folder, options) = (tiles(false), GridOptions::new(0.5).tin());
    let grid = |options| Mosaic::open([folder.root()], &ReadOptions::new(), options).unwrap().whole().unwrap();
    let whole = grid(&options);
    for [x, y] in [[53.0, 60.0], [100.0, 70.0], [10.0, 10.0]].map(|[x, y]| [ORIGIN[0] + x, ORIGIN[1] + y]) {
        let window =
            Mosaic::open([folder.root()], &ReadOptions::new(), &options.clone().bounds([x, y, x + 4.0, y + 4.0]));
        let window = window.unwrap().whole().unwrap();
        assert_eq!(window.filled(), 64);
        assert_is_part_of(&window, &whole, 0.5);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn partial_grids_merge_to_the_same_bits_in_any_order(
        points in prop::collection::vec((-3..3, -1..1, prop_oneof![any::<f64>(), -9.0..9.0, 6e4..7e4, Just(1.0)]), 1..120),
        turns in prop::collection::vec(0..5_usize, 120),
    ) {
        use Statistic::*;
        let options = GridOptions::new(0.02).statistics([Max, Count, Sum, Mean, Std, Percentile(70.0)]).keep_ids();
        let points: Vec<_> = points.into_iter().map(|(x, y, value): (i32, i32, f64)| [x.into(), y.into(), value]).collect();
        let mut whole = PartialGrid::new(&options).unwrap();
        whole.push(&points, 0).unwrap();
        let mut parts: Vec<_> = (0..5).map(|_| PartialGrid::new(&options).unwrap()).collect();
        for (id, point) in points.iter().enumerate().rev() {
            parts[turns[id]].push(&[*point], id as u64).unwrap();
        }
        let mut merged = parts.swap_remove(turns[0]);
        parts.iter().for_each(|part| merged.merge(part).unwrap());
        let [whole, merged] = [whole, merged].map(|partial| partial.finish().unwrap());
        prop_assert_eq!(whole.bounds(), merged.bounds());
        assert_is_part_of(&merged, &whole, 0.02);
    }
}

#[test]
fn a_bad_tile_is_reported_and_a_resumed_run_does_only_that() {
    let (tiles, folder) = (tiles(false), Folder::new());
    let (good, cut) = (fs::read(tiles.path("00.las")).unwrap(), tiles.path("00.las"));
    fs::write(&cut, &good[..good.len() / 2]).unwrap();
    let list: String =
        ["00", "01", "10"].map(|name| format!("\"{}\"\r\n\r\n", tiles.path(&format!("{name}.las")).display())).concat();
    folder.file(
        "list.txt",
        [0xFEFF].into_iter().chain(list.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let line = "grid --files-from list.txt --cell 1 --each --resume --json -o {name}.npy";
    let counts = |report: &str| {
        let report: Value = serde_json::from_str(report).unwrap();
        ["written", "skipped", "failed"].map(|key| report[key].as_array().unwrap().len())
    };
    let (code, report, notes) = run(&folder, line);
    assert!(code == 1 && counts(&report) == [2, 0, 1] && notes.contains("00.las: the file is cut short"), "{notes}");
    fs::write(&cut, good).unwrap();
    let (code, report, notes) = run(&folder, line);
    assert_eq!((code, counts(&report), notes.as_str()), (0, [1, 2, 0], ""));
    assert_eq!(fs::read_dir(folder.root()).unwrap().count(), 4);
}

#[test]
fn the_neighbours_of_a_tile_that_is_cut_short_say_that_they_lack_it() {
    for (minor_version, format, extension) in [(2, 0, "las"), (2, 0, "laz"), (4, 0, "laz")] {
        let folder = Folder::new();
        let tile =
            |west| folder.las(&format!("{west:02}.{extension}"), header(minor_version, format), &level_tile(west));
        let paths = [0.0, 10.0, 50.0].map(tile);
        let whole = fs::read(&paths[1]).unwrap();
        fs::write(&paths[1], &whole[..whole.len() - 40]).unwrap();
        let mosaic = Mosaic::open(&paths, &ReadOptions::new().trust_bounds(), &GridOptions::new(3.0)).unwrap();
        let [near, far] = [0, 2].map(|number| mosaic.part(number).unwrap().unwrap().warnings().concat());
        assert!(near.contains(&format!("10.{extension}")) && far.is_empty(), "{extension}: {near} and {far}");
        assert_refused(mosaic.part(1), &["10.la"]);
        assert_refused(mosaic.whole(), &["10.la"]);
    }
}

#[test]
fn a_tile_that_is_written_again_is_not_mixed_with_what_was_kept_of_it() {
    let folder = Folder::new();
    let paths = [("a.las", 0.0), ("b.las", 10.0)].map(|(name, west)| folder.las(name, header(2, 0), &level_tile(west)));
    let mosaic = Mosaic::open(&paths, &ReadOptions::new().trust_bounds(), &GridOptions::new(1.0).tin()).unwrap();
    assert!(mosaic.part(0).unwrap().unwrap().warnings().is_empty());
    folder.las("b.las", header(2, 0), &level_tile(10.0)[..150]);
    for error in [mosaic.part(1).err(), mosaic.whole().err()] {
        assert!(error.unwrap().to_string().contains("b.las: it has changed"));
    }
    assert!(mosaic.part(0).unwrap().unwrap().warnings().concat().contains("b.las, which cannot be read"));
}

#[test]
fn a_newcomers_slips_are_named() {
    let folder = Folder::new();
    folder.las("a.las", header(2, 0), &[point([1.0, 1.0], 0.0, 2), point([9.0, 2.0], 0.0, 2)]);
    for (line, code, words) in [
        ("grid . a.las --cell 1 -o b.tif", 0, "a.las is among the inputs more than once"),
        ("select a.las --rect 2,43,3,44 -o b.npy", 0, "misses the points, which lie within 612001,5412001,612009,"),
        ("grid a.las --cell 1 --rect 0,0,1,1 -o b.tif", 2, "similar argument exists: '--bounds'"),
        ("select a.las --bounds 0,0,1,1 -o b.npy", 2, "similar argument exists: '--rect'"),
        ("grid a.las --cell 1 --classes ground -o b.tif", 2, "numbers of classes"),
        ("grid a.las --cell 1 --each --resume -o {name}.tif", 0, ""),
        ("grid a.las --cell 2 --each --resume -o {name}.tif", 0, "nothing was written"),
        ("render a.las --size 8x8 --resume --backend cpu -o a.png", 0, ""),
        ("render a.las --size 9x9 --resume --backend cpu -o a.png", 0, "nothing was written"),
    ] {
        let (found, _, notes) = run(&folder, line);
        assert!(found == code && notes.contains(words) && notes.is_empty() == words.is_empty(), "{line}: {notes}");
    }
}

/// Three tiles side by side, of which the middle one can be opened and not read.
#[test]
fn a_neighbour_that_fails_is_left_out_whole_and_a_trusted_box_spares_a_file() {
    let folder = Folder::new();
    let paths = [0.0, 10.0, 20.0].map(|west| folder.las(&format!("{west:02}.laz"), header(2, 0), &level_tile(west)));
    let mut bytes = fs::read(&paths[1]).unwrap();
    let start = u32::from_le_bytes(bytes[96..100].try_into().unwrap()) as usize + 28;
    bytes[start..start + 4].fill(0xFF);
    fs::write(&paths[1], bytes).unwrap();

    let trusting = ReadOptions::new().trust_bounds();
    let mosaic = Mosaic::open(&paths, &trusting, &GridOptions::new(3.0)).unwrap();
    let first = mosaic.part(0).unwrap().unwrap();
    assert!(first.value(3, 0) == Some(0.0) && matches!(first.warnings(), [lack] if lack.contains("10.laz")));
    assert_refused(mosaic.part(1), &["10.laz", "damaged"]);
    assert_refused(mosaic.whole(), &["10.laz", "damaged"]);

    let corners = [ORIGIN[0] + 20.0, ORIGIN[1], ORIGIN[0] + 20.4, ORIGIN[1] + 0.4];
    let window = |read| Grid::new(&PointFiles::open(&paths, read)?, &GridOptions::new(1.0).bounds(corners).keep_ids());
    assert_eq!(window(&trusting).unwrap().id(0, 0), Some(400));
    assert!(window(&ReadOptions::new()).is_err());
    let indices =
        selected(&paths.each_ref().map(|path| &**path), &trusting, &Rect::world(corners), PointFormat::Indices);
    assert_eq!(npy_elements(&indices.unwrap(), i64::from_le_bytes), [400]);
}

#[test]
fn a_trusted_file_that_lies_about_its_box_is_reported() {
    let folder = Folder::new();
    let path = folder.las("a.las", header(2, 0), &[point([1.0, 1.0], 0.0, 2), point([9.0, 2.0], 0.0, 2)]);
    let mut bytes = fs::read(&path).unwrap();
    bytes[179..187].copy_from_slice(&(ORIGIN[0] + 5.0).to_le_bytes());
    fs::write(&path, bytes).unwrap();
    for line in ["grid a.las --cell 1 --each -o {name}.tif", "select a.las --trust-bounds --rect 0,0,1e7,1e7 -o b.npy"]
    {
        let (code, _, notes) = run(&folder, line);
        assert!(code == 0 && notes.contains("a.las: its points reach 612001,5412001,612009,"), "{notes}");
    }
    assert_eq!(run(&folder, "grid a.las --cell 1 -o a.tif").2, "");
}

#[test]
fn a_window_of_copc_decodes_only_the_nodes_that_meet_it() {
    const CHUNK: u32 = 50_000;
    let folder = Folder::new();
    let points: Vec<_> = (0..2 * CHUNK)
        .map(|i| las::Point { gps_time: Some(0.0), ..point([f64::from(i) / 1e3, 7.0], 1.0, 2) })
        .collect();
    let write = |starts: [u64; 2]| {
        let info = [ORIGIN[0] + 50.0, ORIGIN[1] + 50.0, 0.0, 50.0].map(f64::to_le_bytes).concat();
        let entry =
            |node: usize| [1, node as u32, 0, 0, starts[node] as u32, 0, 1, CHUNK].map(u32::to_le_bytes).concat();
        let mut header = header(4, 6);
        header.vlrs.push(record("copc", 1, [info, vec![0; 128]].concat()));
        header.evlrs.push(record("copc", 1000, [entry(0), entry(1)].concat()));
        fs::read(folder.las("a.laz", header, &points)).unwrap()
    };
    let mut file = Cursor::new(write([0; 2]));
    let first = u64::from(u32::from_le_bytes(file.get_ref()[96..100].try_into().unwrap())) + 8;
    let table_at = u64::from_le_bytes(file.get_ref()[first as usize - 8..][..8].try_into().unwrap());
    file.seek(SeekFrom::Start(table_at)).unwrap();
    let mut bytes = write([first, first + laz::laszip::ChunkTable::read(&mut file, false).unwrap()[0].byte_count]);
    bytes[first as usize + 34..][..8].fill(0xFF);
    let path = folder.file("a.laz", bytes);

    let corners = [ORIGIN[0] + 70.001, ORIGIN[1], ORIGIN[0] + 80.0, ORIGIN[1] + 9.0];
    let files = PointFiles::open([&path], &ReadOptions::new()).unwrap();
    let id = Grid::new(&files, &GridOptions::new(10.0).bounds(corners).keep_ids()).unwrap().id(0, 0).unwrap();
    let indices = selected(&[&path], &ReadOptions::new(), &Rect::world(corners), PointFormat::Indices).unwrap();
    assert!((70_005..=70_006).contains(&id) && npy_elements(&indices, i64::from_le_bytes)[0] == id.cast_signed());
    assert_refused(Grid::new(&files, &GridOptions::new(10.0)), &["damaged"]);
}

#[test]
fn meshes_and_points_share_a_grid_and_nothing_is_dropped_silently() {
    let folder = Folder::new();
    folder.file("roof.obj", "v 0 0 1\nv 2 0 3\nv 2 1 3\nv 0 1 1\nf 1 2 3 4\n");
    folder.file("mast.xyz", "1.2 0.5 9\n0.2 0.5 0\n");
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 4\n1.9 0 4\n0 1.9 4\n3 0 1 2\n";
    folder.file("flat.ply", ply);
    let cells = |line: &str, warning: &str| {
        let (code, _, notes) = run(&folder, &format!("grid {line} --cell 1 --bounds 0,0,2,1 -o a.npy"));
        assert!(code == 0 && notes.contains(warning) && notes.is_empty() == warning.is_empty(), "{notes}");
        format!("{:?}", npy_elements(&fs::read(folder.path("a.npy")).unwrap(), f64::from_le_bytes))
    };
    assert_eq!(cells("roof.obj mast.xyz --ids ids.npy", ""), "[1.5, 9.0]");
    assert_eq!(npy_elements(&fs::read(folder.path("ids.npy")).unwrap(), i64::from_le_bytes), [0, 1]);
    assert_eq!(cells("roof.obj mast.xyz --reduce min", ""), "[0.0, 2.5]");
    assert_eq!(cells("flat.ply", ""), "[4.0, NaN]");
    assert_eq!(cells("flat.ply --reduce count", "faces are not used"), "[1.0, 1.0]");
    let (code, _, notes) = run(&folder, "grid roof.obj --cell 1 --reduce mean -o b.npy");
    assert!(code == 1 && notes.contains("roof.obj: a mesh gives only"), "{notes}");
}

#[test]
fn info_counts_classes_and_returns_and_grid_lists_no_gpu_option() {
    let folder = Folder::new();
    folder.file("a.csv", "x,y,z,class,return_number\n0,0,0,2,1\n1,0,0,2,2\n2,0,0,6,1\n3,0,9,7,1\n");
    let info: Value = serde_json::from_str(&run(&folder, "info a.csv --z-range 0,1 --json").1).unwrap();
    assert_eq!([&info["classes"], &info["returns"]].map(Value::to_string), [r#"{"2":2,"6":1}"#, r#"{"1":2,"2":1}"#]);
    let help = run(&folder, "grid --help").1;
    assert!(help.contains("--threads") && !help.contains("--backend") && !help.contains("--groupshared"));
    assert!(run(&folder, "grid a.csv --cell 1 --groupshared 64 -o a.npy").2.contains("no effect"));
}
