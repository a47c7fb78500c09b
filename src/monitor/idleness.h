#pragma once

// When GPUs count as idle, and what a project's rule makes of that. It does no I/O and reads no
// clock. What is not known never counts as idle.

#include <map>
#include <span>

#include "model/organization.h"
#include "protocol/samples.h"

namespace drover::monitor {

/// Follows the GPUs of one pod.
class IdleClock {
 public:
  /// Each sample is later than the one before.
  void add(const protocol::Sample& sample);

  /// By index, those that did nothing in the last sample.
  [[nodiscard]] const std::map<int, TimePoint>& idle_since() const { return idle_since_; }

  /// Whether the last sample still says anything of the present.
  [[nodiscard]] bool is_fresh(TimePoint now) const;

  /// How many have been idle for `length`, not counting any time before `from`. Nothing if none is
  /// measured.
  [[nodiscard]] std::optional<int> count(Duration length, TimePoint from, TimePoint now) const;

  /// Since when all of the pod's `cards` have been idle.
  [[nodiscard]] std::optional<TimePoint> all_idle_since(std::size_t cards) const;

  [[nodiscard]] TimePoint measured_until() const { return until_; }
  [[nodiscard]] TimePoint busy_at() const { return busy_at_; }

 private:
  std::map<int, TimePoint> idle_since_;
  std::size_t cards_ = 0;
  bool is_any_measured_ = false;
  TimePoint until_;
  Duration span_{};
  TimePoint busy_at_;
};

/// A pod of a run, that holds GPUs.
struct GpuPod {
  std::size_t cards = 0;
  const IdleClock* clock = nullptr;  ///< Null if it has sent nothing.
};

/// What is known of all the GPUs of a run.
struct Evidence {
  std::optional<TimePoint> idle_since;  ///< Only if every one of them is measured, and idle.
  TimePoint until;                      ///< How far that is known.
  TimePoint busy_at;                    ///< When any last did something.
};

/// `from` is when the run's set-up ended.
Evidence evidence_of(std::span<const GpuPod> pods, TimePoint from, TimePoint now);

/// A warning that a run has had.
struct Warning {
  IdleGpuRule rule;
  TimePoint idle_since;
  TimePoint given_at;

  /// The rule's action is due once the GPUs are known to have been idle until then.
  [[nodiscard]] TimePoint deadline() const;
};

enum class Verdict : std::uint8_t {
  wait,
  warn,
  take_back,  ///< The warning, since the GPUs have been used.
  end
};

Verdict judge(const IdleGpuRule& rule, const Evidence& evidence,
              const std::optional<Warning>& warning, TimePoint now);

/// For the events.
std::string message_of(const Warning& warning, const std::string& project);
std::string describe_end(const Warning& warning, const std::string& project, TimePoint now);

}  // namespace drover::monitor
