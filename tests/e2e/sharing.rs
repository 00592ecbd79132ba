//! What leaves the dashboard, as a link or as a file, shows what its sender saw.

use serde_json::Value;

use crate::support::{Browser, Workspace, assert_contains};

const STEM: &str = "deepseek_ai_deepseek_v4_pro_1_000_tokens_in_1_000_out";

#[tokio::test]
async fn the_chart_command_writes_the_very_picture_that_the_dashboard_does() {
    let here = Workspace::new();
    let link = "view=explore&y=ttft_p95&logy=1&backend=vllm";
    let (_server, browser) = here.view("examples", link).await;
    browser.click("Share").await;
    browser.click("Download SVG").await;
    let downloaded = std::fs::read(browser.downloaded(&format!("{STEM}.svg"))).unwrap();
    here.run(&format!("chart examples --link {} --out a.svg", browser.address().await));
    assert!(here.read("a.svg") == downloaded);
}

#[test]
fn every_view_gives_a_png_with_its_text_and_a_wrong_link_gives_none() {
    let here = Workspace::new();
    for view in ["overview", "explore", "compare", "trends", "plan"] {
        here.run(&format!("chart examples --link view={view} --out {view}.png"));
        let file = std::io::Cursor::new(here.read(&format!("{view}.png")));
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        let line = reader.next_frame(&mut pixels).unwrap().line_size;
        let in_the_title = pixels[..80 * line].iter().filter(|&&level| level < 100).count();
        assert!(in_the_title > 1000, "{view}");
    }
    for (flags, cause) in [
        ("--link view=explore&y=nothing --out a.png", "cannot read y=nothing"),
        ("--link view=explore&model=gone --out a.png", "don't have: model “gone”"),
        ("--link view=explore --number 99 --out a.png", "Give --number one of:"),
        ("--link view=data --out a.png", "Data has no chart"),
        ("--out a.pdf", "end the name in .svg or .png"),
        ("--out plan.png", "Pass --overwrite"),
    ] {
        assert_contains(&here.refusal(&format!("chart examples {flags}")), cause);
    }
    assert!(!here.path("a.png").exists());
}

#[test]
fn site_makes_no_folder_of_a_files_name_and_tells_of_a_wrong_default_view() {
    let here = Workspace::new();
    here.write("mine.toml", "default_view = 'explor'");
    let said = here.run("site examples --config mine.toml --out r.htm").stderr;
    assert_contains(&said, "default_view: the dashboard will ignore view=explor");
    assert!(here.path("r.htm").is_file());
    assert_contains(&here.refusal("site examples --out c.png"), "servescope chart");
}

#[tokio::test]
async fn a_download_has_the_tables_columns_and_order_and_gives_the_same_answers() {
    let here = Workspace::new();
    let settings = String::from_utf8(here.read("examples/servescope.toml")).unwrap();
    let exclusion = "[[rows]]\nwhere = { version = 'vLLM-0.22.0' }\nexclude = 'Wrong driver.'";
    here.write("examples/servescope.toml", format!("{settings}\n{exclusion}"));
    let (_server, browser) = here.view("examples", "view=explore&sort=-interactivity").await;
    browser.click("Download").await;
    let verdicts = |files: &str| {
        let json = here.run(&format!("export {files} --derived --format json")).stdout;
        let rows: Vec<Value> = serde_json::from_str(&json).unwrap();
        let verdict = |row: &Value| format!("{} {}", row["valid"], row["output_tok/sec/gpu"]);
        let mut verdicts = Vec::from_iter(rows.iter().map(verdict));
        verdicts.sort();
        verdicts
    };
    for (choice, name) in [("CSV", "results.csv"), ("Arrow", "results.arrow")] {
        browser.click(&format!("Filtered runs as {choice}")).await;
        here.write(name, std::fs::read(browser.downloaded(name)).unwrap());
        assert_eq!(verdicts(name), verdicts("examples"), "{name}");
        let headline = |files: &str| {
            let text = here.run(&format!("compare {files} --candidate vLLM-0.24.0")).stdout;
            text.lines().next().unwrap().to_owned()
        };
        assert_eq!(headline(name), headline("examples"), "{name}");
        assert_eq!(here.rows(&format!("examples {name}")).len(), 100, "{name}");
    }
    let file = here.read("results.csv");
    let lines = csv::ReaderBuilder::new().has_headers(false).from_reader(&*file).into_records();
    let lines: Vec<_> = lines.map(Result::unwrap).collect();
    let place = lines[0].iter().position(|heading| heading == "interactivity").unwrap();
    let valid = lines[1..].iter().filter(|line| &line[0] != "invalid");
    let speeds: Vec<f64> = valid.map(|line| line[place].parse().unwrap()).collect();
    assert!(speeds.len() > 50 && speeds.is_sorted_by(|a, b| a >= b));
    assert!((0..lines[0].len()).all(|at| lines[1..].iter().any(|line| !line[at].is_empty())));

    browser.click("At equal interactivity").await;
    browser.click("Download as CSV").await;
    let standings = std::fs::read_to_string(browser.downloaded("equal-interactivity.csv")).unwrap();
    assert!(standings.starts_with("model,workload,deployment,interactivity,output_tok/sec/gpu,"));
    assert_contains(&standings, ",measured,tie\n");
}

#[tokio::test]
async fn a_link_holds_the_default_comparison_and_the_table_and_tells_of_missing_files() {
    let here = Workspace::new();
    let (_server, browser) = here.view("examples", "view=compare").await;
    browser.find(".banner").await;
    assert_contains(&browser.address().await, "by=version&");
    browser.click("Table").await;
    here.write("mine.csv", "model,concurrency,output_tok/sec\nm,1,90\n");
    browser.click("Data").await;
    browser.add_files(&[here.path("mine.csv")]).await;
    browser.sees(".latest", "Added 1 run").await;
    browser.click("Compare").await;

    browser.load(&browser.address().await).await;
    browser.sees(".latest", "made with 1 file added from its sender's computer").await;
    browser.find(".chart table").await;
    browser.click("Dismiss").await;
    assert_eq!(browser.texts(".latest").await, [""]);
}

#[tokio::test]
async fn one_views_choices_do_not_haunt_the_next() {
    let (_server, browser) = Workspace::new().view("examples", "view=trends").await;
    browser.find("a.cell").await.click().await.unwrap();
    browser.sees(".tally", " of 100 runs").await;
    browser.find("[data-chart^=curves] .legend-key").await.click().await.unwrap();
    assert_contains(&browser.address().await, "hide=baseline");
    browser.click("Swap").await;
    browser.click("Explore").await;
    assert_eq!(browser.texts(".tally").await, ["100 runs"]);
    assert!(!browser.address().await.contains("hide="));

    browser.open_first_run().await;
    browser.click("Close").await;
    browser.client.back().await.unwrap();
    assert!(browser.texts("dialog[open]").await.is_empty());

    browser.click("Dark").await;
    let site = browser.address().await.split('#').next().unwrap().to_owned();
    let chart = "deepseek-ai/DeepSeek-V4-Pro, 1000/1000";
    browser.load(&format!("{site}#view=explore&zoom=9000_9001_0_1_{chart}")).await;
    browser.sees(".chart", "is empty, so the whole chart is shown").await;
    assert!(browser.coloured_pixels().await > 100);
    browser.find("html[data-theme=dark]").await;
}

#[tokio::test]
async fn the_main_path_works_in_firefox() {
    let here = Workspace::new();
    here.run("site examples --out report.html");
    here.write("mine.md", "| Model | Users | Output tok/s |\n|-|-|-|\n| m | 8 | 90 |\n");
    let (_server, url) =
        crate::support::Process::serving(&mut here.command("view examples --port 0"));
    let browser = Browser::start_firefox().await;
    for address in [url, format!("file://{}", here.path("report.html").display())] {
        browser.load(&address).await;
        browser.sees(".answer", "tokens a second per GPU").await;
        for view in ["Plan", "Trends", "Compare", "Explore"] {
            browser.click(view).await;
            assert!(browser.drawn_pixels().await > 1000, "{view}");
        }
        browser.filter("Version", &["vLLM-0.24.0"]).await;
        browser.sees(".tally", "15 of 100 runs").await;
        browser.open_first_run().await;
        browser.sees("dialog[open]", "Time to first token").await;
        browser.click("Close").await;
        browser.click("At equal interactivity").await;
        browser.sees("table", "H200 · vLLM-0.24.0").await;
        browser.click("Data").await;
        browser.add_files(&[here.path("mine.md")]).await;
        browser.sees(".own-file", "1 run loaded").await;
    }
    browser.client.close().await.unwrap();
}
