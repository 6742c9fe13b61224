//! Arrow's C interface: columns come in as arrays, and tables go out as streams. Neither is copied.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Float64Array, Int64Array, LargeBinaryArray, LargeStringArray,
    RecordBatch, RecordBatchIterator, StringArray, StringViewArray, TimestampSecondArray, UInt64Array,
    make_array,
};
use arrow_schema::{DataType, TimeUnit};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use xxhash_rust::xxh3::xxh3_64;

use crate::input::Cell;
use crate::output::escape::unescape_cell;

/// A column in one or more arrays.
#[derive(Default)]
pub struct Column {
    chunks: Vec<(ArrayRef, Values)>,
    /// The row at which each chunk starts.
    starts: Vec<usize>,
    rows: usize,
}

/// The types that the package casts all others to.
enum Values {
    Text(StringArray),
    LargeText(LargeStringArray),
    TextView(StringViewArray),
    Signed(Int64Array),
    Unsigned(UInt64Array),
    Float(Float64Array),
    Bool(BooleanArray),
    Time(TimestampSecondArray),
}

impl Column {
    /// The column in a `pyarrow.ChunkedArray`.
    pub fn import(chunked: &Bound<'_, PyAny>) -> PyResult<Column> {
        let mut column = Column::default();
        for chunk in chunked.getattr("chunks")?.try_iter()? {
            let array = import_array(&chunk?)?;
            if let Some(row) = chunked.py().detach(|| first_invalid_text(&array)) {
                return Err(PyValueError::new_err(format!("row {} is not valid UTF-8", column.rows + row)));
            }
            column.push(array)?;
        }
        Ok(column)
    }

    /// Adds rows, whose strings must be valid.
    pub fn push(&mut self, array: ArrayRef) -> PyResult<()> {
        let values = match array.data_type() {
            DataType::Utf8 => Values::Text(array.as_string().clone()),
            DataType::LargeUtf8 => Values::LargeText(array.as_string().clone()),
            DataType::Utf8View => Values::TextView(array.as_string_view().clone()),
            DataType::Int64 => Values::Signed(array.as_primitive().clone()),
            DataType::UInt64 => Values::Unsigned(array.as_primitive().clone()),
            DataType::Float64 => Values::Float(array.as_primitive().clone()),
            DataType::Boolean => Values::Bool(array.as_boolean().clone()),
            DataType::Timestamp(TimeUnit::Second, _) => Values::Time(array.as_primitive().clone()),
            other => return Err(PyTypeError::new_err(format!("its type is {other}"))),
        };
        self.starts.push(self.rows);
        self.rows += array.len();
        self.chunks.push((array, values));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        let chunk = self.starts.partition_point(|&start| start <= row) - 1;
        let ((array, values), row) = (&self.chunks[chunk], row - self.starts[chunk]);
        match values {
            _ if array.is_null(row) => Cell::Null,
            Values::Text(array) => Cell::Text(array.value(row)),
            Values::LargeText(array) => Cell::Text(array.value(row)),
            Values::TextView(array) => Cell::Text(array.value(row)),
            Values::Signed(array) => Cell::Integer(array.value(row).into()),
            Values::Unsigned(array) => Cell::Integer(array.value(row).into()),
            Values::Float(array) => Cell::Float(array.value(row)),
            Values::Bool(array) => Cell::Bool(array.value(row)),
            Values::Time(array) => Cell::Time(array.value(row)),
        }
    }
}

fn import_array(array: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
        array.call_method0("__arrow_c_array__")?.extract()?;
    let schema = schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>();
    let array = array.pointer_checked(Some(c"arrow_array"))?.cast::<FFI_ArrowArray>();
    // SAFETY: capsules with these names hold these structures, and both capsules outlive the call. The array is
    // moved out of its own, which is left released.
    let data = unsafe { from_ffi(FFI_ArrowArray::from_raw(array.as_ptr()), schema.as_ref()) };
    Ok(make_array(data.map_err(|error| PyValueError::new_err(error.to_string()))?))
}

/// The first row whose string is not UTF-8. Arrow's libraries pass such bytes on from a damaged file.
fn first_invalid_text(array: &ArrayRef) -> Option<usize> {
    let is_invalid = |bytes: Option<&[u8]>| {
        bytes.is_some_and(|bytes| !bytes.is_ascii() && simdutf8::basic::from_utf8(bytes).is_err())
    };
    match array.data_type() {
        DataType::Utf8 => BinaryArray::from(array.as_string::<i32>().clone()).iter().position(is_invalid),
        DataType::LargeUtf8 => {
            LargeBinaryArray::from(array.as_string::<i64>().clone()).iter().position(is_invalid)
        }
        DataType::Utf8View => array.as_string_view().clone().to_binary_view().iter().position(is_invalid),
        _ => None,
    }
}

/// A table in one or more batches, for any library that takes Arrow.
#[pyclass(frozen, module = "senseflow._native")]
pub struct Batches(pub Vec<RecordBatch>);

#[pymethods]
impl Batches {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The protocol lets a producer keep its own types.
        drop(requested_schema);
        let reader = RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}

/// False if all of a column's values differ. For strings, this is many times as fast as asking pandas.
#[pyfunction]
pub fn may_repeat(py: Python<'_>, column: &Bound<'_, PyAny>) -> PyResult<bool> {
    let column = Column::import(column)?;
    Ok(py.detach(|| {
        let texts = || (0..column.len()).map(|row| column.cell(row).text());
        if texts().is_sorted_by(|a, b| a < b) {
            return false;
        }
        let mut hashes: Vec<u64> = texts().map(|text| xxh3_64(text.as_bytes())).collect();
        hashes.sort_unstable();
        hashes.windows(2).any(|pair| pair[0] == pair[1])
    }))
}

/// A table of one column of a result's CSV file, without the marks that keep a spreadsheet from running its cells.
#[pyfunction]
pub fn unescaped(column: &Bound<'_, PyAny>) -> PyResult<Batches> {
    let column = Column::import(column)?;
    let cells = (0..column.len()).map(|row| match column.cell(row) {
        Cell::Text(text) => Some(unescape_cell(text)),
        _ => None,
    });
    let cells: ArrayRef = Arc::new(cells.collect::<LargeStringArray>());
    Ok(Batches(vec![RecordBatch::try_from_iter_with_nullable([("cells", cells, true)]).expect("one column")]))
}
