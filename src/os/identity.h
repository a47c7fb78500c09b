#pragma once

#include <cstdint>
#include <vector>

#include "base/describe.h"
#include "base/result.h"

namespace drover::os {

/// The numeric ids that a process runs with.
struct Identity {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;
};
DROVER_RECORD(Identity, (), uid, gid, groups)

/// Takes on `identity` for good. Only root can become anyone but itself.
Result<> become(const Identity& identity);

}  // namespace drover::os
