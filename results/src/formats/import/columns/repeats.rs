//! Finds rows that would count as repeats of one measurement, although the table tells them apart.

use crate::model::schema::{Field, Role};
use crate::model::settings::other;
use crate::model::table::{Column, Groups, Record, Row, Table};

/// Groups the rows that have one deployment, workload and load.
fn repeats(table: &Table) -> Groups {
    let roles = [Role::Identity, Role::Setting, Role::Workload, Role::Load];
    let fields = roles.into_iter().flat_map(Field::with_role);
    Groups::by(table.len(), fields.map(|field| table.column(field)))
}

/// Returns those of the named columns in which some repeats differ.
pub fn differ_in<'a>(table: &Table, columns: Vec<(&'a str, &Column)>) -> Vec<&'a str> {
    if columns.is_empty() {
        return Vec::new();
    }
    let groups = repeats(table);
    let differs = |column: &Column| {
        let first_of = |row| groups.first_rows()[groups.id(row) as usize];
        table.row_ids().any(|row| column.identity(row) != column.identity(first_of(row)))
    };
    columns.into_iter().filter(|(_, column)| differs(column)).map(|(name, _)| name).collect()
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
