// The medium: a sparse file that every device maps. Each transmitter has a lane of its own, a ring
// of blocks in time order, so nobody takes a lock and silence costs nothing.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <complex>
#include <string>
#include <uhd/exception.hpp>

#include "clock.hpp"

namespace standin {

using Sample = std::complex<float>;

struct Emission {
    double frequency_hz, error_hz, rate_hz, gain_db;
    double middle_gain_db, loss_db;  // The loss is NaN unless the transmitter's arguments name one.
};

struct Block {
    static constexpr int64_t capacity = 512;
    Emission emission;
    int64_t first, count, start_ns, end_ns;
    Sample samples[capacity];
};

struct Lane {
    static constexpr int64_t capacity = 8192;  // A third of a second without a pause at 12.5 MS/s.
    std::atomic<int64_t> written;
    // Nonzero while samples are being placed. Receivers wait there, so that a transmitter which
    // loses its core at that point does not lose its burst too.
    std::atomic<int64_t> placing_since_ns;
    Block blocks[capacity];

    void put(const Emission& emission, int64_t first, const Sample* samples, int64_t count) {
        for (int64_t done = 0; done < count; done += Block::capacity) {
            Block& block = blocks[written % capacity];
            block.emission = emission;
            block.first = first + done;
            block.count = std::min(Block::capacity, count - done);
            block.start_ns = moment_of(block.first, emission.rate_hz);
            block.end_ns = moment_of(block.first + block.count, emission.rate_hz);
            std::copy_n(samples + done, block.count, block.samples);
            written++;
        }
    }
};

class Air {
public:
    static constexpr int lane_count = 16;

    // With no path, the device hears only itself.
    explicit Air(const std::string& path) {
        fd = path.empty() ? memfd_create("air", MFD_CLOEXEC)
                          : open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        void* memory = MAP_FAILED;
        if (fd >= 0 && ftruncate(fd, sizeof(Shared)) == 0)
            memory = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (memory == MAP_FAILED) {
            close(fd);
            throw uhd::os_error("stand-in: cannot map " + path);
        }
        madvise(memory, sizeof(Shared), MADV_RANDOM);  // Reading ahead would stall on the holes.
        shared = static_cast<Shared*>(memory);
    }

    ~Air() {
        munmap(shared, sizeof(Shared));
        close(fd);
    }

    // The kernel frees the lane when its owner ends, however it ends.
    Lane& own_lane() {
        for (int i = 0; !own && i < lane_count; i++) {
            struct flock claim = {F_WRLCK, SEEK_SET, i, 1, 0};
            if (fcntl(fd, F_OFD_SETLK, &claim) != 0) continue;
            own = &shared->lanes[i];
            shared->used |= 1u << i;
        }
        if (!own) throw uhd::runtime_error("stand-in: too many transmitters on one air");
        return *own;
    }

    // The moment up to which nothing more will be added.
    int64_t settled_ns(int64_t now) const {
        int64_t settled = now;
        for (int i = 0; i < lane_count; i++) {
            const int64_t since = used(i) ? shared->lanes[i].placing_since_ns.load() : 0;
            if (now - since < patience_ns) settled = std::min(settled, since);
        }
        return settled;
    }

    // Visits the blocks that overlap a span. Spans must come in order.
    template <class Visit>
    void listen(int64_t from_ns, int64_t to_ns, Visit visit) {
        for (int i = 0; i < lane_count; i++) {
            if (!used(i)) continue;
            const Lane& lane = shared->lanes[i];
            const int64_t written = lane.written;
            for (int64_t n = std::max(heard[i], written - Lane::capacity + 1); n < written; n++) {
                const Block& block = lane.blocks[n % Lane::capacity];
                if (block.start_ns >= to_ns) break;
                if (block.end_ns <= from_ns) heard[i] = n + 1;
                else visit(block);
            }
        }
    }

private:
    static constexpr int64_t patience_ns = 80 * ms;  // The transmitter may have been killed.

    struct Shared {
        std::atomic<uint32_t> used;
        Lane lanes[lane_count];
    };

    bool used(int lane) const { return shared->used >> lane & 1; }

    int fd;
    Shared* shared;
    Lane* own = nullptr;
    int64_t heard[lane_count] = {};
};

}  // namespace standin
