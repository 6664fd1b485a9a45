//! The receiver as a stream processor: buffers, latency, and what bad samples may cost.

mod air;

use air::{Random, silence};
use v2v_phy::{Channel, Complex32, Counters, Frame, Rate, Receiver};

/// Noiseless frames at chosen places.
struct Scene {
    random: Random,
    samples: Vec<Complex32>,
}

impl Scene {
    fn new(seed: u64) -> Self {
        Self { random: Random(seed), samples: Vec::new() }
    }

    /// Adds a frame and returns its PSDU.
    fn add(&mut self, start: usize, bytes: usize, mbps: f64, gain_db: f32) -> Vec<u8> {
        let (psdu, frame) = self.random.frame(bytes, mbps);
        self.samples.resize(self.samples.len().max(start + frame.len()), Complex32::ZERO);
        for (sum, sample) in self.samples[start..].iter_mut().zip(frame) {
            *sum += sample * 10_f32.powf(gain_db / 20.0);
        }
        psdu
    }

    /// Frames of every rate, some overlapping and some too weak.
    fn crowded(seed: u64) -> Self {
        let mut scene = Self::new(seed);
        for rate in Rate::ALL.repeat(4) {
            let start = (scene.samples.len() + scene.random.below(900)).saturating_sub(300);
            let (bytes, gain_db) = (14 + scene.random.below(200), scene.random.below(25));
            scene.add(start, bytes, rate.mbps(), gain_db as f32);
        }
        Channel::new(8.0, 90e3, seed).unwrap().apply(&mut scene.samples);
        scene
    }

    fn noisy(mut self) -> Vec<Complex32> {
        Channel::new(30.0, 20e3, 1).unwrap().apply(&mut self.samples);
        self.samples
    }
}

fn receive_in(samples: &[Complex32], buffer_samples: usize) -> (Vec<Frame>, Counters) {
    let mut receiver = Receiver::new();
    let mut frames: Vec<_> =
        samples.chunks(buffer_samples).flat_map(|b| receiver.push(b)).collect();
    frames.extend(receiver.flush());
    let Counters { preambles, bad_signal, bad_fcs, truncated, evicted, frames: good } =
        receiver.counters();
    assert_eq!(preambles, bad_signal + bad_fcs + truncated + evicted + good);
    (frames, receiver.counters())
}

fn psdus(samples: &[Complex32]) -> Vec<Vec<u8>> {
    receive_in(samples, usize::MAX).0.into_iter().map(|frame| frame.psdu).collect()
}

#[test]
fn results_do_not_depend_on_how_the_stream_is_cut() {
    for seed in 0..4 {
        let samples = Scene::crowded(seed).samples;
        let whole = receive_in(&samples, usize::MAX);
        assert!(whole.1.frames > 10 && whole.1.frames < whole.1.preambles);
        for buffer_samples in [1, 7, 80, 1000, 4097] {
            assert_eq!(receive_in(&samples, buffer_samples), whole);
        }
    }
}

#[test]
fn results_do_not_depend_on_the_scale() {
    let samples = Scene::crowded(5).samples;
    for scale in [1e-15, 1e-6, 32767.0, 1e14] {
        let scaled: Vec<_> = samples.iter().map(|sample| sample * scale).collect();
        assert_eq!(psdus(&scaled), psdus(&samples), "{scale}");
    }
}

#[test]
fn a_frame_comes_out_by_its_last_sample() {
    for (bytes, mbps) in [(14, 27.0), (300, 6.0), (4095, 3.0)] {
        for start in 100..116 {
            let mut scene = Scene::new(start as u64);
            scene.add(start, bytes, mbps, 0.0);
            let samples = scene.noisy();
            assert_eq!(Receiver::new().push(&samples[..samples.len() - 1]).len(), 1);
        }
    }
}

#[test]
fn frames_need_no_gap_even_with_a_step_in_power() {
    let mut scene = Scene::new(6);
    let gains_db = [0.0, 30.0, 0.0, 0.0, 15.0, -10.0];
    let sent = gains_db.map(|db| scene.add(scene.samples.len().saturating_sub(1), 50, 9.0, db));
    assert_eq!(psdus(&scene.noisy()), sent);
}

#[test]
fn a_frame_may_lose_its_whole_short_training_field() {
    for cfo_hz in [-236e3, 0.0, 100e3] {
        for lost in (0..=160).step_by(10) {
            let (psdu, mut samples) = Random(7).frame(100, 12.0);
            Channel::new(20.0, cfo_hz, 7).unwrap().apply(&mut samples);
            samples.iter_mut().for_each(|sample| *sample += Complex32::new(1.0, 1.5));
            let (frames, _) = receive_in(&samples[lost..], usize::MAX);
            let found: Vec<_> = frames.iter().map(|f| (&f.psdu, f.sample_start)).collect();
            assert_eq!(found, [(&psdu, -(lost as i64))], "{cfo_hz} Hz, {lost} samples");
        }
    }
}

#[test]
fn the_stronger_of_two_overlapping_frames_survives() {
    for delay in (0..700).step_by(7).chain([2000, 4400]) {
        for gain_db in [-10.0, 10.0, 30.0] {
            let mut scene = Scene::new(delay as u64);
            let first = scene.add(500, 300, 6.0, 0.0);
            let second = scene.add(500 + delay, 300, 6.0, gain_db);
            let stronger = if gain_db > 0.0 { second } else { first };
            assert!(psdus(&scene.noisy()).contains(&stronger), "{gain_db} dB, {delay} later");
        }
    }
}

#[test]
fn false_lengths_hide_nothing() {
    let mut scene = Scene::new(8);
    for _ in 0..10 {
        let start = scene.samples.len();
        scene.add(start, 4095, 3.0, 10.0);
        scene.samples.truncate(start + 480);
    }
    let sent = [(); 3].map(|()| scene.add(scene.samples.len() + 50, 100, 6.0, 0.0));
    let samples = scene.noisy();
    assert_eq!(psdus(&samples), sent);
    assert!(receive_in(&samples, 1000).1.evicted > 0);
}

#[test]
fn bad_samples_cost_at_most_the_frame_that_they_touch() {
    for value in [f32::NAN, f32::INFINITY, f32::MAX, 9e16, 1e6, 1e-44, 0.0] {
        for length in [1, 40] {
            for at in (1200..=2440).step_by(31) {
                let mut scene = Scene::new(9);
                let sent = [0, 1200, 2480].map(|start| scene.add(start, 50, 6.0, 0.0));
                let mut samples = scene.noisy();
                samples[at..at + length].fill(Complex32::new(value, -value));
                let found = psdus(&samples);
                let touched = at < 1200 + Rate::ALL[2].frame_samples(50);
                for (number, psdu) in sent.iter().enumerate() {
                    assert!(found.contains(psdu) || (number == 1 && touched), "{value} at {at}");
                }
            }
        }
    }
}

#[test]
fn hard_clipping_leaves_low_rates_readable() {
    let mut scene = Scene::new(10);
    let psdu = scene.add(300, 300, 3.0, 0.0);
    let clip = |x: &Complex32| Complex32::new(x.re.signum(), x.im.signum());
    assert_eq!(psdus(&scene.noisy().iter().map(clip).collect::<Vec<_>>()), [psdu]);
}

/// Asserts that frames just before and after a stretch of samples arrive, however it is all cut.
fn assert_neighbours_survive(damaged: &[Complex32], what: &str) {
    /// A SIFS, the least gap on the air.
    const GAP: usize = 320;
    for mbps in [3.0, 27.0] {
        let mut scene = Scene::new(damaged.len() as u64);
        let before = scene.add(GAP, 100, mbps, 0.0);
        let at = scene.samples.len() + GAP;
        let after = scene.add(at + damaged.len() + GAP, 100, mbps, 0.0);
        let mut samples = scene.noisy();
        samples[at..][..damaged.len()].copy_from_slice(damaged);
        assert_eq!(psdus(&samples), [before, after], "{what}, {mbps} Mb/s");
        for buffer_samples in [1, 333] {
            assert_eq!(receive_in(&samples, buffer_samples), receive_in(&samples, usize::MAX));
        }
    }
}

#[test]
fn long_runs_of_silence_or_nan_cost_no_other_frame() {
    for value in [0.0, f32::NAN, f32::INFINITY] {
        let run = vec![Complex32::new(value, value); 50_000];
        assert_neighbours_survive(&run, &format!("{value} between frames"));
        for kept in [100, 250, 390, 1000] {
            let (_, mut frame) = Random(13).frame(300, 6.0);
            frame[kept..].copy_from_slice(&run[kept..Rate::ALL[2].frame_samples(300) + 1]);
            assert_neighbours_survive(&frame, &format!("{value} after {kept} samples of a frame"));
        }
    }
}

#[test]
fn a_frame_lost_to_clipping_costs_no_other() {
    let (_, frame) = Random(14).frame(300, 27.0);
    for full_scale in [4.0, 1000.0] {
        let clip = |x: f32| (x * 10.0).clamp(-1.0, 1.0) * full_scale;
        let clipped: Vec<_> =
            frame.iter().map(|x| Complex32::new(clip(x.re), clip(x.im))).collect();
        assert_neighbours_survive(&clipped, &format!("clipped at {full_scale}"));
    }
}

#[test]
fn frames_lost_to_a_collision_cost_no_other() {
    for delay in [0, 50, 200, 350, 700] {
        let mut scene = Scene::new(15);
        for number in 0..3 {
            scene.add(number * delay, 1000, 27.0, 10.0);
        }
        assert_neighbours_survive(&scene.samples, &format!("{delay} samples apart"));
    }
}

#[test]
fn a_frame_with_the_signal_field_of_another_costs_no_other() {
    const SIGNAL: std::ops::Range<usize> = 320..400;
    let mut random = Random(16);
    for (bytes, mbps) in [(4, 6.0), (299, 6.0), (301, 6.0), (4095, 3.0), (4095, 27.0)] {
        let (_, mut frame) = random.frame(300, 6.0);
        frame[SIGNAL].copy_from_slice(&random.frame(bytes, mbps).1[SIGNAL]);
        assert_neighbours_survive(&frame, &format!("claiming {bytes} B at {mbps} Mb/s"));
    }
}

#[test]
fn a_stream_may_begin_anywhere() {
    let mut scene = Scene::new(17);
    let sent = [0, 1100].map(|start| scene.add(start, 40, 6.0, 0.0));
    let samples = scene.noisy();
    for start in 0..=1100 {
        let found = psdus(&samples[start..]);
        assert!(sent.ends_with(&found) && !found.is_empty(), "beginning at {start}");
    }
}

#[test]
fn a_stream_may_end_anywhere() {
    let mut scene = Scene::new(11);
    let sent = [0, 1000].map(|start| scene.add(start, 40, 6.0, 0.0));
    let samples = scene.noisy();
    for end in 1000..samples.len() {
        let found = psdus(&samples[..end]);
        assert!(sent.starts_with(&found) && !found.is_empty());
        assert!(found.len() == 2 || end < samples.len() - 16, "ending at {end}");
    }
}

#[test]
fn silence_noise_and_tones_hold_no_preambles() {
    let mut noise = silence(2_000_000);
    Channel::new(0.0, 0.0, 12).unwrap().apply(&mut noise);
    let constant = vec![Complex32::new(0.3, -7.0); 100_000];
    let mut tone = constant.clone();
    Channel::new(10.0, 625e3, 12).unwrap().apply(&mut tone);
    for samples in [silence(100_000), constant, noise, tone] {
        assert_eq!(receive_in(&samples, 4096).1, Counters::default());
    }
}

#[test]
fn arbitrary_bits_in_a_stream_cause_no_panic() {
    for seed in 0..40 {
        let Scene { mut random, mut samples } = Scene::crowded(seed);
        for _ in 0..60 {
            let (at, length) = (random.below(samples.len() - 200), random.below(200));
            let factor = f32::from_bits(random.bits() as u32);
            samples[at..at + length].iter_mut().for_each(|sample| *sample *= factor);
            samples[at].im = f32::from_bits(random.bits() as u32);
        }
        let (frames, _) = receive_in(&samples, 1 + random.below(5000));
        assert!(frames.iter().all(|frame| frame.snr_db.is_finite() && frame.cfo_hz.is_finite()));
    }
}
