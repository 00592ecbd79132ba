//! lm-evaluation-harness's `results_*.json`. It gives one row, with a score for each task.

use serde_json::Value as Json;

use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all, with_version};
use crate::formats::import::{ImportError, Warnings};
use crate::model::format;
use crate::model::quality::Score;
use crate::model::schema::Field;
use crate::model::table::Record;

const TOOL: &str = "lm-evaluation-harness";

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["results", "n-shot", "versions"]),
        read,
    }),
    side_files: &[SideFile {
        sign: Sign::Json(|json| has_all(json, &["doc_id", "resps"])),
        what: "lm-evaluation-harness's samples",
        instead: "the results_*.json beside it",
    }],
};

/// The metrics that are a share of right answers. A task is scored by the first that it has.
const SHARES: [&str; 8] = [
    "exact_match",
    "acc_norm",
    "acc",
    "pass@1",
    "pass_at_1",
    "prompt_level_strict_acc",
    "math_verify",
    "em",
];

fn read(json: &Json, line: u64, _: &mut Warnings) -> Rows {
    let results = json["results"].as_object().into_iter().flatten();
    let has_score = |task: &str| share(&json["results"][task]).is_some();
    let is_counted_in_a_group = |task: &str| parents(json, task).into_iter().any(has_score);
    let (mut tasks, mut unscored) = (Vec::new(), Vec::new());
    for (task, metrics) in results.filter(|(task, _)| !is_counted_in_a_group(task)) {
        match share(metrics).zip(questions(json, task, 0)) {
            Some(((metric, share), questions)) => {
                let shots =
                    json["n-shot"][task].as_u64().map_or(String::new(), |n| format!(" {n}-shot"));
                let name = format!("{task}{shots} {}", metric.trim_end_matches(",none"));
                tasks.push(Score { name: name.replace([',', ';'], " "), share, questions });
            }
            None if subtasks(json, task).next().is_none() => unscored.push(task),
            None => {}
        }
    }
    if tasks.is_empty() {
        let problem = "no task has both a share of right answers, such as exact_match or acc, and a count \
                       under n-samples. Evaluate such a task with version 0.4.3 or later";
        return Err(ImportError::Line { line, problem: problem.to_owned() });
    }
    let (mean, list) = Score::as_columns(&tasks);
    let note = (!unscored.is_empty()).then(|| {
        format!(
            "These tasks have no share of right answers, and are left out: {}.",
            format::list(&unscored)
        )
    });
    Ok(vec![
        Record::default()
            .with(Field::Model, json["model_name"].as_str().filter(|name| !name.is_empty()))
            .with(Field::SourceTool, with_version(TOOL, &json["lm_eval_version"]))
            .with(Field::EvalScore, mean)
            .with(Field::EvalTasks, list)
            .with(Field::Notes, note),
    ])
}

/// A metric's key is its name and a filter. Of GSM8K's two, the flexible one is taken, because chat
/// models seldom write the strict form.
fn share(metrics: &Json) -> Option<(&str, f64)> {
    let of_kind = |name: &str| {
        let found = metrics.as_object()?.iter().filter_map(|(key, value)| {
            let share = value.as_f64().filter(|share| (0.0..=1.0).contains(share))?;
            (key.split(',').next() == Some(name)).then_some((key.as_str(), share))
        });
        found.min_by_key(|(key, _)| (!key.contains("flexible"), *key))
    };
    SHARES.into_iter().find_map(of_kind)
}

fn subtasks<'a>(json: &'a Json, group: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    json["group_subtasks"][group].as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// Groups are nested two or three deep. The limit only ends a loop in a damaged file.
const DEEPEST_GROUP: usize = 6;

fn parents<'a>(json: &'a Json, task: &str) -> Vec<&'a str> {
    let groups = || json["group_subtasks"].as_object().into_iter().flat_map(|groups| groups.keys());
    let parent = |task: &str| {
        groups().find(|group| subtasks(json, group).any(|it| it == task)).map(String::as_str)
    };
    std::iter::successors(parent(task), |group| parent(group)).take(DEEPEST_GROUP).collect()
}

fn questions(json: &Json, task: &str, depth: usize) -> Option<f64> {
    let of_subtasks = || {
        let counts = subtasks(json, task).take_while(|_| depth < DEEPEST_GROUP);
        counts.map(|subtask| questions(json, subtask, depth + 1)).sum()
    };
    json["n-samples"][task]["effective"].as_f64().or_else(of_subtasks).filter(|&count| count > 0.0)
}
