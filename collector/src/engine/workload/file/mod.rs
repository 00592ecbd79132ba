//! Requests from a user's file: a data set of prompts, or a trace with their times.

mod chat;
mod entry;
mod extras;
mod naming;
pub mod rows;
mod sessions;
#[cfg(test)]
mod tests;
mod times;
mod unused;

use std::collections::HashSet;
use std::hash::Hasher;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use servescope_results::formats::import;
use servescope_results::model::{format, names};
use twox_hash::XxHash64;

use super::Tokenizer;
use crate::protocol::{Endpoint, Message, RequestSettings};
use unused::Unused;

pub use entry::{Entry, Prompt};
pub use naming::ColumnName;
pub use times::TimeUnit;

/// What a chat template and the salt may add to a file's text.
const TEMPLATE_ALLOWANCE: u64 = 64;
/// Mooncake's, which most traces with block hashes follow.
const USUAL_BLOCK_TOKENS: u32 = 512;

/// How a file is to be used.
#[derive(Clone, Copy)]
pub struct Usage<'a> {
    pub endpoint: Endpoint,
    pub is_trace: bool,
    pub time_unit: Option<TimeUnit>,
    pub turns: u32,
    pub needs_output_lengths: bool,
    pub tokenizer: Option<&'a Tokenizer>,
    /// Where the paths of its images start.
    pub folder: Option<&'a Path>,
    pub columns: &'a [ColumnName],
}

pub struct PromptFile {
    file_name: String,
    pub(super) entries: Vec<Entry>,
    /// The length of the blocks that a trace's hashes stand for.
    pub(super) block_tokens: u32,
    is_trace: bool,
    pub(super) mean_turns: f64,
    /// Warnings about the requests, turns and fields in the file that are not sent.
    pub left_out: Vec<String>,
}

impl PromptFile {
    pub fn open(path: &Path, usage: Usage) -> Result<Self> {
        let read = || {
            let size = std::fs::metadata(path).context("cannot read it")?.len();
            ensure!(size <= import::MAX_FILE_BYTES, "it is over 4 GiB. Use a part of it");
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Self::parse(
                &name,
                &rows::text_of(std::fs::read(path).context("cannot read it")?)?,
                usage,
            )
        };
        read().with_context(|| path.display().to_string())
    }

    fn parse(file_name: &str, text: &str, usage: Usage) -> Result<Self> {
        let (mut entries, mut times, mut unusable) =
            (Vec::new(), times::Times::default(), Vec::new());
        let mut unused = Unused::default();
        let (mut session_names, mut begun) = (Vec::new(), HashSet::new());
        let header = rows::Header {
            is_known: &|heading| {
                entry::is_a_source(&names::slug(heading))
                    || usage.columns.iter().any(|column| column.names(heading))
            },
            example: "prompt or input_length",
            remedy: "Name that column with --column 'HEADING=prompt'. A file with a prompt on each \
                line must end in .txt",
        };
        // Packing a file does not change its requests, so it does not change their name.
        let file_name = file_name.strip_suffix(".gz").unwrap_or(file_name);
        let is_plain_text = file_name.to_lowercase().ends_with(".txt") && !usage.is_trace;
        let each = if is_plain_text { rows::each_of_plain_text } else { rows::each };
        let mut missing = Vec::from_iter(usage.columns);
        let mut rows_read = 0;
        let read = each(text, header, &mut |line, mut row| {
            rows_read += 1;
            row.lift_nested(usage.columns);
            missing.retain(|column| !row.headings().any(|heading| column.names(heading)));
            row.rename(usage.columns);
            row.repeated_keys.iter().for_each(|key| unused.repeated_keys.add(key));
            let Some(mut entry) = Entry::from_row(line, &row, usage, &mut unused)? else {
                unusable.push(line);
                return Ok(());
            };
            let session = usage.endpoint.generates().then(|| sessions::name(&row)).flatten();
            let is_later_turn = session.clone().is_some_and(|name| !begun.insert(name));
            if usage.is_trace {
                entry.delay = sessions::delay(&row).map(|delay| delay.filter(|_| is_later_turn))?;
                if entry.delay.is_none() && is_later_turn && !times::are_in(&row) {
                    entry.delay = Some(Duration::ZERO);
                } else if entry.delay.is_none() {
                    times.push(&row)?;
                }
            }
            session_names.push(session);
            row.unused().for_each(|name| unused.fields.add(name));
            entries.push(entry);
            Ok(())
        });
        // A misspelt --column is the likelier cause of an error in the first row.
        if let Some(column) = missing.first().filter(|_| read.is_ok() || rows_read == 1) {
            bail!(
                "--column names {:?}, which it does not have. Check the spelling",
                column.heading
            );
        }
        read?;
        let block_tokens = block_tokens(&entries)?;
        if usage.is_trace {
            let is_mooncake =
                block_tokens == USUAL_BLOCK_TOKENS && entries.iter().any(Entry::has_blocks);
            // Delays mark a trace as AIPerf's, whose times are Mooncake's too.
            let is_mooncake =
                is_mooncake || entries.iter().any(|entry| entry.delay > Some(Duration::ZERO));
            let timed = entries.iter_mut().filter(|entry| entry.delay.is_none());
            for (entry, at) in timed.zip(times.since_first(usage.time_unit, is_mooncake)?) {
                entry.at = at;
            }
        }
        let mut entries = sessions::join(entries, session_names);
        entries.sort_by_key(|entry| entry.at);
        let mut file = Self {
            file_name: file_name.to_owned(),
            entries,
            block_tokens,
            is_trace: usage.is_trace,
            mean_turns: 1.0,
            left_out: Vec::new(),
        };
        file.note_left_out(&unusable, "having no prompt or no output");
        ensure!(!file.entries.is_empty(), "it holds no prompt");
        if usage.needs_output_lengths {
            let has_length = |entry: &Entry| entry.requests().all(|it| it.output_tokens.is_some());
            ensure!(
                file.entries.iter().any(has_length),
                "it gives no output lengths. Pass --osl, or give each request an output_tokens"
            );
            file.keep(has_length, "having no output length, which --osl would give");
        }
        file.count_turns();
        let warnings = [
            unused::attachments(&file.entries, usage.endpoint),
            unused::later_questions(&file.entries, usage.turns),
            unused::missing_turns(&file.entries, usage.turns),
        ];
        let warnings = unused.warnings().into_iter().chain(warnings).flatten();
        file.left_out.extend(warnings.map(|warning| format!("{file_name}: {warning}")));
        Ok(file)
    }

    /// The turns of its longest conversation.
    pub fn most_turns(&self) -> u32 {
        self.entries.iter().map(Entry::turns).max().unwrap_or(1)
    }

    fn keep(&mut self, is_wanted: impl Fn(&Entry) -> bool, why_not: &str) {
        let left_out = self.entries.extract_if(.., |entry| !is_wanted(entry));
        let lines: Vec<u64> = left_out.map(|entry| entry.line).collect();
        self.note_left_out(&lines, why_not);
        self.count_turns();
    }

    fn count_turns(&mut self) {
        let turns: f64 = self.entries.iter().map(|entry| f64::from(entry.turns())).sum();
        self.mean_turns = (turns / self.entries.len().max(1) as f64).max(1.0);
    }

    /// The first request that has settings or more than text, which a server may refuse.
    pub fn unusual_request(&self) -> Option<(&[Message], RequestSettings)> {
        self.entries.iter().find_map(|entry| {
            let Prompt::Messages(messages) = &entry.prompt else { return None };
            let is_unusual =
                !entry.settings.is_empty() || messages.iter().any(chat::has_attachments);
            is_unusual.then(|| {
                (&messages[..], RequestSettings { fields: entry.settings.clone(), model: None })
            })
        })
    }

    fn note_left_out(&mut self, lines: &[u64], reason: &str) {
        if let Some(first) = lines.iter().min() {
            self.left_out.push(format!(
                "{}: left out {} of {} for {reason}; the first is on line {first}",
                self.file_name,
                format::count(lines.len()),
                format::counted(lines.len() + self.entries.len(), "request"),
            ));
        }
    }

    /// Leaves out what would not fit in this many tokens, with answers of `osl` if that is given.
    pub fn keep_within(&mut self, tokens: u32, osl: Option<u32>) -> Result<()> {
        let fits = |entry: &Entry| {
            let template =
                if matches!(entry.prompt, Prompt::Messages(_)) { TEMPLATE_ALLOWANCE } else { 0 };
            entry.size(osl) + template <= tokens.into()
        };
        ensure!(
            self.entries.iter().any(fits),
            "{}: no request in it fits the server's context. Restart the server with a longer one",
            self.file_name
        );
        self.keep(fits, "being beyond the server's context");
        Ok(())
    }

    /// Keeps a trace's warm-up, and then the part that is to be measured.
    pub fn cut(&mut self, warmup: Duration, duration: Option<Duration>, requests: Option<u32>) {
        let times = self.request_times();
        let before = |end: Duration| times.partition_point(|&at| at < end);
        let by_count = requests.map(|requests| before(warmup) + requests as usize);
        let len = by_count.or(duration.map(|duration| before(warmup + duration)));
        let Some((len, &end)) = len.and_then(|len| Some((len, times.get(len)?))) else { return };
        // Of the requests that are due exactly at the end, only so many are wanted.
        let mut at_end = len - before(end);
        let mut is_kept = |entry: &Entry| {
            entry.at < end
                || (entry.at == end && at_end.checked_sub(1).inspect(|&n| at_end = n).is_some())
        };
        self.entries.retain_mut(|entry| {
            let is_begun = is_kept(entry);
            let turns = entry.session.iter().take_while(|turn| is_begun && is_kept(turn)).count();
            entry.session.truncate(turns);
            is_begun
        });
    }

    /// When each request is due at the earliest, in order, with the later turns of sessions.
    pub fn request_times(&self) -> Vec<Duration> {
        let mut times =
            Vec::from_iter(self.entries.iter().flat_map(Entry::requests).map(|it| it.at));
        times.sort_unstable();
        times
    }

    pub fn is_trace(&self) -> bool {
        self.is_trace
    }

    /// When each conversation begins.
    pub fn due_times(&self) -> impl DoubleEndedIterator<Item = Duration> + Clone {
        self.entries.iter().map(|entry| entry.at)
    }

    pub fn typical_prompt(&self) -> u32 {
        let mut lengths: Vec<u32> = self.entries.iter().map(|entry| entry.prompt_tokens).collect();
        *lengths.select_nth_unstable(self.entries.len() / 2).1
    }

    /// The file's name and a hash of the requests in use, so that only like is compared with like.
    pub fn name(&self) -> String {
        let mut hasher = XxHash64::with_seed(0);
        self.entries.iter().for_each(|entry| entry.hash_into(&mut hasher));
        format!("{} #{:06x}", self.file_name, hasher.finish() >> 40)
    }
}

/// The power of two that explains how many hashes each request has.
fn block_tokens(entries: &[Entry]) -> Result<u32> {
    let misfit = |size: u32| {
        entries.iter().find(|entry| match &entry.prompt {
            Prompt::Random { tokens, blocks } if !blocks.is_empty() => {
                !(tokens / size..=tokens.div_ceil(size)).contains(&(blocks.len() as u32))
            }
            _ => false,
        })
    };
    let Some(entry) = misfit(USUAL_BLOCK_TOKENS) else { return Ok(USUAL_BLOCK_TOKENS) };
    match (0..=13).map(|power| 1 << power).find(|&size| misfit(size).is_none()) {
        Some(size) => Ok(size),
        None => bail!(
            "line {}: no one block length explains how many hash_ids each request has. Give one \
             for every {USUAL_BLOCK_TOKENS} tokens",
            entry.line
        ),
    }
}
