// The property tree that multi_usrp expects of a device without RFNoC, and the entry into UHD.
#include <cstdlib>
#include <uhd/device.hpp>
#include <uhd/types/ranges.hpp>
#include <uhd/types/sensors.hpp>
#include <uhd/usrp/mboard_eeprom.hpp>
#include <uhd/usrp/subdev_spec.hpp>

#include "radio.hpp"

namespace standin {
namespace {

using uhd::meta_range_t;
using uhd::sensor_value_t;
using uhd::time_spec_t;

const char* const board = "/mboards/0/";

meta_range_t range(const Span& span) { return {span.low, span.high, span.step}; }

sensor_value_t lock_sensor(const std::string& name, bool locked) {
    return {name, locked, "locked", "unlocked"};
}

class Device : public uhd::device {
public:
    explicit Device(const uhd::device_addr_t& args)
        : radio(std::make_shared<Radio>(args)), streams(args.get("streams", "") != "never") {
        _type = USRP;
        _tree = uhd::property_tree::make();
        _tree->create<std::string>("/name").set("Stand-in");
        constant("name", model.name);
        uhd::usrp::mboard_eeprom_t eeprom;
        eeprom["serial"] = r.options.serial;
        constant("eeprom", eeprom);
        add_clocks();
        add_sensors();
        add_path(r.rx, model.rx);
        add_path(r.tx, model.tx);
    }

    ~Device() override { r.journal.event("closed"); }

    uhd::rx_streamer::sptr get_rx_stream(const uhd::stream_args_t& args) override {
        if (!streams) throw uhd::runtime_error("stand-in: no data link");
        const auto made = make_receiver(radio, packet_samples(args));
        receiver = made;
        return made;
    }

    uhd::tx_streamer::sptr get_tx_stream(const uhd::stream_args_t& args) override {
        const auto made = make_transmitter(radio, packet_samples(args));
        transmitter = made;
        return made;
    }

    bool recv_async_msg(uhd::async_metadata_t& message, double timeout) override {
        const auto stream = transmitter.lock();
        return stream && stream->recv_async_msg(message, timeout);
    }

private:
    size_t packet_samples(const uhd::stream_args_t& args) const {
        require_choice("sample format", args.cpu_format, {"fc32"});
        if (args.channels.size() > 1) throw uhd::value_error("stand-in: there is one channel");
        return std::clamp<double>(args.args.cast<double>("spp", INFINITY), 1, model.packet_samples);
    }

    template <class T>
    void constant(const std::string& name, const T& value) {
        _tree->create<T>(board + name).set(value);
    }

    template <class T>
    void live(const std::string& name, std::function<T()> get, std::function<void(T)> set = {}) {
        auto& property = _tree->create<T>(board + name).set_publisher([this, get] {
            const std::lock_guard lock(r.mutex);
            return get();
        });
        if (!set) return;
        property.add_coerced_subscriber([this, set](const T& value) {
            const std::lock_guard lock(r.mutex);
            set(value);
        });
    }

    void add_clocks() {
        live<double>(
            "tick_rate", [this] { return r.master_clock_hz; },
            [this](double rate_hz) { r.set_master_clock(rate_hz); });
        if (model.agile()) {
            constant("tick_rate/range", range(agile_clock_hz));
            live<bool>(
                "auto_tick_rate", [this] { return r.automatic_clock; },
                [this](bool on) { r.automatic_clock = on; });
        }
        constant("clock_source/options", r.with_gpsdo(model.clock_sources));
        live<std::string>(
            "clock_source/value", [this] { return r.clock_source; },
            [this](std::string source) { r.set_clock_source(source); });
        constant("time_source/options", r.with_gpsdo(model.time_sources));
        live<std::string>(
            "time_source/value", [this] { return r.time_source; },
            [this](std::string source) { r.set_time_source(source); });
        live<time_spec_t>(
            "time/now",
            [this] {
                r.check_time_use();
                return to_spec(r.time.device_ns(now_ns()));
            },
            [this](time_spec_t time) { r.set_time(to_ns(time), false); });
        live<time_spec_t>(
            "time/pps", [this] { return to_spec(r.time.last_pps()); },
            [this](time_spec_t time) { r.set_time(to_ns(time), true); });
    }

    void add_sensors() {
        live<sensor_value_t>("sensors/ref_locked",
                             [this] { return lock_sensor("Ref", r.ref_locked()); });
        if (r.options.gps.empty()) return;
        constant("sensors/gps_locked", lock_sensor("GPS lock status", r.options.gps == "locked"));
        // UHD waits for the next NMEA sentence, which names the edge before it (gps_ctrl.cpp).
        _tree->create<sensor_value_t>(board + std::string("sensors/gps_time"))
            .set_publisher([this] {
                const int64_t edge = r.time.next_edge(now_ns());
                sleep_until(edge + 20 * ms);
                return sensor_value_t("GPS epoch time", int(r.time.unix_ns(edge) / second),
                                      "seconds");
            });
    }

    void add_path(Path& path, const Chain& chain) {
        const std::string dsp = path.direction + "_dsps/0/";
        const std::string front = "dboards/A/" + path.direction + "_frontends/0/";
        constant(path.direction + "_subdev_spec", uhd::usrp::subdev_spec_t("A:0"));
        constant(path.direction + "_codecs/A/gains", 0);  // multi_usrp lists it, so it must exist.

        live<double>(
            dsp + "rate/value", [&] { return path.rate_hz; },
            [&](double rate_hz) { r.set_rate(path, rate_hz); });
        live<meta_range_t>(dsp + "rate/range", [this] {
            meta_range_t rates;
            for (const double rate_hz : r.rates_hz()) rates.push_back(uhd::range_t(rate_hz));
            return rates;
        });
        live<double>(
            dsp + "freq/value", [&] { return r.dsp_hz(path); },
            [&](double shift_hz) { path.wanted_dsp_hz = shift_hz; });
        live<meta_range_t>(dsp + "freq/range", [this] {
            return range({-r.master_clock_hz / 2, r.master_clock_hz / 2});
        });

        constant(front + "name", model.name);
        constant(front + "freq/range", range(model.frequency_hz));
        live<double>(
            front + "freq/value", [&] { return path.lo_hz; },
            [&](double lo_hz) { r.tune(path, lo_hz); });
        constant(front + "bandwidth/range", range(model.bandwidth_hz));
        live<double>(
            front + "bandwidth/value", [&] { return path.bandwidth_hz; },
            [&](double hz) { path.bandwidth_hz = range(model.bandwidth_hz).clip(hz); });
        constant(front + "gains/PGA/range", range(chain.gain_db));
        live<double>(
            front + "gains/PGA/value", [&] { return path.gain_db; },
            [&](double db) { path.gain_db = range(chain.gain_db).clip(db, true); });
        constant(front + "antenna/options", chain.antennas);
        live<std::string>(
            front + "antenna/value", [&] { return path.antenna; },
            [&](std::string antenna) {
                require_choice("antenna", antenna, chain.antennas);
                path.antenna = antenna;
            });
        live<sensor_value_t>(front + "sensors/lo_locked",
                             [&] { return lock_sensor("LO", r.lo_locked(path)); });
        if (&path == &r.tx) return;

        // Accepted without effect: correction leaves some offset on real devices too.
        constant(front + "dc_offset/enable", true);
        constant(front + "iq_balance/enable", true);
        _tree->create<uhd::stream_cmd_t>(board + dsp + "stream_cmd")
            .add_coerced_subscriber([this](const uhd::stream_cmd_t& command) {
                if (const auto stream = receiver.lock()) stream->issue_stream_cmd(command);
            });
    }

    const std::shared_ptr<Radio> radio;
    const bool streams;
    Radio& r = *radio;
    const Model& model = r.options.model;
    std::weak_ptr<uhd::rx_streamer> receiver;
    std::weak_ptr<uhd::tx_streamer> transmitter;
};

// UHD reuses an open device when this returns the same address, so it holds only the identity.
uhd::device_addrs_t find(const uhd::device_addr_t& hint) {
    const char* attached = std::getenv("STANDIN_ATTACHED");
    const bool listed = attached && *attached && hint.size() == 0;
    if (!listed && hint.get("type", "") != "standin") return {};
    uhd::device_addr_t found("type=standin");
    found["model"] = hint.get("model", listed ? attached : "b210");
    found["serial"] = hint.get("serial", "STANDIN");
    if (hint.has_key("air")) found["air"] = hint["air"];
    for (const Model& model : models())
        if (model.key == found["model"]) found["product"] = model.name;
    return {found};
}

// This runs while libuhd is still initialising, so it must do nothing else with it.
__attribute__((constructor)) void enrol() {
    const auto make = [](const uhd::device_addr_t& args) { return std::make_shared<Device>(args); };
    uhd::device::register_device(find, make, uhd::device::USRP);
}

}  // namespace
}  // namespace standin
