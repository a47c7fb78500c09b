#include "control/credit_watch.h"

#include "billing/months.h"

namespace drover::control {

using billing::Accountant;
using billing::Horizon;
using billing::Payer;

constexpr Duration patience = 10s;

void CreditWatch::await(const std::string& project, billing::Meters::Run run, TimePoint now) {
  unheard_[project].insert(run);
  patience_ends_ = now + patience;
}

void CreditWatch::hear_of(const std::string& project, billing::Meters::Run run) {
  const auto entry = unheard_.find(project);
  if (entry == unheard_.end() || entry->second.erase(run) == 0 || !entry->second.empty()) return;
  unheard_.erase(entry);
  note(project);
}

void CreditWatch::note(const std::string& project) {
  due_[project] = TimePoint::min();
  accounts_.note(project);
}

void CreditWatch::note_all() {
  accounts_.outdate();
  for (auto& [project, due] : due_) due = TimePoint::min();
}

bool CreditWatch::follow(const Accountant& accountant, const Payer& payer, std::int64_t workload,
                         TimePoint now) {
  const auto [entry, is_new] = waiters_.try_emplace(payer);
  if (is_new) {
    entry->second.has_nothing = accountant.horizon(payer, now).at <= now;
    note(payer.project);
  }
  entry->second.workloads.insert(workload);
  return entry->second.has_nothing;
}

void CreditWatch::forget(const Payer& payer, std::int64_t workload) {
  const auto entry = waiters_.find(payer);
  if (entry == waiters_.end()) return;
  entry->second.workloads.erase(workload);
  if (entry->second.workloads.empty()) waiters_.erase(entry);
}

CreditNews CreditWatch::review(const Accountant& accountant, Duration warn_before, TimePoint now) {
  CreditNews news;
  for (auto& [project, due] : due_) {
    if (due > now) continue;
    due = std::min(review_running(accountant, project, warn_before, now, news),
                   review_waiting(accountant, project, now, news));
  }
  std::erase_if(due_, [](const auto& entry) { return entry.second == TimePoint::max(); });
  return news;
}

TimePoint CreditWatch::review_running(const Accountant& accountant, const std::string& project,
                                      Duration warn_before, TimePoint now, CreditNews& news) {
  if (now < patience_ends_ && unheard_.contains(project)) return patience_ends_;
  TimePoint due = TimePoint::max();
  const std::set<std::int64_t> warned = std::exchange(warned_[project], {});
  for (const auto& [user, accrual] : accountant.meters().accruals_in(project, now)) {
    const Payer payer{project, user};
    const Horizon horizon = accountant.horizon(payer, now);
    due = std::min(due, billing::month_start(now, 1));
    if (horizon.at - warn_before > now) {
      due = std::min(due, horizon.at - warn_before);
      continue;
    }
    const std::string cause = describe(horizon, payer, now);
    std::set<std::int64_t> workloads = accountant.meters().workloads_of(payer);
    for (const std::int64_t workload : workloads) {
      if (!warned.contains(workload)) news.to_warn.push_back({workload, cause});
      if (horizon.at <= now) news.to_stop.push_back({workload, cause});
    }
    warned_[project].merge(workloads);
    if (horizon.at > now) due = std::min(due, horizon.at);
  }
  return due;
}

TimePoint CreditWatch::review_waiting(const Accountant& accountant, const std::string& project,
                                      TimePoint now, CreditNews& news) {
  TimePoint due = TimePoint::max();
  for (auto entry = waiters_.lower_bound({project, ""});
       entry != waiters_.end() && entry->first.project == project; ++entry) {
    Waiters& waiters = entry->second;
    const TimePoint out_at = accountant.horizon(entry->first, now).at;
    due = std::min({due, billing::month_start(now, 1), out_at > now ? out_at : due});
    if (std::exchange(waiters.has_nothing, out_at <= now) == (out_at <= now)) continue;
    news.to_queue_afresh.insert(news.to_queue_afresh.end(), waiters.workloads.begin(),
                                waiters.workloads.end());
  }
  return due;
}

std::optional<TimePoint> CreditWatch::next_due() const {
  std::optional<TimePoint> first = accounts_.next_due();
  for (const auto& [project, due] : due_) first = std::min(first.value_or(due), due);
  return first;
}

}  // namespace drover::control
