#pragma once

#include "files/errands.h"
#include "files/growing_file.h"
#include "files/uploads.h"
#include "model/workload.h"
#include "os/account.h"

namespace drover::files {

/// Says where a workload's own directory and logs are.
struct WorkPlace {
  std::string uuid;
  std::uint32_t uid = 0;
  std::string shared_dir;  ///< Its pools' workDir; empty if all is in the home.

  [[nodiscard]] bool is_shared() const { return !shared_dir.empty(); }
  [[nodiscard]] Home shared_home() const { return Home::in_shared(shared_dir, uid); }

  static WorkPlace of(const WorkloadHeader& workload) {
    return {workload.uuid, workload.uid, workload.handover.shared_dir};
  }
};

/// Names the log of one pod.
struct LogName {
  std::int64_t position = 0;
  int attempt = 1;
  std::size_t rank = 0;
  std::string container;  ///< Empty for the main one, whose log is the pod's.
};

/// The directories that Drover makes for workloads, and their logs. These are all that it deletes.
/// What lies in a pool's workDir is touched only with its owner's rights.
class WorkDirs {
 public:
  WorkDirs(Home home, const os::Spawner& spawner, os::Accounts& accounts)
      : home_(std::move(home)), spawner_(spawner), accounts_(accounts) {}

  [[nodiscard]] Result<OwnersHands> hands_of(std::uint32_t uid) const;

  /// Where a workload runs.
  [[nodiscard]] std::string path_of(const WorkPlace& place, const WorkloadSpec& spec) const {
    return spec.work_dir.empty() ? own_path(place) : spec.work_dir;
  }

  /// Where one run of a sweep does. What is at `path_of` appears there as links.
  [[nodiscard]] std::string path_of_run(const WorkPlace& place, std::int64_t index) const {
    return Home::run_in(own_path(place), index);
  }
  [[nodiscard]] std::string runs_of(const WorkPlace& place) const {
    return Home::runs_in(own_path(place));
  }

  /// Whether `stage` must precede its start. Otherwise the local engine makes what it needs.
  static bool needs_staging(const WorkPlace& place, const WorkloadSpec& spec) {
    return !spec.inputs.empty() || (place.is_shared() && spec.work_dir.empty());
  }

  /// Makes a workload's own directory, unless it is there.
  Result<> make(const WorkPlace& place) const;
  [[nodiscard]] Result<bool> is_made(const WorkPlace& place) const;

  /// Makes the directory of a workload that is being submitted, and fills it with its inputs. It
  /// is marked as unfinished until `keep` or `remove`, so that a crash leaves nothing behind. An
  /// input that has the log's name is renamed, and the result is its new one.
  Result<std::optional<std::string>> stage(const WorkPlace& place, const std::string& user,
                                           const std::vector<std::string>& inputs,
                                           Bytes limit) const;
  void keep(const std::string& uuid) const;

  /// Stages a workload again if it needs that, and its directory is not there.
  Result<> restage(const WorkPlace& place, const std::string& user, const WorkloadSpec& spec,
                   Bytes limit) const;

  /// Those that are marked as unfinished.
  [[nodiscard]] Result<std::vector<WorkPlace>> unfinished() const;

  /// Removes a workload's own directory if it has one, and its logs.
  Result<> remove(const WorkPlace& place) const;

  /// A log from the home, or else from the pool's workDir.
  [[nodiscard]] Result<Fd> open_log(const WorkPlace& place, const LogName& name) const;

  /// The same for following, as one of `count` logs that are read together.
  [[nodiscard]] GrowingFile growing_log(const WorkPlace& place, const LogName& name,
                                        std::size_t count = 1) const;

  /// Removes those of a workload's logs that were last written before `cutoff`.
  Result<> expire_logs(const WorkPlace& place, TimePoint cutoff) const;

  /// Refuses at once a working directory or an output file that the workload could not use.
  /// Gives its `workDir` with links resolved.
  Result<std::string> check(const WorkloadSpec& spec, const WorkPlace& place) const;

 private:
  [[nodiscard]] std::string own_path(const WorkPlace& place) const {
    return (place.is_shared() ? place.shared_home() : home_).work_of(place.uuid);
  }
  [[nodiscard]] std::string mark_of(const std::string& uuid) const;
  Result<> mark(const WorkPlace& place) const;
  Result<> remove_directory(const WorkPlace& place) const;

  /// For `no_account`, one that has no rights to speak of, or else the server's own.
  [[nodiscard]] Result<os::Identity> identity_of(std::uint32_t uid) const;

  /// Also for an account that has gone.
  [[nodiscard]] os::Identity identity_for_clearing(std::uint32_t uid) const;

  Home home_;
  const os::Spawner& spawner_;
  os::Accounts& accounts_;
};

}  // namespace drover::files
