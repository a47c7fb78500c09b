#pragma once

#include "store/queries.h"

namespace drover::store {

/// A list's query, as docs/api.md describes it.
struct ListQuery {
  std::string search;
  std::vector<std::string> filters;
  std::string sort_by;
  std::string sort_order;
  bool deleted = false;
};

/// The ids of the workloads that match, in order.
Result<Page<std::int64_t>> list_workloads(Database& database, const ListQuery& query, Window window,
                                          TimePoint now);

}  // namespace drover::store
