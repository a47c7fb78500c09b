#include "api/census.h"

namespace drover::api {
namespace {

constexpr std::int64_t most_counted_afresh = 5000;

}  // namespace

Result<std::shared_ptr<const store::Headcounts>> Census::get(store::Store& store) {
  using Clock = std::chrono::steady_clock;
  const std::scoped_lock lock(mutex_);
  const Clock::time_point start = Clock::now();
  if (start < kept_until_) return counts_;
  counts_ = std::make_shared<const store::Headcounts>(TRY(store.read(store::count_workloads)));
  std::int64_t total = 0;
  for (const auto& [owner, count] : *counts_) {
    for (const auto& [phase, workloads] : count.phases) total += workloads;
  }
  if (total > most_counted_afresh) kept_until_ = start + 20 * (Clock::now() - start);
  return counts_;
}

}  // namespace drover::api
