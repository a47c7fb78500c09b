#pragma once

#include "base/result.h"
#include "base/text.h"

namespace drover::engines {

/// For a workload that is accepted although its pool's cluster did not answer.
inline std::string warning_of_unasked(std::string_view pool, const Error& why) {
  return formatted("pool {} could not be asked whether it takes this, so it waits: {}", pool,
                   why.message);
}

}  // namespace drover::engines
