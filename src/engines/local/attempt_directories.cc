#include "engines/local/attempt_directories.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "base/log.h"
#include "engines/local/ports.h"
#include "engines/pod_environment.h"
#include "os/file.h"
#include "os/host_name.h"

namespace drover::engines::local {
namespace {

/// Leaves room for a rank within Linux's 64 bytes.
constexpr std::size_t longest_stem = 56;

std::string plan_file(const Home& home, std::string_view key) {
  return home.attempt_of(key) + "/plan";
}

std::string loopback_address(std::size_t rank) {
  constexpr std::size_t per_octet = 254;
  const std::size_t block = rank / per_octet;
  return formatted("127.{}.{}.{}", block / 256, block % 256, rank % per_octet + 1);
}

/// Not synced: after a reboot, no pod of the attempt is started again.
Result<Fd> write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  Fd file = TRY(os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode));
  if (::fchmod(file.get(), mode) != 0) return fail_errno("cannot set the mode of " + path);
  TRY(os::write_all(file.get(), bytes));
  return file;
}

}  // namespace

std::vector<Gang::Seat> Plan::seats() const {
  std::vector<Gang::Seat> all;
  all.reserve(endpoints.size());
  for (const Endpoint& endpoint : endpoints) all.push_back({endpoint.host});
  for (const int rank : servers) all.at(static_cast<std::size_t>(rank)).duty = Duty::serves;
  for (const int rank : idlers) all.at(static_cast<std::size_t>(rank)).duty = Duty::idles;
  return all;
}

std::string hosts_file(const Home& home, std::string_view key) {
  return home.attempt_of(key) + "/hosts";
}

Result<const Plan*> AttemptDirectories::prepare(const PodRequest& request,
                                                const std::vector<Member>& members,
                                                const os::Account& owner) {
  if (const Plan* plan = plan_of(request.key)) return plan;
  Plan plan = TRY(make_plan(request, members));
  if (const Result<> written = write_files(request, plan, owner); !written) {
    (void)os::remove_tree(home_.attempt_of(request.key));
    return fail(written.error());
  }
  return &plans_.emplace(request.key, std::move(plan)).first->second;
}

Result<Plan> AttemptDirectories::make_plan(const PodRequest& request,
                                           const std::vector<Member>& members) {
  Plan plan{.steps_path = home_.steps_of(request.uuid, request.position, request.attempt)};
  if (!request.spec->distributed) return plan;
  std::set<int> taken;
  for (const auto& [key, other] : plans_) {
    for (const Endpoint& endpoint : other.endpoints) taken.insert(endpoint.port);
  }
  if (members.size() > 1 && !can_name_hosts_) can_name_hosts_ = os::can_take_host_name();
  plan.names_hosts = members.size() > 1 && *can_name_hosts_;
  const std::string stem = request.pods[0].node.substr(0, longest_stem);
  for (std::size_t rank = 0; rank < members.size(); ++rank) {
    const int port = TRY(find_free_port(taken));
    taken.insert(port);
    plan.endpoints.push_back(
        {plan.names_hosts ? formatted("{}-{}", stem, rank + 1) : loopback_address(rank), port});
    if (members[rank].duty == Duty::serves) plan.servers.push_back(static_cast<int>(rank));
    if (members[rank].duty == Duty::idles) plan.idlers.push_back(static_cast<int>(rank));
  }
  return plan;
}

Result<> AttemptDirectories::write_files(const PodRequest& request, const Plan& plan,
                                         const os::Account& owner) const {
  // The directory stays the server's, so that a workload cannot steer what is moved or removed.
  TRY(os::remove_tree(home_.attempt_of(request.key)));
  TRY(os::make_directory(home_.attempt_of(request.key), 0711));
  if (runs_as_slurm_job(*request.spec)) {
    const Fd steps = TRY(write_file(home_.live_steps_of(request.key), "", 0600));
    if (owner.identity.uid != ::geteuid() &&
        ::fchown(steps.get(), owner.identity.uid, owner.identity.gid) != 0) {
      return fail_errno("cannot give a file to the workload's owner");
    }
  }
  if (plan.names_hosts) {
    std::string lines;
    for (std::size_t rank = 0; rank < plan.endpoints.size(); ++rank) {
      lines += formatted("{} {}\n", loopback_address(rank), plan.endpoints[rank].host);
    }
    TRY(write_file(hosts_file(home_, request.key), lines + TRY(os::read_file("/etc/hosts")), 0644));
  }
  TRY(write_file(plan_file(home_, request.key), to_json(plan), 0600));
  return {};
}

const Plan* AttemptDirectories::plan_of(const std::string& key) const {
  const auto found = plans_.find(key);
  return found == plans_.end() ? nullptr : &found->second;
}

void AttemptDirectories::recover(const std::vector<KnownPod>& known) {
  for (const std::string& key :
       os::list_directory(home_.attempts()).value_or(std::vector<std::string>{})) {
    auto plan = os::read_file(plan_file(home_, key)).and_then(from_own_json<Plan>);
    const bool is_wanted = plan && std::ranges::count(known, key, &KnownPod::key) > 0;
    plans_[key] = std::move(plan).value_or(Plan{});
    if (!is_wanted) remove(key);
  }
}

void AttemptDirectories::remove(const std::string& key) {
  const auto plan = plans_.extract(key);
  if (!plan) return;
  const std::string steps = home_.live_steps_of(key);
  const std::string& kept = plan.mapped().steps_path;
  struct stat status{};
  if (!kept.empty() && ::lstat(steps.c_str(), &status) == 0 && status.st_size > 0 &&
      os::make_directory(os::parent_of(kept), 0700)) {
    (void)std::rename(steps.c_str(), kept.c_str());
  }
  const Result<> removed = os::remove_tree(home_.attempt_of(key));
  if (!removed) log_warning(removed.error().message);
}

}  // namespace drover::engines::local
