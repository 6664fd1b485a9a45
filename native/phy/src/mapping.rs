//! From one symbol's coded bits to its subcarriers and back: puncturing (17.3.5.6),
//! interleaving (17.3.5.7) and the constellations (17.3.5.8), folded into one table per rate.

use std::sync::LazyLock;

use crate::Rate;
use crate::bins::{Bins, FFT_SIZE};
use crate::ofdm::{DATA_BINS, DATA_CARRIERS, PILOTS, pilot_polarity};
use crate::viterbi::MAX_SOFT;

/// The soft value of a constellation's weakest bit on a subcarrier of gain 1. It leaves room for
/// both deep fades and peaks between 1 and `MAX_SOFT`.
const NOMINAL_SOFT: f32 = 40.0;

static MAPPINGS: LazyLock<[Mapping; 8]> = LazyLock::new(|| Rate::ALL.map(Mapping::new));

/// For each data subcarrier, the place of one of its bits in the symbol's unpunctured code.
type Places = [u16; DATA_CARRIERS];

/// A row of soft values for each bit of a subcarrier. The rest stay zero, for punctured bits.
type SoftTable = [[i16; FFT_SIZE]; SOFT_ROWS];
const SOFT_ROWS: usize = 8;

pub struct Mapping {
    /// The bits of the I axis, then of the Q axis unless this is BPSK; the sign bit first.
    axes: Vec<Vec<Places>>,
    /// The other way round: for each place in the code, its row and bin in a `SoftTable`.
    sources: Vec<u16>,
    /// K_MOD, half the distance between neighbouring points.
    step: f32,
    /// The coordinate for each value of an axis's bits.
    levels: [f32; 8],
}

impl Mapping {
    pub fn of(rate: Rate) -> &'static Self {
        &MAPPINGS[rate.index]
    }

    fn new(rate: Rate) -> Self {
        let coded_bits = rate.coded_bits();
        let axis_bits = (rate.carrier_bits / 2).max(1);
        let kept: &[bool] = match 12 * rate.data_bits / coded_bits {
            6 => &[true, true],
            8 => &[true, true, true, false],
            _ => &[true, true, true, false, false, true],
        };
        let mut axes = vec![vec![[0; DATA_CARRIERS]; axis_bits]; rate.carrier_bits / axis_bits];
        let mut sources = vec![(SOFT_ROWS * FFT_SIZE - 1) as u16; 2 * rate.data_bits];
        let sent = (0..2 * rate.data_bits).filter(|place| kept[place % kept.len()]);
        for (k, place) in sent.enumerate() {
            // The interleaver's two permutations, with the standard's names for the indices.
            let i = coded_bits / 16 * (k % 16) + k / 16;
            let j = i / axis_bits * axis_bits + (i + coded_bits - 16 * i / coded_bits) % axis_bits;
            let (carrier, bit) = (j / rate.carrier_bits, j % rate.carrier_bits);
            axes[bit / axis_bits][bit % axis_bits][carrier] = place as u16;
            sources[place] = (bit * FFT_SIZE + DATA_BINS[carrier]) as u16;
        }

        let count = 1_usize << axis_bits;
        let step = (3.0 / (axes.len() * (count * count - 1)) as f32).sqrt();
        let mut levels = [0.0; 8];
        for level in 0..count {
            let gray_code = level ^ level >> 1;
            levels[gray_code] = step * ((2 * level + 1) as f32 - count as f32);
        }
        Self { axes, sources, step, levels }
    }

    /// The subcarriers, pilots included, of symbol number `symbol` with this unpunctured code.
    #[inline(always)]
    pub fn map(&self, code: &[[u8; 2]], symbol: usize) -> Bins {
        let code = code.as_flattened();
        let mut bins = Bins::ZERO;
        for (axis, coordinates) in self.axes.iter().zip([&mut bins.re, &mut bins.im]) {
            match axis.len() {
                1 => self.map_axis::<1>(axis, code, coordinates),
                2 => self.map_axis::<2>(axis, code, coordinates),
                _ => self.map_axis::<3>(axis, code, coordinates),
            }
        }
        for (bin, value) in PILOTS {
            bins.re[bin] = value * pilot_polarity(symbol);
        }
        bins
    }

    #[inline(always)]
    fn map_axis<const BITS: usize>(&self, axis: &[Places], code: &[u8], out: &mut [f32; FFT_SIZE]) {
        let axis = &axis[..BITS];
        for (carrier, &bin) in DATA_BINS.iter().enumerate() {
            let bits = axis.iter().map(|places| code[usize::from(places[carrier])]);
            let label = bits.fold(0, |label, bit| label << 1 | usize::from(bit));
            out[bin % FFT_SIZE] = self.levels[label % 8];
        }
    }

    /// Writes soft bits, positive for 1 and zero where punctured.
    ///
    /// `matched` is the received symbol times the channel's conjugate and `gains` is the channel's
    /// power. Working on those weights each subcarrier by its SNR and needs no division.
    #[inline(always)]
    pub fn demap(&self, matched: &Bins, gains: &[f32; FFT_SIZE], soft: &mut [[i16; 2]]) {
        let mut table: SoftTable = [[0; FFT_SIZE]; SOFT_ROWS];
        let axis_bits = self.axes[0].len();
        let scale = NOMINAL_SOFT / self.step;
        let axes = table.chunks_exact_mut(axis_bits).take(self.axes.len());
        for (rows, coordinates) in axes.zip([&matched.re, &matched.im]) {
            let mut distances = *coordinates;
            let mut boundary = self.step * (1 << axis_bits) as f32;
            for row in rows {
                boundary /= 2.0;
                for k in 0..FFT_SIZE {
                    row[k] = quantise(distances[k] * scale);
                    // A Gray code's next bit is the same decision on the axis folded in two.
                    distances[k] = boundary * gains[k] - distances[k].abs();
                }
            }
        }
        let table = table.as_flattened();
        for (value, &source) in soft.as_flattened_mut().iter_mut().zip(&self.sources) {
            *value = table[usize::from(source) % table.len()];
        }
    }
}

/// Rounds into `-MAX_SOFT..=MAX_SOFT`, NaN included.
#[inline(always)]
fn quantise(value: f32) -> i16 {
    // Adding 1.5 * 2^23 leaves the integer in the mantissa. Unlike a cast, that vectorises.
    const ROUNDER: f32 = 12_582_912.0;
    let limit = f32::from(MAX_SOFT);
    let value = if value < limit { value } else { limit };
    let value = if value > -limit { value } else { -limit };
    (value + ROUNDER).to_bits() as i16
}
