// The host's clocks and the device's. A plain `_ns` is on CLOCK_MONOTONIC.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <uhd/types/time_spec.hpp>

namespace standin {

constexpr int64_t us = 1'000, ms = 1'000'000, second = 1'000'000'000;
constexpr int64_t never = INT64_MAX / 2;
constexpr int64_t transport_ns = 200 * us;

inline int64_t now_ns() {
    timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * second + t.tv_nsec;
}

inline void sleep_until(int64_t when_ns) {
    const timespec t{when_ns / second, when_ns % second};
    while (now_ns() < when_ns) clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, nullptr);
}

inline int64_t to_ns(double seconds) { return std::llround(seconds * second); }

inline int64_t to_ns(const uhd::time_spec_t& time) {
    return time.get_full_secs() * second + to_ns(time.get_frac_secs());
}

inline uhd::time_spec_t to_spec(int64_t ns) { return {ns / second, double(ns % second) / second}; }

// Samples are numbered from CLOCK_MONOTONIC's zero, so devices at one rate agree on every number.
inline int64_t sample_at(int64_t ns, double rate_hz) {
    return std::llround(static_cast<long double>(ns) * rate_hz / second);
}

inline int64_t moment_of(int64_t sample, double rate_hz) {
    return std::llround(static_cast<long double>(sample) * second / rate_hz);
}

// By system call, so that a test which fakes the host's date does not move GPS time with it.
inline int64_t unix_minus_monotonic_ns() {
    int64_t tightest = never, offset = 0;
    for (int i = 0; i < 9; i++) {
        timespec t;
        const int64_t before = now_ns();
        syscall(SYS_clock_gettime, CLOCK_REALTIME, &t);
        const int64_t took = now_ns() - before;
        if (took < tightest) {
            tightest = took;
            offset = t.tv_sec * second + t.tv_nsec - before - took / 2;
        }
    }
    return offset;
}

class Timekeeper {
public:
    int64_t unix_ns(int64_t ns) const { return ns + unix_offset_ns; }
    int64_t next_edge(int64_t ns) const { return ns - unix_ns(ns) % second + second; }

    int64_t device_ns(int64_t ns) const { return ns + (ns < step_ns ? before_ns : after_ns); }
    int64_t host_ns(int64_t device) const {
        return device - (awaiting_edge() ? before_ns : after_ns);
    }
    bool awaiting_edge() const { return now_ns() < step_ns; }

    int64_t last_pps() const {
        const int64_t edge = next_edge(now_ns()) - second;
        return edge > pps_since_ns ? device_ns(edge) : latched_ns;
    }

    void set_now(int64_t device) { step(now_ns(), device); }

    void set_next_pps(int64_t device) {
        step(pps_since_ns == never ? never : next_edge(now_ns()), device);
    }

    void connect_pps(bool present) {
        latched_ns = last_pps();
        pps_since_ns = present ? now_ns() : never;
        if (awaiting_edge()) set_next_pps(step_ns + after_ns);
    }

private:
    void step(int64_t when_ns, int64_t device) {
        latched_ns = last_pps();
        if (pps_since_ns != never) pps_since_ns = now_ns();
        if (!awaiting_edge()) before_ns = after_ns;
        step_ns = when_ns;
        after_ns = device - when_ns;
    }

    const int64_t unix_offset_ns = unix_minus_monotonic_ns();
    // Device time is host time plus an offset, which changes at step_ns.
    int64_t step_ns = now_ns(), before_ns = -step_ns, after_ns = -step_ns;
    int64_t pps_since_ns = never, latched_ns = 0;
};

}  // namespace standin
