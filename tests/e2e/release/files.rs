//! The three kinds of file that the release wrote, and the fingerprints of their rows.

use serde_json::Value;
use servescope_results::formats::codec;
use servescope_results::{Config, Dataset, Field, measure};

use super::{lines, workspace};

#[test]
fn every_stored_value_comes_back_as_the_release_exported_it() {
    let here = workspace();
    let exported: Vec<Value> = serde_json::from_slice(&here.read("runs.json")).unwrap();
    let rows = here.rows("runs.arrow");
    assert_eq!(rows.len(), exported.len());
    for (row, exported) in rows.iter().zip(&exported) {
        for (column, value) in exported.as_object().unwrap() {
            // Findings are not stored, and a later release may find more.
            if !["flags", "findings"].contains(&&**column) {
                assert_eq!(&row[column], value, "{column}");
            }
        }
    }
}

#[test]
fn released_requests_and_readings_still_give_their_rows() {
    let here = workspace();
    let requests = codec::requests::decode(here.read("runs.requests.arrow")).unwrap();
    let readings = codec::readings::decode(here.read("runs.readings.arrow")).unwrap();
    let rows = codec::decode(here.read("runs.arrow")).unwrap();
    assert_eq!((requests.len(), readings.len()), (rows.len(), rows.len()));
    for ((row, requests), readings) in rows.rows().zip(&requests).zip(&readings) {
        let mut figures = measure::summarize(&requests.requests, requests.window);
        figures.extend(readings.summarize());
        for field in [
            Field::Successes,
            Field::OutputThroughput,
            Field::TtftP95,
            Field::ItlMedian,
            Field::GapMedian,
            Field::RunningMean,
        ] {
            let (found, stored) = (figures.number(field).unwrap(), row.number(field).unwrap());
            assert!((found - stored).abs() <= stored * 1e-6, "{field:?}: {found}, {stored}");
        }
    }
}

#[test]
fn a_new_run_is_added_to_released_files_and_their_steps_are_kept() {
    let here = workspace();
    let requests = || codec::requests::decode(here.read("runs.requests.arrow")).unwrap();
    let readings = || codec::readings::decode(here.read("runs.readings.arrow")).unwrap();
    let before = (here.rows("runs.arrow"), requests(), readings());
    let (_server, url) = here.simulator("");
    here.run(&format!(
        "run --url {url} --isl 20 --osl 4 --concurrency 1 --requests 2 --warmup 0s \
         --out runs.arrow --append"
    ));
    let steps = before.0.len();
    assert_eq!(here.rows("runs.arrow")[..steps], before.0);
    assert_eq!((requests().len(), readings().len()), (steps + 1, steps + 1));
    assert_eq!((&requests()[..steps], &readings()[..steps]), (&before.1[..], &before.2[..]));
}

#[test]
fn every_released_fingerprint_still_finds_its_row() {
    let here = workspace();
    let open = |file| Dataset::new(codec::decode(here.read(file)).unwrap(), Config::default());
    let datasets = ["runs.arrow", "examples/examples.arrow"].map(|file| (file, open(file)));
    for line in lines(&here, "fingerprints.txt") {
        let [file, row, fingerprint] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let (_, dataset) = datasets.iter().find(|(name, _)| *name == file).unwrap();
        let found = dataset.find_fingerprint(u64::from_str_radix(fingerprint, 16).unwrap());
        assert_eq!(found, Some(row.parse().unwrap()), "{line}");
    }
}
