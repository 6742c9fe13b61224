//! What can go wrong, in words that name the place, the cause and the cure.

use std::io;
use std::path::Path;

/// A failure that stops a command. Earlier results and state stay intact.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The options ask for something impossible: exit status 2.
    #[error("{0}")]
    Usage(String),
    /// The input, the state or a peer does not allow the job to finish: exit status 1.
    #[error("{0}")]
    Failed(String),
    /// The caller cancelled the job.
    #[error("the job was cancelled")]
    Cancelled,
    /// The operating system refused: exit status 1.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done, such as `write out/labels.csv`.
        action: String,
        /// The system's reason.
        source: io::Error,
    },
}

impl Error {
    /// The error for a file of the state that is not as it was written.
    pub(crate) fn damaged_state(path: &Path, cause: &str) -> Error {
        Error::Failed(format!(
            "the state is damaged: {}: {cause}; nothing was changed; restore the folder from a backup, or start a new one",
            path.display()
        ))
    }

    /// The error for a panic, whose own message the process has printed by then.
    #[cfg(feature = "cli")]
    pub(crate) fn internal() -> Error {
        Error::Failed(
            "an internal check failed; if the command read a state or a model, that may be damaged; \
             otherwise this is a fault in senseflow"
                .into(),
        )
    }

    /// The same error, with one more thing to say.
    #[must_use]
    pub fn and(self, more: impl std::fmt::Display) -> Error {
        match self {
            Error::Usage(message) => Error::Usage(format!("{message}; {more}")),
            Error::Cancelled => Error::Cancelled,
            other => Error::Failed(format!("{other}; {more}")),
        }
    }
}

/// The result of anything that can stop a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Says what was being done when an I/O error struck.
pub trait Doing<T> {
    /// Turns the error into "cannot `verb` `path`: cause".
    fn doing(self, verb: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for Result<T, E> {
    fn doing(self, verb: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            action: format!("{verb} {}", path.as_ref().display()),
            source: source.into(),
        })
    }
}
