//! Prints the SNR at which the receiver loses 10% of frames, for the tables in `docs/phy.md`.
//!
//! `cargo run --release -p v2v-phy --example sensitivity [FRAMES_PER_POINT [NAME_FILTER]]`

#[path = "../tests/air/mod.rs"]
mod air;

use air::Link;
use v2v_phy::Rate;
use v2v_phy::fading::{HIGHWAY_LOS, HIGHWAY_NLOS};

const TARGET_ERRORS: f64 = 0.1;
const STEP_DB: f64 = 0.5;
const MAX_SNR_DB: f64 = 35.0;
const SEED: u64 = 1;

fn main() {
    let mut arguments = std::env::args().skip(1);
    let frames = arguments.next().map_or(1000, |text| text.parse().expect("a number of frames"));
    let filter = arguments.next().unwrap_or_default();

    let mut cases = Vec::new();
    for mbps in Rate::ALL.map(Rate::mbps) {
        cases.push(("AWGN", Link::new(mbps, 300)));
    }
    for mbps in [3.0, 6.0, 27.0] {
        let (short, long) = (Link::new(mbps, 300), Link::new(mbps, 2304));
        cases.extend([
            ("fractional delay", Link { fractional_delay: true, ..short }),
            ("236 kHz, 40 ppm", Link { cfo_hz: 236e3, clock_ppm: 40.0, ..short }),
            ("long, no offset", long),
            ("long, 40 ppm", Link { clock_ppm: 40.0, ..long }),
            ("long, 236 kHz, 40 ppm", Link { cfo_hz: 236e3, clock_ppm: 40.0, ..long }),
        ]);
    }
    let nlos = Link { paths: HIGHWAY_NLOS, ..Link::new(6.0, 300) };
    cases.extend([
        ("highway LOS", Link { paths: HIGHWAY_LOS, ..nlos }),
        ("highway NLOS", nlos),
        ("highway NLOS", Link { psdu_bytes: 2304, ..nlos }),
        ("highway NLOS", Link { mbps: 12.0, ..nlos }),
        ("highway NLOS", Link { mbps: 27.0, ..nlos }),
    ]);

    println!("SNR at 10% frame errors, {frames} frames a point");
    for (name, link) in cases.into_iter().filter(|(name, _)| name.contains(&filter)) {
        let result = threshold_db(link, frames).map_or("never".into(), |db| format!("{db:.1} dB"));
        println!("{name:<22}{:>5} Mb/s{:>6} B{result:>9}", link.mbps, link.psdu_bytes);
    }
    if "highway NLOS".contains(&filter) {
        for snr_db in [15.0, 20.0, 30.0] {
            let percent = 100.0 * errors(nlos, snr_db, frames);
            println!("highway NLOS, 6 Mb/s, 300 B at {snr_db} dB: {percent:.1}% frame errors");
        }
    }
}

fn errors(link: Link, snr_db: f64, frames: usize) -> f64 {
    1.0 - link.deliver(snr_db, frames, SEED).len() as f64 / frames as f64
}

/// Interpolates the logarithm of the error rate between the steps on either side of the target.
fn threshold_db(link: Link, frames: usize) -> Option<f64> {
    // A few frames a point are enough to get near.
    let mut snr_db = -3.0;
    while snr_db < MAX_SNR_DB && errors(link, snr_db, 20) > 2.0 * TARGET_ERRORS {
        snr_db += STEP_DB;
    }
    let excess =
        |snr_db| (errors(link, snr_db, frames).max(0.5 / frames as f64) / TARGET_ERRORS).ln();
    let mut here = excess(snr_db);
    let step_db = if here > 0.0 { STEP_DB } else { -STEP_DB };
    while snr_db < MAX_SNR_DB {
        let next = excess(snr_db + step_db);
        if (next > 0.0) != (here > 0.0) {
            return Some(snr_db + step_db * here / (here - next));
        }
        (snr_db, here) = (snr_db + step_db, next);
    }
    None
}
