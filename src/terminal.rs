//! What reaches a terminal, where a post's escape codes must be shown and not obeyed.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

/// What messages call standard output.
pub const STANDARD_OUTPUT: &str = "standard output";

/// Whether `error` says only that the reader of standard output has gone, as `head` does once it has enough.
#[cfg(feature = "cli")]
pub fn is_closed_output(error: &crate::Error) -> bool {
    let crate::Error::Io { action, source } = error else { return false };
    // A library that writes a format wraps the system's error in its own.
    let causes = std::iter::successors(Some(source as &dyn std::error::Error), |cause| cause.source());
    let mut kinds = causes.filter_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind);
    action.ends_with(STANDARD_OUTPUT) && kinds.any(|kind| kind == io::ErrorKind::BrokenPipe)
}

/// Prints a message on standard error. Messages quote input, so control codes are made visible.
pub fn say(message: impl std::fmt::Display) {
    let lines: Vec<String> =
        message.to_string().lines().map(|line| for_terminal(line).into_owned()).collect();
    // With standard error closed there is nobody left to tell.
    let _ = writeln!(io::stderr(), "senseflow: {}", lines.join("\n"));
}

/// Standard output, which is exact unless it is a terminal.
pub fn standard_output() -> Box<dyn Write + Send> {
    if io::stdout().is_terminal() { Box::new(Terminal::default()) } else { Box::new(io::stdout()) }
}

/// Lines of text with control codes and marks that reorder a line made visible.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    let acts = |letter: char| {
        (letter.is_control() && letter != '\n')
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::new();
    for letter in text.chars() {
        if acts(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown.into()
}

/// Shows whole lines, as a write may end inside a letter.
#[derive(Default)]
struct Terminal {
    unfinished_line: Vec<u8>,
}

impl Terminal {
    fn show(&mut self, bytes: usize) -> io::Result<()> {
        let lines: Vec<u8> = self.unfinished_line.drain(..bytes).collect();
        io::stdout().write_all(for_terminal(&String::from_utf8_lossy(&lines)).as_bytes())
    }
}

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unfinished_line.extend_from_slice(bytes);
        self.show(memchr::memrchr(b'\n', &self.unfinished_line).map_or(0, |end| end + 1))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.show(self.unfinished_line.len())?;
        io::stdout().flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_do_not_reach_a_terminal() {
        assert_eq!(for_terminal("a\x1b[2J\u{9b}\u{202e}é\n"), "a\\u{1b}[2J\\u{9b}\\u{202e}é\n");
    }
}
