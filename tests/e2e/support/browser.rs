//! Headless Chromium or Firefox, driven as a user would drive it.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, MouseActions, PointerAction};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::{PATIENCE, Process, free_port, wait_until};

pub struct Browser {
    pub client: Client,
    _driver: Process,
    folder: TempDir,
}

impl Browser {
    pub async fn open(url: &str) -> Self {
        let browser = Self::start().await;
        browser.load(url).await;
        browser
    }

    pub async fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let mut args = Vec::from_iter(
            "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
             --disable-background-networking --disable-component-update --window-size=1440,1000"
                .split_whitespace(),
        );
        // The tests need no host but this one.
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // Chromium's sandbox refuses to run as root.
        let is_root = std::os::unix::fs::MetadataExt::uid(&folder.path().metadata().unwrap()) == 0;
        args.extend(is_root.then_some("--no-sandbox"));
        let prefs = json!({
            "download.default_directory": folder.path(),
            "profile.default_content_setting_values.automatic_downloads": 1,
        });
        let options = json!({ "args": args, "prefs": prefs });
        Self::drive("chromedriver", ("goog:chromeOptions", options), folder).await
    }

    pub async fn start_firefox() -> Self {
        let args = ["-headless", "--width=1440", "--height=1000"];
        let options = json!({ "args": args, "prefs": { "network.dns.forceResolve": "127.0.0.1" } });
        Self::drive("geckodriver", ("moz:firefoxOptions", options), TempDir::new().unwrap()).await
    }

    async fn drive(program: &str, (name, options): (&str, Value), folder: TempDir) -> Self {
        let (port, mut driver) = (free_port(), Command::new(program));
        driver.arg(format!("--port={port}")).env("TMPDIR", folder.path());
        let driver = Process::start(driver.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_until("the driver listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(serde_json::Map::from_iter([(name.to_owned(), options)]))
            .connect(&format!("http://127.0.0.1:{port}"))
            .await
            .unwrap();
        Self { client, _driver: driver, folder }
    }

    /// Loads a page afresh, even where only its fragment differs, and waits for the dashboard.
    pub async fn load(&self, url: &str) {
        self.client.goto("about:blank").await.unwrap();
        self.client.goto(url).await.unwrap();
        self.find("main").await;
    }

    pub async fn find(&self, css: &str) -> Element {
        self.wait_for(Locator::Css(css)).await
    }

    async fn wait_for(&self, locator: Locator<'_>) -> Element {
        let wait = self.client.wait().at_most(PATIENCE).every(Duration::from_millis(20));
        match wait.for_element(locator).await {
            Ok(element) => element,
            Err(error) => {
                panic!("{locator:?}: {error}. The page says:\n{}", self.page_text().await)
            }
        }
    }

    /// The first link, button or label whose text starts so.
    pub async fn control(&self, text: &str) -> Element {
        let path = format!(
            "//*[self::a or self::button or self::label][starts-with(normalize-space(), \"{text}\")]"
        );
        self.wait_for(Locator::XPath(&path)).await
    }

    /// Picks files in the Data view.
    pub async fn add_files(&self, paths: &[PathBuf]) {
        let paths = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        self.find("input[type=file]").await.send_keys(&paths.join("\n")).await.unwrap();
    }

    /// Drops a file or a folder on the page.
    pub async fn drop_path(&self, path: &Path) {
        let data = json!({ "items": [], "files": [path], "dragOperationsMask": 1 });
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({ "type": kind, "x": 300, "y": 300, "data": data });
            self.devtools("Input.dispatchDragEvent", event).await;
        }
    }

    pub async fn open_first_run(&self) {
        let link = ".runs tbody tr:not(.spacer) a, .runs tbody tr:not(.spacer) button";
        self.find(link).await.click().await.unwrap();
    }

    pub async fn click(&self, text: &str) {
        self.control(text).await.click().await.unwrap();
    }

    /// Replaces the text of the box with this label, and presses Enter.
    pub async fn type_into(&self, label: &str, text: &str) {
        let input = self.find(&format!("input[aria-label={label:?}]")).await;
        let keys = format!("{}a{}{text}{}", Key::Control, Key::Null, Key::Enter);
        input.send_keys(&keys).await.unwrap();
    }

    /// Picks an option of the select with this label.
    pub async fn choose(&self, label: &str, option: &str) {
        let select = self.control(label).await.find(Locator::Css("select")).await.unwrap();
        select.select_by_label(option).await.unwrap();
    }

    /// Ticks or unticks values in one of the filter bar's menus.
    pub async fn filter(&self, column: &str, values: &[&str]) {
        self.click(column).await;
        for value in values {
            let path = format!("//div[@class='options']/label[span[1]=\"{value}\"]");
            self.wait_for(Locator::XPath(&path)).await.click().await.unwrap();
        }
        self.click(column).await;
    }

    /// Moves the mouse to a place counted from an element's centre.
    pub async fn point_at(&self, element: Element, x: f64, y: f64) {
        let action = PointerAction::MoveToElement { element, duration: None, x, y };
        self.client.perform_actions(MouseActions::new("mouse".into()).then(action)).await.unwrap();
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), vec![]).await.unwrap()
    }

    pub async fn page_text(&self) -> String {
        self.evaluate("document.body.innerText").await.as_str().unwrap().to_owned()
    }

    /// The text of everything that matches, with white space folded.
    pub async fn texts(&self, css: &str) -> Vec<String> {
        self.painted().await;
        let texts = self
            .evaluate(&format!("[...document.querySelectorAll({css:?})].map(e => e.innerText)"))
            .await;
        let fold =
            |text: &Value| text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        texts.as_array().unwrap().iter().map(fold).collect()
    }

    /// Waits until something that matches holds this text.
    pub async fn sees(&self, css: &str, text: &str) {
        let deadline = Instant::now() + PATIENCE;
        while let found = self.texts(css).await
            && !found.iter().any(|found| found.contains(text))
        {
            assert!(Instant::now() < deadline, "no {css} says {text:?}: {found:#?}");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// How many of the first chart's pixels are coloured. Axes and text are grey, so they are data.
    pub async fn coloured_pixels(&self) -> u64 {
        self.count_pixels("a > 200 && Math.max(r, g, b) - Math.min(r, g, b) > 60").await
    }

    /// How many of the first chart's pixels are not transparent.
    pub async fn drawn_pixels(&self) -> u64 {
        self.count_pixels("a > 0").await
    }

    /// How many have the colour of the legend's first line, which may be a grey.
    pub async fn pixels_of_first_line(&self) -> u64 {
        let colour = self.find(".legend-key path").await.attr("stroke").await.unwrap().unwrap();
        self.count_pixels(&format!("a > 200 && (r << 16 | g << 8 | b) == 0x{}", &colour[1..])).await
    }

    /// `test` is JavaScript on a pixel's `r`, `g`, `b` and `a`.
    async fn count_pixels(&self, test: &str) -> u64 {
        self.find("canvas[width]").await;
        let count = format!(
            "(canvas => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
            .filter((_, i, p) => i % 4 == 0 && ((r, g, b, a) => {test})(p[i], p[i + 1], p[i + 2], p[i + 3]))
            .length)(document.querySelector('canvas'))"
        );
        self.evaluate(&count).await.as_u64().unwrap()
    }

    pub async fn address(&self) -> String {
        self.client.current_url().await.unwrap().into()
    }

    pub fn downloaded(&self, name: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        wait_until(&format!("{name} is downloaded"), || {
            path.metadata().is_ok_and(|file| file.len() > 0)
        });
        path
    }
}
