//! Download size, time to the first chart, and time from a filter change to its paint.

use serde_json::json;
use servescope_results::model::format;

use crate::support::devtools::SETTLED;
use crate::support::{Browser, Download, Process, Workspace, fleet, gzipped_bytes};

const LOADS: usize = 3;
const FILTER_CHANGES: usize = 10;

/// Resolves in the task after the frame that holds the first chart.
const WATCH_FIRST_CHART: &str = "window.firstChart = new Promise(done => {
    const mark = performance.mark.bind(performance);
    performance.mark = name => (setTimeout(() => done(performance.now())), mark(name));
})";

/// Toggles the open menu's first value. Gives the time until the task after the next frame, and
/// until the parts that follow the first paint are there too.
fn time_a_filter_change() -> String {
    format!(
        "(async () => {{
            const start = performance.now();
            const frame = new Promise(done => requestAnimationFrame(() => setTimeout(done)));
            document.querySelector('.options input').click();
            await frame;
            const painted = performance.now() - start;
            await ({SETTLED})();
            return [painted, performance.now() - start];
        }})()"
    )
}

pub async fn measure() {
    let [app, reader] =
        [Download::FirstScreen, Download::Reader].map(|part| gzipped_bytes(part) as f64 / 1000.0);
    println!("With gzip, without data: app {app:.1} kB, reader {reader:.1} kB\n");
    println!(
        "| Rows | View | First chart | Filter on | Filter off | Off, whole page |\n| ---: | --- | ---: | ---: | ---: | ---: |"
    );
    for rows in [100, 100_000, 1_000_000] {
        let here = Workspace::new();
        let results = if rows == 100 { "examples" } else { "fleet.arrow" };
        here.write("fleet.arrow", fleet(rows));
        let (_server, url) =
            Process::serving(&mut here.command(&format!("view {results} --port 0")));
        let browser = Browser::start().await;
        browser.set_screen(1440, 900, 1).await;
        browser
            .devtools(
                "Page.addScriptToEvaluateOnNewDocument",
                json!({ "source": WATCH_FIRST_CHART }),
            )
            .await;
        for view in ["overview", "explore", "compare", "trends", "plan"] {
            let mut loads = Vec::new();
            for _ in 0..if rows > 100_000 { 1 } else { LOADS } {
                browser.devtools("Network.clearBrowserCache", json!({})).await;
                browser.load(&format!("{url}#view={view}")).await;
                loads.push(browser.evaluate("window.firstChart").await.as_f64().unwrap());
            }
            let [on, off, whole] =
                filter_changes(&browser, if rows == 100 { "Workload" } else { "Accelerator" })
                    .await;
            println!(
                "| {} | {view} | {} | {} | {} | {} |",
                format::count(rows),
                median(loads),
                median(on),
                median(off),
                median(whole)
            );
        }
    }
}

/// Turning a filter off is the harder case: every row comes back.
async fn filter_changes(browser: &Browser, column: &str) -> [Vec<f64>; 3] {
    browser.click(column).await;
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for change in 0..FILTER_CHANGES {
        browser.painted().await;
        let timed = browser.evaluate(&time_a_filter_change()).await;
        times[change % 2].push(timed[0].as_f64().unwrap());
        times[2].extend(timed[1].as_f64().filter(|_| change % 2 == 1));
    }
    times
}

fn median(mut milliseconds: Vec<f64>) -> String {
    milliseconds.sort_by(f64::total_cmp);
    format::fixed(milliseconds[milliseconds.len() / 2], 0) + " ms"
}
