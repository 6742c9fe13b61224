//! The library's errors as Python's exceptions. Their classes put Python's names in place of the options'.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::{PyErr, import_exception};

use crate::Error;

import_exception!(senseflow._errors, UsageError);
import_exception!(senseflow._errors, JobError);

impl From<Error> for PyErr {
    fn from(error: Error) -> PyErr {
        match &error {
            Error::Usage(message) => UsageError::new_err(message.clone()),
            Error::Failed(message) => JobError::new_err(message.clone()),
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
            // The kind chooses the subclass of `OSError`.
            Error::Io { source, .. } => std::io::Error::new(source.kind(), error.to_string()).into(),
        }
    }
}

impl Error {
    /// The same error, with `name` in place of a temporary path that the user has never seen.
    pub(super) fn calling(self, path: &str, name: &str) -> Error {
        match self {
            Error::Usage(message) => Error::Usage(message.replace(path, name)),
            Error::Failed(message) => Error::Failed(message.replace(path, name)),
            other => other,
        }
    }
}
