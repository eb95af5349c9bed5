//! The files of a report.

use super::row;
use crate::lab::study::report::printable;
use crate::lab::study::{DESIGNS, Report, occupancy};

#[test]
fn names_stay_text_in_every_file() {
    let name = printable("=A1<b>&\"x\",\n\u{1b}y");
    let mut only = row("a variant", 1.0, &[("groupshared_bytes", 0.0)]);
    only.set("scene", &*name);
    let mut report = Report::new(occupancy::DESIGN, None, Vec::new(), vec![only]);
    report.device = format!("@{name}");

    let svg = report.svg().unwrap();
    assert_eq!(svg.matches("=A1&lt;b&gt;&amp;&quot;x&quot;,\u{FFFD}\u{FFFD}y").count(), 2, "{svg}");
    let in_csv = "=A1<b>&\"\"x\"\",\u{FFFD}\u{FFFD}y";
    assert!(report.csv().ends_with(&format!(",\"'{in_csv}\",\"'@{in_csv}\"\n")), "{}", report.csv());
    let mut json = Vec::new();
    report.write_json(&mut json).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&json).unwrap()["rows"][0]["scene"], name);
}

#[test]
fn a_clock_that_stands_still_or_jumps_breaks_no_plot() {
    for design in DESIGNS {
        for ms in [0.0, 1e-300, 1e300] {
            let mut swept = row("a size", ms, &[]);
            swept.set("scene", "a scene");
            let svg = Report::new(design, None, Vec::new(), vec![row("a variant", ms, &[]), swept]).svg().unwrap();
            assert!(svg.contains("a variant") && svg.trim_end().ends_with("</svg>"), "{}", design.name);
        }
    }
}
