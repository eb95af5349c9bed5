//! Damaged files end in a result or in a short error that names them. `TILERAST_DAMAGE_ROUNDS` asks for a longer run.

use std::fs;

use tilerast::io::{self, PointFormat, ReadOptions};
use tilerast::{Error, GridFormat, GridOptions};

use crate::crs::UTM_32;
use crate::support::{Folder, Random, everywhere, grid_of, header, record, selected, survey, written};

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let folder = Folder::new();
    let mut samples = crate::binary_formats::samples();
    for (name, minor, format) in [("old.las", 2, 3), ("old.laz", 2, 3), ("new.las", 4, 8), ("new.laz", 4, 8)] {
        let mut header = header(minor, format);
        header.point_format.extra_bytes = 2;
        let keys = [1, 1, 0, 2, 3072, 0, 1, 25832, 1026, 34737, 4, 0].map(u16::to_le_bytes).concat();
        let descriptor = [&b"\0\0\x03\0depth"[..], &[0; 183]].concat();
        header.vlrs.extend([record("LASF_Projection", 34735, keys), record("LASF_Spec", 4, descriptor)]);
        header.evlrs.extend((minor == 4).then(|| record("LASF_Projection", 2112, UTM_32)));
        let points = survey(header.point_format, 30);
        samples.push((name, fs::read(folder.las(name, header, &points)).unwrap()));
    }
    samples.push(("table.csv", b"Site\nX;Y;Z;\"a;b\"\n1,5;2,5;3;x\n1.004,5;5;6;\n".into()));
    samples.push(("scan.pts", b"2\n1.5 2 3 -8 1 2 3\n4 5 6e1 7 1 2 3\n".into()));
    samples.push(("raw.bin", vec![1; 64]));
    samples
}

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    const WORDS: [&[u8]; 8] =
        [b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"99999999999", b"-1", b"\n", b"\"", b" 0 "];
    let (at, word) = (random.below(bytes.len() + 1), WORDS[random.below(WORDS.len())]);
    let tail = &mut bytes[at..];
    match random.below(12) {
        0 => bytes.truncate(at),
        1 => drop(bytes.splice(at..at, word.iter().copied())),
        2 => drop(bytes.drain(at..bytes.len().min(at + 1 + random.below(8)))),
        3 => tail.iter_mut().take(random.below(200)).for_each(|byte| *byte = word[0]),
        4..7 => tail.iter_mut().zip(word).for_each(|(byte, &new)| *byte = new),
        7..9 => tail.iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.below(8)),
        _ => tail.iter_mut().take(1).for_each(|byte| *byte = random.below(256) as u8),
    }
}

#[test]
fn no_damage_causes_a_panic() {
    let rounds = std::env::var("TILERAST_DAMAGE_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let (folder, options) = (Folder::new(), ReadOptions::new());
    for (name, original) in samples() {
        for seed in 0..rounds {
            let (mut bytes, mut random) = (original.clone(), Random(seed));
            (0..=random.below(3)).for_each(|_| damage(&mut bytes, &mut random));
            let path = folder.file(name, bytes);
            let format = [PointFormat::Csv, PointFormat::Ply, PointFormat::Las, PointFormat::Laz][random.below(4)];
            let outcomes = std::panic::catch_unwind(|| {
                let grid = grid_of(&[&path], &GridOptions::new(5000.0));
                [
                    io::load(&[&path], &options).map(drop),
                    grid.and_then(|grid| written(|output| grid.write(output, GridFormat::GeoTiff))).map(drop),
                    selected(&[&path], &options, &everywhere(), format).map(drop),
                ]
            });
            for error in
                outcomes.unwrap_or_else(|_| panic!("{name} with seed {seed}")).into_iter().filter_map(Result::err)
            {
                let is_named = matches!(error, Error::File { .. } | Error::Limit(_));
                assert!(is_named && error.to_string().lines().count() <= 2, "{name} with seed {seed}: {error}");
            }
        }
    }
}
