// Settings, and the rules on them. Section names are from the UHD manual's General Application
// Notes.
#include "radio.hpp"

#include <sys/stat.h>

#include <sstream>

namespace standin {
namespace {

constexpr int64_t lock_ns = 50 * ms;

Model model_named(const std::string& key) {
    Names keys;
    for (const Model& model : models()) keys.push_back(model.key);
    require_choice("model", key, keys);
    return models()[std::find(keys.begin(), keys.end(), key) - keys.begin()];
}

int64_t delay_ns(const uhd::device_addr_t& args, const std::string& key) {
    return args.has_key(key) ? to_ns(args.cast<double>(key, 0)) : never;
}

std::string file_in(const std::string& folder, const std::string& name) {
    if (folder.empty()) return "";
    mkdir(folder.c_str(), 0777);
    return folder + "/" + name;
}

// The sample rate times the largest power of two that fits, unless that is only two
// (ad936x_manager.cpp).
double automatic_clock_hz(double rate_hz) {
    double clock_hz = rate_hz;
    while (2 * clock_hz <= agile_clock_hz.high) clock_hz *= 2;
    return clock_hz == 2 * rate_hz ? rate_hz : clock_hz;
}

}  // namespace

void require_choice(const std::string& what, const std::string& choice, const Names& choices) {
    if (std::count(choices.begin(), choices.end(), choice)) return;
    std::string message = "stand-in: no " + what + " " + quoted(choice) + " among";
    for (const std::string& name : choices) message += " " + name;
    throw uhd::value_error(message);
}

Options::Options(const uhd::device_addr_t& args)
    : model(model_named(args["model"])),
      serial(args["serial"]),
      air(args.get("air", "")),
      gps(args.get("gps", "")),
      loss_db(args.cast<double>("loss_db", NAN)),
      ppm(args.cast<double>("ppm", 0)),
      reference(args.get("ref", "0") == "1"),
      lo_locks(args.get("lo", "") != "never"),
      buffer_ns(to_ns(args.cast<double>("buffer_ms", 250) / 1000)),
      stall_ns(delay_ns(args, "stall_at")),
      die_ns(delay_ns(args, "die_at")),
      tx_stall_ns(delay_ns(args, "tx_stall_at")),
      underflow_every(args.cast<double>("underflow_every", 0)) {
    if (!gps.empty()) require_choice("gps state", gps, {"locked", "unlocked"});
    std::istringstream list(args.get("overflow_at", ""));
    for (std::string item; std::getline(list, item, ':');)
        overflows_ns.push_back(delay_ns(uhd::device_addr_t("at=" + item), "at"));
    std::sort(overflows_ns.begin(), overflows_ns.end());
}

Radio::Radio(const uhd::device_addr_t& args)
    : options(args),
      journal(file_in(options.air, options.serial + ".jsonl")),
      air(file_in(options.air, "air")),
      rx{"rx", -1, options.model.rx.antennas[0], options.model.bandwidth_hz.high},
      tx{"tx", +1, options.model.tx.antennas[0], options.model.bandwidth_hz.high} {
    const Model& model = options.model;
    const auto& clocks = model.master_clocks_hz;
    master_clock_hz = model.agile() ? agile_default_hz : clocks[0];
    // A device with one master clock never reads the argument.
    if (clocks.size() != 1)
        master_clock_hz = args.cast<double>("master_clock_rate", master_clock_hz);
    if (model.agile()) set_master_clock(master_clock_hz);
    else if (!std::count(clocks.begin(), clocks.end(), master_clock_hz))
        throw uhd::value_error("stand-in: invalid master clock rate " + args["master_clock_rate"]);
    automatic_clock = model.agile() && !args.has_key("master_clock_rate");
    coerce_rates();

    if (model.starts_on_gpsdo && !options.gps.empty()) select_sources("gpsdo", "gpsdo");
    else select_sources(model.clock_sources[0], model.time_sources[0]);
    ref_locks_ns = rx.lo_locks_ns = tx.lo_locks_ns = 0;
}

void Radio::set_master_clock(double rate_hz) {
    if (!options.model.agile()) return;  // The others keep the rate they were opened with.
    if (!(rate_hz >= agile_clock_hz.low && rate_hz <= agile_clock_hz.high))
        throw uhd::value_error("stand-in: the master clock rate must be 5 to 61.44 MHz");
    if (rate_hz == master_clock_hz) return;
    master_clock_hz = rate_hz;
    coerce_rates();
    reclock();
}

void Radio::set_rate(Path& path, double rate_hz) {
    if (!(rate_hz > 0)) throw uhd::value_error("stand-in: the sample rate must be positive");
    const double other_hz = (&path == &rx ? tx : rx).wanted_rate_hz;
    if (automatic_clock) set_master_clock(automatic_clock_hz(std::max(rate_hz, other_hz)));
    path.wanted_rate_hz = rate_hz;
    coerce_rates();
}

// "Sample rate notes": above 128 the ratio must be even, and above 256 a multiple of four.
std::vector<double> Radio::rates_hz() const {
    std::vector<double> rates;
    for (int ratio = 512; ratio > 0; ratio -= ratio > 256 ? 4 : ratio > 128 ? 2 : 1)
        rates.push_back(master_clock_hz / ratio);
    return rates;
}

void Radio::coerce_rates() {
    for (Path* path : {&rx, &tx}) {
        const auto miss = [&](double rate_hz) { return std::abs(rate_hz - path->wanted_rate_hz); };
        path->rate_hz = INFINITY;
        for (const double rate_hz : rates_hz())
            if (miss(rate_hz) < miss(path->rate_hz)) path->rate_hz = rate_hz;
    }
}

void Radio::tune(Path& path, double lo_hz) {
    path.lo_hz = std::clamp(lo_hz, options.model.frequency_hz.low, options.model.frequency_hz.high);
    path.lo_locks_ns = now_ns() + lock_ns;
}

// "DSP Tuning": a shift beyond the Nyquist zone wraps round.
double Radio::dsp_hz(const Path& path) const {
    return std::remainder(path.wanted_dsp_hz, master_clock_hz);
}

double Radio::frequency_hz(const Path& path) const {
    return path.lo_hz + path.dsp_sign * dsp_hz(path);
}

Names Radio::with_gpsdo(Names sources) const {
    if (!options.gps.empty()) sources.push_back("gpsdo");
    return sources;
}

// An N3xx allows only some pairs of sources, and moves the other one to make a pair (n3xx.py).
static bool paired(const std::string& clock, const std::string& pps) {
    return clock == pps || (clock == "external" && pps == "internal") ||
           (clock == "internal" && pps == "sfp0");
}

void Radio::set_clock_source(const std::string& source) {
    require_choice("clock source", source, with_gpsdo(options.model.clock_sources));
    const bool keep = !options.model.pairs_sources || paired(source, time_source);
    select_sources(source, keep ? time_source : source);
}

void Radio::set_time_source(const std::string& source) {
    require_choice("time source", source, with_gpsdo(options.model.time_sources));
    const bool keep = !options.model.pairs_sources || paired(clock_source, source);
    select_sources(keep ? clock_source : source == "sfp0" ? "internal" : source, source);
}

void Radio::select_sources(const std::string& clock, const std::string& pps) {
    if (pps != time_source) {
        if (rx.streaming || tx.streaming) journal.violation("reclocked_while_streaming");
        time_source = pps;
        const bool cabled = options.reference && (pps == "external" || pps == "_external_");
        time.connect_pps(cabled || pps == "internal" || pps == "gpsdo");
    }
    if (clock != clock_source) {
        clock_source = clock;
        ref_locks_ns = now_ns() + lock_ns;
        reclock();
    }
}

// multi_usrp.hpp, at set_clock_source: stop streaming first, and set the time afterwards.
void Radio::reclock() {
    if (rx.streaming || tx.streaming) journal.violation("reclocked_while_streaming");
    time.set_now(0);
    time_lost = time_was_set;
}

void Radio::set_time(int64_t device_ns, bool at_next_pps) {
    time_was_set = true;
    time_lost = false;
    if (!at_next_pps) return time.set_now(device_ns);
    // multi_usrp.hpp, at set_time_next_pps: just before an edge, the command may miss it.
    const int64_t now = now_ns();
    if (time.next_edge(now) - now < 10 * ms) journal.violation("time_set_near_pps");
    time.set_next_pps(device_ns);
}

bool Radio::lo_locked(const Path& path) const {
    return options.lo_locks && now_ns() >= path.lo_locks_ns;
}

bool Radio::ref_locked() const {
    if (clock_source == "internal") return true;
    const bool present =
        clock_source == "gpsdo" || (clock_source == "external" && options.reference);
    return present && now_ns() >= ref_locks_ns;
}

void Radio::check_time_use() {
    if (time.awaiting_edge()) journal.violation("time_before_pps");
    if (time_lost) journal.violation("time_lost");
}

void Radio::check_streaming(const Path& path) {
    if (!lo_locked(path)) journal.violation("lo_unlocked");
    if (!ref_locked()) journal.violation("ref_unlocked");

    const long ratio = std::lround(master_clock_hz / path.rate_hz);
    if (std::abs(path.rate_hz - path.wanted_rate_hz) > 1) journal.violation("rate_coerced");
    else if (ratio > 1 && ratio % 2) journal.violation("odd_ratio");

    // "DSP Tuning": keep out of the outer fifth of the Nyquist zone.
    const double offset_hz = std::abs(path.wanted_dsp_hz);
    const double usable_hz = std::min(0.8 * master_clock_hz, path.bandwidth_hz);
    if (offset_hz > 1 && 2 * offset_hz + path.rate_hz > usable_hz + 1)
        journal.violation("lo_offset");

    if (rx.streaming && tx.streaming && rx.antenna == "TX/RX") journal.violation("shared_antenna");
}

void Radio::record_settings(const Path& path) {
    journal.event("settings", field("direction", quoted(path.direction)) +
                                  field("frequency_hz", decimal(frequency_hz(path))) +
                                  field("lo_hz", decimal(path.lo_hz)) +
                                  field("rate_hz", decimal(path.rate_hz)) +
                                  field("gain_db", decimal(path.gain_db)) +
                                  field("antenna", quoted(path.antenna)) +
                                  field("clock_source", quoted(clock_source)) +
                                  field("time_source", quoted(time_source)));
}

}  // namespace standin
