#pragma once

#include <memory>
#include <string>

#include "base/fd.h"
#include "base/result.h"

namespace drover::slurm_commands::steps {

/// A private directory, in memory if possible, for what MPI libraries share on one node. One that
/// a killed process leaves behind is removed by a later one.
class Scratch {
 public:
  static Result<std::unique_ptr<Scratch>> make();
  ~Scratch();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  Scratch(std::string path, Fd lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  Fd lock_;
};

}  // namespace drover::slurm_commands::steps
