//! Bindings for the reader of TS 103 097 v1.2.1.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use v2v_wire::ts103097::{self as format, Coded, Region, Signer};

use crate::wire::refuse;

type Bytes = Py<PyBytes>;

#[pyclass(frozen, get_all, module = "v2v._native.ts103097")]
struct Signature {
    covers: Bytes,
    algorithm: u8,
    value: Bytes,
}

#[pyclass(frozen, get_all, module = "v2v._native.ts103097")]
struct Certificate {
    canonical: Bytes,
    issuer_kind: &'static str,
    issuer: Option<Bytes>,
    subject_type: u8,
    name: Bytes,
    key: Option<(u8, Vec<u8>)>,
    encryption_key: Option<(u8, Vec<u8>)>,
    assurance: Option<u8>,
    permissions: Vec<(u64, Option<Vec<u8>>)>,
    start_us: Option<u64>,
    end_us: Option<u64>,
    region: Option<Py<PyAny>>,
    signature: Py<Signature>,
}

#[pyclass(frozen, get_all, module = "v2v._native.ts103097")]
struct Message {
    length: usize,
    signer_kind: Option<&'static str>,
    signer: Option<Bytes>,
    certificates: Vec<Py<Certificate>>,
    generation_us: Option<u64>,
    expiry_us: Option<u64>,
    location: Option<(i32, i32, u16)>,
    requested: Vec<[u8; 3]>,
    its_aid: Option<u64>,
    encryption: Option<(u8, Vec<u8>)>,
    recipients: Vec<([u8; 8], u8, Vec<u8>)>,
    payload_type: u8,
    payload: Bytes,
    signature: Option<Py<Signature>>,
}

fn bytes(py: Python<'_>, octets: &[u8]) -> Bytes {
    PyBytes::new(py, octets).unbind()
}

fn pair(coded: Coded) -> (u8, Vec<u8>) {
    (coded.algorithm, coded.value.to_vec())
}

fn kind(signer: Signer) -> &'static str {
    match signer {
        Signer::Itself => "self",
        Signer::Digest(_) => "digest",
        Signer::Certificate => "certificate",
        Signer::Chain => "chain",
        Signer::OtherDigest(..) => "other-digest",
        Signer::Unknown(_) => "unknown",
    }
}

fn digest(py: Python<'_>, signer: Signer) -> Option<Bytes> {
    match signer {
        Signer::Digest(digest) | Signer::OtherDigest(_, digest) => Some(bytes(py, &digest)),
        _ => None,
    }
}

fn signature(py: Python<'_>, read: format::Signature) -> PyResult<Py<Signature>> {
    let (covers, value) = (bytes(py, read.covers), bytes(py, &read.value));
    Py::new(py, Signature { covers, algorithm: read.algorithm, value })
}

fn region(py: Python<'_>, read: Option<Region>) -> PyResult<Option<Py<PyAny>>> {
    match read {
        None | Some(Region::Anywhere) => return Ok(None),
        Some(Region::Circle { center, radius_m }) => ("circle", center, radius_m).into_py_any(py),
        Some(Region::Rectangles(corners)) => ("rectangles", corners).into_py_any(py),
        Some(Region::Polygon(corners)) => ("polygon", corners).into_py_any(py),
        Some(Region::Identified { dictionary, identifier, local }) => {
            ("identified", dictionary, identifier, local).into_py_any(py)
        }
        Some(Region::Unknown(kind)) => ("unknown", kind).into_py_any(py),
    }
    .map(Some)
}

fn certificate(py: Python<'_>, read: format::Certificate) -> PyResult<Py<Certificate>> {
    let permission = |it: &format::Permission| (it.its_aid, it.ssp.map(<[u8]>::to_vec));
    let certificate = Certificate {
        canonical: bytes(py, &read.canonical),
        issuer_kind: kind(read.issuer),
        issuer: digest(py, read.issuer),
        subject_type: read.subject_type,
        name: bytes(py, read.name),
        key: read.key.map(pair),
        encryption_key: read.encryption_key.map(pair),
        assurance: read.assurance,
        permissions: read.permissions.iter().map(permission).collect(),
        start_us: read.start_us,
        end_us: read.end_us,
        region: region(py, read.region)?,
        signature: signature(py, read.signature)?,
    };
    Py::new(py, certificate)
}

#[pyfunction]
fn read_certificate(py: Python<'_>, data: &[u8]) -> PyResult<Py<Certificate>> {
    certificate(py, format::read_certificate(data).map_err(refuse)?)
}

#[pyfunction]
fn read_message(py: Python<'_>, data: &[u8]) -> PyResult<Message> {
    let read = format::read(data).map_err(refuse)?;
    let recipient = |it: format::Recipient| (it.digest, it.key.algorithm, it.key.value.to_vec());
    let certificates = read.certificates.into_iter().map(|it| certificate(py, it));
    Ok(Message {
        length: read.length,
        signer_kind: read.signer.map(kind),
        signer: read.signer.and_then(|signer| digest(py, signer)),
        certificates: certificates.collect::<PyResult<_>>()?,
        generation_us: read.generation_us,
        expiry_us: read.expiry_us,
        location: read.location.map(|it| (it.position.0, it.position.1, it.elevation)),
        requested: read.requested.unwrap_or_default(),
        its_aid: read.its_aid,
        encryption: read.encryption.map(pair),
        recipients: read.recipients.into_iter().flatten().map(recipient).collect(),
        payload_type: read.payload_type,
        payload: bytes(py, read.payload),
        signature: read.signature.map(|it| signature(py, it)).transpose()?,
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Certificate>()?;
    module.add_class::<Message>()?;
    module.add_class::<Signature>()?;
    module.add_function(wrap_pyfunction!(read_certificate, module)?)?;
    module.add_function(wrap_pyfunction!(read_message, module)?)
}
