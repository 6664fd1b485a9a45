//! Bindings for the phy crate. `v2v/_native/phy.pyi` documents them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{Complex32, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};
use v2v_phy::{Error, Rate, fading};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("SAMPLE_RATE_HZ", v2v_phy::SAMPLE_RATE_HZ)?;
    module.add("MAX_PSDU_BYTES", v2v_phy::MAX_PSDU_BYTES)?;
    module.add("RATES_MBPS", PyTuple::new(module.py(), Rate::ALL.map(Rate::mbps))?)?;
    module.add("FADING_MODELS", PyTuple::new(module.py(), fading::MODELS.map(|model| model.0))?)?;
    module.add_function(wrap_pyfunction!(decode_ideally, module)?)?;
    module.add_function(wrap_pyfunction!(fade, module)?)?;
    module.add_function(wrap_pyfunction!(frame_samples, module)?)?;
    module.add_function(wrap_pyfunction!(modulate, module)?)?;
    module.add_function(wrap_pyfunction!(resample, module)?)?;
    module.add_function(wrap_pyfunction!(viterbi_kernel, module)?)?;
    module.add_class::<Channel>()?;
    module.add_class::<Frame>()?;
    module.add_class::<Receiver>()
}

fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn iq_array<'py>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray1<Complex32>>> {
    value.cast().cloned().map_err(|_| {
        PyTypeError::new_err(format!("{name} must be a one-dimensional complex64 array"))
    })
}

/// Callers lock with the GIL released, so that two threads that share an object cannot deadlock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
fn frame_samples(psdu_bytes: i64, rate_mbps: f64) -> PyResult<usize> {
    let bytes = u32::try_from(psdu_bytes)
        .map_err(|_| value_error(format!("a PSDU cannot have {psdu_bytes} bytes")))?;
    Ok(Rate::from_mbps(rate_mbps).map_err(value_error)?.frame_samples(bytes as usize))
}

#[pyfunction]
fn modulate<'py>(
    py: Python<'py>,
    psdu_with_fcs: &[u8],
    rate_mbps: f64,
    scrambler_seed: i64,
) -> PyResult<Bound<'py, PyArray1<Complex32>>> {
    let samples = py.detach(|| {
        let seed = u8::try_from(scrambler_seed).or(Err(Error::ScramblerSeed(scrambler_seed)))?;
        v2v_phy::modulate(psdu_with_fcs, Rate::from_mbps(rate_mbps)?, seed)
    });
    Ok(PyArray1::from_vec(py, samples.map_err(value_error)?))
}

#[pyfunction]
fn fade<'py>(
    burst: &Bound<'py, PyAny>,
    model: &str,
    seed: u64,
) -> PyResult<Bound<'py, PyArray1<Complex32>>> {
    let Some((_, paths)) = fading::MODELS.into_iter().find(|(name, _)| *name == model) else {
        return Err(value_error(format!("{model} is not a fading model")));
    };
    let (py, burst) = (burst.py(), iq_array("burst", burst)?.to_vec().map_err(value_error)?);
    Ok(PyArray1::from_vec(py, py.detach(|| fading::fade(&burst, paths, seed))))
}

#[pyfunction]
fn resample<'py>(
    burst: &Bound<'py, PyAny>,
    delay_samples: f64,
    clock_ppm: f64,
) -> PyResult<Bound<'py, PyArray1<Complex32>>> {
    let (py, burst) = (burst.py(), iq_array("burst", burst)?.to_vec().map_err(value_error)?);
    let samples = py.detach(|| v2v_phy::resample(&burst, delay_samples, clock_ppm));
    Ok(PyArray1::from_vec(py, samples.map_err(value_error)?))
}

#[pyfunction]
fn decode_ideally(
    burst: &Bound<'_, PyAny>,
    rate_mbps: f64,
    psdu_bytes: u32,
) -> PyResult<Option<Vec<u8>>> {
    let rate = Rate::from_mbps(rate_mbps).map_err(value_error)?;
    let (py, burst) = (burst.py(), iq_array("burst", burst)?.to_vec().map_err(value_error)?);
    Ok(py.detach(|| v2v_phy::decode_ideally(&burst, rate, psdu_bytes as usize)))
}

#[pyfunction]
fn viterbi_kernel() -> &'static str {
    v2v_phy::viterbi_kernel()
}

#[pyclass(frozen, module = "v2v._native.phy")]
struct Channel(Mutex<Box<v2v_phy::Channel>>);

#[pymethods]
impl Channel {
    #[new]
    fn new(snr_db: f64, cfo_hz: f64, seed: u64) -> PyResult<Self> {
        let channel = v2v_phy::Channel::new(snr_db, cfo_hz, seed).map_err(value_error)?;
        Ok(Self(Mutex::new(Box::new(channel))))
    }

    fn apply(
        &self,
        py: Python<'_>,
        samples: &Bound<'_, PyAny>,
        out: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let (samples, out) = (iq_array("samples", samples)?, iq_array("out", out)?);
        if samples.len() != out.len() {
            return Err(value_error(format!(
                "out has {} samples, not {}",
                out.len(),
                samples.len()
            )));
        }
        // NumPy's copy copes with strides, and with the two arrays sharing memory.
        samples.copy_to(&out)?;
        let mut out = out.try_readwrite().map_err(value_error)?;
        let out = out.as_slice_mut().map_err(|_| value_error("out must be contiguous"))?;
        py.detach(|| lock(&self.0).apply(out));
        Ok(())
    }
}

#[pyclass(frozen, eq, get_all, module = "v2v._native.phy")]
#[derive(PartialEq)]
struct Frame {
    psdu: Vec<u8>,
    rate_mbps: f64,
    sample_start: i64,
    sample_count: usize,
    snr_db: f64,
    cfo_hz: f64,
}

#[pymethods]
impl Frame {
    fn __repr__(&self) -> String {
        let Self { psdu, rate_mbps, sample_start, snr_db, cfo_hz, .. } = self;
        let bytes = psdu.len();
        format!(
            "<Frame at {sample_start}: {bytes} B, {rate_mbps} Mb/s, {snr_db:.1} dB, {cfo_hz:.0} Hz>"
        )
    }
}

impl From<v2v_phy::Frame> for Frame {
    fn from(frame: v2v_phy::Frame) -> Self {
        let v2v_phy::Frame { psdu, rate, sample_start, sample_count, snr_db, cfo_hz } = frame;
        Self { psdu, rate_mbps: rate.mbps(), sample_start, sample_count, snr_db, cfo_hz }
    }
}

#[pyclass(frozen, module = "v2v._native.phy")]
struct Receiver(Mutex<Box<v2v_phy::Receiver>>);

#[pymethods]
impl Receiver {
    #[new]
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn push(&self, py: Python<'_>, samples: &Bound<'_, PyAny>) -> PyResult<Vec<Frame>> {
        let mut samples = iq_array("samples", samples)?;
        if !(samples.is_contiguous() && samples.is_aligned()) {
            samples = samples.cast_array(false)?;
        }
        let samples = samples.try_readonly().map_err(value_error)?;
        let samples = samples.as_slice()?;
        Ok(py.detach(|| lock(&self.0).push(samples).into_iter().map(Frame::from).collect()))
    }

    fn flush(&self, py: Python<'_>) -> Vec<Frame> {
        py.detach(|| lock(&self.0).flush().into_iter().map(Frame::from).collect())
    }

    #[getter]
    fn counters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let counters = py.detach(|| lock(&self.0).counters());
        [
            ("preambles", counters.preambles),
            ("bad_signal", counters.bad_signal),
            ("bad_fcs", counters.bad_fcs),
            ("truncated", counters.truncated),
            ("evicted", counters.evicted),
            ("frames", counters.frames),
        ]
        .into_py_dict(py)
    }
}
