//! The released signatures, fields and variants of `codec`, `import`, `export`.

use servescope_results::*;

fn codec_items() {
    let _: u32 = codec::readings::VERSION;
    let _: fn(
        Option<Vec<u8>>,
        &'static measure::readings::StepReadings,
    ) -> Result<Vec<u8>, codec::DecodeError> = codec::readings::append;
    let _: fn(Vec<u8>) -> Result<Vec<measure::readings::StepReadings>, codec::DecodeError> =
        codec::readings::decode;
    let _: u32 = codec::requests::VERSION;
    let _: fn(
        Option<Vec<u8>>,
        &'static measure::StepRequests,
    ) -> Result<Vec<u8>, codec::DecodeError> = codec::requests::append;
    let _: fn(Vec<u8>) -> Result<(), codec::DecodeError> = codec::requests::check;
    let _: fn(Vec<u8>) -> Result<Vec<measure::StepRequests>, codec::DecodeError> =
        codec::requests::decode;
    let _: u32 = codec::FORMAT_VERSION;
    let _: usize = codec::MAX_ROWS;
    let _: usize = codec::MAX_COLUMNS;
    let _: fn(&'static str) -> codec::DecodeError = codec::DecodeError::NotArrow;
    let _: fn(String) -> codec::DecodeError = codec::DecodeError::Damaged;
    let _: fn(u32) -> codec::DecodeError = codec::DecodeError::NewerFormat;
    let _: fn(String) -> codec::DecodeError = codec::DecodeError::Unsupported;
    let _: fn(usize, String, String, schema::Kind) -> codec::DecodeError =
        |row, column, value, kind| codec::DecodeError::BadValue { row, column, value, kind };
    let _ = [
        codec::DecodeError::Empty,
        codec::DecodeError::Truncated,
        codec::DecodeError::Foreign,
        codec::DecodeError::RequestRecords,
        codec::DecodeError::Readings,
    ];
    let _: fn(&'static Table) -> Result<Vec<u8>, _> = codec::encode;
    let _: fn(&'static Table) -> Result<Vec<u8>, _> = codec::encode_compact;
    let _: fn(Vec<u8>) -> Result<Table, codec::DecodeError> = codec::decode;
    let _: fn(&'static [u8]) -> Option<codec::DecodeError> = codec::side_file;
}

fn import_items() {
    let _: fn(&'static mut [Table]) -> usize = import::duplicates::merge;
    let _: fn(&'static Table, &'static Table) -> bool = import::duplicates::pools;
    let _: fn(&'static str) -> bool = import::json::looks_like_json;
    let _ = [import::DecimalMark::Point, import::DecimalMark::Comma];
    let _: fn(import::DecimalMark, &'static str) -> Option<std::borrow::Cow<'static, str>> =
        import::DecimalMark::normalize;
    let _: fn(&'static str) -> Option<import::DecimalMark> = import::DecimalMark::proven_by;
    let _: fn(&'static str, &'static str) -> Result<import::Override, import::OverrideError> =
        import::Override::new;
    let _: fn(&'static import::Override) -> Option<Field> = import::Override::field;
    let _: fn(&'static import::Override, &'static Table) -> usize = import::Override::conflicts;
    let _: fn(&'static import::Override) -> Value<'static> = import::Override::value;
    let _: fn(&'static import::Override) -> &'static str = import::Override::column;
    let _: fn(&'static import::Override, &'static mut Table) = import::Override::apply;
    let _: fn(String, String, schema::Kind) -> import::OverrideError =
        |column, value, kind| import::OverrideError::BadValue { column, value, kind };
    let _: fn(String) -> import::OverrideError = import::OverrideError::Derived;
    let _: fn(String) -> import::OverrideError = import::OverrideError::Measured;
    let _: fn(String, String) -> import::OverrideError =
        |column, meant| import::OverrideError::Misspelt { column, meant };
    let _ = [import::OverrideError::Simulated];
    let _ = [import::Next::Continue, import::Next::Stop];
    let _: fn(&'static import::Sheet<'static>) -> &'static _ = |it| &it.header;
    let _: fn(&'static str, &'static _) -> Option<import::Sheet<'static>> = import::Sheet::find;
    let _: fn(&'static [u8]) -> Result<std::borrow::Cow<'static, str>, import::ImportError> =
        import::decode_text;
    let _: u64 = import::MAX_FILE_BYTES;
    let _: fn(&'static import::Imported) -> &'static Table = |it| &it.table;
    let _: fn(&'static import::Imported) -> &'static &'static str = |it| &it.format;
    let _: fn(codec::DecodeError) -> import::ImportError = import::ImportError::Arrow;
    let _: fn(&'static str, &'static str) -> import::ImportError =
        |what, instead| import::ImportError::SideFile { what, instead };
    let _: fn(u64, String) -> import::ImportError =
        |line, problem| import::ImportError::Line { line, problem };
    let _: fn(u64, String, String, String) -> import::ImportError =
        |line, column, value, problem| import::ImportError::Cell { line, column, value, problem };
    let _ = [
        import::ImportError::Unrecognised,
        import::ImportError::TooManyCells,
        import::ImportError::Binary,
    ];
    let _: fn(Vec<u8>) -> Result<import::Imported, import::ImportError> = import::read;
    let _: fn(&'static Table) -> Vec<Field> = import::unstated;
}

fn export_items() {
    let _: fn(&'static Dataset, &'static compare::Comparison) -> _ = export::comparison::to_json;
    let _: fn(&'static export::json::JsonRow<'static>) -> &'static &'static Dataset =
        |it| &it.dataset;
    let _: fn(&'static export::json::JsonRow<'static>) -> &'static RowId = |it| &it.row;
    let _: fn(&'static Table) -> Result<Vec<u8>, _> = export::parquet::encode;
    let _: fn(&'static Dataset, &'static [plan::Plan], &'static plan::Requirements) -> _ =
        export::plan::to_json;
}
