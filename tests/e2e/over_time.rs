//! Nightly runs: measuring again, alerts, and their story in the dashboard.

use serde_json::{Value, json};

use crate::support::{Workspace, assert_contains, repository};

fn with_nights() -> Workspace {
    let here = Workspace::new();
    here.write("nights.csv", std::fs::read(repository("docs/examples/nights.csv")).unwrap());
    here
}

#[test]
fn a_campaign_says_when_it_had_nothing_to_do_and_again_measures_anew() {
    let here = Workspace::new();
    let (_server, url) = here.simulator("");
    let workload =
        "[[workload]]\nisl = 20\nosl = 5\nrequests = 40\nwarmup = 0\nconcurrency = [4, 8]";
    here.write(
        "campaign.toml",
        format!("[[deployment]]\nlabel = 'nightly'\nurl = '{url}'\n{workload}"),
    );
    let run = "run campaign.toml --out a.arrow";
    here.run(run);
    assert_contains(
        &here.run(run).stderr,
        "Nothing was measured, because a.arrow already has every step. To measure them anew and keep the earlier rows, add --again.",
    );
    let first = here.rows("a.arrow");
    here.run(&format!("{run} --again"));
    assert_eq!((here.rows("a.arrow").len(), &here.rows("a.arrow")[..2]), (4, &first[..]));
    assert_contains(&here.run("history a.arrow").stdout, "measured 2 times");
    assert_contains(
        &here.refusal(&format!(
            "run --url {url} --isl 1 --osl 1 --concurrency 1 --duration 1s --out a.arrow --again"
        )),
        "--append",
    );
}

#[test]
fn the_entry_that_an_alert_prints_acknowledges_it() {
    let here = with_nights();
    let gate = "history nights.csv --fail-on-regression";
    let answer: Value =
        serde_json::from_str(&here.exits(1, &format!("{gate} --json")).stdout).unwrap();
    let change = &answer["changes"][0];
    assert_eq!(
        json!(
            ["model", "workload", "version", "metric", "first_at", "worse"].map(|key| &change[key])
        ),
        json!(["my-model", "1000/500", "nightly", "output_tok/sec", "2026-03-23T02:00:00Z", true])
    );
    assert!((change["change"].as_f64().unwrap() + 0.04).abs() < 0.005);

    let text = here.exits(1, gate).stdout;
    here.write("servescope.toml", text.split_once("add to servescope.toml:").unwrap().1);
    assert_contains(&here.run(gate).stdout, "(acknowledged)");
    here.run("site nights.csv --out site");
    assert_contains(&String::from_utf8_lossy(&here.read("site/servescope.json")), "2026-03-23");
    assert_contains(&here.refusal("history examples"), "no row has a started_at");
}

#[tokio::test]
async fn overview_trends_and_compare_tell_the_terminals_story() {
    let here = with_nights();
    let answer: Value =
        serde_json::from_str(&here.run("history nights.csv --json").stdout).unwrap();
    let loss = format!("{:.1}%", -100.0 * answer["changes"][0]["change"].as_f64().unwrap());
    let (_server, browser) = here.view("nights.csv", "").await;
    browser.sees(".card", &format!("Output is {loss} lower")).await;
    browser.click("See them over time").await;
    browser.sees(".history", "Image vllm:cu128 → vllm:cu129").await;
    assert!(browser.coloured_pixels().await > 200);
    browser.sees("a.event", &format!("-{loss}")).await;
    browser.find("a.event").await.click().await.unwrap();
    browser.client.refresh().await.unwrap();
    browser.sees(".banner", &format!("Output throughput -{loss} on average")).await;

    let address = browser.address().await;
    browser
        .load(&format!(
            "{}#view=trends&where=started_at<2026-03-23",
            address.split('#').next().unwrap()
        ))
        .await;
    browser.sees(".answer", "No lasting change in 1 series.").await;
    browser.sees(".tally", "66 of 90 runs").await;
}

#[tokio::test]
async fn view_waits_for_a_file_and_shows_each_step_where_the_reader_is() {
    let here = Workspace::new();
    let (_simulator, url) = here.simulator("");
    let (view, browser) = here.view("runs/live.arrow", "view=explore&y=ttft_median").await;
    browser.sees("main", "There are no results to show yet").await;
    let measure = |load| {
        here.run(&format!("run --url {url} --isl 20 --osl 5 --requests 40 --warmup 0 --concurrency {load} --out runs/live.arrow --append"))
    };
    measure(4);
    browser.sees(".tally", "1 run").await;
    browser.open_first_run().await;
    let place = browser.address().await;
    measure(8);
    browser.sees(".tally", "2 runs").await;
    browser.sees("dialog[open]", "concurrency 4").await;
    browser.find("dialog[open] canvas").await;
    assert_eq!(browser.address().await, place);
    drop(view);
    browser.sees("[role=status]", "servescope view has stopped").await;
}
