#pragma once

#include <array>
#include <chrono>

#include "protocol/probes.h"

namespace drover::runner::probes {

using Clock = std::chrono::steady_clock;

enum class Kind : std::uint8_t { startup, readiness, liveness };
inline constexpr std::array all_kinds{Kind::startup, Kind::readiness, Kind::liveness};

/// When each of a pod's probes is due, and what their results come to. It has no clock.
class Health {
 public:
  /// `start` is when the command began.
  Health(const protocol::Probes& probes, Clock::time_point start);

  /// Of one that the pod has.
  [[nodiscard]] const protocol::Probe& probe(Kind kind) const { return state_of(kind).probe; }

  /// Nothing if it is not to be checked, at all or until the start-up is over.
  [[nodiscard]] std::optional<Clock::time_point> due(Kind kind) const;

  /// The result of the check that began then. `fault` is empty if it passed.
  void note(Kind kind, Clock::time_point began, const std::string& fault);

  // Each is empty, or the end of a sentence that has just said "its".
  [[nodiscard]] std::string unready() const;
  [[nodiscard]] const std::string& unhealthy() const { return unhealthy_; }

 private:
  struct State {
    protocol::Probe probe;
    std::optional<Clock::time_point> due;
    int failures = 0;
    std::string complaint;  ///< Empty while it counts as passed.
  };

  [[nodiscard]] const State& state_of(Kind kind) const {
    return states_.at(static_cast<std::size_t>(kind));
  }

  std::array<State, all_kinds.size()> states_;
  std::string unhealthy_;
};

}  // namespace drover::runner::probes
