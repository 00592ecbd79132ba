//! Finds rows that would count as repeats of one measurement, although the table tells them apart.

use crate::model::schema::{Field, Role};
use crate::model::settings::other;
use crate::model::table::{Column, Groups, Record, Row, Table};

/// Groups the rows that have one deployment, workload and load.
pub fn repeats(table: &Table) -> Groups {
    alike_in(table, &[Role::Identity, Role::Setting, Role::Workload, Role::Load])
}

fn alike_in(table: &Table, roles: &[Role]) -> Groups {
    let fields = roles.iter().copied().flat_map(Field::with_role);
    Groups::by(table.len(), fields.map(|field| table.column(field)))
}

fn differs(table: &Table, groups: &Groups, column: &Column) -> bool {
    let first_of = |row| groups.first_rows()[groups.id(row) as usize];
    table.row_ids().any(|row| column.identity(row) != column.identity(first_of(row)))
}

/// Whether the column tells apart some rows of one deployment and workload.
pub fn differ_within_a_sweep(table: &Table, column: &Column) -> bool {
    differs(table, &alike_in(table, &[Role::Identity, Role::Setting, Role::Workload]), column)
}

/// Returns those of the named columns in which some repeats differ.
pub fn differ_in<'a>(table: &Table, columns: Vec<(&'a str, &Column)>) -> Vec<&'a str> {
    if columns.is_empty() {
        return Vec::new();
    }
    let groups = repeats(table);
    let differing = columns.into_iter().filter(|(_, column)| differs(table, &groups, column));
    differing.map(|(name, _)| name).collect()
}

/// Adds a column's values to each row's `other_settings`, which tells deployments apart.
pub fn add_as_setting(table: &mut Table, name: &str, values: &Column) {
    let settings = |row: Row| {
        let mut record =
            Record::default().with(Field::OtherSettings, row.value(Field::OtherSettings));
        let value = values.value(row.id).to_string();
        other::add(&mut record, name, &value.split_whitespace().collect::<Vec<_>>().join("-"));
        record
    };
    let settings = Table::from_records(&Vec::from_iter(table.rows().map(settings)));
    table.set(Field::OtherSettings, settings.column(Field::OtherSettings).clone());
}
