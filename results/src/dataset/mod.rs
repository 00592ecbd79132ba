//! Results ready for questions: the stored rows, the maintainer's knowledge, derived columns and
//! each row's validity.

pub mod condition;
pub mod config;
mod damage;
mod dated;
mod deployments;
mod derived;
mod download;
pub mod filter;
mod fingerprint;
mod gpus;
mod grading;
pub mod json;
pub mod manifest;
mod order;
mod rules;
pub mod validity;
mod version_labels;
pub(crate) mod versions;
mod worked_out;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use damage::Damage;
pub use fingerprint::RunKey;
pub use gpus::GpuSource;
pub use order::Ranks;

use crate::dataset::config::Config;
use crate::dataset::validity::{Finding, Status};
use crate::model::load::Load;
use crate::model::names;
use crate::model::schema::Field;
use crate::model::steps::{self, Pause};
use crate::model::table::{Column, Groups, Labels, Row, RowId, Table};

/// A table of results with everything that follows from it and from its configuration. Every
/// question is asked of one.
#[derive(Debug)]
pub struct Dataset {
    stored: Table,
    /// The stored table with names unified and the derived fields filled.
    table: Table,
    config: Config,
    version_replacements: version_labels::Replacements,
    /// One for each of the configuration's rules.
    matched: Vec<rules::Matched>,
    deployments: deployments::Deployments,
    statuses: Vec<Status>,
    labels: Mutex<HashMap<String, Arc<Labels>>>,
    ranks: Mutex<HashMap<String, Arc<Ranks>>>,
    dated: OnceLock<dated::Index>,
    damage: OnceLock<damage::Index>,
}

/// The error for a column name that the results don't have.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("there is no column {name:?}{}", names::suggest(.nearest))]
pub struct UnknownColumn {
    /// The name that was asked for.
    pub name: String,
    /// The columns that may have been meant.
    pub nearest: Vec<String>,
}

impl Dataset {
    /// Returns "input" if every row is of embeddings or reranking, and otherwise "output".
    pub fn counted_tokens(&self) -> &'static str {
        let mut kinds = self.table.rows().map(|row| row.replies().counted_tokens());
        kinds
            .next()
            .filter(|&first| first == "input" && kinds.all(|it| it == first))
            .unwrap_or("output")
    }

    /// Unifies the rows' names, applies the configuration, derives columns and checks every row.
    pub fn new(stored: Table, config: Config) -> Self {
        steps::at_once(Self::new_in_steps(stored, config, steps::NO_PAUSE))
    }

    /// Like [`Self::new`], with pauses.
    pub async fn new_in_steps(stored: Table, config: Config, pause: Pause<'_>) -> Self {
        let mut table = stored.clone();
        derived::unify_names(&mut table, &config);
        let version_replacements = version_labels::unify(&mut table, &config);
        deployments::fill_implied_settings(&mut table);
        pause().await;
        table.set(Field::WorkloadName, derived::workload_names(&table));
        pause().await;
        let deployments = deployments::Deployments::of(&table);
        table.set(Field::Deployment, deployments.names());
        let mut dataset = Self {
            stored,
            table,
            config,
            version_replacements,
            matched: Vec::new(),
            deployments,
            statuses: Vec::new(),
            labels: Mutex::default(),
            ranks: Mutex::default(),
            dated: OnceLock::new(),
            damage: OnceLock::new(),
        };
        dataset.apply_rules(pause).await;
        dataset.statuses = validity::statuses(&dataset, pause).await;
        dataset
    }

    /// Returns the rows as their files hold them.
    pub fn stored(&self) -> &Table {
        &self.stored
    }

    /// Returns the same rows with their names unified and the derived columns filled.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Returns the configuration that was applied.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// Returns a row of [`table`](Self::table).
    #[inline]
    pub fn row(&self, id: RowId) -> Row<'_> {
        self.table.row(id)
    }

    /// Returns how far the row can be trusted.
    pub fn status(&self, row: RowId) -> Status {
        self.statuses[row as usize]
    }

    /// Whether the row may enter a ranking, a frontier or a ratio. A row with a caution may.
    #[inline]
    pub fn is_valid(&self, row: RowId) -> bool {
        self.status(row) != Status::Invalid
    }

    /// Returns those of `rows` that are valid.
    pub fn valid(&self, rows: &[RowId]) -> Vec<RowId> {
        rows.iter().copied().filter(|&row| self.is_valid(row)).collect()
    }

    /// Puts rows in the order of their loads.
    pub fn sort_by_load(&self, rows: &mut [RowId]) {
        rows.sort_by_key(|&row| Load::of(self, row));
    }

    /// Returns everything that the checks found about a row, the gravest first.
    pub fn findings(&self, row: RowId) -> Vec<Finding> {
        validity::findings(self, row)
    }

    /// Returns the row's own note, followed by those of the configuration.
    pub fn notes(&self, row: RowId) -> Vec<&str> {
        let configured = self.rules(row).filter_map(|rule| rule.note.as_deref());
        self.row(row).text(Field::Notes).into_iter().chain(configured).collect()
    }

    /// Returns a number that is equal for the rows of one deployment, and for no others.
    #[inline]
    pub fn deployment_id(&self, row: RowId) -> u32 {
        self.deployments.id(row)
    }

    /// Returns the deployment's name without its model, for places that name the model already.
    pub fn deployment_label(&self, row: RowId) -> &str {
        self.deployments.label(row)
    }

    /// Returns what the label adds to the software's name, such as " · fp8 · TP4". It may be empty.
    pub fn telling_settings(&self, row: RowId) -> &str {
        self.deployments.telling_settings(row)
    }

    /// Lists every column that can be named: the known fields, then the user's own.
    pub fn column_keys(&self) -> impl Iterator<Item = &str> {
        let extras = self.table.extras().map(|(name, _)| name);
        let unshadowed = extras.filter(|name| Field::from_key(name).is_none());
        Field::ALL.iter().map(|field| field.key()).chain(unshadowed)
    }

    /// Finds a known column, or one of the user's own, by its key.
    pub fn column(&self, key: &str) -> Result<&Column, UnknownColumn> {
        let known = Field::from_key(key).map(|field| self.table.column(field));
        known.or_else(|| self.table.extra(key)).ok_or_else(|| UnknownColumn {
            name: key.to_owned(),
            nearest: names::nearest(key, self.column_keys()),
        })
    }

    /// Returns any column as text, to filter or group by.
    pub fn labels(&self, key: &str) -> Result<Arc<Labels>, UnknownColumn> {
        let column = self.column(key)?;
        if let Column::Text(labels) = column {
            return Ok(labels.clone());
        }
        Ok(cached(&self.labels, key, || {
            let groups = Groups::by(self.len(), [column]);
            groups.named(groups.first_rows().iter().map(|&row| column.value(row).to_string()))
        }))
    }

    /// Like [`labels`](Self::labels), for a known column.
    pub fn labels_of(&self, field: Field) -> Arc<Labels> {
        self.labels(field.key()).expect("every field is a column")
    }
}

impl Load {
    /// The load under which a row of a dataset was measured.
    #[inline]
    pub fn of(dataset: &Dataset, row: RowId) -> Self {
        Self::of_row(dataset.row(row))
    }
}

fn cached<T>(
    cache: &Mutex<HashMap<String, Arc<T>>>,
    key: &str,
    make: impl FnOnce() -> T,
) -> Arc<T> {
    let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = lock().get(key) {
        return known.clone();
    }
    let made = Arc::new(make());
    lock().insert(key.to_owned(), made.clone());
    made
}
