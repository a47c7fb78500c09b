#include "engines/local/launch.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/text.h"
#include "engines/local/checkpoints.h"
#include "engines/local/secret_directories.h"
#include "engines/pod_environment.h"
#include "model/report.h"
#include "os/file.h"

namespace drover::engines::local {
namespace {

/// Reads the #! line as Linux would. So the script need not be on a disk that allows execution.
std::vector<std::string> interpreter_of(std::string_view script) {
  const std::string_view line = trim(script.substr(2, script.find('\n') - 2));
  const auto blank = line.find_first_of(" \t");
  std::vector<std::string> words{std::string(line.substr(0, blank))};
  if (blank != std::string_view::npos) words.emplace_back(trim(line.substr(blank)));
  return words;
}

void set_program(const WorkloadSpec& spec, const Home& home, protocol::Launch& launch) {
  if (!spec.script.empty()) {
    launch.script = spec.script;
    launch.script_path = formatted("{}/{}", home.scripts(), launch.key);
    launch.arguments = interpreter_of(spec.script);
    launch.arguments.push_back(launch.script_path);
    launch.arguments.insert(launch.arguments.end(), spec.args.begin(), spec.args.end());
  } else if (spec.command.arguments.empty()) {
    launch.arguments = {os::exists("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", spec.command.text};
  } else {
    launch.arguments = spec.command.arguments;
  }
}

protocol::Limits limits_for(const PodRequest& request, const Machine& machine, bool filters_gpus) {
  const os::CgroupParents& parents = machine.cgroups;
  protocol::Limits limits{.members_parent = parents.members.value_or(""),
                          .memory_parent = parents.memory.value_or(""),
                          .cpu_parent = parents.cpu.value_or(""),
                          .devices_parent = parents.devices.value_or("")};
  const ResourceRequest& asked = request.spec->resources;
  if (!asked.exclusive) limits.cpus = asked.cpus;
  limits.memory = asked.memory;
  for (const Gpu& gpu : machine.gpus) {
    if (filters_gpus && std::ranges::count(request.placement.gpus, gpu.index) == 0) {
      limits.denied_gpus.push_back(*gpu.device_minor);
    }
  }
  return limits;
}

Bytes smallest_card(const Placement& placement, const std::vector<Node>& nodes) {
  const auto node = std::ranges::find(nodes, placement.pool, &Node::pool);
  if (node == nodes.end()) return {};
  std::optional<Bytes> smallest;
  for (const int index : placement.gpus) {
    const auto gpu = std::ranges::find(node->gpus, index, &Gpu::index);
    if (gpu != node->gpus.end()) smallest = std::min(smallest.value_or(gpu->memory), gpu->memory);
  }
  return smallest.value_or(Bytes{});
}

std::string describe_ending(const protocol::Exit& exit) {
  if (exit.signal == 0) return formatted("exited with code {}", exit.exit_code);
  return formatted("was ended by signal {} ({})", exit.signal, ::strsignal(exit.signal));
}

void explain_exit(const protocol::Exit& exit, Observation& seen) {
  using protocol::Cause;
  seen.message = "The command " + describe_ending(exit);
  if (exit.cause == Cause::Stopped) {
    seen.reason = Reason::Cancelled;
  } else if (exit.cause == Cause::TimeLimit) {
    seen.reason = Reason::TimeLimit;
  } else if (exit.cause == Cause::Terminated) {
    seen.reason = Reason::NodeFailure;
    seen.message = "The runner was told to end, as at a shutdown. " + seen.message;
  } else if (exit.out_of_memory) {
    seen.reason = Reason::OutOfMemory;
  } else if (exit.cause == Cause::LaunchFailed) {
    seen.reason = Reason::LaunchFailure;
    seen.message = "It did not start: " + exit.message;
  } else if (exit.exit_code != 0) {
    seen.reason = Reason::NonZeroExit;
  }
}

}  // namespace

protocol::Launch launch_for(const PodRequest& request, const os::Account& owner,
                            const Machine& machine, const std::vector<Node>& nodes,
                            const Home& home) {
  const WorkloadSpec& spec = *request.spec;
  const bool filters_gpus = machine.filters_gpus();
  const bool has_own_directory = spec.work_dir.empty();
  protocol::Launch launch{
      .key = request.key,
      .uid = owner.identity.uid,
      .gid = owner.identity.gid,
      .groups = owner.identity.groups,
      .shell = owner.shell,
      .umask = spec.origin.umask.value_or(022) & 0777,
      .work_dir = has_own_directory ? home.work_of(request.uuid) : spec.work_dir,
      .make_work_dir = has_own_directory,
      .log_path = home.log_of(request.uuid, request.position, request.attempt),
      .log_copy = std::string(has_own_directory && !spec.array ? combined_output_name : ""),
      .log_cap = request.log_cap,
      .time_limit = spec.time_limit,
      .grace_period = spec.grace_period.value_or(default_grace_period),
      .limits = limits_for(request, machine, filters_gpus)};
  set_program(spec, home, launch);
  if (spec.batch) launch.pid_variable = "SLURM_TASK_PID";

  const SlurmJob job = slurm_job_of(request, owner, launch.work_dir);
  launch.redirections = {expand_file_pattern(spec.streams.input, job),
                         expand_file_pattern(spec.streams.output, job),
                         expand_file_pattern(spec.streams.error, job),
                         spec.streams.append.value_or(request.attempt > 1)};

  PodView view{.work_dir = launch.work_dir,
               .checkpoint_file = checkpoint_file(home, request.uid, request.key),
               .gpus = request.placement.gpus,
               .card_memory = smallest_card(request.placement, nodes)};
  if (!spec.secret_files.empty()) {
    view.secrets_dir = launch.secrets_path = secret_directory(home, request.key);
  }
  for (const auto& [variable, name] : spec.secret_files) {
    launch.secret_files[variable] = request.secrets.at(name);
  }
  if (filters_gpus) std::iota(view.gpus.begin(), view.gpus.end(), 0);
  for (const auto& [name, value] : pod_environment(request, owner, view)) {
    launch.environment.push_back(formatted("{}={}", name, value));
  }
  return launch;
}

Observation observation_of(const protocol::State& state) {
  Observation seen{.key = state.claim->key,
                   .engine_id = state.pid == 0 ? "" : std::to_string(state.pid),
                   .started_at = state.claim->started_at};
  if (!state.exit) return seen;
  seen.kind = Observation::Kind::exited;
  seen.finished_at = state.exit->finished_at;
  seen.exit_code = state.exit->exit_code;
  seen.lost_output = state.exit->lost_output;
  explain_exit(*state.exit, seen);
  return seen;
}

}  // namespace drover::engines::local
