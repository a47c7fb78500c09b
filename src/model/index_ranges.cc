#include "model/index_ranges.h"

#include <algorithm>

#include "base/format.h"

namespace drover {

std::string compress_indexes(const std::vector<std::int64_t>& indexes) {
  if (indexes.size() > 5 && indexes.back() - indexes[0] > 10) {
    const std::int64_t step = indexes[1] - indexes[0];
    const auto is_uneven = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
    if (step > 1 && std::ranges::adjacent_find(indexes, is_uneven) == indexes.end()) {
      return formatted("{}-{}:{}", indexes[0], indexes.back(), step);
    }
  }
  std::string text;
  for (std::size_t first = 0, last = 0; first < indexes.size(); first = ++last) {
    while (last + 1 < indexes.size() && indexes[last + 1] == indexes[last] + 1) ++last;
    text += formatted("{}{}", first == 0 ? "" : ",", indexes[first]);
    if (last > first) text += formatted("-{}", indexes[last]);
  }
  return text;
}

}  // namespace drover
