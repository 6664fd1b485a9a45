// What the ADC sees: noise, the LO's leakage, and whatever is on the air.
#pragma once

#include <random>

#include "radio.hpp"

namespace standin {

struct Tuning {
    double frequency_hz, lo_hz, rate_hz, gain_db;
};

class Frontend {
public:
    Frontend(const Options& options, Air& air) : options(options), air(air), noise(2 * noise_run) {
        std::normal_distribution<float> normal(0, std::sqrt(0.5f));
        for (Sample& sample : noise) sample = {normal(random), normal(random)};
    }

    void render(const Tuning& tuning, int64_t first, Sample* out, int64_t count) {
        const double rate_hz = tuning.rate_hz;
        const double middle_db = options.model.rx.gain_db.middle();
        const double noise_db = middle_noise_dbfs + tuning.gain_db - middle_db;
        fill_noise(out, count, std::hypot(amplitude(noise_db), amplitude(adc_floor_dbfs)));

        const double leak_hz = tuning.lo_hz - tuning.frequency_hz;
        if (std::abs(leak_hz) < rate_hz / 2)
            add(out, count, amplitude(leak_dbfs), leak_hz / rate_hz, first,
                [](int64_t) { return 1.f; });

        bool heard = false;
        air.listen(
            moment_of(first, rate_hz), moment_of(first + count, rate_hz), [&](const Block& block) {
                const Emission& sent = block.emission;
                const double apart_hz = sent.frequency_hz - tuning.frequency_hz;
                if (std::abs(apart_hz) > 1e3 || std::abs(sent.rate_hz - rate_hz) > 1e-3) return;
                heard = true;
                double loss_db = std::isnan(options.loss_db) ? sent.loss_db : options.loss_db;
                if (std::isnan(loss_db)) loss_db = sent.middle_gain_db + middle_db + middle_drop_db;
                const double error_hz =
                    apart_hz + sent.error_hz - tuning.frequency_hz * options.ppm / 1e6;
                const int64_t from = std::max(first, block.first);
                const int64_t to = std::min(first + count, block.first + block.count);
                const Sample* samples = block.samples + (from - block.first);
                add(out + (from - first), to - from,
                    amplitude(sent.gain_db - loss_db + tuning.gain_db), error_hz / rate_hz, from,
                    [&](int64_t i) { return samples[i]; });
            });

        if (heard) clip(out, count);  // Noise and leakage alone stay far below full scale.
    }

private:
    // With both gains at the middle, an amplitude of 0.25 arrives at -20 dBFS, 30 dB over the
    // noise.
    static constexpr double middle_drop_db = 8, middle_noise_dbfs = -50;
    static constexpr double adc_floor_dbfs = -72, leak_dbfs = -40;
    static constexpr int64_t noise_run = 1 << 15;

    static float amplitude(double db) { return std::pow(10, db / 20); }

    static void clip(Sample* out, int64_t count) {
        float* parts = reinterpret_cast<float*>(out);
        for (int64_t i = 0; i < 2 * count; i++) parts[i] = std::min(1.f, std::max(-1.f, parts[i]));
    }

    // Each run starts at a random place in the table, so that the noise has no period.
    void fill_noise(Sample* out, int64_t count, float rms) {
        for (int64_t done = 0; done < count; done += noise_run) {
            const Sample* run = &noise[random() % noise_run];
            const int64_t length = std::min(noise_run, count - done);
            for (int64_t i = 0; i < length; i++) out[done + i] = rms * run[i];
        }
    }

    template <class Source>
    static void add(Sample* out, int64_t count, float gain, double turns, int64_t first,
                    Source at) {
        if (turns == 0) {
            for (int64_t i = 0; i < count; i++) out[i] += gain * at(i);
            return;
        }
        const long double whole = static_cast<long double>(turns) * first;
        auto phasor = std::polar<double>(gain, 2 * M_PI * (whole - std::llround(whole)));
        // In strides, since one multiplication after another cannot be vectorised.
        constexpr int64_t stride = 32;
        const auto step = std::polar(1.0, 2 * M_PI * turns);
        std::complex<double> leap = 1;
        Sample within[stride];
        for (int64_t i = 0; i < stride; i++, leap *= step) within[i] = Sample(leap);
        for (int64_t done = 0; done < count; done += stride, phasor *= leap) {
            const Sample base(phasor);
            const int64_t length = std::min(stride, count - done);
            for (int64_t i = 0; i < length; i++) out[done + i] += base * within[i] * at(done + i);
        }
    }

    const Options& options;
    Air& air;
    std::minstd_rand random{uint32_t(now_ns())};
    std::vector<Sample> noise;
};

}  // namespace standin
