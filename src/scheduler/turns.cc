#include "scheduler/turns.h"

#include "scheduler/order.h"

namespace drover::scheduler {

bool covers(const Request& larger, const Request& smaller) {
  return larger.gpus.cards >= smaller.gpus.cards &&
         (larger.gpus.cards == 0) == (smaller.gpus.cards == 0) && larger.cpus >= smaller.cpus &&
         larger.memory >= smaller.memory && larger.pods >= smaller.pods &&
         larger.gpus.share >= smaller.gpus.share && larger.gpus.memory >= smaller.gpus.memory &&
         (larger.exclusive || !smaller.exclusive) && larger.pools == smaller.pools &&
         larger.roles == smaller.roles &&
         (smaller.licenses.empty() || larger.licenses == smaller.licenses) &&
         // A pool that is named may be a cluster's, which has room for whole GPUs alone.
         (larger.pools.empty() || smaller.gpus.is_whole() || !larger.gpus.is_whole());
}

Turns::Turns(const World& world, const Pace::Scope& scope)
    : world_(world), first_lines_(scope.first_lines), users_(world.accounts().projects().size()) {
  const Backlog& backlog = world.backlog();
  cursors_.reserve(backlog.users().size());
  for (const std::size_t user : backlog.users()) {
    cursors_.push_back({user});
    if (const auto own = scope.stretches.find(user); own != scope.stretches.end()) {
      cursors_.back().stretches = own->second;
    }
    enlist_user(cursors_.size() - 1,
                backlog.lines()[backlog.order_of(user)[0].line].traits.project);
  }
  for (std::size_t project = 0; project < users_.size(); ++project) enlist_project(project);
}

const Turns::Cursor& Turns::current_cursor() const {
  return cursors_[users_[projects_.front().project].front().second];
}

const Entry* Turns::current() const {
  if (projects_.empty()) return nullptr;
  return &world_.backlog().order_of(current_cursor().user)[current_cursor().position];
}

void Turns::served() {
  move_on();
}

void Turns::refused(Refusal refusal) {
  Entry least = *current();
  if (refusal == Refusal::with_larger) least.limit = {};
  Cursor& cursor = cursors_[users_[projects_.front().project].front().second];
  // The latest is the smallest so far, and so the likeliest to match.
  if (refusal != Refusal::alone) cursor.refusals.insert(cursor.refusals.begin(), least);
  ++cursor.position;
  move_on();
}

bool Turns::is_hopeless(const Cursor& cursor, const Entry& entry) const {
  const Backlog& backlog = world_.backlog();
  return std::ranges::any_of(cursor.refusals, [&](const Entry& refusal) {
    return entry.limit >= refusal.limit && entry.queue == refusal.queue &&
           entry.preemptible == refusal.preemptible &&
           (entry.shape == refusal.shape ||
            covers(backlog.request(entry.shape), backlog.request(refusal.shape)));
  });
}

/// Skips the positions that this pass leaves out. False if none remains.
bool Turns::enter_scope(Cursor& cursor) const {
  if (cursor.position < first_lines_) return true;
  Pace::Stretches& stretches = cursor.stretches;
  while (!stretches.empty() && stretches.back().end <= cursor.position) stretches.pop_back();
  if (stretches.empty()) return false;
  cursor.position = std::max(cursor.position, stretches.back().begin);
  return true;
}

void Turns::move_on() {
  std::ranges::pop_heap(projects_, std::greater());
  const std::size_t project = projects_.back().project;
  projects_.pop_back();
  std::ranges::pop_heap(users_[project], std::greater());
  const std::size_t cursor = users_[project].back().second;
  users_[project].pop_back();
  enlist_user(cursor, project);
  enlist_project(project);
}

void Turns::enlist_user(std::size_t cursor, std::size_t project) {
  Cursor& own = cursors_[cursor];
  const std::vector<Entry>& order = world_.backlog().order_of(own.user);
  for (;; ++own.position) {
    if (!enter_scope(own) || own.position >= order.size()) return;
    if (!is_hopeless(own, order[own.position])) break;
  }
  const Duration delay =
      world_.is_easy()
          ? 0ms
          : delay_of(world_.users()[own.user], world_.backlog().runs_of(own.user), world_.fading());
  users_[project].emplace_back(order[own.position].key(delay), cursor);
  std::ranges::push_heap(users_[project], std::greater());
}

void Turns::enlist_project(std::size_t project) {
  if (users_[project].empty()) return;
  const Cursor& cursor = cursors_[users_[project].front().second];
  const Entry& entry = world_.backlog().order_of(cursor.user)[cursor.position];
  const Line& line = world_.backlog().lines()[entry.line];
  ProjectKey key{.age = *line.ready.begin(), .project = project};
  if (!world_.is_easy()) {
    const Accounts& accounts = world_.accounts();
    const Group& group = accounts.projects()[project];
    std::pair standing{true, HUGE_VAL};
    for (const Option& option : line.options) {
      const Right right = accounts.right_to(project, option.pool, option.amount, option.amount);
      standing =
          std::min(standing, {right != Right::deserved, accounts.fullness(project, option.pool)});
    }
    std::tie(key.is_beyond_quota, key.fullness) = standing;
    const TimePoint idle_since = std::max(group.last_served, key.age.first);
    if (entry.is_next || world_.now() - idle_since > longest_stall) key.stalled_since = idle_since;
    key.recent_use = group.recent.read(world_.fading()) / std::max(group.weight, 1e-9);
  }
  projects_.push_back(key);
  std::ranges::push_heap(projects_, std::greater());
}

}  // namespace drover::scheduler
