//! What a message may show of the input.

/// How many characters of a bad record's outline are shown from its start, and from its end.
const SHOWN: usize = 80;
/// How many bytes at each end of a record are looked at.
const LOOKED_AT: usize = 2048;

/// The start of a name, an id or a time, in quotes.
pub fn quoted(text: &str) -> String {
    format!("{:?}", &text[..text.floor_char_boundary(60)])
}

/// A bad record without its words: its punctuation, field names, id and invalid bytes, with `…` for the rest.
///
/// Nobody can tell whether a record that cannot be read is private, and its post may be deleted after the excerpt
/// is written, so no excerpt holds any text.
pub fn outline(record: &[u8]) -> String {
    let is_json = record.trim_ascii_start().starts_with(b"{");
    let outline: Vec<char> = if record.len() > 2 * LOOKED_AT {
        let (start, end) = (&record[..LOOKED_AT], &record[record.len() - LOOKED_AT..]);
        mask(start, is_json).chars().chain(mask(end, false).chars()).collect()
    } else {
        mask(record, is_json).chars().collect()
    };
    if outline.len() <= 2 * SHOWN {
        return outline.into_iter().collect();
    }
    outline[..SHOWN].iter().chain(&[' ', '…', ' ']).chain(&outline[outline.len() - SHOWN..]).collect()
}

fn mask(bytes: &[u8], is_json: bool) -> String {
    let mut masked = String::new();
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (piece, after) = rest.split_at(word.max(first.len_utf8()));
            let is_name = is_json && piece.len() <= 32 && masked.ends_with('"') && after.starts_with("\":");
            let is_first_cell =
                masked.trim_start_matches('"').is_empty() && after.starts_with([',', ';', '\t', '|', '"']);
            let follows_id =
                ["\"id\":", "\"id_str\":"].iter().any(|name| masked.trim_end_matches('"').ends_with(name));
            let is_id = piece.bytes().all(|byte| byte.is_ascii_digit()) && (is_first_cell || follows_id);
            if is_name || is_id || "{}[]\":,;|\\".contains(first) {
                masked.push_str(piece);
            } else if first == '\t' {
                masked.push_str("\\t");
            } else if first != ' ' && !masked.ends_with('…') {
                masked.push('…');
            }
            rest = after;
        }
        if let Some(byte) = chunk.invalid().first() {
            masked.push_str(&format!("\\x{byte:02X}"));
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_has_names_and_ids_but_no_words() {
        let json = br#"{"id": "17", "text": "call 555 \"secret\": now", "user": {"id": 5"#;
        assert_eq!(outline(json), r#"{"id":"17","text":"…\"…\":…","user":{"id":5"#);
        assert_eq!(outline(b"17,\"secret\": caf\xE9, 555"), "17,\"…\":…\\xE9,…");
        assert!(outline("a,".repeat(1 << 20).as_bytes()).chars().count() < 200);
    }
}
