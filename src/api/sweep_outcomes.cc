#include "api/sweep_outcomes.h"

#include <algorithm>
#include <iterator>

namespace drover::api {
namespace {

using store::RunOutcome;

constexpr std::int64_t rows_at_once = 1000;
constexpr std::size_t most_bytes_kept = 16U << 20U;

std::size_t bytes_of(const RunOutcome& outcome) {
  std::size_t bytes = sizeof(outcome);
  for (const RunResult& result : outcome.results) {
    bytes += sizeof(result) + result.name.size() + result.value.size();
  }
  return bytes;
}

}  // namespace

SweepOutcomes::SweepOutcomes(Call& call)
    : call_(call),
      first_(call.subject.position.value_or(0)),
      end_(call.subject.position ? first_ + 1 : call.subject.workload.run_count()),
      untouched_(untouched_run(call.subject.workload, 0)) {}

Result<> SweepOutcomes::visit_among(const std::vector<RunOutcome>& stored, std::int64_t position,
                                    const Visit& visit) const {
  const auto found = std::ranges::lower_bound(stored, position, {}, &RunOutcome::position);
  if (found != stored.end() && found->position == position) return visit(*found);
  return visit({.position = position, .phase = untouched_.phase, .reason = untouched_.reason});
}

Result<> SweepOutcomes::visit_all(const Visit& visit) {
  if (keeps_all_) {
    for (std::int64_t at = first_; at < end_; ++at) TRY(visit_among(kept_, at, visit));
    return {};
  }
  std::vector<RunOutcome> read;
  std::size_t bytes = 0;
  for (std::int64_t at = first_; at < end_;) {
    if (call_.exchange.abandoned()) return fail(ErrorCode::Unavailable, "the server is stopping");
    const std::int64_t most = std::min(rows_at_once, end_ - at);
    std::vector<RunOutcome> stored = TRY(call_.services.store.read([&](store::Database& database) {
      return store::list_outcomes(database, call_.subject.workload.id, at, most);
    }));
    const std::int64_t covered =
        std::ssize(stored) < most ? end_ : std::min(end_, stored.back().position + 1);
    for (; at < covered; ++at) TRY(visit_among(stored, at, visit));
    for (const RunOutcome& outcome : stored) bytes += bytes_of(outcome);
    if (bytes <= most_bytes_kept) std::ranges::move(stored, std::back_inserter(read));
  }
  keeps_all_ = bytes <= most_bytes_kept;
  if (keeps_all_) kept_ = std::move(read);
  return {};
}

Result<> SweepOutcomes::visit_these(std::span<const std::int64_t> positions, const Visit& visit) {
  if (keeps_all_) {
    for (const std::int64_t position : positions) TRY(visit_among(kept_, position, visit));
    return {};
  }
  while (!positions.empty()) {
    const auto batch = positions.first(std::min<std::size_t>(positions.size(), rows_at_once));
    positions = positions.subspan(batch.size());
    std::vector<std::int64_t> wanted(batch.begin(), batch.end());
    std::ranges::sort(wanted);
    std::vector<RunOutcome> stored;
    TRY(call_.services.store.read([&](store::Database& database) -> Result<> {
      // One query for each stretch of neighbours.
      for (std::size_t first = 0, end = 1; first < wanted.size(); first = end++) {
        while (end < wanted.size() && wanted[end] == wanted[end - 1] + 1) ++end;
        auto found = TRY(store::list_outcomes(database, call_.subject.workload.id, wanted[first],
                                              static_cast<std::int64_t>(end - first)));
        for (RunOutcome& outcome : found) {
          if (outcome.position <= wanted[end - 1]) stored.push_back(std::move(outcome));
        }
      }
      return {};
    }));
    for (const std::int64_t position : batch) TRY(visit_among(stored, position, visit));
  }
  return {};
}

}  // namespace drover::api
