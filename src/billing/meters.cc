#include "billing/meters.h"

#include <algorithm>

#include "billing/months.h"

namespace drover::billing {
namespace {

__int128 times(Money rate, TimePoint time) {
  return __int128{rate.count} * time.time_since_epoch().count();
}

Money bounded(__int128 count) {
  return {static_cast<std::int64_t>(std::clamp<__int128>(count, 0, most_money.count))};
}

}  // namespace

Accrual& Accrual::operator+=(const Accrual& other) {
  so_far = std::min(so_far + other.so_far, most_money);
  this_month = std::min(this_month + other.this_month, most_money);
  rate = std::min(rate + other.rate, most_money);
  return *this;
}

void Meters::start(Run run, const Payer& payer, Money rate, TimePoint since) {
  if (rate == Money{} || !meters_.try_emplace(run, Meter{payer, rate, since}).second) return;
  Sum& sum = sums_[payer];
  sum.rate += rate.count;
  sum.rate_times_start += times(rate, since);
  sum.runs.emplace(since, run);
}

void Meters::stop(Run run) {
  const auto entry = meters_.extract(run);
  if (!entry) return;
  const Meter& meter = entry.mapped();
  Sum& sum = sums_.at(meter.payer);
  sum.rate -= meter.rate.count;
  sum.rate_times_start -= times(meter.rate, meter.since);
  sum.runs.erase({meter.since, run});
  if (sum.runs.empty()) sums_.erase(meter.payer);
}

std::map<std::string, Accrual> Meters::accruals_in(const std::string& project,
                                                   TimePoint now) const {
  constexpr auto hour = Duration(1h).count();
  const TimePoint month = month_start(now);
  std::map<std::string, Accrual> accruals;
  for (auto entry = sums_.lower_bound({project, ""});
       entry != sums_.end() && entry->first.project == project; ++entry) {
    const Sum& sum = entry->second;
    const __int128 all = sum.rate * now.time_since_epoch().count() - sum.rate_times_start;
    __int128 earlier = 0;
    for (auto run = sum.runs.begin(); run != sum.runs.end() && run->first < month; ++run) {
      earlier += __int128{meters_.at(run->second).rate.count} * (month - run->first).count();
    }
    accruals[entry->first.user] = {bounded(all / hour), bounded((all - earlier) / hour),
                                   bounded(sum.rate)};
  }
  return accruals;
}

std::set<std::int64_t> Meters::workloads_of(const Payer& payer) const {
  std::set<std::int64_t> workloads;
  if (const auto sum = sums_.find(payer); sum != sums_.end()) {
    for (const auto& [since, run] : sum->second.runs) workloads.insert(run.first);
  }
  return workloads;
}

}  // namespace drover::billing
