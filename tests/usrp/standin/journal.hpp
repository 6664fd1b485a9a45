// What a device saw, as JSON lines for the tests to read.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <string>
#include <uhd/exception.hpp>

namespace standin {

inline std::string field(const std::string& name, const std::string& json) {
    return ",\"" + name + "\":" + json;
}

// Every string comes from a fixed list, so none needs escaping.
inline std::string quoted(const std::string& text) { return '"' + text + '"'; }

// Not std::to_string, whose decimal point follows the locale.
inline std::string decimal(double value) {
    return std::to_string(static_cast<long long>(value * 1000 + (value < 0 ? -0.5 : 0.5))) + "e-3";
}

class Journal {
public:
    explicit Journal(const std::string& path) {
        if (path.empty()) return;
        fd = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        if (fd < 0) throw uhd::os_error("stand-in: cannot write " + path);
        // A real USRP belongs to the first process that claims it.
        if (flock(fd, LOCK_EX | LOCK_NB) != 0) violation("opened_twice");
    }

    ~Journal() {
        if (fd >= 0) close(fd);
    }

    void event(const std::string& name, const std::string& fields = "") {
        const std::string line = "{\"event\":" + quoted(name) + fields + "}\n";
        if (fd >= 0 && write(fd, line.data(), line.size()) != ssize_t(line.size()))
            throw uhd::os_error("stand-in: cannot write the journal");
    }

    void violation(const std::string& rule) {
        const std::lock_guard lock(mutex);
        if (broken.insert(rule).second) event("violation", field("rule", quoted(rule)));
    }

private:
    int fd = -1;
    std::mutex mutex;
    std::set<std::string> broken;
};

}  // namespace standin
