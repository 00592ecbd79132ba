//! Red Hat's consolidated table: GuideLLM's figures in our columns, a few under other names.

use super::times;
use super::tools::request_type;
use crate::model::names::slug;
use crate::model::schema::{Family, Field};
use crate::model::settings;
use crate::model::table::{Column, Record, Row, Table, Value};

/// By their [`slug`].
pub const NAMES: [(&str, Field); 4] = [
    ("prompt_toks", Field::Isl),
    ("output_toks", Field::Osl),
    ("intended_concurrency", Field::Concurrency),
    ("runtime_args", Field::ServerArgs),
];

/// Columns that keep their names, and fill known ones or only repeat them.
const UNDERSTOOD: [&str; 11] = [
    "run",
    "uuid",
    "guidellm_start_time_ms",
    "guidellm_end_time_ms",
    "guidellm_version",
    "image_tag",
    "dataset",
    "replicas",
    "prefill_pod_count",
    "decode_pod_count",
    "router_config",
];
/// Each kind of parallelism that adds GPUs, and its names among a server's arguments, by [`slug`].
const PARALLELISM: [(Field, &[&str]); 4] = [
    (Field::Tp, &["tensor_parallel_size", "tp_size", "tp"]),
    (Field::Pp, &["pipeline_parallel_size", "pp_size", "pp"]),
    (Field::Dp, &["data_parallel_size", "dp_size", "dp"]),
    (Field::Pcp, &["prefill_context_parallel_size", "pcp"]),
];

/// Does nothing unless these headings have Red Hat's names. Returns the slugs of the unknown
/// columns that it has made use of.
pub fn complete<'a>(
    table: &mut Table,
    headings: impl Iterator<Item = &'a str>,
) -> &'static [&'static str] {
    let slugs: Vec<String> = headings.map(slug).collect();
    let has = |field| {
        NAMES.iter().any(|(name, named)| *named == field && slugs.iter().any(|slug| slug == name))
    };
    let mut set = |field: Field, value: &dyn Fn(Row) -> Value| {
        let column = Column::from_values(field.kind(), table.rows().map(value));
        table.set(field, column.expect("the values are the column's own, or text"));
    };
    if has(Field::ServerArgs) {
        set(Field::ServerArgs, &|row| row.text(Field::ServerArgs).map(without_secrets).into());
    }
    if !has(Field::Isl) && !has(Field::Concurrency) {
        return &[];
    }
    set(Field::RequestType, &|row| {
        row.text(Field::RequestType).map(|name| request_type(name).unwrap_or(name)).into()
    });
    // The median goes last, since it tells the two definitions apart.
    let tpot = Family::TPOT.fields().filter(|&field| field != Field::TpotMedian);
    for field in tpot.chain([Field::TpotMedian]) {
        set(field, &|row| {
            if leaves_out_ttft(row) == Some(true) { Value::Null } else { row.value(field) }
        });
    }
    fill_from_unknown_columns(table);
    &UNDERSTOOD
}

/// Values that the table states under a known name stay as they are.
fn fill_from_unknown_columns(table: &mut Table) {
    let unknown = Vec::from_iter(table.extras().map(|(name, column)| (slug(name), column)));
    let additions = |row: Row| {
        let cell = |name: &str| {
            let (_, column) = unknown.iter().find(|(slug, _)| slug == name)?;
            Some(column.value(row.id).to_string()).filter(|text| !text.is_empty())
        };
        let mut record = provenance(&cell);
        add_layout(&mut record, row, &cell);
        record
    };
    let additions = Table::from_records(&Vec::from_iter(table.rows().map(additions)));
    for field in Field::stored().filter(|&field| !additions.column(field).is_empty()) {
        let values = table.rows().zip(additions.rows()).map(|(stated, added)| {
            if stated.value(field).is_null() { added.value(field) } else { stated.value(field) }
        });
        let column = Column::from_values(field.kind(), values);
        table.set(field, column.expect("both columns are of the field's kind"));
    }
}

type Cells<'a> = &'a dyn Fn(&str) -> Option<String>;

fn provenance(cell: Cells) -> Record {
    let version = cell("guidellm_version").unwrap_or_default();
    let started = cell("guidellm_start_time_ms").and_then(|text| times::since_1970(&text));
    let image = cell("image_tag");
    Record::default()
        .with(Field::SourceTool, format!("GuideLLM {}", version.trim_start_matches('v')).trim())
        .with(Field::RunId, cell("uuid"))
        .with(Field::StartedAt, started)
        .with(Field::Image, image.as_deref().and_then(|image| image.rsplit('/').next()))
        .with(Field::WorkloadDetail, cell("dataset"))
}

/// The table's TP and DP are one replica's, and its script takes only one of the two.
fn add_layout(record: &mut Record, row: Row, cell: Cells) {
    let count = |name| cell(name).map(|text| text.parse::<f64>());
    let mut is_certain = true;
    for (name, usual) in [("replicas", 1.0), ("prefill_pod_count", 0.0), ("decode_pod_count", 0.0)]
    {
        if let Some(text) = cell(name).filter(|_| count(name) != Some(Ok(usual))) {
            settings::other::add(record, name, text.strip_suffix(".0").unwrap_or(&text));
            // Prefill and decode pods may differ in their parallelism, and the table has one TP.
            is_certain &= name == "replicas" && matches!(count(name), Some(Ok(1.0..)));
        }
    }
    if let Some(config) = cell("router_config") {
        settings::other::add(record, "router_config", &config);
    }

    let arguments = row.text(Field::ServerArgs).unwrap_or_default();
    let is_separator = |c: char| c.is_whitespace() || "=:;,".contains(c);
    let words = Vec::from_iter(arguments.split(is_separator).filter(|w| !w.is_empty()).map(slug));
    let [tp, pp, dp, pcp] = PARALLELISM.map(|(field, names)| {
        let argument = words.windows(2).find(|pair| names.contains(&&*pair[0]));
        let argument = argument.and_then(|pair| pair[1].parse::<u32>().ok()).map(f64::from);
        is_certain &= row.number(field).zip(argument).is_none_or(|(one, other)| one == other);
        row.number(field).or(argument)
    });
    if !is_certain {
        return record.set(Field::GpusUnknown, true);
    }
    // SGLang's data-parallel attention shares the tensor-parallel GPUs, and adds none.
    let dp = dp.filter(|_| !words.iter().any(|word| word == "enable_dp_attention"));
    let replicas = count("replicas").and_then(Result::ok);
    let product = |factors: &[Option<f64>]| factors.iter().flatten().product::<f64>();
    let gpus = tp.or(dp).map(|_| product(&[tp, pp, dp, pcp, replicas]));
    let by_columns =
        row.number(Field::Tp).map(|_| product(&PARALLELISM.map(|(f, _)| row.number(f))));
    if gpus != by_columns {
        record.set(Field::Gpus, gpus.map(|gpus| gpus.round() as i64));
    }
}

/// Before 0.4, GuideLLM's TPOT left out TTFT. Only that can put it below ITL.
fn leaves_out_ttft(row: Row) -> Option<bool> {
    let itl = row.number(Field::ItlMedian)?;
    Some(row.number(Field::TpotMedian)? < itl && row.number(Field::TtftMedian)? > itl)
}

/// The arguments are published with the site.
fn without_secrets(arguments: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || "=:;,".contains(c);
    // A flag may take several keys, and then they run to the next flag.
    let (mut hides_next, mut hides_to_next_flag) = (false, false);
    let hide = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        if word.is_empty() {
            return piece.to_owned();
        }
        let name = word.trim_matches(['"', '\'']).to_lowercase();
        let is_flag = name.starts_with("--");
        if !is_flag && (std::mem::take(&mut hides_next) || hides_to_next_flag) {
            return piece.replacen(word, "***", 1);
        }
        hides_next =
            ["key", "keys", "token", "secret", "password"].iter().any(|end| name.ends_with(end));
        hides_to_next_flag = hides_next && is_flag && piece.ends_with(' ');
        piece.to_owned()
    };
    arguments.split_inclusive(is_separator).map(hide).collect()
}
