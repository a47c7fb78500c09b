#include "scheduler/preemption.h"

#include "scheduler/trial.h"
#include "scheduler/turns.h"

namespace drover::scheduler {

bool Preemption::has_lower_priority(const Line& line, std::size_t pool) const {
  for (const Ticket ticket : world_.preemptible_of(line.traits.project)) {
    const Holder& holder = world_.holders()[ticket];
    if (holder.traits.priority >= line.traits.priority) break;
    if (holder.pool == pool) return true;
  }
  return false;
}

std::optional<Plan> Preemption::plan(const Line& line, const Option& option, const Asker& asker) {
  const Request& request = world_.request_of(line);
  const Account& account = world_.accounts().projects()[asker.project].accounts[option.pool];
  const Right right =
      world_.accounts().right_to(asker.project, option.pool, option.amount, option.amount);
  const bool has_own = has_lower_priority(line, option.pool);
  const bool lacks_only_room = world_.caps().first_unmet(option.charges) == nullptr;
  const auto has_failed = [&](const Failure& failure) {
    return failure.pool == option.pool && failure.right <= right &&
           covers(request, failure.request);
  };
  if (!has_own && (right == Right::borrowed || std::ranges::any_of(failures_, has_failed))) {
    return std::nullopt;
  }

  const auto attempt = [&](Right claimed) {
    Trial trial(world_, reservations_, line, option, asker, claimed);
    std::optional<Plan> found = trial.run(placer_.open_hosts(request, option.pool));
    effort_ += trial.effort();
    return found;
  };
  std::optional<Plan> found = attempt(right);
  // It may come within its quota by taking the place of its project's lower priorities.
  const bool has_quota = std::ranges::any_of(account.quota, [](auto bound) { return bound > 0; });
  if (!found && has_own && has_quota && right != Right::deserved) found = attempt(Right::deserved);

  // It may have victims already, if new rules have withdrawn its promise.
  const auto is_its_victim = [&](Ticket ticket) {
    const Holder& holder = world_.holders()[ticket];
    return claims_leaving_ || holder.stage == Holder::Stage::running ||
           holder.evicted_for == asker.job || holder.evicted_for == Holder::whoever_claims;
  };
  if (found && std::ranges::any_of(found->awaited, is_its_victim)) return found;
  if (!found && lacks_only_room) {
    failures_.push_back({request, option.pool, right});
  }
  return std::nullopt;
}

}  // namespace drover::scheduler
