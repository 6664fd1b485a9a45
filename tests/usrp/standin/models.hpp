// What differs between USRPs. The figures are from UHD 4.7: its manual, ad9361_ctrl.hpp,
// db_ubx.cpp, usrp2_impl.cpp, x300_defaults.hpp, magnesium_constants.hpp and MPM's n3xx.py.
#pragma once

#include <string>
#include <vector>

namespace standin {

using Names = std::vector<std::string>;

struct Span {
    double low, high, step = 0;
    double middle() const { return (low + high) / 2; }
};

struct Chain {
    Span gain_db;
    Names antennas;  // The first is the default.
};

struct Model {
    std::string key, name;
    std::vector<double>
        master_clocks_hz;  // The first is the default. Empty: any in agile_clock_hz.
    Span frequency_hz, bandwidth_hz;
    Chain rx, tx;
    Names clock_sources, time_sources;  // Likewise, and without "gpsdo".
    size_t packet_samples;
    bool starts_on_gpsdo = false;
    bool pairs_sources = false;

    bool agile() const { return master_clocks_hz.empty(); }
};

constexpr Span agile_clock_hz{5e6, 61.44e6};
constexpr double agile_default_hz = 16e6;

// The N210 carries a UBX-40 and the X310 a UBX-160, since those reach 5.9 GHz.
inline std::vector<Model> models() {
    const Chain ubx_rx{{0, 31.5, 0.5}, {"RX2", "TX/RX", "CAL"}};
    const Chain ubx_tx{{0, 31.5, 0.5}, {"TX/RX", "CAL"}};
    return {
        {.key = "b210",
         .name = "B210 stand-in",
         .master_clocks_hz = {},
         .frequency_hz = {50e6, 6e9},
         .bandwidth_hz = {200e3, 56e6},
         .rx = {{0, 76, 1}, {"RX2", "TX/RX"}},
         .tx = {{0, 89.75, 0.25}, {"TX/RX"}},
         .clock_sources = {"internal", "external"},
         .time_sources = {"internal", "none", "external"},
         .packet_samples = 2040},
        {.key = "n210",
         .name = "N210 stand-in",
         .master_clocks_hz = {100e6},
         .frequency_hz = {10e6, 6e9},
         .bandwidth_hz = {40e6, 40e6},
         .rx = ubx_rx,
         .tx = ubx_tx,
         .clock_sources = {"internal", "external", "mimo"},
         .time_sources = {"none", "external", "_external_", "mimo"},
         .packet_samples = 363,
         .starts_on_gpsdo = true},
        {.key = "x310",
         .name = "X310 stand-in",
         .master_clocks_hz = {200e6, 184.32e6},
         .frequency_hz = {10e6, 6e9},
         .bandwidth_hz = {160e6, 160e6},
         .rx = ubx_rx,
         .tx = ubx_tx,
         .clock_sources = {"internal", "external"},
         .time_sources = {"internal", "external"},
         .packet_samples = 1996},
        {.key = "n310",
         .name = "N310 stand-in",
         .master_clocks_hz = {125e6, 122.88e6, 153.6e6},
         .frequency_hz = {1e6, 6e9},
         .bandwidth_hz = {100e6, 100e6},
         .rx = {{0, 75, 0.5}, {"RX2", "TX/RX", "CAL", "LOCAL"}},
         .tx = {{0, 65, 0.5}, {"TX/RX"}},
         .clock_sources = {"internal", "external"},
         .time_sources = {"internal", "external", "sfp0"},
         .packet_samples = 1996,
         .pairs_sources = true},
    };
}

}  // namespace standin
