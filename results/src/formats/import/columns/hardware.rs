//! Reads the GPU count out of a cell such as `8xH100`.

use crate::model::names::slug;

const TIMES: [char; 4] = ['x', 'X', '×', '*'];
/// A name with one of these words may be of a machine, which holds any number of GPUs.
const OF_MACHINES: [&str; 14] = [
    "dgx",
    "hgx",
    "node",
    "nodes",
    "server",
    "servers",
    "instance",
    "instances",
    "pod",
    "rack",
    "nvl36",
    "nvl72",
    "nd",
    "nc",
];

/// Splits `8xH100`, `2 × 8 H100` or `H100 x8` into the count and the name, if the count is surely
/// one of GPUs.
pub fn counted(cell: &str) -> Option<(i64, &str)> {
    let (count, name) = count_in_front(cell).or_else(|| count_behind(cell))?;
    let name = name.trim();
    let bare = || name.split_once(' ').and_then(|(count, name)| Some((small(count)?, name)));
    let (in_each, name) = count_in_front(name).or_else(bare).unwrap_or((1, name));
    Some((count * in_each, name.trim())).filter(|(_, name)| is_one_chip(name))
}

/// A larger number is a name, such as 4090.
fn small(text: &str) -> Option<i64> {
    text.trim().parse().ok().filter(|count| (1..=1024).contains(count))
}

fn count_in_front(cell: &str) -> Option<(i64, &str)> {
    let (front, name) = cell.split_once(TIMES)?;
    Some((small(front)?, name))
}

fn count_behind(cell: &str) -> Option<(i64, &str)> {
    let (name, back) = cell.rsplit_once(TIMES)?;
    // MI300X ends in that letter too, and "PCIe x16" counts lanes.
    let is_apart = name.ends_with(' ') || !cell[name.len()..].starts_with('X');
    let are_lanes = slug(name).contains("pcie") && matches!(small(back), Some(4 | 8 | 16));
    Some((small(back).filter(|_| is_apart && !are_lanes)?, name))
}

fn is_one_chip(name: &str) -> bool {
    // The last two are endings of the names of cloud machines.
    let is_of_machine = |word: &str| {
        OF_MACHINES.contains(&word)
            || word.ends_with("large")
            || (word.ends_with("gpu") && word != "gpu")
    };
    let words = slug(name);
    small(name).is_none()
        && !words.is_empty()
        && !name.contains(['+', '&'])
        && !words.split('_').any(is_of_machine)
        && count_behind(name).is_none()
}
