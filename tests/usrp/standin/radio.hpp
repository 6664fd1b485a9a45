// One device's state, which its property tree and its streamers share.
#pragma once

#include <memory>
#include <mutex>
#include <uhd/stream.hpp>

#include "air.hpp"
#include "clock.hpp"
#include "journal.hpp"
#include "models.hpp"

namespace standin {

// The device arguments, described in __init__.py.
struct Options {
    explicit Options(const uhd::device_addr_t& args);

    Model model;
    std::string serial, air, gps;
    double loss_db, ppm;
    bool reference, lo_locks;
    int64_t buffer_ns, stall_ns, die_ns, tx_stall_ns, underflow_every;
    std::vector<int64_t> overflows_ns;
};

struct Path {
    std::string direction;
    double dsp_sign;  // UHD's DSP frequency counts the other way on receive.
    std::string antenna;
    double bandwidth_hz;
    double lo_hz = 100e6, gain_db = 0, rate_hz = 0;
    double wanted_dsp_hz = 0, wanted_rate_hz = 0;
    int64_t lo_locks_ns = 0;
    bool streaming = false;
};

// Callers hold `mutex` throughout, except to use `options`, `journal` and `air`.
class Radio {
public:
    explicit Radio(const uhd::device_addr_t& args);

    void set_master_clock(double rate_hz);
    void set_rate(Path& path, double rate_hz);
    void tune(Path& path, double lo_hz);
    void set_clock_source(const std::string& source);
    void set_time_source(const std::string& source);
    void set_time(int64_t device_ns, bool at_next_pps);

    std::vector<double> rates_hz() const;
    Names with_gpsdo(Names sources) const;
    double dsp_hz(const Path& path) const;
    double frequency_hz(const Path& path) const;
    bool lo_locked(const Path& path) const;
    bool ref_locked() const;

    void check_time_use();
    void check_streaming(const Path& path);
    void record_settings(const Path& path);

    const Options options;
    Journal journal;
    Air air;
    std::mutex mutex;
    Timekeeper time;
    Path rx, tx;
    double master_clock_hz;
    bool automatic_clock;
    std::string clock_source, time_source;

private:
    void select_sources(const std::string& clock, const std::string& pps);
    void reclock();
    void coerce_rates();

    int64_t ref_locks_ns = 0;
    bool time_was_set = false, time_lost = false;
};

void require_choice(const std::string& what, const std::string& choice, const Names& choices);
uhd::rx_streamer::sptr make_receiver(std::shared_ptr<Radio> radio, size_t packet_samples);
uhd::tx_streamer::sptr make_transmitter(std::shared_ptr<Radio> radio, size_t packet_samples);

}  // namespace standin
