#include "engines/kubernetes/stall_watch.h"

#include <system_error>

#include "engines/kubernetes/log_lines.h"

namespace drover::engines::kubernetes {
namespace {

/// Less than this fills no file, even in empty lines.
constexpr std::int64_t least_rotated = 128 << 10;

constexpr Duration interval = 1s;
constexpr Duration quiet = 5s;
constexpr Duration patience = 30s;

}  // namespace

void StallWatch::end_piece(std::int64_t output, std::int64_t nanoseconds) {
  const net::Deadline moment = net::Clock::now();
  nanoseconds_ = nanoseconds;
  quiet_since_ = moment;
  if (thread_.valid() || output < least_rotated || moment > until_) return;
  try {
    thread_ = std::async(std::launch::async, [this, &over = over_.emplace()] { watch(over); });
  } catch (const std::system_error&) {
    return;  // The next piece tries again.
  }
}

void StallWatch::watch(const net::StopSignal& over) {
  while (net::Clock::now() < until_ + 2 * quiet && over.sleep(interval)) {
    const net::Deadline since = quiet_since_;
    if (since > net::Clock::now() - quiet) continue;
    LogLines newest({});
    const auto take = [&](std::string_view bytes) -> Result<> {
      newest.feed(bytes);
      return {};
    };
    const Result<> read = client_.stream(target_ + "&limitBytes=40", take, over, patience);
    if (!read || quiet_since_.load() != since) continue;
    const std::int64_t begins_at = newest.position().nanoseconds;
    has_cut_ = begins_at == 0 || begins_at > nanoseconds_;
    if (has_cut_) cut_.raise();
    return;
  }
}

}  // namespace drover::engines::kubernetes
