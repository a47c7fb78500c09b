#pragma once

#include <string>
#include <vector>

namespace drover {

/// Which workloads to list, and in what order, as docs/api.md describes it.
struct WorkloadQuery {
  std::string search;
  std::vector<std::string> filters;
  std::string sort_by;
  std::string sort_order;
  bool deleted = false;
};

}  // namespace drover
