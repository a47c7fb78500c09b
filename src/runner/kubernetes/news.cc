// The part that tells the server how a container is doing.

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/mapping.h"
#include "os/file.h"
#include "os/signals.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/output_offer.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/sample_feed.h"
#include "runner/kubernetes/server_link.h"

namespace drover::runner::kubernetes {
namespace {

using Clock = sampling::Sampler::Clock;

/// A little longer than the server rests after each piece of news.
constexpr Duration shortest_pause = 250ms;

/// By the time of the last change of status, which unlike the others no program can choose.
std::optional<TimePoint> last_checkpoint() {
  struct stat status{};
  if (::lstat(std::string(contract::checkpoint_file).c_str(), &status) != 0) return std::nullopt;
  return TimePoint(status.st_ctim.tv_sec * 1s + status.st_ctim.tv_nsec / 1'000'000 * 1ms);
}

/// Until then, or until a signal comes. False if the server has gone.
bool rest(Clock::time_point until, const os::Signals& signals, std::optional<SampleFeed>& feed) {
  for (;;) {
    std::vector watched{pollfd{STDIN_FILENO, POLLIN, 0}, pollfd{signals.fd(), POLLIN, 0}};
    if (feed) feed->add_watched(watched);
    const auto due = feed ? std::min(until, feed->deadline()) : until;
    const auto left = std::max(std::chrono::ceil<Duration>(due - Clock::now()), 0ms);
    ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
    if (watched[0].revents != 0) return false;
    if (feed) feed->advance();
    if (watched[1].revents != 0 || Clock::now() >= until) return true;
  }
}

}  // namespace

Result<> tell_news(const std::vector<std::string>& words) {
  os::Signals signals{closing_signal};
  Duration pause = shortest_pause;
  std::optional<SampleFeed> feed;
  Result<Fd> presence;
  if (!words.empty()) {
    const auto order = TRY(from_own_json<contract::SampleOrder>(words[0]));
    pause = std::clamp<Duration>(order.pause, shortest_pause, 1h);
    if (order.has_runner) presence = join_callers();
    feed.emplace(order);
  }
  bool is_closing = false;
  for (std::string told;;) {
    is_closing = is_closing || signals.take();
    contract::News news{os::read_file(private_path(progress_name), 16U << 10U)
                            .and_then(from_own_json<protocol::Progress>)
                            .value_or(protocol::Progress{}),
                        last_checkpoint()};
    news.offered_at = outputs_offered_at();
    const std::string before = std::exchange(told, to_json(news));
    const bool has_more = feed && feed->fill(news);
    if (told != before || !news.samples.empty()) TRY(answer(to_json(news)));
    if (has_more) continue;
    if (is_closing || !rest(Clock::now() + pause, signals, feed)) return {};
  }
}

}  // namespace drover::runner::kubernetes
