//! The columns that Hive, Spark and Arrow keep in the names of folders, as in `lang=en/date=2024-01-02/part-0.parquet`.

/// What those tools write for a null.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
const LANGUAGES: [&str; 2] = ["lang", "language"];
/// Best first.
const TIMES: [&str; 7] = ["created_at", "datetime", "timestamp", "date", "created_date", "dt", "ds"];

/// The keys and values in the path of one file, which hold for each of its records.
#[derive(Default)]
pub struct Partition(Vec<(String, String)>);

impl Partition {
    pub fn of(path: &str) -> Partition {
        let folders = path.rsplit('/').skip(1).filter_map(|folder| folder.split_once('='));
        let value = |value| if value == NULL { String::new() } else { unescape(value) };
        Partition(folders.map(|(key, spelled)| (unescape(key), value(spelled))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value of a key, in any letter case. The innermost folder wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn language(&self) -> &str {
        LANGUAGES.iter().find_map(|name| self.get(name)).unwrap_or_default()
    }

    /// The time under a usual name, or from `year`, `month`, `day` and `hour`; empty if there is none.
    pub fn time(&self) -> String {
        let whole = TIMES.iter().find_map(|name| self.get(name));
        let date = match (whole, ["year", "month", "day"].map(|name| self.get(name))) {
            (Some(date), _) => date.to_owned(),
            (None, [Some(year), Some(month), Some(day)]) => format!("{year}-{month}-{day}"),
            (None, [Some(year), Some(month), None]) => format!("{year}-{month}"),
            (None, [None, None, Some(date)]) if date.len() > 2 => date.to_owned(),
            _ => return String::new(),
        };
        match self.get("hour") {
            Some(hour) if !date.is_empty() && !date.contains(':') => format!("{date} {hour}:00"),
            _ => date,
        }
    }
}

/// Decodes `%3A` and its like.
fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
