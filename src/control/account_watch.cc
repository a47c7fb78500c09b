#include "control/account_watch.h"

#include <algorithm>
#include <utility>

#include "billing/months.h"

namespace drover::control {
namespace {

/// When the last of its wallets can no longer be drawn on, if nothing else changes.
TimePoint exhausted_at(const billing::Accountant& accountant, const std::string& project,
                       TimePoint now) {
  TimePoint last = accountant.horizon({project, ""}, now).at;
  for (const std::string& user : accountant.funding_of(project).sub_wallets) {
    last = std::max(last, accountant.horizon({project, user}, now).at);
  }
  return last;
}

}  // namespace

void AccountWatch::follow(const std::map<std::string, std::string>& accounts) {
  projects_.clear();
  agenda_.clear();
  for (const auto& [project, account] : accounts) {
    projects_.emplace(project, Followed{account});
    agenda_.emplace(TimePoint::min(), project);
  }
  is_outdated_ = false;
  has_changed_ = true;
}

void AccountWatch::set_due(const std::string& project, Followed& followed, TimePoint due) {
  agenda_.erase({std::exchange(followed.due, due), project});
  agenda_.emplace(due, project);
}

void AccountWatch::note(const std::string& project) {
  const auto entry = projects_.find(project);
  if (entry != projects_.end()) set_due(project, entry->second, TimePoint::min());
}

std::optional<std::set<std::string>> AccountWatch::review(const billing::Accountant& accountant,
                                                          TimePoint now) {
  while (!agenda_.empty() && agenda_.begin()->first <= now) {
    auto& [project, followed] = *projects_.find(agenda_.begin()->second);
    const TimePoint out_at = exhausted_at(accountant, project, now);
    const bool has_nothing = out_at <= now;
    if (std::exchange(followed.has_nothing, has_nothing) != has_nothing) has_changed_ = true;
    const TimePoint next_month = billing::month_start(now, 1);
    set_due(project, followed, has_nothing ? next_month : std::min(out_at, next_month));
  }
  if (!std::exchange(has_changed_, false)) return std::nullopt;
  std::set<std::string> accounts;
  for (const auto& [project, followed] : projects_) accounts.insert(followed.account);
  for (const auto& [project, followed] : projects_) {
    if (!followed.has_nothing) accounts.erase(followed.account);
  }
  return accounts;
}

std::optional<TimePoint> AccountWatch::next_due() const {
  return agenda_.empty() ? std::nullopt : std::optional(agenda_.begin()->first);
}

}  // namespace drover::control
