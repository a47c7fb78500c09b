#include "runner/slurm/job.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "base/environment.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "os/machine.h"
#include "protocol/marks.h"

namespace drover::runner::slurm {
namespace {

std::string_view name_in(std::string_view entry) {
  return entry.substr(0, entry.find('='));
}

void adopt_slurms_variables(const protocol::JobPlan& plan, protocol::Launch& launch) {
  std::map<std::string, std::string, std::less<>> entries;
  for (const std::string& entry : launch.environment) entries.emplace(name_in(entry), entry);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(name_in(*entry));
    if (std::ranges::count(plan.own_variables, name) == 0 &&
        std::ranges::count(launch.own_variables, name) == 0) {
      entries[name] = *entry;
    }
  }
  entries.erase(launch.pid_variable);
  launch.environment.clear();
  launch.environment.reserve(entries.size());
  for (auto& [name, entry] : entries) launch.environment.push_back(std::move(entry));
}

}  // namespace

Result<Job> Job::read(std::string directory) {
  std::string text = TRY(os::read_file(protocol::plan_path(directory), SIZE_MAX));
  const std::size_t end = text.find('\n');
  auto plan = from_own_json<protocol::JobPlan>(std::string_view(text).substr(0, end));
  if (!plan || plan->runners < 1 || plan->version > protocol::version) {
    return fail(ErrorCode::Invalid, "cannot understand " + protocol::plan_path(directory));
  }
  text.erase(0, end + 1);
  return Job{std::move(directory), std::move(*plan), std::move(text)};
}

Result<Job> Job::read(std::string directory, std::string_view restart, std::string_view hosts) {
  Job job = TRY(read(std::move(directory)));
  job.restart = static_cast<int>(parse_integer(restart).value_or(0));
  const auto names = split(hosts, ',');
  job.hosts.assign(names.begin(), names.end());
  return job;
}

Result<std::size_t> Job::own_rank() const {
  const auto own = std::ranges::find(hosts, node_name());
  if (own != hosts.end()) return static_cast<std::size_t>(own - hosts.begin());
  return fail(ErrorCode::NotFound, formatted("{} is not among the job's nodes", node_name()));
}

Result<protocol::Launch> Job::launch_of(std::size_t rank) const {
  // Slurm may give a job script more nodes than it has pods.
  const auto lines = split(trim(launches), '\n');
  protocol::MarkValues values{hosts, restart, plan.attempt + restart};
  if (rank < hosts.size()) values.hosts[rank] = node_name();  // A batch step may be on any node.
  auto launch = TRY(from_own_json<protocol::Launch>(
      fill_marks(lines[rank < lines.size() ? rank : 0], plan.token, values)));

  protocol::Redirections& files = launch.redirections;
  files.append = files.append || (restart > 0 && plan.appends_on_restart);
  launch.uid = ::geteuid();
  adopt_slurms_variables(plan, launch);
  return launch;
}

std::string Job::base_of(std::size_t rank) const {
  return protocol::pod_base(directory, std::to_string(restart), rank);
}

std::string Job::environment_path(std::size_t rank) const {
  return base_of(rank) + ".environment";
}

std::string node_name() {
  const std::string name = variable("SLURMD_NODENAME");
  return name.empty() ? os::host_name() : name;
}

int complain(const Error& error) {
  (void)os::write_all(STDERR_FILENO, formatted("drover on {}: {}\n", node_name(), error.message));
  return 1;
}

}  // namespace drover::runner::slurm
