//! Bindings for whole J2735 and ETSI messages.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString};
use v2v_wire::messages::{self, Summary, Unfit, Value};

use crate::wire::refuse;

/// Deeper than any message, and shallow enough for the stack if a value contains itself.
const MAX_DEPTH: usize = 32;

fn convert(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_DEPTH {
        Err(PyValueError::new_err("value: nested deeper than any message"))
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Ok(Value::Boolean(flag.is_true()))
    } else if object.is_instance_of::<PyInt>() {
        Ok(Value::Integer(object.extract()?))
    } else if object.is_instance_of::<PyString>() {
        Ok(Value::Text(object.extract()?))
    } else if let Ok(list) = object.cast::<PyList>() {
        list.iter().map(|item| convert(&item, depth + 1)).collect::<PyResult<_>>().map(Value::List)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let members =
            dict.iter().map(|(key, item)| Ok((key.extract()?, convert(&item, depth + 1)?)));
        members.collect::<PyResult<_>>().map(Value::Object)
    } else {
        Err(PyTypeError::new_err(format!("{object:?} is not a bool, int, str, list or dict")))
    }
}

fn unfit(error: Unfit) -> PyErr {
    PyValueError::new_err(error.to_string())
}

type Reader = fn(&[u8], Option<&mut String>) -> v2v_wire::Result<Summary>;

fn read<'py>(py: Python<'py>, reader: Reader, data: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    let mut members = String::new();
    let octets = reader(data, Some(&mut members)).map_err(refuse)?.octets;
    py.import("json")?.call_method1("loads", (format!(r#"{{"octets":{octets}{members}}}"#),))
}

#[pyfunction]
fn read_j2735<'py>(py: Python<'py>, message_frame: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    read(py, messages::j2735, message_frame)
}

#[pyfunction]
fn read_its<'py>(py: Python<'py>, pdu: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    read(py, messages::its, pdu)
}

#[pyfunction]
fn write_j2735(message_id: u16, value: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    messages::write_j2735(message_id, &convert(value, 0)?).map_err(unfit)
}

#[pyfunction]
fn write_its(value: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
    messages::write_its(&convert(value, 0)?).map_err(unfit)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(read_its, module)?)?;
    module.add_function(wrap_pyfunction!(read_j2735, module)?)?;
    module.add_function(wrap_pyfunction!(write_its, module)?)?;
    module.add_function(wrap_pyfunction!(write_j2735, module)?)
}
