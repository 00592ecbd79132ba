//! How often the gate is wrong about answers, by seeded simulation. docs/quality.md quotes the rates
//! that this prints.

mod common;

use common::{old_to_new, step};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use servescope_results::{Field, Record};

const TRIALS: usize = 2000;
const QUESTIONS: usize = 400;

fn uniform(random: &mut ChaCha8Rng) -> f64 {
    f64::from(random.next_u32()) / f64::from(u32::MAX)
}

/// `luck` is the share of the questions that a run answers by chance, and not by how hard they are.
fn run(random: &mut ChaCha8Rng, hardness: &[f64], score: f64, luck: f64) -> Record {
    let is_right =
        |&hardness: &f64| score > if uniform(random) < luck { uniform(random) } else { hardness };
    let marks =
        String::from_iter(hardness.iter().map(is_right).map(|right| if right { 'R' } else { 'W' }));
    Record::default()
        .with(Field::QualityScore, marks.matches('R').count() as f64 / QUESTIONS as f64)
        .with(Field::QualityQuestions, QUESTIONS)
        .with(Field::QualitySet, "questions")
        .with(Field::QualityMarks, marks)
}

/// The percentage of trials in which the gate fails.
fn failures(new_score: f64, luck: f64, loads: &[i32]) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let fails = |_: &usize| {
        let hardness = Vec::from_iter((0..QUESTIONS).map(|_| uniform(&mut random)));
        let mut rows = Vec::new();
        for (version, score) in [("old", 0.8), ("new", new_score)] {
            for &load in loads {
                let mut row = step(version, load, 1.0);
                row.extend(run(&mut random, &hardness, score, luck));
                rows.push(row);
            }
        }
        !old_to_new(&rows).passes_gate()
    };
    100.0 * (0..TRIALS).filter(fails).count() as f64 / TRIALS as f64
}

#[test]
fn unchanged_answers_seldom_fail_the_gate_and_a_fall_of_fifteen_points_does() {
    for luck in [0.05, 0.3, 1.0] {
        for loads in [&[8][..], &common::LOADS] {
            let [false_alarms, small, large] =
                [0.8, 0.75, 0.65].map(|new| failures(new, luck, loads));
            println!("luck {luck}, {} loads: {false_alarms}%, {small}%, {large}%", loads.len());
            assert!(false_alarms < 1.0 && large >= 95.0);
        }
    }
}
