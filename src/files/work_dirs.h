#pragma once

#include "files/errands.h"
#include "files/uploads.h"
#include "os/account.h"

namespace drover::files {

/// The directories that Drover makes for workloads, and their logs. These are all that it deletes.
class WorkDirs {
 public:
  WorkDirs(Home home, const os::Spawner& spawner, os::Accounts& accounts)
      : home_(std::move(home)), spawner_(spawner), accounts_(accounts) {}

  [[nodiscard]] Result<OwnersHands> hands_of(std::uint32_t uid) const;

  /// Where a workload runs.
  [[nodiscard]] std::string path_of(const std::string& uuid, const WorkloadSpec& spec) const {
    return spec.work_dir.empty() ? home_.work_of(uuid) : spec.work_dir;
  }

  /// Makes a workload's own directory, unless it is there.
  Result<> make(const std::string& uuid, std::uint32_t uid) const;

  /// Makes the directory of a workload that is being submitted, and fills it with its inputs. It
  /// is marked as unfinished until `keep` or `remove`, so that a crash leaves nothing behind.
  Result<> stage(const std::string& uuid, const std::string& user, std::uint32_t uid,
                 const std::vector<std::string>& inputs, Bytes limit) const;
  void keep(const std::string& uuid) const;

  /// Renames an input that has the log's name, and gives its new one.
  Result<std::optional<std::string>> make_way_for_log(const std::string& uuid) const;

  /// Stages a workload's inputs again if its directory is not there.
  Result<> restage(const std::string& uuid, const std::string& user, std::uint32_t uid,
                   const std::vector<std::string>& inputs, Bytes limit) const;

  /// The uuids that are marked as unfinished.
  [[nodiscard]] Result<std::vector<std::string>> unfinished() const;

  /// Removes a workload's own directory if it has one, and its logs.
  Result<> remove(const std::string& uuid) const;

  /// Removes those of a workload's logs that were last written before `cutoff`.
  void expire_logs(const std::string& uuid, TimePoint cutoff) const;

  /// Refuses at once a working directory or an output file that the workload could not use.
  /// Gives its `workDir` with links resolved.
  Result<std::string> check(const WorkloadSpec& spec, const std::string& uuid,
                            std::uint32_t uid) const;

 private:
  [[nodiscard]] std::string mark_of(const std::string& uuid) const;
  Result<> remove_directory(const std::string& path) const;

  Home home_;
  const os::Spawner& spawner_;
  os::Accounts& accounts_;
};

}  // namespace drover::files
