//! Prints the kernels' speed on one thread, without Python, for profiling.
//!
//! `cargo run --release -p v2v-phy --example speed [NAME_FILTER]`

#[path = "../tests/air/mod.rs"]
mod air;

use std::hint::black_box;
use std::time::Instant;

use air::{Random, silence};
use v2v_phy::{Channel, Complex32, Receiver, viterbi_kernel};

const STREAM_SAMPLES: usize = 2_000_000;
const BUFFER_SAMPLES: usize = 4096;
const RUNS: usize = 21;

fn main() {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let mut random = Random(1);
    let mut busy = |mbps| {
        let (_, frame) = random.frame(300, mbps);
        let gap = silence(frame.len() / 9);
        [frame, gap].concat()
    };
    let report =
        |name: &str, mut stream: Vec<Complex32>, work: &mut dyn FnMut(&mut [Complex32])| {
            if name.contains(&filter) {
                let mut speeds = [(); RUNS].map(|()| {
                    let began = Instant::now();
                    stream.chunks_mut(BUFFER_SAMPLES).for_each(&mut *work);
                    STREAM_SAMPLES as f64 / began.elapsed().as_secs_f64() / 1e6
                });
                speeds.sort_by(f64::total_cmp);
                println!(
                    "{name:<30}{:>7.0}{:>7.0}{:>7.0}",
                    speeds[0],
                    speeds[RUNS / 2],
                    speeds[RUNS - 1]
                );
            }
        };

    println!("MS/s in {RUNS} runs with the {} kernel: least, median, most", viterbi_kernel());
    let mut receiver = Receiver::new();
    let mut receive = |buffer: &mut [Complex32]| drop(black_box(receiver.push(buffer)));
    report("noise", stream(|| silence(1000)), &mut receive);
    for mbps in [3.0, 6.0, 12.0, 27.0] {
        report(&format!("90% busy, 300 B, {mbps} Mb/s"), stream(|| busy(mbps)), &mut receive);
    }
    let (_, longest) = random.frame(4095, 27.0);
    let liar = || longest[..1000].to_vec();
    report("flood of false lengths", stream(liar), &mut receive);
    let mut channel = Channel::new(30.0, 50e3, 1).unwrap();
    report("test channel", silence(STREAM_SAMPLES), &mut |buffer| channel.apply(buffer));
}

fn stream(burst: impl FnMut() -> Vec<Complex32>) -> Vec<Complex32> {
    let mut samples: Vec<_> =
        std::iter::repeat_with(burst).flatten().take(STREAM_SAMPLES).collect();
    Channel::new(25.0, 50e3, 1).unwrap().apply(&mut samples);
    samples
}
