#include "net/upstreams.h"

#include <poll.h>

namespace drover::net {
namespace {

constexpr std::size_t most_idle = 64;

/// Bytes that nobody asked for would be taken for the answer to the next caller.
bool is_silent(const Upstream& upstream) {
  pollfd watched{upstream.stream.descriptor(), POLLIN, 0};
  return upstream.reader.unread().empty() && ::poll(&watched, 1, 0) == 0;
}

}  // namespace

std::unique_ptr<Upstream> IdleUpstreams::take(Clock::duration longest_rest) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (idle_.empty() || idle_.back()->idle_since + longest_rest < Clock::now()) return {};
    std::unique_ptr<Upstream> upstream = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    if (is_silent(*upstream)) return upstream;
  }
}

void IdleUpstreams::keep(std::unique_ptr<Upstream> upstream) {
  upstream->idle_since = Clock::now();
  const std::scoped_lock lock(mutex_);
  if (idle_.size() == most_idle) idle_.erase(idle_.begin());
  idle_.push_back(std::move(upstream));
}

void IdleUpstreams::close_old() {
  const Deadline cutoff = Clock::now() - longest_upstream_rest;
  const std::scoped_lock lock(mutex_);
  std::erase_if(idle_, [&](const auto& upstream) { return upstream->idle_since < cutoff; });
}

void IdleUpstreams::close_all() {
  const std::scoped_lock lock(mutex_);
  idle_.clear();
}

}  // namespace drover::net
