//! A whole site in one HTML file, which works from a mail attachment with no network.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, json};

use super::{PAGE_PATH, Site, assets, folder};
use crate::files::write_atomically;

/// Answers the dashboard's requests from the files inside the page.
const FILE_SERVER: &str = include_str!("file_server.js");
/// By this a later build knows a page that it may replace.
const FILES_TAG: &str = r#"<script id="servescope-files" type="application/json">"#;

impl Site {
    pub fn write_page(&self, path: &Path) -> Result<()> {
        let is_foreign = |old: Vec<u8>| memchr::memmem::find(&old, FILES_TAG.as_bytes()).is_none();
        ensure!(
            !std::fs::read(path).is_ok_and(is_foreign),
            "{} exists and is not a servescope page. Move it, or choose another --out",
            path.display()
        );
        let page = self.as_one_page();
        let beside = std::path::absolute(path)?.with_file_name("");
        let _turn = folder::take_turn(&beside)?;
        write_atomically(path, true, |out| out.write_all(page.as_bytes()))?;
        // The draft of a build that was killed may hold rows that this one leaves out.
        let is_page = |draft: &Path| {
            let mut start = [0; "<!doctype html>".len()];
            let read = File::open(draft).and_then(|mut file| file.read_exact(&mut start));
            read.is_ok() && page.as_bytes().starts_with(&start)
        };
        folder::drafts(&beside)
            .filter(|draft| is_page(draft))
            .try_for_each(|draft| folder::remove(&draft))
    }

    fn as_one_page(&self) -> String {
        let mut page = without_preloads(&String::from_utf8_lossy(&self.files[PAGE_PATH]));
        let (mut modules, mut fetched) = (Map::new(), Map::new());
        for (name, contents) in self.files.iter().filter(|(name, _)| *name != PAGE_PATH) {
            let address = |media_type| {
                format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(contents))
            };
            if name.ends_with(".js") {
                modules.insert(format!("./{name}"), address("text/javascript").into());
            } else if name.ends_with(".svg") {
                page = page
                    .replace(&format!("./{name}"), &format!("\"{}\"", address("image/svg+xml")));
            } else {
                fetched.insert(name.clone(), BASE64_STANDARD.encode(assets::gzip(contents)).into());
            }
        }
        // Users' text is all inside the encoded files, so nothing here needs escaping.
        let (modules, fetched) = (json!({ "imports": modules }), json!(fetched));
        let head = format!(
            r#"<script type="importmap">{modules}</script>{FILES_TAG}{fetched}</script><script>{FILE_SERVER}</script><title>"#
        );
        page.replacen("<title>", &head, 1)
    }
}

fn without_preloads(page: &str) -> String {
    let is_preload = |tag: &str| tag.starts_with("<link") && tag.contains("preload");
    let kept = page.split_inclusive('>').filter(|tag| !is_preload(tag.trim_start()));
    kept.collect()
}
