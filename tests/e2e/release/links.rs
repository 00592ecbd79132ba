//! Links to the release's dashboard, opened in a real browser.

use super::{lines, workspace};
use crate::support::Browser;

#[tokio::test]
async fn every_released_link_shows_what_it_showed() {
    let here = workspace();
    let (_server, url) =
        crate::support::Process::serving(&mut here.command("view examples --port 0"));
    let browser = Browser::start().await;
    for line in lines(&here, "links.txt") {
        let (link, text) = line.split_once(' ').unwrap();
        browser.load(&format!("{url}#{link}")).await;
        browser.sees("body", text).await;
        // The page says so if it drops a part of a link.
        let notices = browser.texts(".latest .notice").await;
        assert!(notices.is_empty(), "{link}: {notices:?}");
    }
    browser.load(&format!("{url}#view=explore&no-such-key=1")).await;
    browser.sees(".latest .notice", "no-such-key").await;
}
