//! Top-k selection.

use std::cmp::Ordering;

/// Leaves the `most` first `items` by `order`, in any order.
pub fn select_first<T>(items: &mut Vec<T>, most: usize, order: impl FnMut(&T, &T) -> Ordering) {
    if items.len() > most {
        items.select_nth_unstable_by(most, order);
        items.truncate(most);
    }
}

/// Leaves the `most` first `items` by `order`, sorted.
pub fn keep_first<T>(items: &mut Vec<T>, most: usize, order: impl Fn(&T, &T) -> Ordering) {
    select_first(items, most, &order);
    items.sort_unstable_by(order);
}
