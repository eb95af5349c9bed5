//! Files from the wild, against the values that independent readers give. They lie outside the repository.

use std::io::Write;
use std::path::Path;

use serde_json::Value;
use tilerast::io::{self, ReadOptions};

#[test]
fn public_models_give_their_expected_values() {
    check_folder("meshes");
}

#[test]
fn faults_that_other_tools_had_are_absent() {
    check_folder("cases/meshes");
}

fn check_folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    let Ok(listing) = std::fs::read(folder.join("expected.json")) else {
        // Straight to the stream, which the test harness does not capture.
        let notice = format!("SKIPPED: the public files are not in {}\n", folder.display());
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return;
    };
    let listing: serde_json::Map<String, Value> = serde_json::from_slice(&listing).unwrap();
    assert!(!listing.is_empty());
    for (file, expected) in listing {
        let found = io::info(folder.join(&file), &ReadOptions::new());
        if let Some(words) = expected["error"].as_array() {
            let message = found.expect_err(&file).to_string().to_lowercase();
            assert!(words.iter().any(|word| message.contains(word.as_str().unwrap())), "{message}");
            continue;
        }
        let found = found.unwrap();
        assert_eq!(found.triangles(), expected["triangles"], "{file}");
        if let Some(area) = expected["area"].as_f64() {
            assert!((found.area() - area).abs() < 1e-5 * area, "{file}: the area is {}, not {area}", found.area());
        }
        let [min, max]: [[f64; 3]; 2] = serde_json::from_value(expected["bounds"].clone()).unwrap();
        let extent = (0..3).map(|axis| max[axis] - min[axis]).fold(0.0, f64::max);
        for (found, expected) in found.bounds().unwrap().as_flattened().iter().zip([min, max].as_flattened()) {
            assert!((found - expected).abs() < 1e-6 * extent, "{file}: a bound is {found}, not {expected}");
        }
    }
}
