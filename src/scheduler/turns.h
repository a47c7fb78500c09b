#pragma once

#include "scheduler/pace.h"
#include "scheduler/world.h"

namespace drover::scheduler {

/// Whether `larger` asks for at least all that `smaller` does, in the same pools. Work with GPUs
/// never covers work without, which another quota judges.
bool covers(const Request& larger, const Request& smaller);

/// Which of its user's later lines must wait along with a line.
enum class Refusal : std::uint8_t { alone, with_larger_and_longer, with_larger };

/// Hands out the lines of one pass in order. The project that is furthest below what it deserves
/// goes first; within it, the order is by priority and then as order.h says.
class Turns {
 public:
  Turns(const World& world, const Pace::Scope& scope);

  /// The line whose turn it is, until `served` or `refused` is called.
  [[nodiscard]] const Entry* current() const;

  /// Whether that line is beyond its user's first lines, which only a long queue has.
  [[nodiscard]] bool is_deep() const { return current_cursor().position >= first_lines_; }

  /// Its first run has left the line.
  void served();

  /// The line must wait.
  void refused(Refusal refusal);

 private:
  struct Cursor {
    std::size_t user = 0;
    std::size_t position = 0;
    Pace::Stretches stretches;  ///< Those that it has not passed.
    Few<Entry, 4> refusals;
  };
  using UserKey = std::pair<decltype(Entry{}.key()), std::size_t>;

  /// The lowest goes first.
  struct ProjectKey {
    bool is_beyond_quota = false;
    TimePoint stalled_since = never;
    double fullness = 0;
    double recent_use = 0;
    std::pair<TimePoint, std::int64_t> age;
    std::size_t project = 0;

    auto operator<=>(const ProjectKey&) const = default;
  };

  [[nodiscard]] const Cursor& current_cursor() const;
  [[nodiscard]] bool is_hopeless(const Cursor& cursor, const Entry& entry) const;
  [[nodiscard]] bool enter_scope(Cursor& cursor) const;
  void move_on();
  void enlist_user(std::size_t cursor, std::size_t project);
  void enlist_project(std::size_t project);

  const World& world_;
  const std::size_t first_lines_;
  std::vector<Cursor> cursors_;
  std::vector<std::vector<UserKey>> users_;  ///< A heap for each project.
  std::vector<ProjectKey> projects_;         ///< A heap.
};

}  // namespace drover::scheduler
