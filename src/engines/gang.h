#pragma once

#include "engines/engine.h"
#include "model/gang.h"

namespace drover::engines {

/// The runners' name for one pod of an attempt. The first pod has the attempt's own key.
std::string key_of_pod(const std::string& attempt, std::size_t rank);

/// The inverse.
std::pair<std::string, std::size_t> split_pod_key(const std::string& key);

/// Sums up what is seen of an attempt's several pods, and says when the rest must stop. No I/O.
class Gang {
 public:
  struct Seat {
    std::string host;
    Duty duty = Duty::works;

    [[nodiscard]] bool works() const { return duty == Duty::works; }
  };

  struct Reaction {
    std::vector<std::size_t> to_stop;
    std::optional<Observation> report;  ///< On the attempt as a whole.
  };

  /// `has_started` if its start is known to have been complete.
  Gang(std::string key, std::size_t size, bool has_started);

  /// Until then, every pod counts as one that works.
  void seat(std::vector<Seat> seats);

  [[nodiscard]] std::size_t size() const { return seats_.size(); }

  Reaction hear(std::size_t rank, Observation seen);
  Reaction stop();

  /// The report on pods that are all seen at once, given by rank.
  std::optional<Observation> sum_up(std::vector<Observation> pods);

  /// The ranks that have not started and still should. They count as starting from then on.
  std::vector<std::size_t> take_unstarted();

 private:
  [[nodiscard]] bool has_exited(std::size_t rank) const;
  [[nodiscard]] bool is_work_over() const;
  [[nodiscard]] std::optional<std::size_t> first_failure() const;
  Reaction react();
  [[nodiscard]] std::optional<Observation> report() const;
  void measure(Observation& whole) const;
  void describe_exit(Observation& whole) const;
  void tell_of(std::size_t rank, bool has_failed, Observation& whole) const;

  std::string key_;
  std::vector<Seat> seats_;
  std::vector<std::optional<Observation>> latest_;
  bool has_started_;
  bool is_ending_ = false;
  bool was_stopped_ = false;  ///< From outside, before anything else ended it.
};

}  // namespace drover::engines
