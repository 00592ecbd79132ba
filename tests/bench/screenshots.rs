//! The README's pictures, of the example results.

use crate::support::{Browser, Process, Workspace, repository};

const PICTURES: [(&str, &str); 3] = [
    ("overview", "view=overview&dark=0"),
    ("compare", "view=compare&dark=0"),
    ("explore", "view=explore&dark=1"),
];

pub async fn take() {
    let here = Workspace::new();
    let (_server, url) = Process::serving(&mut here.command("view examples --port 0"));
    let browser = Browser::start().await;
    browser.set_screen(1440, 900, 1).await;
    std::fs::create_dir_all(repository("docs/images")).unwrap();
    for (name, link) in PICTURES {
        browser.load(&format!("{url}#{link}")).await;
        browser.find("canvas[width]").await;
        browser.painted().await;
        let path = format!("docs/images/{name}.png");
        std::fs::write(repository(&path), browser.client.screenshot().await.unwrap()).unwrap();
        println!("{path}");
    }
}
