#include "auth/throttle.h"

#include <algorithm>

namespace drover::auth {
namespace {

constexpr int free_attempts = 5;
constexpr Duration longest_wait = 1min;
constexpr Duration memory = 15min;
constexpr std::size_t most_keys = 10'000;
constexpr std::string_view hint_start = "try again in ";

Duration wait_after(int attempts) {
  if (attempts < free_attempts) return {};
  return std::min<Duration>(1s * (1 << std::min(attempts - free_attempts, 10)), longest_wait);
}

}  // namespace

Result<> Throttle::admit(const std::string& key, TimePoint moment) {
  const std::scoped_lock lock(mutex_);
  if (entries_.size() >= most_keys && !entries_.contains(key)) {
    // A flood of new keys must not push out one that is being slowed.
    entries_.erase(std::ranges::min_element(entries_, {}, [&](const auto& each) {
      const Entry& entry = each.second;
      return std::pair(moment - entry.latest > memory ? 0 : entry.attempts, entry.latest);
    }));
  }
  Entry& entry = entries_[key];
  if (moment - entry.latest > memory) entry = {};
  entry.latest = std::min(entry.latest, moment);  // The clock may have been set back.
  if (const Duration left = entry.latest + wait_after(entry.attempts) - moment; left > 0s) {
    return fail(
        ErrorCode::TooManyRequests, "there have been too many attempts",
        std::string(hint_start) + format_duration(std::chrono::ceil<std::chrono::seconds>(left)));
  }
  entry = {entry.attempts + 1, moment};
  return {};
}

void Throttle::forgive(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(key);
}

std::optional<Duration> wait_asked_by(const Error& error) {
  if (error.code != ErrorCode::TooManyRequests || !error.hint.starts_with(hint_start)) return {};
  const Result<Duration> wait = parse_duration(error.hint.substr(hint_start.size()));
  return wait ? std::optional(*wait) : std::nullopt;
}

}  // namespace drover::auth
