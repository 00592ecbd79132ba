//! Answers from results that were gathered unevenly: under several spellings, at few loads, or on
//! different machines.

use servescope_results::analysis::Query;
use servescope_results::analysis::compare::{CompareError, Comparison, Matchup, Verdict};
use servescope_results::analysis::history::{NewestQuery, Request, RequestError, histories};
use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::analysis::plan::{Requirements, plan};
use servescope_results::analysis::standings::standings;
use servescope_results::formats::import;
use servescope_results::model::format;
use servescope_results::{Config, Dataset, Filter, RowId};

const LOADS: [u32; 5] = [1, 8, 32, 64, 128];

/// One deployment's rows. `cells` are its model, accelerator, backend, version and cluster, and
/// `speed` scales throughput up and ITL down.
fn at_loads(cells: &str, speed: f64, loads: &[u32]) -> String {
    let line = |&load: &u32| {
        let itl = (10.0 + 0.25 * f64::from(load)) / speed;
        format!("{cells},1,100,100,{load},{itl},{}\n", f64::from(load) * 1000.0 / itl)
    };
    loads.iter().map(line).collect()
}

fn sweep(cells: &str, speed: f64) -> String {
    at_loads(cells, speed, &LOADS)
}

fn vllm(version: &str, speed: f64, loads: &[u32]) -> String {
    at_loads(&format!("llama,H200,vLLM,{version},"), speed, loads)
}

struct Results {
    dataset: Dataset,
    rows: Vec<RowId>,
}

impl Results {
    fn of(sweeps: &[String]) -> Self {
        Self::configured(sweeps, Config::default())
    }

    fn configured(sweeps: &[String], config: Config) -> Self {
        let headings = "model,accelerator,backend,version,cluster,gpus,isl,osl,concurrency,itl_median,output_tok/sec";
        let csv = format!("{headings}\n{}", sweeps.concat());
        let dataset = Dataset::new(import::read(csv.into()).unwrap().table, config);
        Self { rows: dataset.table().row_ids().collect(), dataset }
    }

    fn ask(&self, baseline: Option<&str>, candidate: &str) -> Result<Comparison, RequestError> {
        Request::new("version", baseline, candidate).answer(&self.dataset, &self.rows)
    }

    fn compare(&self, baseline: Option<&str>, candidate: &str) -> Comparison {
        self.ask(baseline, candidate).unwrap()
    }

    /// Each matchup's name, baseline, number of points and change of throughput.
    fn changes(&self, baseline: Option<&str>, candidate: &str) -> Vec<String> {
        let comparison = self.compare(baseline, candidate);
        let line = |matchup: &Matchup| {
            let (metric, baseline) =
                (&matchup.metrics[0], comparison.baseline_of(&self.dataset, matchup));
            let change = format::change(metric.mean.fraction);
            format!("{} against {baseline} at {}: {change}", matchup.name, metric.points.len())
        };
        comparison.matchups.iter().map(line).collect()
    }

    fn versions(&self) -> Vec<String> {
        let history = histories(&self.dataset, &self.rows).remove(0);
        history.versions.into_iter().map(|version| version.label).collect()
    }

    fn plan_warnings(&self) -> Vec<String> {
        let requirements = Requirements::default();
        plan(&self.dataset, &self.rows, &requirements)[0].warnings(&self.dataset, &requirements)
    }
}

#[test]
fn two_spellings_of_a_release_are_one_version() {
    let results = Results::of(&[
        vllm("0.10.0", 1.0, &LOADS),
        vllm("v0.11.0", 0.8, &LOADS[..2]),
        vllm("vLLM-0.11.0", 0.8, &LOADS[2..]),
        vllm("0.11.0-tuned", 0.8, &LOADS),
        sweep("llama,H200,sglang,v0.11.0,", 1.0),
    ]);
    assert_eq!(results.versions(), ["0.10.0", "vLLM-0.11.0", "0.11.0-tuned"]);
    assert_eq!(standings(&results.dataset, &results.rows).deployments.len(), 4);
    for spelling in ["v0.11.0", "vLLM-0.11.0"] {
        for baseline in [None, Some("0.10.0")] {
            assert_eq!(
                results.changes(baseline, spelling),
                ["llama, 100/100, H200 against 0.10.0 at 5: -20.0%"]
            );
        }
        let filter = Filter::from_iter([("version", spelling), ("backend", "vllm")]);
        assert_eq!(filter.rows(&results.dataset), [5, 6, 7, 8, 9]);
        assert!(filter.mistakes(&results.dataset).is_empty());
    }
    assert_eq!(
        results.ask(Some("v0.11.0"), "vLLM-0.11.0").unwrap_err(),
        CompareError::SameValue("vLLM-0.11.0".into()).into()
    );
}

#[test]
fn a_rerun_that_is_declared_under_one_spelling_joins_them_all() {
    let config =
        Config { reruns: [("v1.0".into(), vec!["again".into()])].into(), ..Config::default() };
    let sweeps = ["vLLM-1.0.0", "v1.0", "again", "1.1"].map(|label| vllm(label, 1.0, &LOADS));
    let results = Results::configured(&sweeps, config);
    assert_eq!(results.versions(), ["v1.0", "1.1"]);
    assert_eq!(results.compare(Some("vLLM-1.0.0"), "1.1").matchups[0].rows.baseline.len(), 15);
}

#[test]
fn a_smoke_test_is_the_baseline_only_at_its_own_load() {
    let results = Results::of(&[
        vllm("1.0", 1.0, &LOADS),
        vllm("1.1", 1.0, &[1]),
        vllm("1.2", 1.0, &[1]),
        vllm("1.2", 0.7, &[8, 32, 64, 128, 256]),
    ]);
    assert_eq!(
        results.changes(None, "1.2"),
        [
            "llama, 100/100, H200 against 1.1 at 1: 0.0%",
            "llama, 100/100, H200 against 1.0 at 4: -30.0%"
        ]
    );
    let on_overview =
        NewestQuery.answer(&results.dataset, &results.rows).compared.remove(0).changes;
    assert_eq!(on_overview.verdict(), Verdict::Regression);
    let left_out = |baseline, candidate| results.compare(baseline, candidate).coverage().unwrap();
    assert_eq!(
        left_out(None, "1.2"),
        "The verdict leaves out 1 run of the candidate, which could not be compared."
    );
    assert!(left_out(Some("1.1"), "1.2").contains("leaves out 5 runs of the candidate,"));
    assert!(left_out(None, "1.1").contains("leaves out 4 runs of the baseline,"));
}

#[test]
fn a_smoke_test_hides_nothing_where_the_loads_differ_too() {
    for (smoke, newest) in [(2, LOADS), (1, [1, 4, 16, 48, 100]), (2, [3, 4, 16, 48, 100])] {
        let results = Results::of(&[
            vllm("1.0", 1.0, &LOADS),
            vllm("1.1", 0.7, &[smoke]),
            vllm("1.2", 0.7, &newest),
        ]);
        assert_eq!(results.compare(None, "1.2").verdict, Verdict::Regression, "{newest:?}");
    }
}

#[test]
fn a_whole_sweep_at_other_loads_stays_the_baseline() {
    let results = Results::of(&[
        vllm("1.0", 0.5, &[4, 16, 48]),
        vllm("1.1", 1.0, &LOADS),
        vllm("1.2", 1.0, &[4, 16, 48]),
    ]);
    assert_eq!(results.compare(None, "1.2").question.baseline, "1.1");
}

#[test]
fn two_releases_are_never_compared_across_accelerators() {
    for (backend, old, new) in [("vllm", "0.10.0", "0.11.0"), ("", "vLLM-0.10.0", "v0.11.0")] {
        let results = Results::of(&[
            sweep(&format!("llama,H200,{backend},{old},"), 1.0),
            sweep(&format!("llama,B200,{backend},{new},"), 2.0),
        ]);
        let comparison = results.compare(Some(old), new);
        assert!(comparison.matchups.is_empty() && !comparison.passes_gate());
        assert_eq!(results.ask(None, new).unwrap_err(), RequestError::NothingEarlier(new.into()));
    }
}

#[test]
fn other_labels_cross_accelerators_whatever_another_model_ran() {
    for (old, new) in [("before", "later"), ("0.11.0-first", "0.11.0-second")] {
        let on = |model, accelerator, label, speed| {
            sweep(&format!("{model},{accelerator},vllm,{label},"), speed)
        };
        let sweeps = [
            on("llama", "H200", old, 1.0),
            on("llama", "B200", new, 2.0),
            on("qwen", "H200", old, 1.0),
            on("qwen", "H200", new, 1.0),
        ];
        for sweeps in [&sweeps[..2], &sweeps] {
            assert_eq!(
                Results::of(sweeps).changes(Some(old), new)[0],
                format!("llama, 100/100, H200 → B200 against {old} at 5: +100.0%")
            );
        }
        // Nobody named this baseline, so nobody asked about accelerators.
        let results = Results::of(&sweeps);
        assert_eq!(
            results.changes(None, new),
            [format!("qwen, 100/100, H200 against {old} at 5: 0.0%")]
        );
    }
}

#[test]
fn a_users_column_that_varies_on_one_side_splits_the_matchups() {
    let on =
        |version, cluster, speed| sweep(&format!("llama,H200,vllm,{version},{cluster}"), speed);
    let results =
        Results::of(&[on("1.0", "east", 1.0), on("1.1", "east", 0.8), on("1.1", "west", 1.3)]);
    assert_eq!(
        results.changes(None, "1.1"),
        ["llama, 100/100, H200, cluster east against 1.0 at 5: -20.0%"]
    );
    assert_eq!(
        results.changes(Some("1.1"), "1.0"),
        ["llama, 100/100, H200, cluster east against 1.1 at 5: +25.0%"]
    );
    assert!(results.compare(None, "1.1").coverage().unwrap().contains("5 runs of the candidate"));
    let is_warned =
        |warning: &String| warning.starts_with("Runs that differ in cluster (east and west)");
    assert!(results.plan_warnings().iter().any(is_warned));

    let unshared = Results::of(&[on("1.0", "east", 1.0), on("1.1", "west", 0.8)]);
    assert_eq!(unshared.changes(None, "1.1"), ["llama, 100/100, H200 against 1.0 at 5: -20.0%"]);
    assert!(unshared.plan_warnings().is_empty());
}

#[test]
fn a_users_column_that_only_names_the_load_splits_nothing() {
    let steps =
        [("1.0", "light", 1), ("1.0", "heavy", 64), ("1.1", "light", 1), ("1.1", "heavy", 64)];
    let results = Results::of(&steps.map(|(version, name, load)| {
        at_loads(&format!("llama,H200,vllm,{version},{name}"), 1.0, &[load])
    }));
    assert_eq!(results.changes(None, "1.1"), ["llama, 100/100, H200 against 1.0 at 2: 0.0%"]);
    assert!(results.plan_warnings().is_empty());
}

#[test]
fn a_loss_that_only_the_shared_allowance_excuses_is_named() {
    let mut sweeps = vec![vllm("1.0", 1.0, &LOADS), vllm("1.1", 0.935, &LOADS)];
    assert_eq!(Results::of(&sweeps).compare(None, "1.1").verdict, Verdict::Regression);
    for model in 0..40 {
        sweeps.extend(
            ["1.0", "1.1"].map(|version| sweep(&format!("m{model},H200,vLLM,{version},"), 1.0)),
        );
    }
    let results = Results::of(&sweeps);
    let comparison = results.compare(None, "1.1");
    assert_eq!((comparison.verdict, comparison.passes_gate()), (Verdict::Inconclusive, true));
    let caution = comparison.matchups[0].cautions(&results.dataset).remove(0);
    for words in [comparison.headline(), comparison.plain_words(), caution] {
        assert!(
            words.contains("(llama, 100/100, H200). Judged alone, that would be a Regression"),
            "{words}"
        );
    }
    assert!(comparison.matchups[1..].iter().all(|matchup| matchup.loss_if_alone.is_none()));
}

#[test]
fn no_lead_is_claimed_over_a_rival_that_was_only_lightly_loaded() {
    let against = |rival: String| {
        let results = Results::of(&[sweep("llama,H200,vllm,1.0,", 1.0), rival]);
        let leader = LeadersQuery { speed: 20.0 }.answer(&results.dataset, &results.rows).remove(0);
        let lead = leader.advice.measured.as_ref().unwrap().lead(&results.dataset, 20.0).unwrap();
        let warnings =
            leader.advice.warnings(&results.dataset, &LeadersQuery { speed: 20.0 }.question());
        (lead.is_real, warnings, results)
    };
    let (is_real, warnings, results) = against(at_loads("llama,B200,vllm,1.0,", 2.0, &[1, 8]));
    assert!(!is_real);
    assert_eq!(
        warnings,
        [
            "A rival may do better at a load that was not measured: B200 · vllm · 1.0 above concurrency 8."
        ]
    );
    assert!(!standings(&results.dataset, &results.rows).is_settled(0));

    let (_, _, results) = against(sweep("llama,B200,vllm,1.0,", 0.5));
    assert!(standings(&results.dataset, &results.rows).is_settled(0));

    let saturated =
        "llama,B200,vllm,1.0,,1,100,100,4,5,800\nllama,B200,vllm,1.0,,1,100,100,8,10,800\n";
    for rival in [sweep("llama,B200,vllm,1.0,", 0.5), saturated.to_owned()] {
        let (is_real, warnings, _) = against(rival);
        assert!(is_real && warnings.is_empty(), "{warnings:?}");
    }
}

#[test]
fn a_lead_over_a_finished_rival_stands_and_excepts_the_unfinished_one() {
    let results = Results::of(&[
        sweep("llama,H200,vllm,1.0,", 1.0),
        sweep("llama,H100,vllm,1.0,", 0.9),
        at_loads("llama,B200,vllm,1.0,", 2.0, &[1]),
    ]);
    let leader = LeadersQuery { speed: 20.0 }.answer(&results.dataset, &results.rows).remove(0);
    let lead = leader.advice.measured.unwrap().lead(&results.dataset, 20.0).unwrap();
    assert!(lead.is_real && lead.has_unfinished_rivals);
    assert_eq!(format::change(lead.fraction), "+11.1%");
}

#[test]
fn a_failure_in_plain_words_names_its_model() {
    let broken = "llama,H200,vLLM,1.1,,1,100,100,8,,\n".to_owned();
    let results = Results::of(&[vllm("1.0", 1.0, &[1, 8]), vllm("1.1", 1.0, &[1]), broken]);
    assert_eq!(
        results.compare(None, "1.1").plain_words(),
        "It fails in 1 case that the earlier one handled (llama, 100/100, H200)."
    );
}

#[test]
fn a_change_too_small_to_print_is_not_real() {
    let repeats = [("1.0", 1.0), ("1.0", 1.000_001), ("1.1", 1.000_3), ("1.1", 1.000_301)];
    let results = Results::of(&repeats.map(|(version, speed)| vllm(version, speed, &LOADS)));
    let comparison = results.compare(None, "1.1");
    let metric = &comparison.matchups[0].metrics[0];
    assert!(metric.is_noise_known);
    assert_eq!(
        (&*format::change(metric.mean.fraction), metric.mean.judgement()),
        ("0.0%", "within noise")
    );
}

#[test]
fn one_shared_load_hides_no_slowdown_at_the_others() {
    let with_speed = |speed| {
        let old = vllm("0.9.0", 1.0, &[1, 16, 64, 128]);
        Results::of(&[old, vllm("0.10.0", 1.0, &[1]), vllm("0.10.0", speed, &[20, 50, 100])])
    };
    for baseline in [None, Some("0.9.0")] {
        let slower = with_speed(0.6).compare(baseline, "0.10.0");
        let verdicts = Vec::from_iter(slower.matchups.iter().map(|m| (&*m.name, m.verdict)));
        assert_eq!(
            verdicts,
            [
                ("llama, 100/100, H200", Verdict::NoChange),
                ("llama, 100/100, H200, unshared loads", Verdict::Regression)
            ]
        );
        assert!(
            slower.plain_words().starts_with("At the same speed for each user, output per GPU")
        );
        assert_eq!(slower.runs_left_out().baseline, 0);
        assert!(with_speed(1.0).compare(baseline, "0.10.0").passes_gate());
    }
}

#[test]
fn unshared_loads_between_the_pairs_or_on_one_side_need_no_second_matchup() {
    for loads in [&[1, 20, 128][..], &[1, 8, 32, 64, 128, 256], &[1]] {
        let results = Results::of(&[vllm("0.9.0", 1.0, &LOADS), vllm("0.10.0", 1.0, loads)]);
        assert_eq!(results.compare(None, "0.10.0").matchups.len(), 1, "{loads:?}");
    }
}
