#include "runner/probes/health.h"

#include "base/format.h"

namespace drover::runner::probes {
namespace {

constexpr std::array names{"startup", "readiness", "liveness"};

}  // namespace

Health::Health(const protocol::Probes& probes, Clock::time_point start) {
  const std::array given{probes.startup, probes.readiness, probes.liveness};
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::optional<protocol::Probe>& probe = given.at(i);
    if (!probe) continue;
    states_.at(i) = {.probe = *probe,
                     .due = start + probe->delay,
                     .complaint = formatted("{} probe has not passed yet", names.at(i))};
  }
}

std::optional<Clock::time_point> Health::due(Kind kind) const {
  const bool is_starting = !state_of(Kind::startup).complaint.empty();
  if (!unhealthy_.empty() || is_starting != (kind == Kind::startup)) return std::nullopt;
  return state_of(kind).due;
}

void Health::note(Kind kind, Clock::time_point began, const std::string& fault) {
  const auto number = static_cast<std::size_t>(kind);
  State& state = states_.at(number);
  state.due = began + state.probe.period;
  if (fault.empty()) {
    state.failures = 0;
    state.complaint.clear();
    return;
  }
  // Each new complaint is a commit of the server's, so the first stands.
  if (state.failures == state.probe.failures) return;
  ++state.failures;
  if (state.failures < state.probe.failures) return;
  const std::string complaint =
      formatted("{} probe failed{}: {}", names.at(number),
                state.failures == 1 ? "" : formatted(" {} times in a row", state.failures), fault);
  (kind == Kind::readiness ? state.complaint : unhealthy_) = complaint;
}

std::string Health::unready() const {
  const std::string& starting = state_of(Kind::startup).complaint;
  return starting.empty() ? state_of(Kind::readiness).complaint : starting;
}

}  // namespace drover::runner::probes
