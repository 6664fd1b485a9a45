// The transmit stream: puts bursts on the air at their moments, and reports what became of them.
#include <condition_variable>
#include <deque>
#include <map>
#include <optional>

#include "radio.hpp"

namespace standin {
namespace {

using Event = uhd::async_metadata_t;

constexpr int64_t lead_ns = 500 * us, queue_ns = 25 * ms, injected_gap_ns = 100 * us;
constexpr int64_t padding = 50;  // Samples, for the switch and amplifier, and to flush the filters.

bool loud(Sample sample) { return std::norm(sample) > 0.01f * 0.01f; }

struct Burst {
    std::optional<int64_t> timed_ns;
    int64_t samples = 0, quiet_tail = 0;
    std::optional<int64_t> start_ns, first_ns, last_ns;
    bool dropped = false, starved = false, to_damage = false;
};

class Transmitter : public uhd::tx_streamer {
public:
    Transmitter(std::shared_ptr<Radio> radio, size_t packet_samples)
        : radio(radio),
          journal(radio->journal),
          lane(radio->air.own_lane()),
          packet(packet_samples) {
        journal.event("tx_stream");
    }

    ~Transmitter() override {
        const std::lock_guard lock(radio->mutex);
        radio->tx.streaming = false;
    }

    size_t get_num_channels() const override { return 1; }
    size_t get_max_num_samps() const override { return packet; }

    size_t send(const buffs_type& buffers, size_t count, const uhd::tx_metadata_t& metadata,
                double timeout) override {
        const Sample* const samples = static_cast<const Sample*>(buffers[0]);
        int64_t sent = 0, deadline_ns = now_ns() + to_ns(timeout);
        std::unique_lock lock(radio->mutex);
        for (;;) {
            const int64_t left = count - sent, taken = std::min(left, room());
            if (now_ns() < stall_ns && (taken > 0 || left == 0)) {
                if (sent == 0) open(metadata, count);
                if (taken > 0) accept(samples + sent, taken);
                sent += taken;
                if (taken == left) break;
                deadline_ns = now_ns() + to_ns(timeout);
            } else if (now_ns() >= deadline_ns) {
                return sent;
            }
            lock.unlock();
            sleep_until(std::min(deadline_ns, now_ns() + ms));
            lock.lock();
        }
        if (metadata.end_of_burst && burst) close(count == 0);
        return sent;
    }

    bool recv_async_msg(Event& event, double timeout) override {
        const int64_t deadline_ns = now_ns() + to_ns(timeout);
        std::unique_lock lock(radio->mutex);
        for (;;) {
            const int64_t now = now_ns();
            notice_starving(now);
            const int64_t due_ns = events.empty() ? never : events.begin()->first + transport_ns;
            if (due_ns <= now) break;
            if (now >= deadline_ns) return false;
            posted.wait_for(lock, std::chrono::nanoseconds(std::min(due_ns, deadline_ns) - now));
        }
        event = {};
        event.has_time_spec = true;
        event.time_spec = to_spec(radio->time.device_ns(events.begin()->first));
        event.event_code = events.begin()->second;
        events.erase(events.begin());
        return true;
    }

private:
    int64_t room() {
        const int64_t now = now_ns();
        while (!queue.empty() && queue.front().second <= now) queue.pop_front();
        int64_t free_ns = queue_ns;
        for (const auto& [from_ns, to_ns] : queue) free_ns -= to_ns - std::max(from_ns, now);
        return free_ns < ms ? 0 : sample_at(free_ns, radio->tx.rate_hz);
    }

    void open(const uhd::tx_metadata_t& metadata, size_t count) {
        if (metadata.start_of_burst && burst) {
            journal.violation("start_inside_burst");
            close(true);
        }
        if (!burst && (metadata.start_of_burst || count > 0)) {
            if (!metadata.start_of_burst) journal.violation("outside_burst");
            burst.emplace();
        }
        // gr-uhd repeats the time on every piece of a burst, and only the first counts.
        if (burst && burst->samples == 0 && metadata.has_time_spec) {
            radio->check_time_use();
            burst->timed_ns = radio->time.host_ns(to_ns(metadata.time_spec));
        }
    }

    void accept(const Sample* samples, int64_t count) {
        radio->tx.streaming = true;
        radio->check_streaming(radio->tx);
        const auto beyond = [](Sample s) {
            return !(std::abs(s.real()) <= 1 && std::abs(s.imag()) <= 1);
        };
        if (std::any_of(samples, samples + count, beyond)) journal.violation("over_range");

        lane.placing_since_ns = now_ns();
        const int64_t now = now_ns();
        notice_starving(now);
        if (burst->samples == 0) begin(now);
        else if (burst->starved) cursor_ns = now + lead_ns;
        burst->starved = false;
        if (burst->dropped) burst->samples += count;
        else radiate(samples, count);
        lane.placing_since_ns = 0;
    }

    void begin(int64_t now) {
        const Options& options = radio->options;
        if (bursts++ == 0) {
            radio->record_settings(radio->tx);
            if (options.tx_stall_ns != never) stall_ns = now + options.tx_stall_ns;
        }
        // A timed burst may follow straight on from the last, give or take rounding.
        const int64_t earliest_ns = std::max(now + transport_ns, cursor_ns - 2);
        if (burst->timed_ns && *burst->timed_ns < earliest_ns) {
            burst->dropped = true;
            journal.event("late");
            return post(now, Event::EVENT_CODE_TIME_ERROR);
        }
        cursor_ns = burst->timed_ns.value_or(std::max(now + lead_ns, cursor_ns));
        burst->to_damage = options.underflow_every > 0 && bursts % options.underflow_every == 0;
    }

    void radiate(const Sample* samples, int64_t count) {
        const int64_t from = std::find_if(samples, samples + count, loud) - samples;
        int64_t to = count;
        while (to > from && !loud(samples[to - 1])) to--;
        if (burst->to_damage && from < to) {
            burst->to_damage = false;
            const int64_t middle = (from + to + 1) / 2;
            radiate(samples, middle);
            underflow();
            cursor_ns += injected_gap_ns;
            return radiate(samples + middle, count - middle);
        }

        const Path& tx = radio->tx;
        const Options& options = radio->options;
        const double frequency_hz = radio->frequency_hz(tx);
        const int64_t first = sample_at(cursor_ns, tx.rate_hz);
        const auto moment = [&](int64_t i) { return moment_of(first + i, tx.rate_hz); };
        lane.put({frequency_hz, frequency_hz * options.ppm / 1e6, tx.rate_hz, tx.gain_db,
                  options.model.tx.gain_db.middle(), options.loss_db},
                 first, samples, count);
        cursor_ns = moment(count);
        queue.emplace_back(moment(0), cursor_ns);

        if (!burst->start_ns) burst->start_ns = moment(0);
        if (from < to) {
            if (burst->samples + from < padding) journal.violation("unpadded_burst");
            if (!burst->first_ns) burst->first_ns = moment(from);
            burst->last_ns = moment(to - 1);
        }
        burst->quiet_tail = from < to ? count - to : burst->quiet_tail + count;
        burst->samples += count;
    }

    // A burst is cut short when a flowgraph stops in the middle of it, which is nobody's fault.
    void close(bool cut_short) {
        if (burst->start_ns) {
            if (burst->last_ns && burst->quiet_tail < padding && !cut_short)
                journal.violation("unpadded_burst");
            if (burst->to_damage) underflow();
            const auto json = [](std::optional<int64_t> n) {
                return n ? std::to_string(*n) : "null";
            };
            journal.event("burst", field("start_ns", json(burst->start_ns)) +
                                       field("first_ns", json(burst->first_ns)) +
                                       field("last_ns", json(burst->last_ns)) +
                                       field("samples", json(burst->samples)) +
                                       field("timed", burst->timed_ns ? "true" : "false"));
            post(cursor_ns, Event::EVENT_CODE_BURST_ACK);
        }
        burst.reset();
        radio->tx.streaming = false;
    }

    void notice_starving(int64_t now) {
        if (!burst || !burst->start_ns || burst->starved || now <= cursor_ns) return;
        burst->starved = true;
        underflow();
    }

    void underflow() {
        journal.event("underflow");
        post(cursor_ns, Event::EVENT_CODE_UNDERFLOW);
    }

    void post(int64_t when_ns, Event::event_code_t code) {
        events.emplace(when_ns, code);
        if (events.size() > 1000) events.erase(events.begin());
        posted.notify_all();
    }

    const std::shared_ptr<Radio> radio;
    Journal& journal;
    Lane& lane;
    const size_t packet;
    std::optional<Burst> burst;
    int64_t bursts = 0, stall_ns = never;
    int64_t cursor_ns = 0;                          // When the samples accepted so far run out.
    std::deque<std::pair<int64_t, int64_t>> queue;  // The spans still to go on the air.
    std::multimap<int64_t, Event::event_code_t> events;
    std::condition_variable posted;
};

}  // namespace

uhd::tx_streamer::sptr make_transmitter(std::shared_ptr<Radio> radio, size_t packet_samples) {
    return std::make_shared<Transmitter>(radio, packet_samples);
}

}  // namespace standin
