//! Readings files: an Arrow row for every time that a step's server or GPUs were read.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray, UInt32Array};
use arrow_schema::ArrowError;

use super::DecodeError;
use super::file::damaged;
use super::steps::RecordKind;
use crate::measure::readings::{Reading, Signal, StepReadings, Values};
use crate::model::schema::Field;

/// The version of the readings files that this release writes.
pub const VERSION: u32 = 1;
pub(super) const VERSION_KEY: &str = "servescope.readings_version";

/// Returns the readings file `earlier` with one more step, or a new file if there is none.
pub fn append(earlier: Option<Vec<u8>>, step: &StepReadings) -> Result<Vec<u8>, DecodeError> {
    let earlier = earlier.map(batches).transpose()?.unwrap_or_default();
    super::write_after(&earlier, &to_batch(step)?, RecordKind::Readings)
}

/// Reads every step of a readings file.
pub fn decode(bytes: Vec<u8>) -> Result<Vec<StepReadings>, DecodeError> {
    let mut steps: Vec<StepReadings> = Vec::new();
    for batch in batches(bytes)? {
        let table = super::batch_to_table(&batch, 0)?;
        // Some names are also those of a result's columns.
        let column =
            |key| Field::stored_with_key(key).map(|f| table.column(f)).or(table.extra(key));
        let signals = Signal::ALL.map(|(signal, key)| (signal, column(key)));
        let places = ["time_s", "source", "window_start_s", "window_end_s", "run_step"].map(column);
        for row in table.rows() {
            let number = |column: Option<&crate::model::table::Column>| {
                column?.number(row.id).filter(|number| number.is_finite())
            };
            let (Some(run_id), [Some(at), Some(source), Some(start), Some(end), Some(step)]) =
                (row.text(Field::RunId), places.map(number))
            else {
                return Err(damaged(&format!("reading {} of a step is incomplete", row.id + 1)));
            };
            let mut values = Values::default();
            signals.iter().for_each(|&(signal, column)| values[signal] = number(column));
            let (reading, step) = (Reading { at, source: source as u32, values }, step as u32);
            match steps.last_mut().filter(|last| (&*last.run_id, last.step) == (run_id, step)) {
                Some(last) => last.readings.push(reading),
                None => steps.push(StepReadings {
                    run_id: run_id.to_owned(),
                    step,
                    window: start..end,
                    readings: vec![reading],
                }),
            }
        }
    }
    Ok(steps)
}

fn batches(bytes: Vec<u8>) -> Result<Vec<RecordBatch>, DecodeError> {
    super::side_batches(bytes, (VERSION_KEY, VERSION), "readings")
}

fn to_batch(step: &StepReadings) -> Result<RecordBatch, ArrowError> {
    let readings = || step.readings.iter();
    let float = |of: &dyn Fn(&Reading) -> Option<f64>| -> ArrayRef {
        Arc::new(readings().map(of).collect::<Float64Array>())
    };
    let places: [(&str, ArrayRef); _] = [
        ("run_id", Arc::new(StringArray::from_iter_values(readings().map(|_| &step.run_id)))),
        ("run_step", Arc::new(UInt32Array::from_iter_values(readings().map(|_| step.step)))),
        ("source", Arc::new(UInt32Array::from_iter_values(readings().map(|r| r.source)))),
        ("time_s", float(&|reading| Some(reading.at))),
        ("window_start_s", float(&|_| Some(step.window.start))),
        ("window_end_s", float(&|_| Some(step.window.end))),
    ];
    let signals = Signal::ALL.map(|(signal, key)| (key, float(&|reading| reading.values[signal])));
    super::batch(step.readings.len(), places.into_iter().chain(signals), (VERSION_KEY, VERSION))
}
