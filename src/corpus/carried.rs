//! The values of the input's own columns that a post carries to its labels, packed into one string.

const SEPARATOR: &str = "\0";

/// Appends the values, in the order of their columns.
pub fn pack(values: &[String], out: &mut String) {
    for (column, value) in values.iter().enumerate() {
        if column > 0 {
            out.push_str(SEPARATOR);
        }
        out.extend(
            value.chars().map(|letter| if letter == '\0' { char::REPLACEMENT_CHARACTER } else { letter }),
        );
    }
}

/// The packed values, and after them empty ones without end.
pub fn unpack(packed: &str) -> impl Iterator<Item = &str> {
    packed.split(SEPARATOR).chain(std::iter::repeat(""))
}

/// One of the packed values.
pub fn value(packed: &str, column: usize) -> &str {
    packed.split(SEPARATOR).nth(column).unwrap_or_default()
}
