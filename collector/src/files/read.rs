//! Turns the paths on a command line into tables.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use servescope_results::Table;
use servescope_results::formats::codec;
use servescope_results::formats::codec::DecodeError;
use servescope_results::formats::import;
use servescope_results::formats::import::{
    Assignment, Attempt, ImportError, Imported, MappedColumn, Override, Warning, companions,
    duplicates,
};
use servescope_results::model::table::group_by;
use walkdir::{DirEntry, WalkDir};

use super::notice::{Notice, PassedOver, UnreadableFile};
use super::paths::{is_same, resolved};

const RESULT_EXTENSION: &str = "arrow";
/// Tools leave empty files of these kinds behind.
const REPORT_EXTENSIONS: [&str; 5] = ["json", "jsonl", "ndjson", "txt", "log"];
const TABLE_EXTENSIONS: [&str; 8] =
    [RESULT_EXTENSION, "feather", "parquet", "csv", "tsv", "xlsx", "md", "gz"];

/// A file that was read, and the rows that it gave.
pub struct InputFile {
    pub path: PathBuf,
    pub table: Table,
    pub format: &'static str,
    warnings: Vec<Warning>,
    pub mapping: Vec<MappedColumn>,
}

/// A folder gives its result files. A file named directly may be anything that `import` reads.
pub fn read_results(paths: &[PathBuf], notify: &dyn Fn(Notice)) -> Result<Vec<InputFile>> {
    let decode = |path: &Path, bytes| match has_extension(path, &[RESULT_EXTENSION]) {
        true => {
            let imported = codec::decode(bytes).map(|table| Imported { table, format: "Arrow" });
            Attempt { result: imported.map_err(Into::into), warnings: vec![], mapping: vec![] }
        }
        false => import_quietly(bytes, &[], &[]),
    };
    let mut sources = read_each(expand(paths, &[RESULT_EXTENSION])?, paths, false, decode, notify)?;
    joined_warnings(&sources, false).into_iter().for_each(notify);
    let mut tables: Vec<Table> = sources.iter().map(|source| source.table.clone()).collect();
    super::note_duplicates(duplicates::merge(&mut tables), notify);
    sources.iter_mut().zip(tables).for_each(|(source, table)| source.table = table);
    Ok(sources)
}

/// `output` is left out of folders, so that importing twice doesn't read its own result.
pub fn read_importable(
    paths: &[PathBuf],
    output: &Path,
    assignments: &[Assignment],
    facts: &[Override],
    skips_bad: bool,
    notify: &dyn Fn(Notice),
) -> Result<Vec<InputFile>> {
    let mut files = expand(paths, &[&TABLE_EXTENSIONS[..], &REPORT_EXTENSIONS].concat())?;
    // A folder's README may repeat its reports' figures, which would then count twice.
    files.retain(|file| paths.contains(file) || !file.ends_with("README.md"));
    if !paths.iter().any(|path| is_same(path, output))
        && let Some(place) = files.iter().position(|file| is_same(file, output))
    {
        notify(Notice::PassedOver { path: files.remove(place), reason: PassedOver::Output });
    }
    let decode = |_: &Path, bytes| import_quietly(bytes, assignments, facts);
    let sources = read_each(files, paths, skips_bad, decode, notify)?;
    joined_warnings(&sources, true).into_iter().for_each(notify);
    Ok(sources)
}

/// Files of one format share a notice for each topic, so that a large folder stays readable.
fn joined_warnings(sources: &[InputFile], includes_minor: bool) -> Vec<Notice> {
    let all = sources.iter().flat_map(|source| source.warnings.iter().map(move |w| (source, w)));
    let mapped = sources.iter().filter(|source| !source.mapping.is_empty());
    let fates = |source: &&InputFile| {
        Vec::from_iter(source.mapping.iter().map(|it| (it.heading.clone(), it.describe())))
    };
    let mapping = |alike: Vec<&InputFile>| Notice::Mapping {
        first: alike[0].path.clone(),
        files: alike.len(),
        columns: alike[0].mapping.clone(),
    };
    let mut notices = Vec::from_iter(group_by(mapped, fates).into_iter().map(mapping));
    for alike in group_by(all, |(source, warning)| (source.format, warning.topic())) {
        let (source, mut warning) = (alike[0].0, alike[0].1.clone());
        alike[1..].iter().for_each(|(_, other)| warning.join(other));
        if includes_minor || !warning.is_minor() {
            notices.push(Notice::Import {
                first: source.path.clone(),
                files: alike.len(),
                warning,
            });
        }
    }
    notices
}

/// Names every unreadable file, not only the first. An answer from part of the data could mislead.
fn read_each(
    files: Vec<PathBuf>,
    named: &[PathBuf],
    skips_bad: bool,
    decode: impl Fn(&Path, Vec<u8>) -> Attempt,
    notify: &dyn Fn(Notice),
) -> Result<Vec<InputFile>> {
    let (mut sources, mut problems, mut passed_over) = (Vec::new(), Vec::new(), Vec::new());
    let mut companions = Vec::new();
    let named: HashSet<&PathBuf> = named.iter().collect();
    for path in files {
        let read = match side_file(&path) {
            Some(kind) => {
                Ok(Attempt { result: Err(kind.into()), warnings: vec![], mapping: vec![] })
            }
            None => contents(&path).map(|bytes| decode(&path, bytes)),
        };
        match read {
            Ok(Attempt { result: Ok(Imported { table, format }), warnings, mapping }) => {
                let mut source = InputFile { path, table, format, warnings, mapping };
                problems.extend(add_companions(&mut source, &mut companions).err());
                sources.push(source);
            }
            Ok(Attempt { result: Err(error), mapping, .. }) => {
                let reason = super::refusal::describe(&error, &mapping);
                match is_no_result(&error, &path, named.contains(&&path)) {
                    true => passed_over.push((UnreadableFile { path, reason }, error)),
                    false => problems.push(UnreadableFile { path, reason }),
                }
            }
            Err(error) => problems.push(UnreadableFile { path, reason: format!("{error:#}") }),
        }
    }
    if sources.is_empty() {
        problems.extend(passed_over.drain(..).map(|(file, _)| file));
    }
    ensure!(
        problems.is_empty() || (skips_bad && !sources.is_empty()),
        Vec::from_iter(problems.iter().map(UnreadableFile::to_string)).join("\n       ")
    );
    problems.into_iter().map(Notice::Unreadable).for_each(notify);
    let folders: HashSet<_> = sources.iter().flat_map(|source| source.path.ancestors()).collect();
    if let Some(first) = companions.first() {
        notify(Notice::Companions { first: first.clone(), files: companions.len() });
    }
    passed_over.retain(|(file, _)| !companions.contains(&file.path));
    for (UnreadableFile { path, reason }, error) in passed_over {
        let reason = match &error {
            ImportError::SideFile { what, .. }
                if path.parent().is_some_and(|folder| folders.contains(folder)) =>
            {
                PassedOver::BesideReport(what.to_string())
            }
            ImportError::SideFile { .. } => PassedOver::WithoutReport(error),
            ImportError::Arrow(
                DecodeError::RequestRecords | DecodeError::Readings | DecodeError::Answers,
            ) => continue,
            ImportError::UnclearHeadings(_) => PassedOver::Unclear(reason),
            _ => PassedOver::Unknown,
        };
        notify(Notice::PassedOver { path, reason });
    }
    Ok(without_pooled(sources, notify))
}

/// Completes a report from the files that its tool wrote beside it, and adds their paths to `read`.
fn add_companions(source: &mut InputFile, read: &mut Vec<PathBuf>) -> Result<(), UnreadableFile> {
    for companion in companions::of(source.format) {
        let path = source.path.with_file_name(companion.name);
        if !path.is_file() {
            continue;
        }
        let completed = contents(&path).and_then(|it| Ok(companion.complete(&source.table, &it)?));
        source.table = completed
            .map_err(|error| UnreadableFile { path: path.clone(), reason: format!("{error:#}") })?;
        if !read.contains(&path) {
            read.push(path);
        }
    }
    Ok(())
}

/// The Parquet decoder's panics on a damaged file come back as errors, and must not be printed too.
fn import_quietly(bytes: Vec<u8>, assignments: &[Assignment], facts: &[Override]) -> Attempt {
    if !bytes.starts_with(b"PAR1") {
        return import::read_with_columns(bytes, assignments, facts);
    }
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let imported = import::read_with_columns(bytes, assignments, facts);
    std::panic::set_hook(hook);
    imported
}

/// Says which it is, for a request or readings file. These are large, so only the end is read.
pub(super) fn side_file(path: &Path) -> Option<DecodeError> {
    // Looking into a pipe would use it up.
    let mut file = fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let _ = file.lock_shared();
    codec::side_file(&super::append::read_footer(&mut file).ok()?.1)
}

/// Waits for any step that is being added in place. Not every file system has locks.
pub(super) fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (fs::File::open(path)?, Vec::new());
    let _ = file.lock_shared();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether the file holds results or records, whatever its name is.
pub fn holds_arrow(path: &Path) -> bool {
    const MAGIC: &[u8; 6] = b"ARROW1";
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *MAGIC
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    let size = fs::metadata(path).context("cannot read it")?.len();
    ensure!(size <= import::MAX_FILE_BYTES, "it is over 4 GiB. Split it");
    read_whole(path).context("cannot read it")
}

/// What a folder or a wildcard gives along with results. A stranger is an error only if named.
fn is_no_result(error: &ImportError, path: &Path, is_named: bool) -> bool {
    match error {
        ImportError::SideFile { .. }
        | ImportError::Arrow(
            DecodeError::RequestRecords | DecodeError::Readings | DecodeError::Answers,
        ) => true,
        ImportError::Unrecognised
        | ImportError::UnclearHeadings(_)
        | ImportError::Binary
        | ImportError::OtherKind { .. } => !is_named,
        ImportError::Arrow(DecodeError::Empty) => {
            !is_named && has_extension(path, &REPORT_EXTENSIONS)
        }
        _ => false,
    }
}

fn without_pooled(sources: Vec<InputFile>, notify: &dyn Fn(Notice)) -> Vec<InputFile> {
    let folders = group_by(&sources, |source| source.path.parent());
    let pooled = folders.iter().flat_map(|beside| {
        let alone = beside.iter().filter(|source| source.format == "inference-perf");
        alone.filter(|source| {
            beside.iter().any(|other| duplicates::pools(&source.table, &other.table))
        })
    });
    let pooled: Vec<PathBuf> = pooled.map(|source| source.path.clone()).collect();
    for path in &pooled {
        notify(Notice::PassedOver { path: path.clone(), reason: PassedOver::Pooled });
    }
    sources.into_iter().filter(|source| !pooled.contains(&source.path)).collect()
}

/// Whether a path names nothing, or a folder with no result file in it.
pub fn is_yet_to_come(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
        || (path.is_dir()
            && list(path, &[RESULT_EXTENSION], &mut Sites::new())
                .is_ok_and(|files| files.is_empty()))
}

/// The result and record files in a folder. There are none if it cannot be listed.
pub(super) fn result_files(path: &Path) -> Vec<PathBuf> {
    list(path, &[RESULT_EXTENSION], &mut Sites::new()).unwrap_or_default()
}

fn expand(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let (mut files, mut sites) = (Vec::new(), Sites::new());
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let found = list(path, extensions, &mut sites)?;
        if found.is_empty() {
            let (folder, endings) = (path.display(), extensions.join(" or ."));
            bail!(
                "{folder} holds no .{endings} file. To read a file of another kind, give its path"
            );
        }
        files.extend(found);
    }
    Ok(distinct(files))
}

fn list(folder: &Path, extensions: &[&str], sites: &mut Sites) -> Result<Vec<PathBuf>> {
    let (walk, mut files) =
        (WalkDir::new(folder).follow_links(true).sort_by_file_name(), Vec::new());
    for entry in
        walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry, sites))
    {
        let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
        if entry.file_type().is_file() && has_extension(entry.path(), extensions) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// For each folder that has been looked at, the files that a site there lists.
type Sites = HashMap<PathBuf, HashSet<PathBuf>>;

/// A site among results holds copies of them, which would count as repeats.
fn is_skipped(entry: &DirEntry, sites: &mut Sites) -> bool {
    let is_published_from = |site: &Path| {
        let list = || super::published_files(site).iter().map(|file| site.join(file)).collect();
        sites.entry(site.to_owned()).or_insert_with(list).contains(entry.path())
    };
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_site_list = entry.file_name() == servescope_results::dataset::manifest::MANIFEST_PATH;
    is_hidden || is_site_list || entry.path().ancestors().nth(2).is_some_and(is_published_from)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|e| found.eq_ignore_ascii_case(e)))
}

/// Each file once, however its path is spelt.
pub(super) fn distinct(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    paths.into_iter().filter(|path| seen.insert(resolved(path))).collect()
}
