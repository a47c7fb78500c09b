#pragma once

#include <string>

#include "base/mapping.h"
#include "model/resources.h"

namespace drover {

/// How a project or a department stands in one pool.
struct Share {
  std::string pool;
  Resources allocated;
  Resources non_preemptible;  ///< Of what is allocated.
  Resources pending;          ///< What it could use now, beyond that.
  Resources fair_share;       ///< Its quota and its part of what is idle, as far as it wants them.
};
DROVER_RECORD(Share, (), pool, allocated, non_preemptible, pending, fair_share)

}  // namespace drover
