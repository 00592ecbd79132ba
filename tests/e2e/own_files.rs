//! The files that a reader adds to the dashboard, and the site's files that fail to come.

use fantoccini::Locator;

use crate::support::{Browser, Host, Workspace, assert_contains};

async fn value_of(browser: &Browser, css: &str) -> Vec<String> {
    let script = format!("[...document.querySelectorAll({css:?})].map(e => e.value)");
    serde_json::from_value(browser.evaluate(&script).await).unwrap()
}

#[tokio::test]
async fn a_form_asks_about_unclear_headings_and_shows_the_rows_as_they_are_read() {
    let here = Workspace::new();
    here.write("t.csv", "Users,Output tok/s,TTFT\n8,90,0.25\n");
    let (_server, browser) = here.view("examples", "view=data").await;
    browser.add_files(&[here.path("t.csv")]).await;
    browser.sees(".latest", "t.csv is left out: not every heading is clear").await;
    let meaning = browser.find("[aria-label=TTFT] select").await;
    meaning.select_by_label("TTFT median, in s (likely)").await.unwrap();
    browser.sees("[aria-label=Preview] tbody", "8 90.00 250.0").await;
    let unit = browser.find("[aria-label=TTFT] .field + .field select").await;
    unit.select_by_label("in ms").await.unwrap();
    browser.sees("[aria-label=Preview] tbody", "8 90.00 0.25").await;
    browser.sees(".tally", "101 runs").await;
}

#[tokio::test]
async fn nothing_typed_is_lost_and_each_files_fate_is_told() {
    let here = Workspace::new();
    for (name, row) in [("a.csv", "wrong,8,90"), ("b.csv", "wrong,16,150"), ("empty.csv", "")] {
        here.write(name, format!("model,concurrency,output_tok/sec\n{row}"));
    }
    here.run("export examples --out copy.csv");
    let (_server, browser) = here.view("examples", "view=data").await;
    browser
        .add_files(&["a.csv", "b.csv", "empty.csv", "copy.csv"].map(|name| here.path(name)))
        .await;
    browser.sees(".latest", "Added 2 runs").await;
    browser.click("Dismiss").await;
    let fates = ["1 run loaded", "1 run loaded", "empty", "duplicate"];
    assert_eq!(browser.texts(".file-head .badge").await, fates);

    let boxes = browser.client.find_all(Locator::Css("input[name=backend]")).await.unwrap();
    boxes[0].send_keys("first").await.unwrap();
    boxes[1].send_keys("second").await.unwrap();
    browser.click("Apply").await;
    browser.click("Explore").await;
    browser.click("Data").await;
    assert_eq!(value_of(&browser, "input[name=backend]").await[..2], ["first", "second"]);

    // A fact about a copy of the site's runs must not reach the site's own.
    let gpus = browser.client.find_all(Locator::Css("input[name=gpus]")).await.unwrap();
    gpus[0].send_keys("-1").await.unwrap();
    browser.click("Apply to all files").await;
    browser.sees(".own-file [role=alert]", "GPUs was not applied").await;
    gpus[0].send_keys(&format!("{}{}3", '\u{e003}', '\u{e003}')).await.unwrap();
    browser.click("Apply to all files").await;
    // Only the copy's five runs without figures can no longer be told to be the site's.
    browser.sees(".tally", "107 runs").await;
    assert_eq!(value_of(&browser, "input[name=backend]").await, ["first", "second", ""]);
    assert_eq!(value_of(&browser, "input[name=gpus]").await, ["3", "3", "3"]);

    let remove = "document.querySelector('.file-head button').dispatchEvent(new MouseEvent('click', { bubbles: true, detail: ";
    browser.evaluate(&format!("{remove}1 }}))")).await;
    browser.sees(".tally", "106 runs").await;
    browser.evaluate(&format!("{remove}2 }}))")).await;
    assert_eq!(browser.texts(".file-head h3").await, ["b.csv", "empty.csv", "copy.csv"]);
}

#[tokio::test]
async fn a_dropped_folder_gives_the_results_below_it() {
    let here = Workspace::new();
    here.write("runs/day 1/a.csv", "model,concurrency,output_tok/sec\nm,8,90\n");
    here.write("runs/server.log", "Started.\n");
    let (_server, browser) = here.view("examples", "view=explore").await;
    browser.drop_path(&here.path("runs")).await;
    browser.sees(".latest", "Added 1 run from this computer").await;
    browser.sees(".latest", "Passed over 1 file without results").await;
}

#[tokio::test]
async fn a_download_that_hangs_or_fails_holds_nothing_up_and_can_be_tried_again() {
    let here = Workspace::new();
    here.write("mine.csv", "model,concurrency,output_tok/sec\nm,8,90\n");
    here.run("site examples mine.csv --out site");
    let manifest: serde_json::Value =
        serde_json::from_slice(&here.read("site/servescope.json")).unwrap();
    let data = format!("site/{}", manifest["sources"][1]["path"].as_str().unwrap());
    let mut files = here.path("site").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let reader = files.find(|path| path.to_string_lossy().ends_with("reader.js")).unwrap();
    std::fs::rename(&reader, here.path("away.js")).unwrap();
    here.write(&format!("{data}{}", Host::HANGS), "");

    let host = Host::serve(here.path("site")).await;
    let browser = Browser::start().await;
    // Waiting for the page's load event would wait for the file that hangs.
    browser.evaluate(&format!("location.assign('{}#view=data')", host.url)).await;
    browser.sees("[role=alert]", "mine.csv is left out: the download failed (nothing came").await;
    assert_eq!(browser.texts(".tally").await, ["100 runs"]);
    std::fs::remove_file(here.path(&format!("{data}{}", Host::HANGS))).unwrap();
    browser.click("Try again").await;
    browser.sees(".tally", "101 runs").await;

    here.write("other.csv", "model,concurrency,output_tok/sec\nm,16,150\n");
    browser.add_files(&[here.path("other.csv")]).await;
    browser.sees(".latest", "reader did not run").await;
    std::fs::rename(here.path("away.js"), reader).unwrap();
    browser.add_files(&[here.path("other.csv")]).await;
    browser.sees(".latest", "Added 1 run").await;
    assert_contains(&browser.texts(".file-head").await.join("|"), "other.csv 1 run loaded");
}

#[tokio::test]
async fn a_figure_per_gpu_keeps_its_value_when_the_form_gives_the_gpus() {
    let here = Workspace::new();
    here.write("t.csv", "Model,Backend,Version,TP,Users,Output tok/s per GPU\nmine,b,1,2,8,300\n");
    let (_server, browser) = here.view("examples", "view=data").await;
    browser.add_files(&[here.path("t.csv")]).await;
    browser.sees(".latest", "Added 1 run").await;
    let accelerator = browser.find("input[name=accelerator]").await;
    accelerator.send_keys("H100 x8").await.unwrap();
    browser.click("Apply").await;
    browser.sees(".own-file [role=alert]", "Write H100 as the accelerator, and 8 as GPUs").await;

    accelerator.send_keys(&"\u{e003}".repeat(3)).await.unwrap();
    browser.find("input[name=gpus]").await.send_keys("8").await.unwrap();
    browser.click("Apply").await;
    browser.click("Explore").await;
    browser.filter("Model", &["mine"]).await;
    browser.sees("table.runs tbody", "2,400").await;
    browser.sees("table.runs thead", "Backend").await;
}
