//! Keys and signatures (IEEE 1609.2, 6.3), and their canonical forms.

use std::ops::Range;

use crate::Result;
use crate::octets::Octets;

/// One alternative of `Signature` or `PublicVerificationKey`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tagged {
    /// The alternative's index: 0 is NIST P-256.
    pub tag: u8,
    /// For ECDSA, a compressed SEC 1 point or r ‖ s. Otherwise the alternative's own octets.
    pub value: Vec<u8>,
}

/// Replacements that turn an encoding into the canonical one, in ascending order of position.
pub(crate) type Edits = Vec<(Range<usize>, Vec<u8>)>;

/// Alternatives 0 and 1 are the 256-bit curves; the later ones are open types.
const LAST_ROOT_TAG: u8 = 1;
const FIELD_OCTETS: usize = 32;
const X_ONLY: u8 = 0;

impl Octets<'_> {
    /// An `EccP256CurvePoint`, as its compressed form (2 or 3, as in SEC 1) or `X_ONLY`, then x.
    fn point(&mut self) -> Result<Vec<u8>> {
        let (form, x) = match self.choice()? {
            form @ (X_ONLY | 2 | 3) => (form, self.take(FIELD_OCTETS)?),
            4 => {
                let (x, y) = self.take(2 * FIELD_OCTETS)?.split_at(FIELD_OCTETS);
                (2 + (y[FIELD_OCTETS - 1] & 1), x)
            }
            _ => return self.fail("not a curve point"),
        };
        Ok([&[form], x].concat())
    }

    fn note_canonical(&self, start: usize, form: u8, x: &[u8], edits: &mut Edits) {
        if self.since(start)[0] != 0x80 | form {
            edits.push((start..self.position, [&[0x80 | form], x].concat()));
        }
    }

    /// A public point, whose canonical form is compressed.
    pub fn public_point(&mut self, edits: &mut Edits) -> Result<Vec<u8>> {
        let start = self.position;
        let point = self.point()?;
        self.note_canonical(start, point[0], &point[1..], edits);
        Ok(point)
    }

    /// A `PublicVerificationKey` or a `BasePublicEncryptionKey`.
    pub fn public_key(&mut self, edits: &mut Edits) -> Result<Tagged> {
        let tag = self.choice()?;
        let value =
            if tag <= LAST_ROOT_TAG { self.public_point(edits)? } else { self.sized()?.to_vec() };
        Ok(Tagged { tag, value })
    }

    pub fn skip_public_encryption_key(&mut self, edits: &mut Edits) -> Result<()> {
        self.skip(1)?; // supportedSymmAlg
        self.public_key(edits).map(drop)
    }

    /// A `Signature`, whose canonical form has an x-only r.
    pub fn signature(&mut self, edits: &mut Edits) -> Result<Tagged> {
        let tag = self.choice()?;
        if tag > LAST_ROOT_TAG {
            return Ok(Tagged { tag, value: self.sized()?.to_vec() });
        }
        let start = self.position;
        let point = self.point()?;
        self.note_canonical(start, X_ONLY, &point[1..], edits);
        Ok(Tagged { tag, value: [&point[1..], self.take(FIELD_OCTETS)?].concat() })
    }

    /// What has been read since `start`, in canonical form.
    pub fn canonical_since(&self, start: usize, edits: &Edits) -> Vec<u8> {
        let mut octets = self.since(start).to_vec();
        for (range, replacement) in edits.iter().rev() {
            octets.splice(range.start - start..range.end - start, replacement.iter().copied());
        }
        octets
    }
}
