// The receive stream: when samples become available, and the ways in which they fail to.
#include <utility>

#include "frontend.hpp"

namespace standin {
namespace {

using Metadata = uhd::rx_metadata_t;
using Command = uhd::stream_cmd_t;

class Receiver : public uhd::rx_streamer {
public:
    Receiver(std::shared_ptr<Radio> radio, size_t packet_samples)
        : radio(radio), packet(packet_samples), frontend(radio->options, radio->air) {}

    ~Receiver() override {
        const std::lock_guard lock(radio->mutex);
        radio->rx.streaming = false;
    }

    size_t get_num_channels() const override { return 1; }
    size_t get_max_num_samps() const override { return packet; }

    void issue_stream_cmd(const Command& command) override {
        const std::lock_guard lock(radio->mutex);
        if (command.stream_mode == Command::STREAM_MODE_STOP_CONTINUOUS) {
            radio->rx.streaming = false;
            end = std::min(end, sample_at(now_ns(), rate_hz));
        } else if (!radio->rx.streaming) {
            start(command);
        }
    }

    // As in UHD, the timeout applies to each packet rather than to the call.
    size_t recv(const buffs_type& buffers, size_t wanted, Metadata& metadata, double timeout,
                bool one_packet) override {
        Sample* const out = static_cast<Sample*>(buffers[0]);
        metadata.reset();
        int64_t got = 0, deadline_ns = now_ns() + to_ns(timeout);
        std::unique_lock lock(radio->mutex);
        while (got < int64_t(wanted)) {
            const int64_t now = now_ns();
            overflow_if_due(now);
            if (error != Metadata::ERROR_CODE_NONE) {
                if (got == 0) metadata.error_code = std::exchange(error, Metadata::ERROR_CODE_NONE);
                break;
            }
            const int64_t goal =
                std::min(next + int64_t(wanted) - got, one_packet ? packet_end(next) : never);
            const int64_t first = next, count = std::min(goal, arrived(now)) - next;
            if (count > 0) {
                if (got == 0) {
                    metadata.has_time_spec = true;
                    metadata.time_spec = to_spec(radio->time.device_ns(moment_of(first, rate_hz)));
                }
                if (radio->rx.streaming) radio->check_streaming(radio->rx);
                const Path& rx = radio->rx;
                const Tuning tuning{radio->frequency_hz(rx), rx.lo_hz, rate_hz, rx.gain_db};
                next += count;
                lock.unlock();
                frontend.render(tuning, first, out + got, count);
                got += count;
                if (one_packet) break;
                deadline_ns = now_ns() + to_ns(timeout);
                lock.lock();
            } else if (now >= deadline_ns) {
                if (got == 0) metadata.error_code = Metadata::ERROR_CODE_TIMEOUT;
                break;
            } else {
                const int64_t due_ns = moment_of(packet_end(goal - 1), rate_hz) + transport_ns;
                lock.unlock();
                sleep_until(
                    std::min(deadline_ns, std::clamp(due_ns, now + least_wait_ns, now + 5 * ms)));
                lock.lock();
            }
        }
        return got;
    }

private:
    // Waking for every small packet would cost more than all the rest.
    static constexpr int64_t least_wait_ns = 250 * us;
    static constexpr int64_t injected_loss_ns = 20 * ms;

    void start(const Command& command) {
        const int64_t now = now_ns();
        const int64_t start_ns =
            command.stream_now ? now : radio->time.host_ns(to_ns(command.time_spec));
        radio->check_time_use();
        if (start_ns < now) {
            error = Metadata::ERROR_CODE_LATE_COMMAND;
            return radio->journal.event("late");
        }
        const bool continuous = command.stream_mode == Command::STREAM_MODE_START_CONTINUOUS;
        radio->rx.streaming = continuous;
        radio->record_settings(radio->rx);
        radio->check_streaming(radio->rx);
        rate_hz = radio->rx.rate_hz;
        origin = next = sample_at(start_ns, rate_hz);
        end = continuous ? never : next + int64_t(command.num_samps);
        error = Metadata::ERROR_CODE_NONE;

        const Options& options = radio->options;
        if (began_ns == never) began_ns = start_ns;
        if (fault_at(options.stall_ns) > next) end = std::min(end, fault_at(options.stall_ns));
        end = std::min(end, fault_at(options.die_ns));
        while (next_overflow() < next) overflows++;
    }

    int64_t fault_at(int64_t delay_ns) const {
        return delay_ns == never ? never : sample_at(began_ns + delay_ns, rate_hz);
    }

    int64_t next_overflow() const {
        const auto& delays = radio->options.overflows_ns;
        return overflows < delays.size() ? fault_at(delays[overflows]) : never;
    }

    int64_t packet_end(int64_t sample) const {
        return origin + ((sample - origin) / packet + 1) * packet;
    }

    // Samples travel in whole packets, except for the last before a break.
    int64_t arrived(int64_t now) const {
        if (next >= end) return next;
        const int64_t taken = sample_at(radio->air.settled_ns(now) - transport_ns, rate_hz);
        const int64_t limit = std::min(end, next_overflow());
        if (taken >= limit) return limit;
        return taken < origin ? origin : packet_end(taken) - packet;
    }

    void overflow_if_due(int64_t now) {
        if (next >= end || error != Metadata::ERROR_CODE_NONE) return;
        const int64_t present = std::min(end, sample_at(now, rate_hz));
        if (present - next > sample_at(radio->options.buffer_ns, rate_hz)) next = present;
        else if (next >= next_overflow()) next += sample_at(injected_loss_ns, rate_hz);
        else return;
        while (next_overflow() < next) overflows++;
        origin = next;
        error = Metadata::ERROR_CODE_OVERFLOW;
        radio->journal.event("overflow");
    }

    const std::shared_ptr<Radio> radio;
    const int64_t packet;
    Frontend frontend;
    double rate_hz = 1e6;
    int64_t origin = 0, next = 0, end = 0;  // Sample numbers. Packets count from the origin.
    int64_t began_ns = never;
    size_t overflows = 0;
    Metadata::error_code_t error = Metadata::ERROR_CODE_NONE;
};

}  // namespace

uhd::rx_streamer::sptr make_receiver(std::shared_ptr<Radio> radio, size_t packet_samples) {
    return std::make_shared<Receiver>(radio, packet_samples);
}

}  // namespace standin
