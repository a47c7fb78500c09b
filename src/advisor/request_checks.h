#pragma once

#include "advisor/advisor.h"

namespace drover::advisor {

/// Refuses, by its field, a number out of range. Such a job can be priced without overflow.
Result<> check_numbers(const AdviceRequest& request);

/// Refuses a name that neither the pools nor the evidence have, with the nearest that they do.
Result<> check_names(const AdviceRequest& request, const std::vector<Pool>& pools,
                     const Evidence& evidence);

/// The names in `policy` that match none of `pools`, or no benchmark. They may come to exist.
std::vector<std::string> warnings_about(const PoolPolicy& policy, const std::vector<Pool>& pools,
                                        const Evidence& evidence);

}  // namespace drover::advisor
