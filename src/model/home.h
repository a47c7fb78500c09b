#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover {

/// Where a server keeps each thing under DROVER_HOME. docs/server.md describes the layout.
class Home {
 public:
  explicit Home(std::string root) : root_(std::move(root)) {}

  /// DROVER_HOME if set, else /var/lib/drover for root, else $XDG_STATE_HOME/drover.
  static Result<Home> of_this_account();

  /// The home of a server run by root.
  static Home of_machine() { return Home("/var/lib/drover"); }

  /// One account's part of a pool's workDir, which has `work`, `logs`, `attempts` and `bin` as a
  /// home has. All of it is that account's, so the server touches it only with their rights.
  static Home in_shared(std::string_view shared_dir, std::uint32_t uid) {
    return Home(formatted("{}/{}", shared_dir, uid));
  }

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string socket() const { return under("drover.sock"); }
  [[nodiscard]] std::string lock() const { return under("server.lock"); }
  [[nodiscard]] std::string server_log() const { return under("server.log"); }
  [[nodiscard]] std::string config() const { return under("config.yaml"); }
  [[nodiscard]] std::string store() const { return under("store"); }
  [[nodiscard]] std::string database() const { return under("store/drover.db"); }
  [[nodiscard]] std::string metrics() const { return under("metrics"); }
  [[nodiscard]] std::string runners() const { return under("runners"); }
  [[nodiscard]] std::string scripts() const { return under("scripts"); }
  [[nodiscard]] std::string checkpoints() const { return under("checkpoints"); }
  [[nodiscard]] std::string attempts() const { return under("attempts"); }
  [[nodiscard]] std::string commands() const { return under("bin"); }
  [[nodiscard]] std::string programs() const { return under("programs"); }
  [[nodiscard]] std::string uploads() const { return under("uploads"); }
  [[nodiscard]] std::string staging() const { return under("staging"); }
  [[nodiscard]] std::string logs() const { return under("logs"); }
  [[nodiscard]] std::string shared() const { return under("shared"); }
  [[nodiscard]] std::string blocked_accounts() const { return under("store/blocked-accounts"); }
  [[nodiscard]] std::string work() const { return under("work"); }

  [[nodiscard]] std::string work_of(std::string_view uuid) const {
    return formatted("{}/work/{}", root_, uuid);
  }

  /// Where a sweep's run works, given the workload's own directory: a thousand to a folder.
  static std::string runs_in(std::string_view own_dir) { return formatted("{}/.runs", own_dir); }
  static std::string run_in(std::string_view own_dir, std::int64_t index) {
    return formatted("{}/{}/{}", runs_in(own_dir), index / 1000, index);
  }

  /// What was collected from a workload's Kubernetes pods, which had no volume to leave it on.
  [[nodiscard]] std::string outputs() const { return under("outputs"); }
  [[nodiscard]] std::string outputs_of(std::string_view uuid) const {
    return formatted("{}/{}", outputs(), uuid);
  }

  [[nodiscard]] std::string logs_of(std::string_view uuid) const {
    return formatted("{}/logs/{}", root_, uuid);
  }
  [[nodiscard]] std::string log_of(std::string_view uuid, std::int64_t position, int attempt,
                                   std::size_t rank = 0) const {
    return formatted("{}/{}.{}.{}.log", logs_of(uuid), position, attempt, rank);
  }

  /// The log of a side container, given that of its pod.
  static std::string log_of_container(std::string_view pod_log, std::string_view name) {
    return formatted("{}.{}", pod_log, name);
  }

  /// What the pods of a live attempt share, if it is distributed or a job of Slurm's commands.
  [[nodiscard]] std::string attempt_of(std::string_view key) const {
    return formatted("{}/{}", attempts(), key);
  }

  /// Where srun lists the steps of an attempt, and where that list goes when the attempt is over.
  [[nodiscard]] std::string live_steps_of(std::string_view key) const {
    return attempt_of(key) + "/steps";
  }
  [[nodiscard]] std::string steps_of(std::string_view uuid, std::int64_t position,
                                     int attempt) const {
    return formatted("{}/{}.{}.steps", logs_of(uuid), position, attempt);
  }

  /// The uuid in a path that work_of could have begun, under whatever name the home was reached.
  static std::string uuid_in(std::string_view path);

 private:
  [[nodiscard]] std::string under(std::string_view name) const {
    return formatted("{}/{}", root_, name);
  }

  std::string root_;
};

}  // namespace drover
