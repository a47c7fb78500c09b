#pragma once

#include <map>
#include <set>

#include "engines/engine.h"
#include "engines/gang.h"
#include "engines/rendezvous.h"
#include "model/home.h"
#include "os/account.h"

namespace drover::engines::local {

/// What is settled for an attempt before its first pod starts, and holds through a restart of the
/// server, so that pods which start on either side of one agree.
struct Plan {
  std::vector<Endpoint> endpoints;  ///< By rank; none unless it is distributed.
  std::vector<int> servers;         ///< The ranks whose Duty is to serve,
  std::vector<int> idlers;          ///< and to idle.
  bool names_hosts = false;         ///< Each pod has a host name of its own, and `hosts_file`.
  std::string steps_path;           ///< Where srun's list is kept afterwards.

  [[nodiscard]] std::vector<Gang::Seat> seats() const;
};
DROVER_RECORD(Plan, (), endpoints, servers, idlers, names_hosts, steps_path)

std::string hosts_file(const Home& home, std::string_view key);

/// The directories of Home::attempt_of, and the ports that their attempts were given.
class AttemptDirectories {
 public:
  explicit AttemptDirectories(const Home& home) : home_(home) {}

  /// Makes the directory, unless the attempt has one already.
  Result<const Plan*> prepare(const PodRequest& request, const std::vector<Member>& members,
                              const os::Account& owner);

  /// Null if the attempt has no directory.
  [[nodiscard]] const Plan* plan_of(const std::string& key) const;

  /// Reads the plans of these attempts, and removes the directories of all others.
  void recover(const std::vector<KnownPod>& known);
  void remove(const std::string& key);

 private:
  Result<Plan> make_plan(const PodRequest& request, const std::vector<Member>& members);
  Result<> write_files(const PodRequest& request, const Plan& plan, const os::Account& owner) const;

  const Home& home_;
  std::map<std::string, Plan> plans_;
  std::optional<bool> can_name_hosts_;
};

}  // namespace drover::engines::local
