#include "net/relay.h"

#include <poll.h>

#include <array>

namespace drover::net {
namespace {

/// One direction, and what it waits for when it cannot move.
struct Flow {
  Flow(RelayEnd source, Stream& sink) : from(source.stream), to(sink), held(source.unread) {}

  /// False if it could not.
  bool move() {
    of_source = of_sink = 0;
    if (is_over) return false;
    if (held.empty()) {
      const Step step = from.receive_some(buffer).value_or(Step{});
      of_source = step.awaits;
      if (of_source != 0) return false;
      held = {buffer.data(), step.bytes};
      is_over = held.empty();
      if (is_over) to.finish_sending();
      return true;
    }
    const Result<Step> step = to.send_some(held);
    is_over = !step;
    if (!step) return true;
    held.remove_prefix(step->bytes);
    of_sink = step->awaits;
    return of_sink == 0;
  }

  /// The sink is watched even when nothing is awaited of it, so that its hang-up is seen.
  [[nodiscard]] pollfd sink_to_watch(const Flow& reverse) const {
    const auto events = static_cast<short>(of_sink | reverse.of_source);
    return {is_over && events == 0 ? -1 : to.descriptor(), events, 0};
  }

  Stream& from;
  Stream& to;
  std::array<char, 65536> buffer;
  std::string_view held;
  bool is_over = false;
  short of_source = 0;
  short of_sink = 0;
};

}  // namespace

void relay_bytes(RelayEnd one, RelayEnd other, const StopSignal& stop) {
  Flow there(one, other.stream);
  Flow back(other, one.stream);
  while (!stop.raised() && !(there.is_over && back.is_over)) {
    const bool went = there.move();
    const bool came = back.move();
    if (went || came) continue;
    std::array watched{there.sink_to_watch(back), back.sink_to_watch(there),
                       pollfd{stop.descriptor(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    if ((watched[0].revents & (POLLHUP | POLLERR)) != 0) there.is_over = true;
    if ((watched[1].revents & (POLLHUP | POLLERR)) != 0) back.is_over = true;
  }
}

}  // namespace drover::net
