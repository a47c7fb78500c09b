#include "model/run_ids.h"

#include <algorithm>

namespace drover {
namespace {

std::int64_t first_count(const RunIds& ids) {
  return ids.added.empty() ? ids.run_count : ids.added[0].position;
}

}  // namespace

std::int64_t RunIds::id_at(std::int64_t position) const {
  const auto after = std::ranges::upper_bound(added, position, {}, &IdBlock::position);
  if (after != added.begin()) return after[-1].id + position - after[-1].position;
  return position == first_count(*this) - 1 ? workload : workload + 1 + position;
}

std::optional<std::int64_t> RunIds::position_of(std::int64_t id) const {
  if (id == workload) return first_count(*this) - 1;
  if (id > workload && id - workload < first_count(*this)) return id - workload - 1;
  const auto after = std::ranges::upper_bound(added, id, {}, &IdBlock::id);
  if (after == added.begin() || id - after[-1].id >= after[-1].count) return std::nullopt;
  return after[-1].position + id - after[-1].id;
}

}  // namespace drover
