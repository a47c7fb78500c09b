#include "engines/kubernetes/objects/role_plan.h"

#include <numeric>

#include "base/text.h"
#include "engines/pod_launch.h"
#include "engines/pod_run.h"
#include "engines/pod_setup.h"
#include "model/mpi_launch.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

protocol::Launch launch_of(const Crew& crew, const AttemptView& view, std::size_t rank) {
  const auto expand = [&](std::string_view pattern, std::size_t pod) {
    return expand_file_pattern(pattern, slurm_job_in(crew, view, pod));
  };
  return launch_of_pod(view, rank, formatted("{}/script", contract::private_dir), expand);
}

void set_command(const Crew& crew, contract::RolePlan& plan) {
  const Command& command = crew.member.command;
  if (plan.idles || command.empty()) return;
  plan.command_is_text = command.arguments.empty();
  plan.launch.arguments = plan.command_is_text ? std::vector{command.text} : command.arguments;
  plan.needs_mpirun = crew.uses_mpi() && !names_mpi_launcher(join(plan.launch.arguments, " "));
}

void set_redirections(const Crew& crew, const AttemptView& view, contract::RolePlan& plan) {
  const Streams& streams = crew.spec().streams;
  if (crew.size == 1 || (streams.input + streams.output + streams.error).empty()) return;
  plan.redirections.resize(crew.first_rank + crew.size);
  for (std::size_t rank = crew.first_rank; rank < plan.redirections.size(); ++rank) {
    plan.redirections[rank] = launch_of(crew, view, rank).redirections;
  }
}

void set_run(const Crew& crew, const AttemptView& view, contract::RolePlan& plan) {
  const bool is_shared = crew.request.handover.kubernetes->volume == VolumeUse::every_pod;
  add_run(view, crew.first_rank,
          {.own_dir = std::string(contract::work_dir), .meeting = is_shared ? crew.attempt : ""},
          plan.launch);
  if (plan.launch.run) plan.run_dir = view.work_dir;
  if (crew.gives_outputs()) {
    plan.offer = {static_cast<int>(crew.first_rank), crew.pool.outputs_timeout};
  }
}

protocol::Setup setup_of(const Crew& crew) {
  Environment unused;
  protocol::Setup setup{.private_dir = std::string(contract::private_dir),
                        .runner_path = std::string(contract::runner_path),
                        .time_limit = crew.request.config->limits.setup_time,
                        .own_dir = std::string(contract::own_dir),
                        .sources = sources_of(crew, unused)};
  std::erase_if(setup.sources, [](const protocol::Source& one) { return !one.git && !one.s3; });
  return setup;
}

}  // namespace

std::vector<protocol::Source> sources_of(const Crew& crew, Environment& env) {
  if (!crew.request.sources) return {};
  protocol::Launch launch{.setup = protocol::Setup()};
  add_sources(crew.view(), crew.first_rank,
              {.private_dir = std::string(contract::private_dir),
               .own_dir = std::string(contract::own_dir)},
              env, launch);
  return std::move(launch.setup->sources);
}

SlurmJob slurm_job_in(const Crew& crew, const AttemptView& view, std::size_t rank) {
  SlurmJob job = slurm_job_of(view, rank);
  job.placement.node = (*crew.endpoints)[rank].host;
  job.placement.gpus.resize(static_cast<std::size_t>(crew.gpus()));
  std::iota(job.placement.gpus.begin(), job.placement.gpus.end(), 0);
  if (!crew.is_in_gang()) job.nodes.clear();
  return job;
}

contract::RolePlan role_plan_of(const Crew& crew, const std::string& mpi_key) {
  const AttemptView view = crew.view();
  contract::RolePlan plan{.launch = launch_of(crew, view, crew.first_rank),
                          .idles = crew.member.duty == Duty::idles,
                          .has_gate = crew.is_in_gang(),
                          .needs_inputs = !crew.spec().inputs.empty(),
                          .has_sources_container = crew.has_sources_container()};
  plan.launch.secret_files.clear();
  plan.launch.setup = setup_of(crew);
  plan.launch.sampling.has_own_network =
      value_at(crew.pool.pod_template.value, "spec.hostNetwork").text != "true" &&
      value_at(crew.spec().kubernetes.pod.value, "spec.hostNetwork").text != "true";
  if (!crew.spec().start_in.empty()) plan.launch.work_dir.clear();
  if (crew.first_rank == 0) plan.launch.idle_time = crew.spec().idle_timeout;
  set_command(crew, plan);
  set_redirections(crew, view, plan);
  set_run(crew, view, plan);
  if (crew.is_in_gang()) {
    for (const Endpoint& endpoint : *crew.endpoints) plan.hosts.push_back(endpoint.host);
  }
  if (crew.uses_mpi()) {
    for (const Member& member : view.members) plan.slots.push_back(member.processes);
    plan.mpi_key = mpi_key;
  }
  return plan;
}

}  // namespace drover::engines::kubernetes
