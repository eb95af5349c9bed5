//! Cut and mutated files give a result or a short error that names them, and never a panic.
//!
//! For a long campaign, set `TILERAST_MUTATIONS` to the number of mutants of each file.

use std::path::Path;

use tilerast::io::{self, CameraOptions, ReadOptions};

use crate::support::{Folder, png};
use crate::{cameras, gltf, obj, off, ply, scenes, stl};

/// Numbers at the edges of what parsers expect.
const NASTY: [&str; 14] = [
    "0",
    "1",
    "2",
    "-1",
    "255",
    "65536",
    "4294967295",
    "4294967296",
    "18446744073709551615",
    "-9223372036854775808",
    "1e308",
    "1e39",
    "nan",
    "0.5",
];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % end.max(1) as u64) as usize
    }

    fn mutate(&mut self, file: &mut Vec<u8>) {
        let at = self.below(file.len());
        let end = file.len().min(at + 1 + self.below(12));
        let (replaced, with) = match self.below(8) {
            0 => (at..file.len(), Vec::new()),
            1 => (at..end, Vec::new()),
            2 => (at..at, file[self.below(end)..end].to_vec()),
            3 => (at..end, vec![[0, 0x7F, 0xFF][self.below(3)]; end - at]),
            4 => (at..end.min(at + 1), vec![self.below(256) as u8]),
            _ => {
                let start = at + file[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
                let digits = file[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                (start..start + digits, NASTY[self.below(NASTY.len())].into())
            }
        };
        file.splice(replaced, with);
    }
}

/// Damages each file in turn, and reads the one that comes with it.
fn survives(files: &[(&str, Vec<u8>, &str)], read: impl Fn(&Path) -> tilerast::Result<()>) {
    let mutants = std::env::var("TILERAST_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    let folder = Folder::new();
    files.iter().for_each(|(name, content, _)| _ = folder.write(name, content));
    for (name, content, entry) in files {
        read(&folder.path(entry)).unwrap();
        for seed in 0..mutants {
            let (mut random, mut mutant) = (Random(seed), content.clone());
            (0..=random.below(3)).for_each(|_| random.mutate(&mut mutant));
            folder.write(name, &mutant);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&folder.path(entry))));
            let which = || format!("{name}, seed {seed}: {}", mutant.escape_ascii());
            if let Err(error) = outcome.unwrap_or_else(|_| panic!("a panic on {}", which())) {
                let message = error.to_string();
                let names_a_file = message.starts_with(folder.path("").to_str().unwrap());
                assert!(names_a_file && message.lines().count() <= 2, "{message:?} on {}", which());
            }
        }
        folder.write(name, content);
    }
}

#[test]
fn models_and_scenes_survive_damage() {
    let concave = "v 0 0 0\nv 5 0 0\nv 5 4 0\nv 4 4 0\nv 4 1 0\nv 1 1 0\nv 1 4 0\nv 0 4 0\nf 1 2 3 4 5 6 7 8\n";
    let painted = ply::RECTANGLE
        .replace("element vertex", "comment TextureFile a.png\nelement vertex")
        .replace("end_header", "property list uchar float texcoord\nproperty int texnumber\nend_header")
        .replace("2 3\n", "2 3 8 0 0 1 0 1 1 0 1 0\n");
    let files = [
        ("a.obj", obj::ELABORATE.into(), "a.obj"),
        ("a.mtl", "newmtl red\nKd 1 0 0\nd 1\nmap_Kd -s 2 2 -o 1 a.png\nmap_d a.png\n".into(), "a.obj"),
        ("a.png", png(2, &[[9; 4]; 4]), "a.obj"),
        ("concave.obj", concave.into(), "concave.obj"),
        ("text.ply", painted.into(), "text.ply"),
        ("binary.ply", ply::binary(true, "float", "int"), "binary.ply"),
        ("a.off", off::RECTANGLE.into(), "a.off"),
        ("text.stl", stl::RECTANGLE.into(), "text.stl"),
        ("binary.stl", stl::binary(b"solid"), "binary.stl"),
        ("a.gltf", gltf::Model::elaborate().embedded().to_string().into(), "a.gltf"),
        ("a.glb", gltf::Model::elaborate().glb(), "a.glb"),
        ("a.toml", scenes::ELABORATE.into(), "a.toml"),
    ];
    survives(&files, |path| io::info(path, &ReadOptions::new()).map(|info| drop(info.to_string())));
}

#[test]
fn camera_files_survive_damage() {
    let [binary_cameras, binary_images] = cameras::colmap_binary();
    let files = [
        ("a.json", cameras::transforms(cameras::intrinsics()).into(), "a.json"),
        ("cameras.txt", cameras::COLMAP_CAMERAS.into(), "cameras.txt"),
        ("images.txt", cameras::COLMAP_IMAGES.into(), "cameras.txt"),
        ("cameras.bin", binary_cameras, "cameras.bin"),
        ("images.bin", binary_images, "cameras.bin"),
    ];
    survives(&files, |path| io::read_cameras(path, &CameraOptions::new()).map(drop));
}
