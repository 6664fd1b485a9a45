//! Seeded property tests of the J2735 and ETSI codecs.

mod contents;

use std::collections::HashMap;

use v2v_wire::messages;

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    /// Mostly zero bits, since lists are then short and a message ends before the input does.
    fn body(&mut self) -> Vec<u8> {
        let (length, sparseness) = (self.next() % 400, 1 + self.next() % 5);
        (0..length)
            .map(|_| (0..sparseness).fold(0xff, |octet, _| octet & self.next() as u8))
            .collect()
    }
}

fn message_frame(message_id: u8, body: &[u8]) -> Vec<u8> {
    let length = (0x8000 | body.len() as u16).to_be_bytes();
    [&[0, message_id], &length[usize::from(body.len() < 0x80)..], body].concat()
}

#[test]
fn random_bodies_are_refused_or_encode_again() {
    let mut random = Random(1);
    let mut decoded = HashMap::<_, usize>::new();
    for _ in 0..2000 {
        let us = [18, 19, 20, 27, 31].map(|id| message_frame(id, &random.body()));
        let version = 1 + random.next() as u8 % 2;
        let etsi = [1, 2, 4, 5].map(|id| [vec![version, id], random.body()].concat());
        for input in us.iter().chain(&etsi).chain([&random.body()]) {
            contents::check(input)
                .into_iter()
                .for_each(|name| *decoded.entry(name).or_default() += 1);
        }
    }
    assert!(decoded.len() == 9 && decoded.values().all(|&count| count > 200), "{decoded:?}");
}

#[test]
fn an_error_keeps_the_header_and_the_core_data() {
    let mut body = [0; 37];
    body[0] = 0x40; // Part II is announced and absent.
    let mut json = String::new();
    let error = messages::j2735(&message_frame(20, &body), Some(&mut json)).unwrap_err();
    assert_eq!(error.to_string(), "J2735 at octet 40: cut short");
    assert!(json.starts_with(r#","message_id":20,"message":"BSM","bsm":{"id":"00000000","#));
    assert!(json.ends_with(r#""length":0}"#));
}

#[test]
fn a_summary_is_in_si_units() {
    let bsm = messages::j2735(&message_frame(20, &[0; 37]), None).unwrap();
    assert_eq!((bsm.name, bsm.octets, bsm.sender), ("BSM", 40, Some(0)));
    assert_eq!((bsm.lat_deg, bsm.speed_mps), (Some(-90.0), Some(0.0)));
    let denm = messages::its(&[&[2, 1, 0, 0, 0, 7], &[0; 60][..]].concat(), None).unwrap();
    assert_eq!((denm.name, denm.sender), ("DENM", Some(7)));
    assert_eq!((denm.lon_deg, denm.speed_mps), (Some(-180.0), None));
}

/// Found by fuzzing: four items in a list of SIZE (1..3, ...), without the extension bit.
#[test]
fn a_size_beyond_its_root_is_not_canonical() {
    let hex = "0201ffffffffeb623238acffffffffffffffe00000000001865a673eb49d200876fffbf76ddd0bb518\
        0ff2001542fffff22fabfeb000007ffffffffc63f100003ffff7d5d0301000082005a7de218ff1077e\
        fc011976616c7565ec4a5412095a2ffffbffff000031ce07d05c28c00000";
    let octet = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    let denm: Vec<u8> = (0..hex.len()).step_by(2).map(octet).collect();
    assert_eq!(contents::check(&denm), ["DENM"]);
}
