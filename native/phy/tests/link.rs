//! Frames through simulated channels. The margins are wide enough for any seed.

mod air;

use air::{Link, Random, silence};
use v2v_phy::fading::HIGHWAY_NLOS;
use v2v_phy::{Channel, Complex32, Rate, Receiver, decode_ideally};

/// The SNR at which an ideal receiver loses 10% of 300-byte frames, slowest rate first.
/// They come from a simulation that shares no code with this crate.
const IDEAL_SNR_DB: [f64; 8] = [-0.8, 1.8, 2.3, 4.8, 7.7, 11.1, 15.0, 16.5];

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

#[test]
fn every_rate_carries_every_amount_of_padding_and_the_longest_psdu() {
    let mut random = Random(1);
    for rate in Rate::ALL {
        for bytes in (4..=31).chain([4095]) {
            let (psdu, samples) = random.frame(bytes, rate.mbps());
            assert_eq!(samples.len(), rate.frame_samples(bytes) + 1);
            let frames = Receiver::new().push(&samples[..samples.len() - 1]);
            let found: Vec<_> = frames.iter().map(|f| (&f.psdu, f.rate, f.sample_start)).collect();
            assert_eq!(found, [(&psdu, rate, 0)]);
        }
    }
}

#[test]
fn the_ideal_receiver_is_within_a_third_of_a_db_of_an_independent_one() {
    for (rate, ideal_db) in Rate::ALL.into_iter().zip(IDEAL_SNR_DB) {
        let lost = |snr_db| {
            let (mut random, mut channel) = (Random(2), Channel::new(snr_db, 0.0, 2).unwrap());
            let is_lost = |_: &usize| {
                let (psdu, mut samples) = random.frame(300, rate.mbps());
                channel.apply(&mut samples);
                decode_ideally(&samples, rate, 300) != Some(psdu)
            };
            (0..1000).filter(is_lost).count()
        };
        let (below, above) = (lost(ideal_db - 0.33), lost(ideal_db + 0.33));
        assert!(below > 100 && above < 100, "{below} and {above} at {} Mb/s", rate.mbps());
    }
}

#[test]
fn sensitivity_is_within_one_and_a_half_db_of_ideal() {
    for (rate, ideal_db) in Rate::ALL.into_iter().zip(IDEAL_SNR_DB) {
        let delivered = Link::new(rate.mbps(), 300).deliver(ideal_db + 1.5, 100, 2).len();
        assert!(delivered >= 90, "{delivered} at {} Mb/s", rate.mbps());
    }
}

#[test]
fn the_longest_frames_survive_any_mix_of_carrier_and_clock_offset() {
    for (mbps, snr_db) in [(3.0, 3.0), (27.0, 22.0)] {
        for (cfo_hz, clock_ppm) in [(236e3, 40.0), (236e3, -40.0), (0.0, 40.0), (300e3, 100.0)] {
            let link = Link { cfo_hz, clock_ppm, ..Link::new(mbps, 4095) };
            assert_eq!(link.deliver(snr_db, 2, 3).len(), 2, "{mbps} {cfo_hz} {clock_ppm}");
        }
    }
}

#[test]
fn the_window_follows_the_clock_between_echoes() {
    // The echo leaves too little of the guard interval for the 4.4 samples of drift.
    const ECHO_SAMPLES: usize = 13;
    let mut channel = Channel::new(25.0, 0.0, 4).unwrap();
    for (_, direct) in (Link { clock_ppm: 40.0, ..Link::new(3.0, 4095) }).bursts(2, 4) {
        let echo = silence(ECHO_SAMPLES).into_iter().chain(direct.iter().copied());
        let both = |(direct, echo)| direct * 0.82 + echo * Complex32::new(0.0, 0.58);
        let mut samples: Vec<Complex32> = direct.iter().zip(echo).map(both).collect();
        channel.apply(&mut samples);
        let snrs_db: Vec<_> = Receiver::new().push(&samples).iter().map(|f| f.snr_db).collect();
        assert!(snrs_db.len() == 1 && snrs_db[0] > 24.0, "{snrs_db:?}");
    }
}

#[test]
fn fading_is_tracked_through_short_and_long_frames() {
    for (bytes, count) in [(300, 60), (2304, 10)] {
        let link = Link { fading: Some(HIGHWAY_NLOS), ..Link::new(6.0, bytes) };
        assert_eq!(link.deliver(15.0, count, 5).len(), count);
    }
}

#[test]
fn snr_and_carrier_offset_are_reported_without_bias() {
    let cases = [(3.0, 0.0), (6.0, 4.0), (6.0, 20.0), (12.0, 9.0), (27.0, 18.0), (27.0, 40.0)];
    for (mbps, snr_db) in cases {
        for bytes in [14, 300] {
            let frames = Link { cfo_hz: 100e3, ..Link::new(mbps, bytes) }.deliver(snr_db, 60, 6);
            let measured_db = mean(frames.iter().map(|frame| frame.snr_db));
            assert!((measured_db - snr_db).abs() < 0.5, "{measured_db} for {snr_db} at {mbps}");
            let cfo_hz = mean(frames.iter().map(|frame| frame.cfo_hz.abs()));
            assert!((cfo_hz - 100e3).abs() < 300.0, "{cfo_hz} at {mbps}");
        }
    }
}

#[test]
fn a_dc_offset_far_above_the_signal_is_removed_under_any_carrier_offset() {
    // 156.25 kHz puts a data subcarrier exactly on DC.
    for cfo_hz in [0.0, 80e3, 156_250.0, 236e3] {
        let mut channel = Channel::new(20.0, 0.0, 7).unwrap();
        let mut receiver = Receiver::new();
        for (_, mut samples) in (Link { cfo_hz, ..Link::new(27.0, 300) }).bursts(20, 7) {
            channel.apply(&mut samples);
            samples.iter_mut().for_each(|sample| *sample += Complex32::new(8.0, -6.0));
            receiver.push(&samples);
        }
        assert!(receiver.counters().frames >= 19, "{cfo_hz}: {:?}", receiver.counters());
    }
}

#[test]
fn gain_control_may_settle_late_in_the_short_training_field() {
    let mut random = Random(10);
    let mut channel = Channel::new(25.0, 150e3, 10).unwrap();
    for _ in 0..20 {
        let mut samples = [silence(200), random.frame(300, 27.0).1].concat();
        channel.apply(&mut samples);
        samples[..310].iter_mut().for_each(|sample| *sample = (*sample + 0.5) * 10.0);
        assert_eq!(Receiver::new().push(&samples).len(), 1);
    }
}

#[test]
fn channel_noise_is_gaussian_white_and_circular() {
    const SAMPLES: usize = 2_000_000;
    let mut noise = silence(SAMPLES);
    Channel::new(0.0, 0.0, 8).unwrap().apply(&mut noise);
    let error = (SAMPLES as f64).sqrt().recip();
    let magnitude = |term: &dyn Fn(usize) -> Complex32| {
        let part = |pick: fn(Complex32) -> f32| mean((0..SAMPLES).map(|n| pick(term(n)).into()));
        part(|x| x.re).hypot(part(|x| x.im))
    };

    assert!((magnitude(&|n| noise[n] * noise[n].conj()) - 1.0).abs() < 4.0 * error);
    for (order, rms) in [(1, 1.0), (2, 1.5), (4, 4.9)] {
        assert!(magnitude(&|n| noise[n].powi(order)) < 4.0 * rms * error, "order {order}");
    }
    for lag in [1, 2, 8, 16, 64, 256] {
        assert!(magnitude(&|n| noise[n] * noise[(n + lag) % SAMPLES].conj()) < 4.0 * error);
    }
    // The power of complex Gaussian noise is exponential.
    for level in [0.01_f32, 0.5, 1.0, 4.0, 10.0] {
        let expected = SAMPLES as f64 * f64::from(-level).exp();
        let count = noise.iter().filter(|x| x.norm_sqr() > level).count() as f64;
        assert!((count - expected).abs() < 4.0 * expected.sqrt(), "{count} above {level}");
    }
}

#[test]
fn the_channel_does_not_depend_on_how_the_stream_is_cut() {
    let (_, mut whole) = Random(9).frame(300, 6.0);
    let mut pieces = whole.clone();
    Channel::new(10.0, 123e3, 9).unwrap().apply(&mut whole);
    let mut channel = Channel::new(10.0, 123e3, 9).unwrap();
    pieces.chunks_mut(37).for_each(|piece| channel.apply(piece));
    assert_eq!(pieces, whole);
}
