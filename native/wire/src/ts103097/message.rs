//! The `SecuredMessage` (section 5).

use super::certificate::{Certificate, Position, certificate, position};
use super::elements::{
    Coded, Signer, array, each, int_x, list, once, opaque, point, signature, signer, time32_us,
};
use super::{AES_128_CCM, ECIES_P256, LAYER, SIGNED_EXTERNAL, VERSION};
use crate::Result;
use crate::octets::Octets;

const NONCE_OCTETS: usize = 12;
const WRAPPED_KEY_AND_TAG_OCTETS: usize = 16 + 16;
/// Real chains have two or three. The limit keeps tiny certificates from costing much memory.
const MAX_CHAIN: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature<'a> {
    /// The signed octets, as received. ECDSA takes one hash of them and of nothing else.
    pub covers: &'a [u8],
    pub algorithm: u8,
    /// For P-256, r ‖ s. Otherwise the algorithm's own octets.
    pub value: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    pub position: Position,
    /// In decimetres; values from 0xf000 up are negative.
    pub elevation: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recipient<'a> {
    pub digest: [u8; 8],
    /// For ECIES, the point V, the wrapped key and the tag.
    pub key: Coded<'a>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message<'a> {
    /// How many octets the message took. Whatever follows is no part of it.
    pub length: usize,
    pub signer: Option<Signer>,
    /// The signer's own comes first, as in IEEE 1609.2. On the wire it is the last.
    pub certificates: Vec<Certificate<'a>>,
    pub generation_us: Option<u64>,
    pub log_std_dev: Option<u8>,
    pub expiry_us: Option<u64>,
    pub location: Option<Location>,
    /// The last three octets of the digest of each certificate that the sender asks for.
    pub requested: Option<Vec<[u8; 3]>>,
    pub its_aid: Option<u64>,
    /// The symmetric algorithm and its nonce.
    pub encryption: Option<Coded<'a>>,
    pub recipients: Option<Vec<Recipient<'a>>>,
    pub payload_type: u8,
    /// Empty for `SIGNED_EXTERNAL`, whose signature also covers data that is not in the message.
    pub payload: &'a [u8],
    /// Where `payload` starts in the message.
    pub payload_offset: usize,
    pub signature: Option<Signature<'a>>,
}

/// The message at the start of `data`.
pub fn read(data: &[u8]) -> Result<Message<'_>> {
    let input = &mut Octets::new(LAYER, data);
    if input.octet()? != VERSION {
        return input.fail("not protocol version 2");
    }
    let mut message = Message::default();
    each(input, |input| message.header(input))?;
    message.payload_type = input.octet()?;
    if message.payload_type != SIGNED_EXTERNAL {
        message.payload = opaque(input)?;
    }
    message.payload_offset = input.position - message.payload.len();
    each(input, |input| match input.octet()? {
        1 => {
            let covers = input.since(0);
            let (algorithm, value) = signature(input)?;
            once(&mut message.signature, Signature { covers, algorithm, value }, input)
        }
        _ => opaque(input).map(drop),
    })?;
    message.length = input.position;
    Ok(message)
}

impl<'a> Message<'a> {
    fn header(&mut self, input: &mut Octets<'a>) -> Result<()> {
        match input.octet()? {
            0 => once(&mut self.generation_us, input.uint(8)?, input),
            1 => {
                let time_us = input.uint(8)?;
                once(&mut self.log_std_dev, input.octet()?, input)?;
                once(&mut self.generation_us, time_us, input)
            }
            2 => once(&mut self.expiry_us, time32_us(input)?, input),
            3 => {
                let (position, elevation) = (position(input)?, u16::from_be_bytes(array(input)?));
                once(&mut self.location, Location { position, elevation }, input)
            }
            4 => once(&mut self.requested, list(input, array)?, input),
            5 => once(&mut self.its_aid, int_x(input)?, input),
            128 => self.signer_info(input),
            129 => {
                let algorithm = input.octet()?;
                let value = match algorithm {
                    AES_128_CCM => input.take(NONCE_OCTETS)?,
                    _ => opaque(input)?,
                };
                once(&mut self.encryption, Coded { algorithm, value }, input)
            }
            130 => {
                let Some(Coded { algorithm, .. }) = self.encryption else {
                    return input.fail("recipients before the encryption parameters");
                };
                once(&mut self.recipients, list(input, |input| recipient(input, algorithm))?, input)
            }
            _ => opaque(input).map(drop),
        }
    }

    fn signer_info(&mut self, input: &mut Octets<'a>) -> Result<()> {
        once(&mut self.signer, signer(input)?, input)?;
        let mut attach = |input: &mut Octets<'a>| {
            if self.certificates.len() == MAX_CHAIN {
                return input.fail("too long a chain");
            }
            certificate(input).map(|read| self.certificates.insert(0, read))
        };
        match self.signer {
            Some(Signer::Certificate) => attach(input),
            Some(Signer::Chain) => each(input, attach),
            _ => Ok(()),
        }
    }
}

fn recipient<'a>(input: &mut Octets<'a>, symmetric: u8) -> Result<Recipient<'a>> {
    let digest = array(input)?;
    let algorithm = input.octet()?;
    let start = input.position;
    let value = match (algorithm, symmetric) {
        (ECIES_P256, AES_128_CCM) => {
            point(input)?;
            input.skip(WRAPPED_KEY_AND_TAG_OCTETS)?;
            input.since(start)
        }
        (ECIES_P256, _) => return input.fail("a wrapped key of unknown size"),
        _ => opaque(input)?,
    };
    Ok(Recipient { digest, key: Coded { algorithm, value } })
}
