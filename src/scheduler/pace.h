#pragma once

#include "scheduler/backlog.h"

namespace drover::scheduler {

/// Keeps a pass short however much waits, by spreading one look at everything over several.
///
/// A pass over a long queue sees each user's first lines, the new jobs, and one stretch of all the
/// rest; the next goes on from there. Any pass searches for victims until its effort is spent, and
/// the next leaves out the jobs for which that was in vain. Beyond the first lines, only work
/// within its quota searches.
class Pace {
 public:
  /// Positions in a user's order.
  struct Stretch {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  using Stretches = Few<Stretch, 1>;

  /// What one pass may do.
  struct Scope {
    std::size_t first_lines = SIZE_MAX;  ///< Of each user, not counting those that are served.
    std::map<std::size_t, Stretches> stretches;  ///< By user, the last first.
    std::int64_t effort = 20'000;                ///< In holders that are looked at as victims.
    int reservations = 8;                        ///< In each pool.

    [[nodiscard]] bool is_whole() const { return first_lines == SIZE_MAX; }
  };

  /// Something has changed, so everything must be looked at again.
  void start_over();
  void note_arrival(std::int64_t job);

  Scope begin_pass(const Backlog& backlog);

  /// `is_conclusive` if what the pass was to look at needs no second look.
  void end_pass(bool is_conclusive);

  [[nodiscard]] bool was_searched_in_vain(std::int64_t job) const {
    return searched_in_vain_.contains(job);
  }
  void note_vain_search(std::int64_t job) { searched_in_vain_.insert(job); }

  /// Whether something has not been looked at since the last change.
  [[nodiscard]] bool is_behind() const { return lines_seen_ < lines_; }

 private:
  void add_next_stretch(const Backlog& backlog, std::size_t length, Scope& scope);

  std::vector<std::int64_t> arrivals_;
  bool follows_change_ = false;
  std::size_t lines_ = 0;
  std::size_t lines_seen_ = 0;
  std::size_t next_user_ = 0;
  std::size_t next_position_ = 0;

  std::set<std::int64_t> searched_in_vain_;
  std::optional<int> stale_passes_;  ///< Since the first change that came after such a search.
};

}  // namespace drover::scheduler
