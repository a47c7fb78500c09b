#pragma once

#include <set>
#include <unordered_map>

#include "scheduler/caps.h"
#include "scheduler/slab.h"

namespace drover::scheduler {

/// What a Job comes to, but for its request and its age.
struct Traits {
  std::size_t project = 0;
  std::size_t user = 0;  ///< One person has another number in each project.
  std::size_t queue = 0;
  Priority priority = Priority::medium;
  bool preemptible = false;
  std::optional<Duration> limit;

  auto operator<=>(const Traits&) const = default;
};

/// What a run would count for in one pool.
struct Option {
  std::size_t pool = 0;
  Amount amount{};
  Charges charges;
};

/// Jobs that differ only in age. Only the first needs to be looked at.
struct Line {
  Traits traits;
  std::size_t shape = 0;  ///< The number of its request.
  Few<Option, 1> options;
  std::set<std::pair<TimePoint, std::int64_t>> ready;  ///< Age and id of those with runs to start.
  std::int64_t runs = 0;
  std::int64_t members = 0;
};

struct Waiting {
  std::size_t line = 0;
  TimePoint since;
  Duration patience{};    ///< See order.h.
  bool is_next = false;   ///< Its reservation is too near to be put off.
  std::int64_t runs = 0;  ///< Other than those for which room is being made.
};

/// A line's place in its user's order, with what a pass needs in order to skip it.
struct Entry {
  TimePoint due;
  std::int64_t job = 0;
  Duration limit{};  ///< The longest there is, for none.
  std::uint32_t line = 0;
  std::uint32_t shape = 0;
  std::uint32_t queue = 0;
  Priority priority = Priority::medium;
  bool preemptible = false;
  bool is_next = false;

  /// Lowest first.
  [[nodiscard]] auto key(Duration delay = {}) const {
    return std::tuple(-static_cast<int>(priority), !is_next, due + delay, job);
  }
};

/// All that waits, in lines, and each user's lines in order.
class Backlog {
 public:
  /// Adds a job with no runs yet. Its line has no options if it is new.
  const Waiting& add(std::int64_t job, const Traits& traits, const Request& request,
                     TimePoint since);

  /// Before it has runs.
  void set_patience(std::int64_t job, Duration patience) { jobs_.at(job).patience = patience; }
  void set_runs(std::int64_t job, std::int64_t runs);

  void set_next(std::int64_t job, bool is_next);

  /// It must have no runs.
  void remove(std::int64_t job);

  [[nodiscard]] const Waiting* find(std::int64_t job) const;
  [[nodiscard]] bool empty() const { return jobs_.empty(); }
  [[nodiscard]] std::size_t size() const { return jobs_.size(); }

  Slab<Line>& lines() { return lines_; }
  [[nodiscard]] const Slab<Line>& lines() const { return lines_; }
  [[nodiscard]] const Request& request(std::size_t shape) const { return shapes_[shape].request; }

  /// The users who have a line with runs.
  [[nodiscard]] const std::set<std::size_t>& users() const { return users_; }

  /// Of one of those users.
  [[nodiscard]] const std::vector<Entry>& order_of(std::size_t user) const { return orders_[user]; }

  [[nodiscard]] std::int64_t runs_of(std::size_t user) const { return runs_[user]; }

 private:
  struct Shape {
    Request request;
    std::int64_t lines = 0;
  };

  [[nodiscard]] Entry entry_for(std::size_t line) const;

  std::unordered_map<std::int64_t, Waiting> jobs_;
  Slab<Line> lines_;
  Slab<Shape> shapes_;
  std::map<std::pair<std::size_t, Traits>, std::size_t> line_numbers_;
  std::map<Request, std::size_t> shape_numbers_;
  std::vector<std::vector<Entry>> orders_;
  std::vector<std::int64_t> runs_;
  std::set<std::size_t> users_;
};

}  // namespace drover::scheduler
