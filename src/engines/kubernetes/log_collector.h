#pragma once

#include "base/quantity.h"
#include "kube/client.h"

namespace drover::engines::kubernetes {

/// One instance of one container.
struct LogSource {
  kube::Container container;
  std::string pod_uid;
  int restarts = 0;  ///< The container's restartCount when this instance ran.
  std::string path;  ///< Of the file that keeps it. Its directory is made if need be.
  Bytes cap;
  bool awaits_reader = false;  ///< Its runner holds output back: see `most_unread_output`.
};

/// Copies containers' logs into files, each byte once, through lost connections and restarts of
/// the API server and of this one. Thread-safe, and no call but the destructor waits.
class LogCollector {
 public:
  explicit LogCollector(std::shared_ptr<kube::Client> client);
  ~LogCollector();

  /// For a container that has started. A repeat does nothing.
  void follow(const LogSource& source);

  /// The container has ended, or its pod has gone. Once all that can be had is on disk, `done` is
  /// called on another thread with how many bytes are known to be missing. It need not have been
  /// followed. With `is_reachable` false, its node is not waited for.
  void finish(const LogSource& source, bool is_reachable, std::function<void(std::int64_t)> done);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::engines::kubernetes
