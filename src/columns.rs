//! Flat columns: the shape of bulk data in memory and on the wire.
//!
//! A column is serialised as one run of bytes, and comes back through a checked copy, so
//! encoding costs a `memcpy` and no input can produce an invalid value.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[cfg(target_endian = "big")]
compile_error!("columns are stored and sent in little-endian order");

/// A vector of plain values that is serialised as raw bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flat<T>(pub Vec<T>);

impl<T> Default for Flat<T> {
    fn default() -> Self {
        Flat(Vec::new())
    }
}

impl<T> Deref for Flat<T> {
    type Target = Vec<T>;
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Flat<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Flat<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Flat(values.into_iter().collect())
    }
}

impl<T: Pod> Serialize for Flat<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytemuck::cast_slice(&self.0))
    }
}

impl<'de, T: Pod> Deserialize<'de> for Flat<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(de::Error::custom("a column ends inside a value"));
        }
        Ok(Flat(bytemuck::pod_collect_to_vec(bytes)))
    }
}

/// A list of lists, stored end to end. It holds fewer than 2^32 values in all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "T: Pod", try_from = "(Flat<T>, Flat<u32>)")]
pub struct Lists<T> {
    /// Every list's values. Those past the last end belong to the list being built.
    pub values: Flat<T>,
    /// Where each list ends in `values`.
    pub ends: Flat<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { values: Flat::default(), ends: Flat::default() }
    }
}

impl<T> TryFrom<(Flat<T>, Flat<u32>)> for Lists<T> {
    type Error = &'static str;

    fn try_from((values, ends): (Flat<T>, Flat<u32>)) -> Result<Self, Self::Error> {
        if !rise_within(&ends, values.len()) {
            return Err("a list ends outside its column");
        }
        Ok(Lists { values, ends })
    }
}

/// Whether lists that end at `ends` follow one another in a column of this `length`.
pub(crate) fn rise_within(ends: &[u32], length: usize) -> bool {
    ends.is_sorted() && ends.last().is_none_or(|end| *end as usize <= length)
}

/// The `index`th of the lists that end at `ends` in `values`.
#[inline]
pub fn list<'a, T>(values: &'a [T], ends: &[u32], index: usize) -> &'a [T] {
    let start = if index == 0 { 0 } else { ends[index - 1] };
    &values[start as usize..ends[index] as usize]
}

/// Asks the processor to bring an address into its cache.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: the instruction is a hint that cannot fault, and part of every x86-64 processor.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Lays these spans of `values` end to end in `room`. Most should be no longer than `WIDTH`.
///
/// Copying a fixed width takes no branch on a span's length, so the cache misses of many spans overlap.
#[inline]
pub fn gather<'a, T: Pod, const WIDTH: usize>(
    values: &[T],
    spans: &[[u32; 2]],
    room: &'a mut Vec<T>,
) -> &'a mut [T] {
    let total: usize = spans.iter().map(|[start, end]| (end - start) as usize).sum();
    if room.len() < total + WIDTH {
        room.resize(total + WIDTH, T::zeroed());
    }
    let mut used = 0;
    for &[start, end] in spans {
        let (start, length) = (start as usize, (end - start) as usize);
        match values.get(start..start + WIDTH) {
            Some(wide) if length <= WIDTH => room[used..used + WIDTH].copy_from_slice(wide),
            _ => room[used..used + length].copy_from_slice(&values[start..start + length]),
        }
        used += length;
    }
    &mut room[..used]
}

impl<T: Copy> Lists<T> {
    /// The number of lists.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no lists.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The `index`th list.
    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        list(&self.values, &self.ends, index)
    }

    /// Every list, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Calls `visit` with each value's list, its position among all values, and the value.
    /// Unlike a loop over each list, this takes no branch on their lengths.
    #[inline]
    pub fn for_each_value(&self, mut visit: impl FnMut(usize, u32, T)) {
        const LISTS: usize = 255;
        let (mut start, mut ending) = (0, Vec::<u8>::new());
        for (chunk, ends) in self.ends.chunks(LISTS).enumerate() {
            let (mut list, end) = (chunk * LISTS, ends[ends.len() - 1]);
            // How many lists end just before each value.
            ending.clear();
            ending.resize((end - start) as usize + 1, 0);
            ends.iter().for_each(|end| ending[(end - start) as usize] += 1);
            for (at, (value, ending)) in
                (start..).zip(self.values[start as usize..end as usize].iter().zip(&ending))
            {
                list += usize::from(*ending);
                visit(list, at, *value);
            }
            start = end;
        }
    }

    /// Adds a list.
    #[inline]
    pub fn push(&mut self, values: &[T]) {
        self.values.extend_from_slice(values);
        self.close();
    }

    /// Makes a list of the values pushed onto `values` since the last list.
    #[inline]
    pub fn close(&mut self) {
        self.ends.push(u32::try_from(self.values.len()).expect("fewer than 2^32 values"));
    }

    /// Adds all the lists of `other`.
    pub fn append(&mut self, other: &Lists<T>) {
        let offset = self.values.len();
        self.values.extend_from_slice(&other.values);
        assert!(u32::try_from(self.values.len()).is_ok(), "fewer than 2^32 values");
        self.ends.extend(other.ends.iter().map(|end| end + offset as u32));
    }

    /// Removes every list and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
        self.ends.clear();
    }

    /// `count` lists, each with the values that `pairs` gives for its index, in their order.
    pub fn grouped(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Lists<T> {
        let mut cursors = vec![0u32; count];
        pairs.clone().for_each(|(index, _)| cursors[index] += 1);
        let mut total = 0u32;
        for cursor in &mut cursors {
            (*cursor, total) = (total, total.checked_add(*cursor).expect("fewer than 2^32 values"));
        }
        let mut values = pairs.clone().next().map_or(Vec::new(), |(_, first)| vec![first; total as usize]);
        pairs.for_each(|(index, value)| {
            values[cursors[index] as usize] = value;
            cursors[index] += 1;
        });
        Lists { values: Flat(values), ends: Flat(cursors) }
    }
}

/// A list of strings, stored end to end.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "(String, Flat<u32>)")]
pub struct Strings {
    text: String,
    ends: Flat<u32>,
}

impl TryFrom<(String, Flat<u32>)> for Strings {
    type Error = &'static str;

    fn try_from((text, ends): (String, Flat<u32>)) -> Result<Self, Self::Error> {
        if !ends.is_sorted() || !ends.iter().all(|end| text.is_char_boundary(*end as usize)) {
            return Err("a string ends outside its column, or inside a character");
        }
        Ok(Strings { text, ends })
    }
}

impl Strings {
    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The `index`th string.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        let start = if index == 0 { 0 } else { self.ends[index - 1] };
        &self.text[start as usize..self.ends[index] as usize]
    }

    /// Every string, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// Adds a string.
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(u32::try_from(self.text.len()).expect("less than 4 GiB of text"));
    }

    /// Adds all the strings of `other`.
    pub fn append(&mut self, other: &Strings) {
        let offset = self.text.len();
        self.text.push_str(&other.text);
        assert!(u32::try_from(self.text.len()).is_ok(), "less than 4 GiB of text");
        self.ends.extend(other.ends.iter().map(|end| end + offset as u32));
    }

    /// The length of all the strings together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Makes room for this many more strings, of this length in all.
    pub fn reserve(&mut self, strings: usize, bytes: usize) {
        self.ends.reserve_exact(strings);
        self.text.reserve_exact(bytes);
    }

    /// All the text, and where each string ends in it.
    pub fn into_parts(self) -> (String, Vec<u32>) {
        (self.text, self.ends.0)
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        let mut strings = Strings::default();
        items.into_iter().for_each(|item| strings.push(item.as_ref()));
        strings
    }
}
