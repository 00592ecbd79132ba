//! Generated results with the shape of a large team's: 5 accelerators, 8 models, 6 backends and
//! 114 versions. The names and figures are made up.

use servescope_results::formats::codec;
use servescope_results::model::period::DAY;
use servescope_results::model::schema::Family;
use servescope_results::{Field, Record, Table, Value};

use super::Workspace;

const ACCELERATORS: [(&str, f64); 5] = [
    ("Alder-80", 0.7),
    ("Alder-141", 1.0),
    ("Birch-192", 1.9),
    ("Cedar-192", 0.9),
    ("Cedar-288", 1.5),
];
const MODELS: [(&str, f64); 8] = [
    ("example/dense-8b", 5.0),
    ("example/dense-32b", 2.0),
    ("example/dense-70b", 1.0),
    ("example/dense-405b", 0.3),
    ("example/moe-20b", 4.0),
    ("example/moe-120b", 2.2),
    ("example/moe-235b", 1.1),
    ("example/moe-671b", 0.5),
];
const BACKENDS: [&str; 6] = ["heron", "ibis", "jay", "kite", "lark", "merlin"];
const VERSIONS_EACH: usize = 19;
const WORKLOADS: [(i32, i32); 3] = [(1000, 1000), (8000, 1000), (512, 2048)];
const LOADS: [i32; 7] = [1, 10, 25, 50, 100, 300, 650];
const SIZES: [i32; 4] = [8, 4, 2, 1];

/// A result file. Every combination takes 95,760 rows; further rows are the same again at other
/// GPU counts, and then repeats.
pub fn fleet(rows: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut records = (0..rows).map(|number| record(number, &mut random)).peekable();
    let mut parts = Vec::new();
    while records.peek().is_some() {
        parts.push(Table::from_records(&Vec::from_iter(records.by_ref().take(10_000))));
    }
    codec::encode(&Table::concat(&parts)).unwrap()
}

/// Writes a file of five loads into `nights/` for each of this many nights of one deployment.
pub fn nightly_files(here: &Workspace, nights: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for night in 0..nights {
        let started = |step| Value::Time((15_000 + night as i64) * DAY + step as i64 * 60_000);
        let rows =
            (0..5).map(|step| record(step, &mut random).with(Field::StartedAt, started(step)));
        let file = codec::encode(&Table::from_records(&Vec::from_iter(rows))).unwrap();
        here.write(&format!("nights/{night:05}.arrow"), file);
    }
}

fn record(mut number: usize, random: &mut fastrand::Rng) -> Record {
    let mut next = |choices: usize| {
        let choice = number % choices;
        number /= choices;
        choice
    };
    let load = LOADS[next(LOADS.len())];
    let (version, backend) = (next(VERSIONS_EACH), next(BACKENDS.len()));
    let (accelerator, model) = (next(ACCELERATORS.len()), next(MODELS.len()));
    let (isl, osl) = WORKLOADS[next(WORKLOADS.len())];
    let tp = SIZES[next(SIZES.len())];

    // Versions gain slowly, and now and then one is 15% slower.
    let setback = if (version + 3 * backend) % 9 == 0 { 0.85 } else { 1.0 };
    let fit = 0.8 + 0.07 * ((backend + accelerator + model) % 6) as f64;
    let speed = ACCELERATORS[accelerator].1
        * MODELS[model].1
        * fit
        * 1.012_f64.powi(version as i32)
        * setback;
    let streams = f64::from(load);
    let noise = 0.98 + 0.04 * random.f64();
    let itl = (8.0 + streams * (0.1 + f64::from(isl) / 4e4) * 8.0 / f64::from(tp)) / speed * noise;
    let ttft = f64::from(isl) * (0.1 + streams / 150.0) / speed * (0.8 + 0.4 * random.f64());
    let seconds = (ttft + itl * f64::from(osl)) / 1000.0;
    let rps = streams / seconds;
    let has_failed = random.usize(..500) == 0;

    let label = format!("{}-0.{}.0", BACKENDS[backend], version + 1);
    let mut row = Record::default()
        .with(Field::Accelerator, ACCELERATORS[accelerator].0)
        .with(Field::Model, MODELS[model].0)
        .with(Field::ModelId, MODELS[model].0)
        .with(Field::Backend, BACKENDS[backend])
        .with(Field::Version, &*label)
        .with(Field::BackendVersion, &*label)
        .with(Field::RequestType, "chat_completions")
        .with(Field::Isl, isl)
        .with(Field::Osl, osl)
        .with(Field::Tp, tp)
        .with(Field::Gpus, tp)
        .with(Field::Concurrency, load)
        .with(Field::MeasuredConcurrency, streams * 0.99)
        .with(Field::MeasuredRps, rps)
        .with(Field::OutputThroughput, rps * f64::from(osl))
        .with(Field::TotalThroughput, rps * f64::from(isl + osl))
        .with(Field::Power, 550.0 * f64::from(tp))
        .with(Field::Successes, if has_failed { 0 } else { 40 + 4 * load })
        .with(Field::Errors, if has_failed { 900 } else { 0 });
    let medians = [ttft, itl, seconds * 1000.0 / f64::from(osl), seconds, isl.into(), osl.into()];
    for (family, median) in Family::ALL.into_iter().zip(medians) {
        row.set(family.mean, median);
        for &(quantile, field) in family.quantiles {
            row.set(field, median * (0.85 + 0.3 * quantile));
        }
    }
    row
}

/// A table without versions: three models under two workloads, on two accelerators that were measured
/// at different loads. B200 is the faster at every load.
pub fn two_accelerators() -> String {
    let mut table =
        "accelerator,model,backend,isl,osl,gpus,concurrency,output_tok/sec,itl_median\n".to_owned();
    for (model, base_ms) in [("small", 6.0), ("medium", 10.0), ("large", 16.0)] {
        for isl in [1000, 8000] {
            for (accelerator, slowness, loads) in
                [("H200", 1.0, [4, 16, 64, 128]), ("B200", 0.7, [2, 8, 32, 256])]
            {
                for streams in loads.map(f64::from) {
                    let itl_ms = slowness * (base_ms + streams * (0.1 + f64::from(isl) / 4e4));
                    let throughput = 950.0 * streams / itl_ms;
                    table += &format!(
                        "{accelerator},{model},vLLM,{isl},1000,8,{streams},{throughput},{itl_ms}\n"
                    );
                }
            }
        }
    }
    table
}
