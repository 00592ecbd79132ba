//! What WebDriver has no word for, asked of Chromium directly.

use axum::http::Method;
use fantoccini::wd::WebDriverCompatibleCommand;
use serde_json::{Value, json};

use super::Browser;

/// A script function that resolves after a frame in which no part of the page is still to come.
pub const SETTLED: &str = "async () => {
    for (let wasBusy = true; wasBusy; ) {
        wasBusy = document.querySelector('[aria-busy]');
        await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    }
}";

#[derive(Debug)]
struct Command(Value);

impl WebDriverCompatibleCommand for Command {
    fn endpoint(
        &self,
        base: &url::Url,
        session: Option<&str>,
    ) -> Result<url::Url, url::ParseError> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap()))
    }

    fn method_and_body(&self, _: &url::Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.0.to_string()))
    }
}

impl Browser {
    pub async fn devtools(&self, command: &str, parameters: Value) {
        self.client
            .issue_cmd(Command(json!({ "cmd": command, "params": parameters })))
            .await
            .unwrap();
    }

    pub async fn set_screen(&self, width: u32, height: u32, pixel_ratio: u32) {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": pixel_ratio, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
    }

    /// Waits until what has been changed so far is on the screen.
    pub async fn painted(&self) {
        self.evaluate(&format!("({SETTLED})()")).await;
    }
}
