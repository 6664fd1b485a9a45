//! The one operation on curve points that ECQV needs and `cryptography` lacks, from RustCrypto.

use p256::elliptic_curve::sec1::{FromSec1Point, ModulusSize, ToSec1Point};
use p256::elliptic_curve::{
    AffinePoint, CurveArithmetic, FieldBytesSize, NonZeroScalar, PublicKey,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn on<C>(scalar: &[u8], point: &[u8], addend: &[u8]) -> Option<Vec<u8>>
where
    C: CurveArithmetic,
    FieldBytesSize<C>: ModulusSize,
    AffinePoint<C>: FromSec1Point<C> + ToSec1Point<C>,
{
    let read = |octets| PublicKey::<C>::from_sec1_bytes(octets).ok().map(|key| key.to_projective());
    let sum = read(point)? * *NonZeroScalar::<C>::try_from(scalar).ok()? + read(addend)?;
    let key = PublicKey::<C>::from_affine(sum.into()).ok()?;
    Some(key.to_sec1_point(true).as_bytes().to_vec())
}

#[pyfunction]
fn multiply_add(tag: u8, scalar: &[u8], point: &[u8], addend: &[u8]) -> PyResult<Vec<u8>> {
    let sum = match tag {
        0 => on::<p256::NistP256>(scalar, point, addend),
        1 => on::<bp256::BrainpoolP256r1>(scalar, point, addend),
        _ => None,
    };
    sum.ok_or_else(|| PyValueError::new_err("not a scalar and points of that curve"))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(multiply_add, module)?)
}
