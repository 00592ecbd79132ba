//! The names that release 2b76b5f gave to sorting. New code calls the standard library.

use std::cmp::Ordering;
use std::collections::BTreeSet;

/// The standard library's stable sorts under other names.
pub trait Sort<T> {
    /// The same as [`slice::sort_by`].
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// The same as [`slice::sort_by_key`].
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Sort<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        self.sort_by(compare);
    }
}

/// The same as [`BTreeSet::from_iter`].
pub fn set_of<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeSet<T> {
    BTreeSet::from_iter(items)
}
