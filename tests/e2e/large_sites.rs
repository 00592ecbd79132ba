//! Sites of many rows or many files.

use serde_json::{Value, json};

use crate::support::{
    Browser, Host, Workspace, assert_contains, fleet, nightly_files, two_accelerators,
};

const DATA_REQUESTS: &str =
    "performance.getEntriesByType('resource').filter(it => it.name.includes('/data/')).length";

#[tokio::test]
async fn a_large_site_fetches_what_its_filters_show_and_agrees_with_the_terminal() {
    let here = Workspace::new();
    here.write("fleet.arrow", fleet(20_000));
    here.run("site fleet.arrow --out site");
    let manifest: Value = serde_json::from_slice(&here.read("site/servescope.json")).unwrap();
    let files = manifest["sources"].as_array().unwrap().len();
    let host = Host::serve(here.path("site")).await;
    let browser = Browser::open(&host.url).await;
    browser.sees(".tally", "3,990 of 20,000 runs").await;
    browser.sees("main", "This site is large").await;
    assert!(files > 4 && browser.evaluate(DATA_REQUESTS).await == 1);

    browser.filter("Model", &["example/dense-70b"]).await;
    browser.sees(".tally", "7,980 of 20,000 runs").await;
    assert_eq!(browser.evaluate(DATA_REQUESTS).await, 2);

    browser
        .load(&format!("{}#view=plan&model=example/dense-8b&slo=interactivity>=30", host.url))
        .await;
    let plan =
        here.run("plan fleet.arrow --where model=example/dense-8b --slo interactivity>=30").stdout;
    browser.sees(".answer", plan.lines().find(|line| line.starts_with("Best: ")).unwrap()).await;

    browser.click("Data").await;
    browser.click("Clear filters").await;
    browser.client.refresh().await.unwrap();
    browser.find("main").await;
    assert_eq!(browser.texts(".tally").await, ["20,000 runs"]);
    assert_eq!(browser.evaluate(DATA_REQUESTS).await, files);
}

/// Counts the worker's answers, and its failures.
const WATCH_WORKER: &str = "window.replies = { value: 0, error: 0 };
window.Worker = class extends Worker {
    constructor(address) {
        super(address);
        this.addEventListener('message', ({ data }) => window.replies[Object.keys(data)[0]]++);
    }
}";

#[tokio::test]
async fn the_worker_gives_the_answers_that_the_page_gives_without_it() {
    let here = Workspace::new();
    here.write("fleet.arrow", fleet(12_000));
    here.write("own.csv", two_accelerators());
    here.run("site fleet.arrow --out report.html");
    let mut texts = Vec::new();
    for (script, has_worker) in [(WATCH_WORKER, true), ("window.Worker = undefined", false)] {
        let browser = Browser::start().await;
        browser
            .devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": script }))
            .await;
        browser
            .load(&format!("file://{}#view=data&whole=1", here.path("report.html").display()))
            .await;
        let picker = browser.find("input[type=file]").await;
        picker.send_keys(here.path("own.csv").to_str().unwrap()).await.unwrap();
        browser.sees(".tally", "12,048 runs").await;
        for view in ["Overview", "Explore", "Compare", "Trends", "Plan"] {
            browser.click(view).await;
            texts.push(browser.texts("#content").await.concat());
        }
        if has_worker {
            let replies = browser.evaluate("window.replies").await;
            assert!(replies["value"].as_u64() > Some(5) && replies["error"] == 0, "{replies}");
        }
    }
    assert_eq!(texts[..5], texts[5..]);
    // The dropped file's model comes first in Plan.
    assert_contains(&texts[4], "large, 1,000 tokens in");
}

#[tokio::test]
async fn many_small_files_take_one_request_and_lose_no_row() {
    let here = Workspace::new();
    nightly_files(&here, 60);
    here.run("site nights --out nights/site");
    assert_eq!(here.rows("nights").len(), 300, "the site's copies count as results");
    let host = Host::serve(here.path("nights/site")).await;
    let browser = Browser::open(&format!("{}#view=data", host.url)).await;
    browser.sees(".tally", "300 runs").await;
    assert_contains(&browser.page_text().await, "and 59 more");
    assert_eq!(browser.evaluate(DATA_REQUESTS).await, 1);
}
