//! The dashboard's own files, as every site has them.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::LazyLock;

use axum::body::Bytes;
use flate2::Compression;
use flate2::read::GzEncoder;
use include_dir::{Dir, include_dir};

use super::PAGE_PATH;
use crate::digest;

static BUILT: Dir = include_dir!("$SERVESCOPE_DASHBOARD");
const READER: &str = "servescope-reader";
const UNPACK: &str = include_str!("unpack.js");

/// By path within a site.
pub static ASSETS: LazyLock<BTreeMap<String, Bytes>> = LazyLock::new(|| {
    let page = BUILT.get_file(PAGE_PATH).and_then(|page| page.contents_utf8());
    let (mut page, mut files) =
        (page.expect("the dashboard has a page").to_owned(), BTreeMap::new());
    for file in BUILT.files().filter(|file| file.path().as_os_str() != PAGE_PATH) {
        let (mut name, mut contents) =
            (file.path().to_string_lossy().into_owned(), Bytes::from_static(file.contents()));
        if name.starts_with(READER) {
            // Trunk names the dashboard's other files by their content, but not these.
            let hashed = format!("{}-{name}", digest::of(&contents));
            page = page.replace(&name, &hashed);
            name = hashed;
        } else if name.ends_with(".wasm") {
            // Many hosts would send it as it is, at three times the size. Some would unpack a `.gz`.
            let packed = format!("{name}.bin");
            page = page
                .replace(&name, &packed)
                .replace(&format!("'./{packed}'"), &format!("unpacked('./{packed}')"));
            (name, contents) = (packed, gzip(&contents).into());
        }
        files.insert(name, contents);
    }
    files.insert(
        PAGE_PATH.to_owned(),
        page.replacen("<title>", &format!("<script>{UNPACK}</script><title>"), 1).into(),
    );
    files
});

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    GzEncoder::new(bytes, Compression::default())
        .read_to_end(&mut packed)
        .expect("memory can be read");
    packed
}
