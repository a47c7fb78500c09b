#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/time.h"

namespace drover::auth {

/// Slows attempts that keep failing, each key apart from the others. Thread-safe.
class Throttle {
 public:
  /// After five attempts, each must wait twice as long as the last, from a second to a minute.
  /// One that is admitted counts as failed until `forgive`, so a burst gains nothing. One that is
  /// refused does not count, so it makes no wait longer.
  Result<> admit(const std::string& key, TimePoint moment);
  void forgive(const std::string& key);

 private:
  struct Entry {
    int attempts = 0;
    TimePoint latest;
  };
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

/// How long a refusal by a Throttle asks its sender to wait; nothing for any other error.
std::optional<Duration> wait_asked_by(const Error& error);

}  // namespace drover::auth
