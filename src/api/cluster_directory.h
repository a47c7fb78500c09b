#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "api/call.h"
#include "engines/remote_files.h"
#include "files/growing_file.h"

namespace drover::api {

/// The working directory of the call's workload on Kubernetes. Until the first start that is its
/// inputs in the home; then it is in a pod; and afterwards on a volume, or else is the outputs
/// that were collected. For a run of a sweep it is that run's own.
class ClusterDirectory {
 public:
  explicit ClusterDirectory(Call& call) : call_(call) {}

  Result<std::vector<FileEntry>> list(const std::string& path);
  Result<> put(const std::string& path, Fd content, bool executable);

  /// As OwnersHands::pack_runs, for a whole sweep.
  Result<> pack_runs(const std::function<Result<>(std::string_view)>& write);

  /// It must not outlive the directory. One that is followed waits for each next pod.
  files::GrowingFile growing_file(const std::string& path, bool is_followed);

 private:
  /// Where the workload has come to.
  struct Stage {
    std::string key;  ///< Of the attempt whose pod may be there.
    bool is_starting = false;
    bool has_started = false;   ///< Ever.
    bool is_untouched = false;  ///< No pod can have been sent its inputs.
    bool is_at_rest = false;
  };

  [[nodiscard]] Result<Stage> look() const;
  [[nodiscard]] Result<Stage> await_pod() const;
  [[nodiscard]] Result<std::unique_ptr<engines::RemoteFiles>> open(const Stage& stage) const;
  Result<> connect();
  Result<std::int64_t> followed_size(const std::string& path);

  Call& call_;
  std::unique_ptr<engines::RemoteFiles> files_;

  // Of following:
  std::string key_;
  std::optional<std::int64_t> size_;
  std::chrono::steady_clock::time_point next_try_;
};

}  // namespace drover::api
