#pragma once

#include <chrono>
#include <memory>
#include <mutex>

#include "store/headcounts.h"
#include "store/store.h"

namespace drover::api {

/// Counts the workloads for all callers. A cheap count is always fresh. A costly one is used again
/// until counting takes no more than a twentieth of the time. Thread-safe.
class Census {
 public:
  Result<std::shared_ptr<const store::Headcounts>> get(store::Store& store);

 private:
  std::mutex mutex_;
  std::shared_ptr<const store::Headcounts> counts_;
  std::chrono::steady_clock::time_point kept_until_;
};

}  // namespace drover::api
