#pragma once

#include "model/home.h"

namespace drover::engines::local {

/// The runner as a file that any account may run, for containers to mount. Pods may outlive the
/// server's version, so each version has a file of its own.
class RunnerCopy {
 public:
  /// Both must outlive it.
  RunnerCopy(const Home& home, std::string_view program) : home_(home), program_(program) {}

  /// Writes it at the first call.
  Result<std::string> path();

  /// Removes those of all versions. Call it only while no pod exists.
  void clear();

 private:
  const Home& home_;
  std::string_view program_;
  std::string path_;
};

}  // namespace drover::engines::local
