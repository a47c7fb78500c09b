#include "scheduler/pace.h"

#include <algorithm>
#include <utility>

namespace drover::scheduler {
namespace {

/// A queue of more lines is long.
constexpr std::size_t lines_seen_at_once = 3000;

// In a pass over a long queue:
constexpr std::size_t first_lines_of_all_users = 1000;
constexpr std::size_t stretch_after_change = 300;
constexpr std::size_t later_stretch = 2000;
constexpr std::size_t most_arrivals = 32;
constexpr std::int64_t short_effort = 2000;
constexpr int few_reservations = 3;

/// After so many, the most deserving jobs search again, although not all others have.
constexpr int most_stale_passes = 50;

}  // namespace

void Pace::start_over() {
  follows_change_ = true;
  lines_seen_ = 0;
  if (!searched_in_vain_.empty() && !stale_passes_) stale_passes_ = 0;
}

void Pace::note_arrival(std::int64_t job) {
  if (arrivals_.size() < most_arrivals) arrivals_.push_back(job);
}

Pace::Scope Pace::begin_pass(const Backlog& backlog) {
  const std::vector<std::int64_t> arrivals = std::exchange(arrivals_, {});
  const bool follows_change = std::exchange(follows_change_, false);
  lines_ = 0;
  for (const std::size_t user : backlog.users()) lines_ += backlog.order_of(user).size();
  if (lines_ <= lines_seen_at_once) {
    lines_seen_ = lines_;
    return {};
  }

  Scope scope{
      .first_lines = std::max<std::size_t>(first_lines_of_all_users / backlog.users().size(), 1),
      .effort = short_effort,
      .reservations = few_reservations};
  add_next_stretch(backlog, follows_change ? stretch_after_change : later_stretch, scope);
  for (const std::int64_t job : arrivals) {
    const Waiting* waiting = backlog.find(job);
    if (waiting == nullptr || waiting->runs == 0) continue;
    const std::size_t user = backlog.lines()[waiting->line].traits.user;
    const std::vector<Entry>& order = backlog.order_of(user);
    const auto position = static_cast<std::size_t>(
        std::ranges::find(order, waiting->line, &Entry::line) - order.begin());
    scope.stretches[user].push_back({position, position + 1});
  }
  for (auto& [user, own] : scope.stretches) std::ranges::sort(own, std::greater(), &Stretch::begin);
  return scope;
}

void Pace::add_next_stretch(const Backlog& backlog, std::size_t length, Scope& scope) {
  const std::set<std::size_t>& users = backlog.users();
  lines_seen_ += length;
  while (length > 0) {
    const auto found = users.lower_bound(next_user_);
    const std::size_t user = found == users.end() ? *users.begin() : *found;
    const std::size_t size = backlog.order_of(user).size();
    const std::size_t begin = user == next_user_ ? std::min(next_position_, size) : 0;
    const std::size_t end = std::min(begin + length, size);
    scope.stretches[user].push_back({begin, end});
    length -= end - begin;
    next_user_ = end == size ? user + 1 : user;
    next_position_ = end == size ? 0 : end;
  }
}

void Pace::end_pass(bool is_conclusive) {
  if (!is_conclusive) lines_seen_ = 0;
  const bool are_searches_too_old = stale_passes_ && ++*stale_passes_ >= most_stale_passes;
  if (is_behind() && !are_searches_too_old) return;
  searched_in_vain_.clear();
  if (std::exchange(stale_passes_, std::nullopt)) lines_seen_ = 0;
}

}  // namespace drover::scheduler
