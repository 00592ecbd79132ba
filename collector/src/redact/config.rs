//! `servescope.toml` as a site may show it. Its rules must still find the rows that they found.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use servescope_results::dataset::condition::{Condition, Relation};
use servescope_results::dataset::config::{Acknowledgement, RowRule};
use servescope_results::model::schema::Kind;
use servescope_results::{Config, Dataset, Field, Filter, RowId, Table};
use url::form_urlencoded;

use super::columns;
use super::publication::Renames;
use super::text::{self, Origin};

type Aliases = BTreeMap<String, Vec<String>>;

/// The values that a configuration names outside its rules, each with its column.
pub fn names(config: &Config) -> impl Iterator<Item = (Field, &str)> {
    fn all(field: Field, aliases: &Aliases) -> impl Iterator<Item = (Field, &str)> {
        let names = aliases.keys().chain(aliases.values().flatten());
        names.map(move |name| (field, name.as_str()))
    }
    let accelerators = config.prices.keys().map(|name| (Field::Accelerator, name.as_str()));
    accelerators.chain(all(Field::Version, &config.reruns)).chain(all(Field::Model, &config.models))
}

/// `table` holds the `rows` of `dataset` as they are published.
pub fn publishable(dataset: &Dataset, rows: &[RowId], table: &Table, renames: &Renames) -> Config {
    let stored = dataset.config();
    let aliases = |field: Field, aliases: &Aliases| {
        let withheld = withheld_names(dataset, rows, field);
        let rename = |name: &String| renames.value(field.key(), name).to_owned();
        let entries = aliases.iter().filter_map(|(name, members)| {
            let members = members.iter().filter(|member| !withheld.contains(member.as_str()));
            let members = Vec::from_iter(members.map(rename));
            (!members.is_empty()).then(|| (rename(name), members))
        });
        entries.collect()
    };
    let priced = |name: &String| renames.value(Field::Accelerator.key(), name).to_owned();
    let mut config = Config {
        title: prose(&stored.title),
        notes: prose(&stored.notes),
        default_view: None,
        prices: stored.prices.iter().map(|(name, &price)| (priced(name), price)).collect(),
        reruns: aliases(Field::Version, &stored.reruns),
        models: aliases(Field::Model, &stored.models),
        rows: Vec::new(),
        acknowledged: Vec::new(),
    };
    if !stored.rows.is_empty() || !stored.acknowledged.is_empty() || stored.default_view.is_some() {
        let published = Dataset::new(table.clone(), config.clone());
        let sides = Sides { stored: dataset, rows, published: &published, renames };
        config.rows = stored.rows.iter().filter_map(|rule| sides.rule(rule)).collect();
        let acknowledgement = |known: &Acknowledgement| {
            Some(Acknowledgement {
                date: known.date,
                filter: sides.filter(&known.filter)?,
                note: prose(&known.note),
            })
        };
        config.acknowledged = stored.acknowledged.iter().filter_map(acknowledgement).collect();
        config.default_view = stored.default_view.as_deref().map(|link| sides.link(link));
    }
    config
}

fn prose(text: &Option<String>) -> Option<String> {
    text.as_deref().map(|text| text::clean(text, Origin::Maintainer))
}

/// The values that only the rows left out have.
fn withheld_names<'a>(dataset: &'a Dataset, rows: &[RowId], field: Field) -> HashSet<&'a str> {
    let name = |row| dataset.stored().row(row).text(field);
    let mut names: HashSet<&str> = dataset.stored().row_ids().filter_map(name).collect();
    for published in rows.iter().filter_map(|&row| name(row)) {
        names.remove(published);
    }
    names
}

/// The results before and after. Row `n` of `published` is row `rows[n]` of `stored`.
struct Sides<'a> {
    stored: &'a Dataset,
    rows: &'a [RowId],
    published: &'a Dataset,
    renames: &'a Renames,
}

impl Sides<'_> {
    /// The published rows that a filter matched, or `None` if it matched only rows left out.
    fn matches(&self, filter: &Filter) -> Option<Vec<RowId>> {
        let stored = filter.rows(self.stored);
        let position = |row| self.rows.binary_search(row).ok().map(|at| at as RowId);
        let published = Vec::from_iter(stored.iter().filter_map(position));
        (stored.is_empty() || !published.is_empty()).then_some(published)
    }

    fn rule(&self, rule: &RowRule) -> Option<RowRule> {
        Some(RowRule {
            filter: self.filter(&rule.filter)?,
            note: prose(&rule.note),
            exclude: prose(&rule.exclude),
            gpus: rule.gpus,
        })
    }

    /// `None` for a filter of rows that are not published. One that matches no row at all stays,
    /// since it may be meant for a file that a reader adds.
    fn filter(&self, stored: &Filter) -> Option<Filter> {
        self.matches(stored)?;
        let mut filter = Filter::default();
        for column in stored.columns().filter(|column| stored.values(column).next().is_some()) {
            let values = stored.values(column).flat_map(|value| self.values(column, value));
            let values = BTreeSet::from_iter(values);
            // Without this condition, the filter would match more rows.
            if values.is_empty() {
                return None;
            }
            values.iter().for_each(|value| filter.add(self.renames.heading(column), value));
        }
        for Condition { column, relation, value } in stored.conditions().cloned() {
            let values = match relation {
                Relation::Not => self.values(&column, &value),
                _ => BTreeSet::from([columns::clean(&column, &value)]),
            };
            for value in values {
                filter.require(Condition {
                    column: self.renames.heading(&column).to_owned(),
                    relation,
                    value,
                });
            }
        }
        Some(filter)
    }

    /// The published values that find the rows which this one found.
    fn values(&self, column: &str, value: &str) -> BTreeSet<String> {
        let heading = self.renames.heading(column);
        let is_text =
            self.published.column(heading).is_ok_and(|column| column.kind() == Some(Kind::Text));
        let Some(rows) = self.matches(&Filter::from_iter([(column, value)])) else {
            return BTreeSet::new();
        };
        let is_harmless = columns::clean(column, value) == value;
        let still_matches = || Filter::from_iter([(heading, value)]).rows(self.published) == rows;
        if is_harmless && (!is_text || still_matches()) {
            return BTreeSet::from([value.to_owned()]);
        }
        let Ok(labels) = self.published.labels(heading) else { return BTreeSet::new() };
        rows.iter().map(|&row| labels.name(row).to_owned()).collect()
    }

    /// A link names models, versions and deployments, each under keys of its own.
    fn link(&self, link: &str) -> String {
        let pair = |written: &str| {
            let Some((key, value)) = form_urlencoded::parse(written.as_bytes()).next() else {
                return written.to_owned();
            };
            let published = self.linked_value(key.trim_start_matches("where."), &value);
            match published == value {
                true => written.to_owned(),
                false => form_urlencoded::Serializer::new(String::new())
                    .append_pair(&key, &published)
                    .finish(),
            }
        };
        Vec::from_iter(link.split('&').map(pair)).join("&")
    }

    fn linked_value(&self, key: &str, value: &str) -> String {
        let is_column = self.stored.column(key).is_ok();
        let cleaned = columns::clean(if is_column { key } else { Field::Deployment.key() }, value);
        if cleaned == value {
            return cleaned;
        }
        let columns = [key, Field::Version.key(), Field::Model.key(), Field::Deployment.key()];
        columns.iter().find_map(|column| self.values(column, value).pop_first()).unwrap_or(cleaned)
    }
}
