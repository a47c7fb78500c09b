#pragma once

// Slurm's short forms for lists of hosts, and of counts for each.

#include <string>
#include <vector>

#include "base/result.h"

namespace drover {

/// "n[1-3,07],login" gives n1, n2, n3, n07 and login. A name may have several ranges.
Result<std::vector<std::string>> expand_host_list(std::string_view list);

/// The inverse, which keeps the order.
std::string compress_host_list(const std::vector<std::string>& hosts);

/// "4(x2),3" gives 4, 4 and 3.
Result<std::vector<std::int64_t>> expand_counts(std::string_view list);
std::string compress_counts(const std::vector<std::int64_t>& counts);

}  // namespace drover
