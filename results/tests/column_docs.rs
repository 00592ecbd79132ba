//! `docs/columns.md` is the column table, printed.

use servescope_results::Field;
use servescope_results::model::schema::{Better, Kind};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/columns.md");

fn table(fields: impl Iterator<Item = Field>) -> String {
    let line = |field: Field| {
        let kind = match field.kind() {
            Kind::Text => "string",
            Kind::Integer => "int64",
            Kind::Float => "double",
            Kind::Flag => "bool",
            Kind::Time => "timestamp (ms, UTC)",
        };
        let better = match field.better() {
            Better::Higher => "higher",
            Better::Lower => "lower",
            Better::Neither => "",
        };
        let (key, unit, definition) = (field.key(), field.unit().symbol(), field.spec().definition);
        format!("| `{key}` | {} | {kind} | {unit} | {better} | {definition} |\n", field.label())
    };
    let head = "| Column | Heading | Type | Unit | Better | Definition |\n\
                | --- | --- | --- | --- | --- | --- |\n";
    head.to_owned() + &fields.map(line).collect::<String>()
}

#[test]
fn the_column_reference_is_current() {
    let expected = format!(
        "# Columns\n\n\
         <!-- Printed from results/src/model/schema/fields.rs by results/tests/column_docs.rs. -->\n\n\
         Files and commands use a column's name. Tables and charts show its heading, which your own\n\
         spreadsheets may use too.\n\n\
         `p999` is the 99.9th percentile. vLLM's benchmark calls our ITL \"TPOT\".\n\n\
         ## Stored\n\n{}\n## Derived\n\n\
         These are computed when results are opened, and can be named like any other.\n\n{}",
        table(Field::stored()),
        table(Field::ALL.iter().copied().filter(|field| field.is_derived())),
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PATH, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(PATH).unwrap() == expected, "run this test with UPDATE_DOCS=1");
}
