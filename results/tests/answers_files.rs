//! Answers files that a release wrote keep opening.

use servescope_results::formats::codec::steps::{RecordFile, RecordKind};
use servescope_results::formats::codec::{self, DecodeError};

#[test]
fn the_first_format_opens_whole_and_is_not_taken_for_results() {
    let file = include_bytes!("fixtures/format-1.answers.arrow").to_vec();
    assert_eq!(codec::decode(file.clone()).err(), Some(DecodeError::Answers));
    let copy = RecordFile::decode(RecordKind::Answers, file).unwrap().encode().unwrap();
    let batches = arrow_ipc::reader::FileReader::try_new(std::io::Cursor::new(copy), None).unwrap();
    let names = Vec::from_iter(batches.schema().fields().iter().map(|field| field.name().clone()));
    assert_eq!(names, ["run_id", "run_step", "number", "question", "expected", "answer", "mark"]);
    assert_eq!(batches.map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 2);
}
