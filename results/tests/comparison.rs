//! Comparisons of made-up sweeps.

mod common;

use common::{LOADS, ask, old_to_new, step};
use servescope_results::analysis::compare::{Method, Place, Question, Verdict, compare};
use servescope_results::dataset::config::RowRule;
use servescope_results::formats::import;
use servescope_results::{Config, Dataset, Field, Record, Table, Value};

fn sweep(version: &str, speed: f64) -> Vec<Record> {
    LOADS.map(|load| step(version, load, speed)).to_vec()
}

fn with<'a>(rows: Vec<Record>, field: Field, value: impl Into<Value<'a>> + Copy) -> Vec<Record> {
    rows.into_iter().map(|row| row.with(field, value)).collect()
}

/// Three sweeps that lie `spread` apart.
fn repeated(version: &str, speed: f64, spread: f64) -> Vec<Record> {
    [-spread, 0.0, spread]
        .into_iter()
        .flat_map(|offset| sweep(version, speed * (1.0 + offset)))
        .collect()
}

#[test]
fn each_verdict_has_its_case() {
    let crossing = LOADS.map(|load| step("new", load, if load == 1 { 0.8 } else { 1.2 })).to_vec();
    for (new, verdict, passes) in [
        (sweep("new", 0.9), Verdict::Regression, false),
        (sweep("new", 1.1), Verdict::Improvement, true),
        (crossing, Verdict::Mixed, false),
        (sweep("new", 0.98), Verdict::NoChange, true),
        (vec![step("new", 8, 0.94)], Verdict::Inconclusive, true),
        (with(sweep("new", 1.0), Field::Isl, 8000), Verdict::Inconclusive, false),
        (with(sweep("new", 1.0), Field::Simulated, true), Verdict::Inconclusive, false),
    ] {
        let comparison = old_to_new(&[sweep("old", 1.0), new].concat());
        assert_eq!((comparison.verdict, comparison.passes_gate()), (verdict, passes));
    }
}

#[test]
fn the_mean_is_geometric_and_a_load_without_a_partner_is_named() {
    let comparison =
        old_to_new(&[sweep("old", 1.0), vec![step("new", 1, 2.0), step("new", 8, 0.5)]].concat());
    let throughput = &comparison.matchups[0].metrics[0];
    assert!(throughput.mean.fraction.abs() < 1e-12);
    assert!(
        (throughput.range().0 + 0.5).abs() < 1e-12 && (throughput.range().1 - 1.0).abs() < 1e-12
    );
    assert_eq!(comparison.unpartnered[0].loads, "concurrency 32, 64 and 128");
}

#[test]
fn repeats_decide_what_is_real_and_the_threshold_what_is_big() {
    let verdict = |speed, spread| {
        old_to_new(&[repeated("old", 1.0, spread), repeated("new", speed, spread)].concat())
    };
    assert_eq!(verdict(0.97, 0.002).verdict, Verdict::Regression);
    assert_eq!(verdict(0.9, 0.15).verdict, Verdict::Inconclusive);
    let small = verdict(0.99, 0.001);
    assert_eq!((small.verdict, small.is_noise_unknown()), (Verdict::NoChange, false));
    assert_eq!(small.matchups[0].metrics[0].mean.judgement(), "real but small");
}

#[test]
fn one_run_given_twice_is_no_repeat() {
    let comparison =
        old_to_new(&[sweep("old", 1.0), sweep("old", 1.0), sweep("new", 0.97)].concat());
    assert!(comparison.is_noise_unknown() && comparison.passes_gate());
}

#[test]
fn ttft_decides_only_when_asked_for_or_repeated() {
    let once = [
        with(sweep("old", 1.0), Field::TtftP95, 100.0),
        with(sweep("new", 1.0), Field::TtftP95, 300.0),
    ]
    .concat();
    assert_eq!(old_to_new(&once).verdict, Verdict::NoChange);
    let asking =
        |field| Question { metrics: vec![field], ..Question::new("version", "old", "new") };
    assert_eq!(ask(&once, Config::default(), &asking(Field::TtftP95)).verdict, Verdict::Regression);
    assert!(
        !ask(&once, Config::default(), &asking(Field::TpotP99)).passes_gate(),
        "it was never measured"
    );

    let again = with(sweep("old", 1.001), Field::TtftP95, 104.0);
    assert_eq!(old_to_new(&[once, again].concat()).verdict, Verdict::Regression);
}

#[test]
fn a_candidate_that_fails_where_the_baseline_worked_fails_the_gate_unless_excluded() {
    let counted = |rows, successes, errors| {
        with(with(rows, Field::Successes, successes), Field::Errors, errors)
    };
    for (successes, errors, reason) in
        [(0, 900, "No request succeeded"), (970, 30, "3.0% of requests failed")]
    {
        let mut rows = counted([sweep("old", 1.0), sweep("new", 1.0)].concat(), 1000, 0);
        rows[9] = counted(vec![rows[9].clone()], successes, errors).remove(0);
        let comparison = old_to_new(&rows);
        assert!(!comparison.passes_gate() && comparison.failures[0].reason.starts_with(reason));

        let filter = [("version", "new"), ("concurrency", "128")].into_iter().collect();
        let rule =
            RowRule { filter, exclude: Some("the node rebooted".into()), ..RowRule::default() };
        let config = Config { rows: vec![rule], ..Config::default() };
        assert!(ask(&rows, config, &Question::new("version", "old", "new")).passes_gate());
    }
}

#[test]
fn a_better_accelerator_or_configuration_cannot_hide_a_regression_on_another() {
    for (field, value) in
        [(Field::Accelerator, Value::from("B200")), (Field::Precision, "fp4".into())]
    {
        let fast = [sweep("old", 3.0), sweep("new", 3.0)]
            .concat()
            .into_iter()
            .map(|row| row.with(field, value.clone()));
        let comparison =
            old_to_new(&[fast.collect(), sweep("old", 1.0), sweep("new", 0.8)].concat());
        let mut verdicts: Vec<_> =
            comparison.matchups.iter().map(|matchup| matchup.verdict.label()).collect();
        verdicts.sort_unstable();
        assert_eq!(verdicts, ["No change", "Regression"]);
    }
}

#[test]
fn sides_of_different_size_are_compared_per_gpu() {
    let rows = [sweep("old", 1.0), with(sweep("new", 1.0), Field::Tp, 4)].concat();
    let (comparison, dataset) =
        (old_to_new(&rows), Dataset::new(Table::from_records(&rows), Config::default()));
    let matchup = &comparison.matchups[0];
    assert_eq!(
        (matchup.method, matchup.metrics[0].field),
        (Method::Frontier("the GPU counts differ"), Field::OutputPerGpu)
    );
    assert!((matchup.metrics[0].mean.fraction - 1.0).abs() < 1e-12);
    assert!(matchup.cautions(&dataset)[0].contains("only inferred from tp"));
}

#[test]
fn frontiers_are_interpolated_inside_their_overlap_only() {
    let new = [4, 16, 48, 500].map(|load| step("new", load, 1.0)).to_vec();
    let comparison = old_to_new(&[sweep("old", 1.0), new].concat());
    assert!(comparison.passes_gate(), "{}", comparison.headline());
    let points = &comparison.matchups[0].metrics[0].points;
    assert_eq!(points.len(), 7, "all but the baseline's fastest and the candidate's slowest");
    assert!(
        points
            .iter()
            .all(|point| matches!(point.place, Place::Interactivity { is_interpolated: true, .. }))
    );
    let left_out: Vec<&str> = comparison.unpartnered.iter().map(|rows| &*rows.loads).collect();
    assert_eq!(left_out, ["concurrency 1", "concurrency 500"]);
}

#[test]
fn frontiers_that_do_not_meet_give_a_verdict_only_if_one_is_ahead_on_both_axes() {
    let slower = old_to_new(&[step("old", 8, 1.0), step("new", 9, 0.3)]);
    assert_eq!(
        (slower.verdict, &slower.matchups[0].metrics[0].points[0].place),
        (Verdict::Regression, &Place::NearestEnds)
    );
    assert!(slower.unpartnered.is_empty(), "both runs were compared");
    let traded = old_to_new(&[step("old", 8, 1.0), step("new", 64, 1.0)]);
    assert_eq!((traded.verdict, traded.passes_gate()), (Verdict::Inconclusive, false));
}

#[test]
fn declared_reruns_give_noise_and_checkpoints_of_one_model_pair() {
    let rerun = with(sweep("old-again", 1.002), Field::PrefixCaching, false);
    let rows =
        [sweep("old", 1.0), rerun, with(sweep("new", 0.96), Field::Model, "llama-fp8")].concat();
    let config = Config {
        reruns: [("old".into(), vec!["old-again".into()])].into(),
        models: [("llama".into(), vec!["llama-fp8".into()])].into(),
        ..Config::default()
    };
    let dataset = Dataset::new(Table::from_records(&rows), config.clone());
    let comparison = ask(&rows, config, &Question::new("version", "old", "new"));
    assert_eq!(
        (comparison.verdict, comparison.matchups[0].method),
        (Verdict::Regression, Method::Paired)
    );
    assert!(
        comparison.matchups[0]
            .differences(&dataset, "version")
            .iter()
            .any(|difference| difference.values.candidate == "llama-fp8")
    );
}

#[test]
fn any_column_can_be_compared() {
    let rows = [sweep("old", 1.0), with(sweep("old", 0.5), Field::Isl, 8000)].concat();
    for (by, baseline, candidate) in
        [("isl", "1000", "8000"), ("workload", "1000/1000", "8000/1000"), ("concurrency", "8", "1")]
    {
        let comparison = ask(&rows, Config::default(), &Question::new(by, baseline, candidate));
        assert!(comparison.matchups[0].metrics[0].mean.fraction < -0.49, "{by}");
    }
}

#[test]
fn one_odd_repeat_does_not_blind_the_gate() {
    let rows = [sweep("old", 1.0), sweep("new", 0.7), vec![step("new", 64, 0.55)]].concat();
    assert_eq!(old_to_new(&rows).verdict, Verdict::Regression);
}

#[test]
fn configurations_are_still_paired_when_a_setting_changed_with_the_version() {
    let version = |name, large_speed, max_num_seqs| {
        with(
            [sweep(name, large_speed), with(sweep(name, 1.0), Field::Tp, 4)].concat(),
            Field::MaxNumSeqs,
            max_num_seqs,
        )
    };
    assert_eq!(
        old_to_new(&[version("old", 1.0, 256), version("new", 0.5, 512)].concat()).verdict,
        Verdict::Regression
    );
}

#[test]
fn a_failure_a_collapse_or_an_empty_row_between_the_baselines_loads_fails_the_gate() {
    let healthy = step("new", 100, 1.0);
    for (broken, reason) in [
        (healthy.clone().with(Field::Successes, 0), "No request finished"),
        (step("new", 100, 0.3), "Throughput collapses"),
        (
            healthy.with(Field::OutputThroughput, Value::Null).with(Field::ItlMedian, Value::Null),
            "The row holds no",
        ),
    ] {
        let comparison = old_to_new(
            &[sweep("old", 1.0), vec![step("new", 4, 1.0), step("new", 48, 1.0), broken]].concat(),
        );
        assert!(
            !comparison.passes_gate() && comparison.failures[0].reason.starts_with(reason),
            "{reason}"
        );
    }
}

#[test]
fn a_users_own_column_keeps_unlike_rows_from_passing_for_repeats() {
    let csv = "version,concurrency,output_tok/sec,dataset\nold,8,1000,code\nold,8,500,chat\nnew,8,700,code\nnew,8,500,chat\n";
    let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
    let comparison =
        compare(&dataset, &[0, 1, 2, 3], &Question::new("version", "old", "new")).unwrap();
    assert_eq!(
        Vec::from_iter(comparison.matchups.iter().map(|m| m.verdict)),
        [Verdict::NoChange, Verdict::Regression]
    );
}

#[test]
fn a_fall_too_small_to_prove_is_not_called_no_change() {
    let comparison = old_to_new(&[sweep("old", 1.0), sweep("new", 0.955)].concat());
    assert_eq!(
        comparison.headline(),
        "Inconclusive: Output throughput -4.5% on average (llama, 1000/1000, H200). The noise is \
         too large to tell. Repeat the runs."
    );
    assert!(comparison.passes_gate());
}

#[test]
fn a_caution_shows_wherever_its_row_bends_the_figures() {
    let disturbed = |row: Record| row.with(Field::OtherTraffic, 40.0);
    let between_loads = [4, 16, 48].map(|load| step("new", load, 1.0)).to_vec();
    let only_itl = step("old", 16, 1.0).with(Field::OutputThroughput, Value::Null);
    for (case, rows) in [
        ("a repeat", [sweep("new", 1.0), vec![disturbed(step("old", 8, 0.9))]]),
        (
            "a point without throughput",
            [between_loads.clone(), vec![disturbed(only_itl), step("new", 8, 1.0)]],
        ),
        ("a repeat on a frontier", [between_loads.clone(), vec![disturbed(step("old", 8, 0.9))]]),
        ("behind a frontier", [between_loads, vec![disturbed(step("old", 20, 0.2))]]),
    ] {
        let rows = [sweep("old", 1.0), rows.concat()].concat();
        let dataset = Dataset::new(Table::from_records(&rows), Config::default());
        let comparison = old_to_new(&rows);
        assert_eq!(
            comparison.caution(&dataset).as_deref(),
            Some("1 compared run has a caution that can bend this result: other traffic."),
            "{case}"
        );
        assert!(comparison.matchups[0].cautions(&dataset)[0].contains("were not ours"), "{case}");
    }
}

#[test]
fn a_thin_tail_stands_beside_the_verdict_only_if_its_metric_decides() {
    let rows = [step("old", 1, 1.0), step("new", 1, 1.0)].to_vec();
    let rows = with(with(rows, Field::TtftP95, 100.0), Field::Successes, 10);
    let dataset = Dataset::new(Table::from_records(&rows), Config::default());
    for (metrics, is_shown) in [(vec![], false), (vec![Field::TtftP95], true)] {
        let question = Question { metrics, ..Question::new("version", "old", "new") };
        let comparison = ask(&rows, Config::default(), &question);
        assert_eq!(comparison.caution(&dataset).is_some(), is_shown);
        assert_eq!(comparison.matchups[0].cautions(&dataset).len(), 2);
    }
}

#[test]
fn a_run_that_can_fake_a_gain_gives_no_improvement_and_hides_no_loss() {
    let frozen = [(Field::Frozen, 5.0), (Field::Duration, 14.0)];
    let untimed = [
        (Field::Overdue, 0.0),
        (Field::LatencyMean, 14.0),
        (Field::TpotMean, 4.0),
        (Field::OutputTokensMean, 1000.0),
    ];
    for (flaw, title) in [
        (&frozen[..], "server froze"),
        (&[(Field::Drift, 100.0)], "speed drifted"),
        (&untimed, "untimed tail"),
    ] {
        for flawed_side in [0, 1] {
            let rows = |speed| {
                let mut rows = vec![step("old", 8, 1.0), step("new", 8, speed)];
                for &(field, value) in flaw {
                    rows[flawed_side] = rows[flawed_side].clone().with(field, value);
                }
                rows
            };
            let gain = old_to_new(&rows(1.2));
            assert_eq!(
                gain.headline(),
                "Inconclusive: Output throughput +20% at concurrency 8 (llama, 1000/1000, H200), \
                 but a compared run was unsteady or not fully timed, which can fake a gain. \
                 Measure that run again."
            );
            assert_eq!(gain.matchups[0].metrics[0].mean.judgement(), "in doubt");
            let dataset = Dataset::new(Table::from_records(&rows(1.2)), Config::default());
            assert!(gain.caution(&dataset).unwrap().contains(title), "{title}");
            assert_eq!(old_to_new(&rows(0.8)).verdict, Verdict::Regression);
        }
    }
}

#[test]
fn a_flawed_run_puts_only_its_own_matchup_in_doubt() {
    let flawed = [with(sweep("old", 1.0), Field::Drift, 100.0), sweep("new", 2.0)].concat();
    let sound = with([sweep("old", 1.0), sweep("new", 1.2)].concat(), Field::Model, "qwen");
    let comparison = old_to_new(&[flawed, sound].concat());
    assert_eq!(
        Vec::from_iter(comparison.matchups.iter().map(|matchup| matchup.verdict)),
        [Verdict::Inconclusive, Verdict::Improvement]
    );
    assert!(comparison.headline().starts_with("Improvement: Output throughput +20%"));
}

#[test]
fn warm_ups_that_lasted_until_steady_do_not_differ() {
    let warm_ups = |is_new_until_steady: bool| {
        let rows = [("old", 12.0, true), ("new", 31.0, is_new_until_steady)].map(
            |(version, seconds, until_steady)| {
                (step(version, 8, 1.0).with(Field::Warmup, seconds))
                    .with(Field::WarmedUntilSteady, until_steady)
            },
        );
        let dataset = Dataset::new(Table::from_records(&rows), Config::default());
        let differences = old_to_new(&rows).matchups[0].differences(&dataset, "version");
        Vec::from_iter(differences.into_iter().map(|d| [d.values.baseline, d.values.candidate]))
    };
    assert!(warm_ups(true).is_empty());
    assert_eq!(warm_ups(false), [["until steady", "31 s"]]);
}

/// Any step that searched all loads for each load would take many minutes here.
#[test]
fn tens_of_thousands_of_loads_are_compared() {
    const COUNT: i32 = 50_000;
    for candidate_offset in [0, 1] {
        let mut csv = "version,concurrency,output_tok/sec,itl_median\n".to_owned();
        for (version, offset) in [("old", 0), ("new", candidate_offset)] {
            for load in (1..=COUNT).map(|step| 2 * step + offset) {
                let itl = 10.0 + f64::from(load) / 1000.0;
                csv += &format!("{version},{load},{},{itl}\n", f64::from(load) * 1000.0 / itl);
            }
        }
        let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
        let rows = Vec::from_iter(dataset.table().row_ids());
        let comparison = compare(&dataset, &rows, &Question::new("version", "old", "new")).unwrap();
        let places = if candidate_offset == 0 { COUNT } else { 2 * COUNT - 2 };
        assert_eq!(comparison.matchups[0].lines().len(), places as usize);
        assert!(comparison.passes_gate());
    }
}

#[test]
fn frontiers_are_drawn_as_they_are_read_and_a_gap_is_blamed_on_the_loads() {
    let csv = "backend,gpus,concurrency,output_tok/sec,itl_median\n\
        a,2,8,560,13\na,2,32,2000,18\na,2,128,3500,35\nb,4,16,1120,13\nb,4,256,7000,35\n";
    let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
    let comparison =
        compare(&dataset, &[0, 1, 2, 3, 4], &Question::new("backend", "a", "b")).unwrap();
    let headline = comparison.headline();
    assert!(headline.starts_with("Inconclusive: Throughput per GPU at equal interactivity -"));
    assert!(headline.ends_with("at more loads, and repeat the runs."), "{headline}");

    let matchup = &comparison.matchups[0];
    let (speed, read) = (1000.0 / 18.0, matchup.metrics[0].points[1].values.candidate);
    let path = matchup.curves(&dataset).sides.candidate.path;
    let after = path.partition_point(|&(x, _)| x < speed);
    let ((x0, y0), (x1, y1)) = (path[after - 1], path[after]);
    let drawn = y0 + (y1 - y0) * (speed - x0) / (x1 - x0);
    assert!((drawn / read - 1.0).abs() < 0.005, "{drawn} is drawn for {read}");
}
