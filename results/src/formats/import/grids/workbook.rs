//! The sheets of an Excel workbook (xlsx). A formula gives the value that Excel saved with it.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Dimensions, Reader, Sheet, SheetVisible, Xlsx, XlsxError};

use super::Grid;
use crate::formats::codec::{DecodeError, MAX_COLUMNS};
use crate::formats::import::headings::scaled;
use crate::formats::import::{ImportError, Warnings};
use crate::model::outcome_columns::Outcome;

/// Far more than any table of results, and few enough for a browser's memory.
const MAX_CELLS: usize = 10_000_000;
const MOST_ROWS_TO_HEADER: usize = 100;
const HIDDEN: &str = "its hidden sheets were left out. To have one read, unhide it";
const UNCALCULATED: &str = "some formulas have no saved value, so their cells count as empty. Open \
    the workbook in a spreadsheet program, save it, and import it again";

/// A sheet's text, by row and then by column.
type Cells = BTreeMap<u32, BTreeMap<u32, String>>;

/// Returns `None` for any other file.
pub fn sheets(bytes: &[u8], warnings: &mut Warnings) -> Option<Result<Vec<Grid>, ImportError>> {
    let mut workbook =
        infer::archive::is_zip(bytes).then(|| Xlsx::new(Cursor::new(bytes)).ok())??;
    let mut grids = Vec::new();
    for Sheet { name, visible, .. } in workbook.sheets_metadata().to_vec() {
        if visible != SheetVisible::Visible {
            warnings.caveat(HIDDEN);
            continue;
        }
        match cells(&mut workbook, &name, warnings) {
            Ok(cells) if cells.is_empty() => {}
            Ok(cells) => grids.push(grid(name, &cells)),
            Err(XlsxError::NotAWorksheet(_)) => {}
            Err(error) => {
                return Some(Err(DecodeError::Damaged(format!("{name}: {error}")).into()));
            }
        }
    }
    (!workbook.sheet_names().is_empty()).then_some(Ok(grids))
}

/// Cell by cell, because one stray value far away would make the whole range huge.
fn cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    warnings: &mut Warnings,
) -> Result<Cells, XlsxError> {
    let mut cells = Cells::new();
    let mut put = {
        let mut count = 0;
        move |cells: &mut Cells, (row, column): (u32, u32), text: String| {
            count += 1;
            if count > MAX_CELLS || column as usize >= MAX_COLUMNS {
                return Err(XlsxError::Unexpected("it has too many cells or columns"));
            }
            cells.entry(row).or_default().insert(column, text);
            Ok(())
        }
    };
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell_with_formula()? {
        match text(&cell.value) {
            Some(text) => put(&mut cells, cell.pos, text)?,
            None if cell.formula.is_some() => warnings.caveat(UNCALCULATED),
            None => {}
        }
    }
    drop(reader);
    show_percentages(workbook, sheet, &mut cells)?;
    // A name that is merged over several rows holds for each of them.
    for Dimensions { start: (top, column), end: (bottom, _) } in
        workbook.merge_cells_by_sheet_name(sheet)?
    {
        let Some(text) = cells.get(&top).and_then(|row| row.get(&column)).cloned() else {
            continue;
        };
        let below = Vec::from_iter(cells.range(top..=bottom.max(top)).map(|(&row, _)| row));
        below.into_iter().try_for_each(|row| put(&mut cells, (row, column), text.clone()))?;
    }
    Ok(cells)
}

/// Excel stores 25% as 0.25. A rate of errors may be a share or a percentage, so its sign matters.
fn show_percentages(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    cells: &mut Cells,
) -> Result<(), XlsxError> {
    let is_rate = |text| Outcome::of(text).is_some_and(Outcome::is_rate);
    let top = cells.values().take(MOST_ROWS_TO_HEADER).flatten();
    let rates = Vec::from_iter(top.filter(|(_, text)| is_rate(text)).map(|(&column, _)| column));
    if rates.is_empty() {
        return Ok(());
    }
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    while let Some((row, column, style)) = reader.next_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        if rates.contains(&column)
            && format.is_some_and(|format| format.format_code.ends_with('%'))
            && let Some(text) = cells.get_mut(&row).and_then(|row| row.get_mut(&column))
            && let Ok(share) = text.parse::<f64>()
        {
            *text = format!("{}%", scaled(share, 2));
        }
    }
    Ok(())
}

fn text(value: &DataRef) -> Option<String> {
    Some(match value {
        DataRef::Empty => return None,
        DataRef::DateTime(time) => time.as_datetime()?.to_string(),
        other => calamine::Data::from(other.clone()).to_string(),
    })
}

fn grid(name: String, cells: &Cells) -> Grid {
    let columns = crate::model::table::distinct(cells.values().flat_map(BTreeMap::keys));
    let mut grid = Grid { name, ..Grid::default() };
    for (&row, filled) in cells {
        let texts = columns.iter().map(|column| filled.get(column).map_or("", String::as_str));
        grid.push(u64::from(row) + 1, texts);
    }
    grid
}
