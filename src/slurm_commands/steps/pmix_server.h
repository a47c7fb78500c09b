#pragma once

#include <memory>

#include "base/frame.h"
#include "slurm_commands/steps/protocol.h"

namespace drover::slurm_commands::steps {

/// Whether the system has the PMIx library, which is loaded only when it is asked for.
Result<> load_pmix();

/// That library's server for one node's tasks. It has a thread of its own, and a process can have
/// only one. What it needs of other nodes goes through srun, as frames.
class PmixServer {
 public:
  static Result<std::unique_ptr<PmixServer>> start(const Launch& launch,
                                                   const std::string& directory);
  PmixServer(const PmixServer&) = delete;
  PmixServer& operator=(const PmixServer&) = delete;
  ~PmixServer();

  /// Admits a task, and gives the variables by which it finds the server.
  Result<Environment> admit(int rank);

  /// Readable when there are frames to take.
  [[nodiscard]] int fd() const;
  std::vector<Frame> take_frames();

  /// A frame::fetch or frame::answer.
  Result<> receive(const Frame& arrived);

  /// Whether the task has joined the world and not left it.
  [[nodiscard]] bool is_member(int rank) const;

 private:
  explicit PmixServer(std::string world) : world_(std::move(world)) {}

  std::string world_;
};

}  // namespace drover::slurm_commands::steps
