//! Columns of Python objects, which Arrow refuses if their types are mixed or a string has a lone surrogate.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arrow_array::LargeStringArray;
use arrow_array::builder::LargeStringBuilder;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyList, PyString};

/// How deep the fields of a column of dictionaries are sought: `retweeted_status.extended_tweet.full_text` is two down.
const DEPTH: usize = 2;

/// The objects as a CSV file would have them. A post's text cannot be a list or any other container.
pub fn strings(objects: &Bound<'_, PyList>, is_text: bool) -> PyResult<LargeStringArray> {
    let mut strings = LargeStringBuilder::with_capacity(objects.len(), 0);
    for (row, object) in objects.iter().enumerate() {
        if let Ok(string) = object.cast::<PyString>() {
            strings.append_value(text_of(string)?);
        } else if is_missing(&object)? {
            strings.append_null();
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            let not_text = |_| PyValueError::new_err(format!("row {row} is not valid UTF-8"));
            strings.append_value(str::from_utf8(bytes.as_bytes()).map_err(not_text)?);
        } else if is_text && object.len().is_ok() {
            let kind = object.get_type().name()?;
            return Err(PyTypeError::new_err(format!(
                "row {row} is a {kind}; give each post's text as one string"
            )));
        } else {
            strings.append_value(text_of(&object.str()?)?);
        }
    }
    Ok(strings.finish())
}

/// A string's text, with U+FFFD for a lone surrogate, as in a JSON file.
pub fn text_of<'a>(string: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    if let Ok(text) = string.to_str() {
        return Ok(text.into());
    }
    let bytes = string.call_method1("encode", ("utf-16-le", "surrogatepass"))?.cast_into::<PyBytes>()?;
    Ok(encoding_rs::UTF_16LE.decode_without_bom_handling(bytes.as_bytes()).0.into_owned().into())
}

fn is_missing(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    if let Ok(number) = object.cast::<PyFloat>() {
        return Ok(number.value().is_nan());
    }
    Ok(object.is_none() || matches!(object.get_type().name()?.to_str()?, "NAType" | "NaTType"))
}

/// The keys that any of some dictionaries has, each with those of the dictionaries under it.
#[derive(Default)]
struct Fields(BTreeMap<String, Fields>);

impl Fields {
    fn add(&mut self, object: &Bound<'_, PyAny>, depth: usize) {
        let Ok(dictionary) = object.cast::<PyDict>() else { return };
        for (key, value) in dictionary {
            let Ok(key) = key.extract::<&str>() else { continue };
            if !self.0.contains_key(key) {
                self.0.insert(key.to_owned(), Fields::default());
            }
            if depth > 1 {
                self.0.get_mut(key).expect("it was just added").add(&value, depth - 1);
            }
        }
    }

    fn paths(&self, above: &[String]) -> Vec<Vec<String>> {
        let under = |(key, inner): (&String, &Fields)| {
            let path = [above, std::slice::from_ref(key)].concat();
            if inner.0.is_empty() { vec![path] } else { inner.paths(&path) }
        };
        self.0.iter().flat_map(under).collect()
    }
}

/// The keys that lead to each field of the dictionaries in a column; none if its first value is something else.
#[pyfunction]
pub fn field_paths(objects: &Bound<'_, PyAny>) -> PyResult<Vec<Vec<String>>> {
    let mut fields = Fields::default();
    for object in objects.try_iter()? {
        let object = object?;
        if fields.0.is_empty() && !object.is_instance_of::<PyDict>() && !is_missing(&object)? {
            break;
        }
        fields.add(&object, DEPTH);
    }
    Ok(fields.paths(&[]))
}

/// What these keys lead to in each of the dictionaries in a column.
#[pyfunction]
pub fn field_values<'py>(
    objects: &Bound<'py, PyList>,
    path: Vec<Bound<'py, PyString>>,
) -> Vec<Option<Bound<'py, PyAny>>> {
    let step = |object: Bound<'py, PyAny>, key| object.cast::<PyDict>().ok()?.get_item(key).ok()?;
    objects.iter().map(|object| path.iter().try_fold(object, step)).collect()
}
