//! The FCS, the scrambler and the convolutional code. Bytes go out least significant bit first.

use crate::rate::SERVICE_BITS;

const FCS_BYTES: usize = 4;

/// `body` followed by its frame check sequence (9.2.4.8): a PSDU.
pub fn with_fcs(body: &[u8]) -> Vec<u8> {
    [body, &crc32fast::hash(body).to_le_bytes()].concat()
}

fn fcs_is_good(psdu: &[u8]) -> bool {
    psdu.split_last_chunk::<FCS_BYTES>()
        .is_some_and(|(body, fcs)| crc32fast::hash(body).to_le_bytes() == *fcs)
}

/// One step of x^7 + x^4 + 1 (17.3.5.5). The output is the new state's lowest bit.
pub const fn scrambler_step(state: u8) -> u8 {
    (state << 1 | (state >> 6 ^ state >> 3) & 1) & 0x7f
}

/// For each state, the next eight output bits and the state after them.
const SCRAMBLER_BYTES: [(u8, u8); 128] = {
    let mut table = [(0, 0); 128];
    let mut seed = 0;
    while seed < 128 {
        let (mut byte, mut state, mut bit) = (0, seed as u8, 0);
        while bit < 8 {
            state = scrambler_step(state);
            byte |= (state & 1) << bit;
            bit += 1;
        }
        table[seed] = (byte, state);
        seed += 1;
    }
    table
};

/// Scrambles, or descrambles, in place.
pub fn scramble(bytes: &mut [u8], seed: u8) {
    let mut state = seed;
    for byte in bytes {
        let (mask, next) = SCRAMBLER_BYTES[usize::from(state & 0x7f)];
        *byte ^= mask;
        state = next;
    }
}

/// The seed behind a scrambled SERVICE field, whose first seven bits were zeros (17.3.5.2).
fn scrambler_seed(first_byte: u8) -> Option<u8> {
    (1..128).find(|&seed| (SCRAMBLER_BYTES[usize::from(seed)].0 ^ first_byte) & 0x7f == 0)
}

/// The PSDU in a decoded DATA field, if its FCS is good.
pub fn descramble_psdu(mut field: Vec<u8>, psdu_bytes: usize) -> Option<Vec<u8>> {
    let seed = scrambler_seed(field[0])?;
    scramble(&mut field, seed);
    let psdu = &field[SERVICE_BITS / 8..][..psdu_bytes];
    fcs_is_good(psdu).then(|| psdu.to_vec())
}

/// Outputs A and B for each run of seven input bits, the newest lowest.
pub const CODE_OUTPUTS: [[u8; 2]; 128] = {
    // The generators of 17.3.5.6 are written with the newest bit highest.
    const GENERATORS: [u8; 2] = [0o133, 0o171];
    let mut table = [[0; 2]; 128];
    let mut register = 0;
    while register < 128 {
        let taps = (register as u8).reverse_bits() >> 1;
        let (a, b) = (taps & GENERATORS[0], taps & GENERATORS[1]);
        table[register] = [a.count_ones() as u8 & 1, b.count_ones() as u8 & 1];
        register += 1;
    }
    table
};

/// The rate 1/2 code of `bytes`, before puncturing: one pair for each input bit.
pub fn encode(bytes: &[u8]) -> Vec<[u8; 2]> {
    let mut register = 0;
    (0..8 * bytes.len())
        .map(|n| {
            register = (register << 1 | bytes[n / 8] >> (n % 8) & 1) & 0x7f;
            CODE_OUTPUTS[usize::from(register)]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_all_ones_seed_gives_the_sequence_of_the_standard() {
        let mut bytes = [0; 4];
        scramble(&mut bytes, 0x7f);
        assert_eq!(bytes.map(u8::reverse_bits), [0b00001110, 0b11110010, 0b11001001, 0b00000010]);
    }

    #[test]
    fn every_seed_is_recovered() {
        for seed in 1..128 {
            let mut service = [0];
            scramble(&mut service, seed);
            assert_eq!(scrambler_seed(service[0]), Some(seed));
        }
        assert_eq!(scrambler_seed(0), None);
    }
}
