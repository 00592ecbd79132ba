//! Download size, time to the first chart, and time from a filter change to its paint, on a
//! throttled network.

use serde_json::json;
use servescope_results::model::format;

use crate::support::devtools::SETTLED;
use crate::support::{Browser, Download, Process, Workspace, fleet, gzipped_bytes, nightly_files};

const LOADS: usize = 3;
const FILTER_CHANGES: usize = 10;

/// Resolves in the task after the frame that holds the first chart.
const WATCH_FIRST_CHART: &str = "performance.setResourceTimingBufferSize(1e5);
window.firstChart = new Promise(done => {
    const mark = performance.mark.bind(performance);
    performance.mark = name => (setTimeout(() => done(performance.now())), mark(name));
})";

/// Toggles the open menu's first value, and gives the time until the task after the next frame, and
/// that until no part of the page is still to come. It takes a function that waits for that.
const TIME_A_FILTER_CHANGE: &str = "(async settled => {
    const start = performance.now();
    const frame = new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    document.querySelector('.options input').click();
    await frame;
    const painted = performance.now() - start;
    await settled();
    return [painted, performance.now() - start];
})";

/// The bytes of results so far, and the number of requests of any kind. A static site asks for its
/// list once, so `view`'s further requests for it are not counted.
const FETCHED: &str = "(() => {
    const all = [...new Map(performance.getEntriesByType('resource').map(it => [it.name, it])).values()];
    const data = all.filter(it => /\\.(arrow|json)$/.test(it.name));
    return [data.reduce((sum, it) => sum + it.encodedBodySize, 0), all.length + 1];
})()";

/// The browser reports only tasks of 50 ms or more.
const WATCH_TASKS: &str = "(window.longestTask = 0, new PerformanceObserver(tasks => {
    window.longestTask = Math.max(window.longestTask, ...tasks.getEntries().map(it => it.duration));
}).observe({ type: 'longtask' }))";

/// 50 Mbit/s and 30 ms. `servescope view` doesn't compress, as many hosts don't for these files.
async fn throttled_browser() -> Browser {
    let browser = Browser::start().await;
    browser.set_screen(1440, 900, 1).await;
    browser
        .devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": WATCH_FIRST_CHART }))
        .await;
    browser.devtools("Network.enable", json!({})).await;
    let network = json!({ "offline": false, "latency": 30, "downloadThroughput": 50e6 / 8.0, "uploadThroughput": 50e6 / 8.0 });
    browser.devtools("Network.emulateNetworkConditions", network).await;
    browser
}

pub async fn measure() {
    let [app, reader] =
        [Download::FirstScreen, Download::Reader].map(|part| gzipped_bytes(part) as f64 / 1000.0);
    println!("With gzip, without data: app {app:.1} kB, reader {reader:.1} kB\n");
    println!(
        "| Results | View | Data | Requests | First chart | Filter on | Filter off | All answers | Longest task |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    measure_views(&Workspace::new(), "100 rows", "examples", "Workload").await;
    for rows in [100_000, 1_000_000] {
        let here = Workspace::new();
        here.write("fleet.arrow", fleet(rows));
        measure_views(&here, &format::counted(rows, "row"), "fleet.arrow", "Accelerator").await;
        measure_whole(&here, &format::counted(rows, "row")).await;
    }
    let here = Workspace::new();
    nightly_files(&here, 5_000);
    measure_views(&here, "5,000 nightly files", "nights", "Accelerator").await;
}

async fn measure_views(here: &Workspace, name: &str, results: &str, filtered: &str) {
    let (_server, url) = Process::serving(&mut here.command(&format!("view {results} --port 0")));
    let browser = throttled_browser().await;
    for view in ["overview", "explore", "compare", "trends", "plan"] {
        let mut loads = Vec::new();
        for _ in 0..LOADS {
            browser.devtools("Network.clearBrowserCache", json!({})).await;
            browser.load(&format!("{url}#view={view}")).await;
            browser.painted().await;
            // A view with nothing to draw never has a first chart.
            loads.extend(
                browser
                    .evaluate("document.querySelector('canvas') && window.firstChart")
                    .await
                    .as_f64(),
            );
        }
        let fetched = browser.evaluate(FETCHED).await;
        browser.evaluate(WATCH_TASKS).await;
        let [on, off, settled] = filter_changes(&browser, filtered).await;
        println!(
            "| {name} | {view} | {:.2} MB | {} | {} | {} | {} | {} | {} |",
            fetched[0].as_f64().unwrap() / 1e6,
            fetched[1],
            median(loads),
            median(on),
            median(off),
            median(settled),
            longest_task(&browser).await
        );
    }
}

/// A reader of Explore asks for every run, and then changes a filter.
async fn measure_whole(here: &Workspace, name: &str) {
    let (_server, url) = Process::serving(&mut here.command("view fleet.arrow --port 0"));
    let browser = throttled_browser().await;
    browser.load(&format!("{url}#view=explore")).await;
    browser.painted().await;
    browser.evaluate(WATCH_TASKS).await;
    let began = std::time::Instant::now();
    browser.click("load every run").await;
    while browser.evaluate("!!document.querySelector('[aria-busy]')").await == true {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    let waited = median(vec![began.elapsed().as_secs_f64() * 1e3]);
    let fetched = browser.evaluate(FETCHED).await;
    let loading = longest_task(&browser).await;
    let [on, off, settled] = filter_changes(&browser, "Accelerator").await.map(median);
    let longest = longest_task(&browser).await;
    let megabytes = fetched[0].as_f64().unwrap() / 1e6;
    println!(
        "| {name} | explore, every run | {megabytes:.2} MB | {} | {waited} | {on} | {off} | {settled} | {longest}, and {loading} in loading |",
        fetched[1]
    );
}

/// The longest since this was last asked.
async fn longest_task(browser: &Browser) -> String {
    let longest =
        browser.evaluate("[window.longestTask, window.longestTask = 0][0]").await.as_f64();
    longest.filter(|&ms| ms > 0.0).map_or("under 50 ms".to_owned(), |ms| median(vec![ms]))
}

/// The times until the paint when the filter goes on and when it goes off, and until all is shown.
async fn filter_changes(browser: &Browser, column: &str) -> [Vec<f64>; 3] {
    browser.click(column).await;
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for change in 0..FILTER_CHANGES {
        browser.painted().await;
        let taken = browser.evaluate(&format!("{TIME_A_FILTER_CHANGE}({SETTLED})")).await;
        times[change % 2].extend(taken[0].as_f64());
        times[2].extend(taken[1].as_f64());
    }
    browser.painted().await;
    times
}

fn median(mut milliseconds: Vec<f64>) -> String {
    milliseconds.sort_by(f64::total_cmp);
    milliseconds
        .get(milliseconds.len() / 2)
        .map_or(format::MISSING.to_owned(), |&ms| format::fixed(ms, 0) + " ms")
}
