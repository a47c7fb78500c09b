#pragma once

#include <functional>
#include <span>
#include <vector>

#include "api/call.h"
#include "store/run_results.h"

namespace drover::api {

/// Reads what a sweep's runs have come to, as often as is needed, in short transactions and bounded
/// memory. A sweep that is small enough is read once, so that all parts of a reply agree.
class SweepOutcomes {
 public:
  using Visit = std::function<Result<>(const store::RunOutcome&)>;

  /// Of the call's subject, which is a sweep or one of its runs.
  explicit SweepOutcomes(Call& call);

  /// Every run in order, the untouched ones too.
  Result<> visit_all(const Visit& visit);

  Result<> visit_these(std::span<const std::int64_t> positions, const Visit& visit);

 private:
  /// The run at `position`, from among `stored`, which are in order.
  Result<> visit_among(const std::vector<store::RunOutcome>& stored, std::int64_t position,
                       const Visit& visit) const;

  Call& call_;
  std::int64_t first_;
  std::int64_t end_;
  Run untouched_;
  std::vector<store::RunOutcome> kept_;
  bool keeps_all_ = false;
};

}  // namespace drover::api
