#include "engines/local/launch.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/text.h"
#include "engines/local/checkpoints.h"
#include "engines/local/secret_directories.h"
#include "engines/pod_environment.h"
#include "model/report.h"
#include "model/signal_names.h"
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

bool is_login_shell(const std::vector<std::string>& interpreter) {
  const std::string line = join(interpreter, " ");
  bool is_shell = false;
  for (const std::string_view word : split(line, ' ')) {
    const std::string_view name = word.substr(word.rfind('/') + 1);
    const bool has_letter = word.starts_with('-') && !word.starts_with("--") &&
                            word.find('l') != std::string_view::npos;
    if (is_shell && (has_letter || word == "--login")) return true;
    is_shell = is_shell || std::ranges::count(split("sh bash dash ksh zsh", ' '), name) > 0;
  }
  return false;
}

void set_program(const WorkloadSpec& spec, const Command& command, const Home& home,
                 protocol::Launch& launch) {
  if (command.empty()) {
    launch.script = spec.script;
    launch.script_path = formatted("{}/{}", home.scripts(), launch.key);
    launch.arguments = interpreter_of(spec.script);
    if (runs_as_slurm_job(spec) && is_login_shell(launch.arguments)) {
      // Debian's /etc/profile sets PATH afresh, so Slurm's commands go back on it after that.
      launch.arguments.insert(
          launch.arguments.end(),
          {"-c", formatted(R"(PATH={}:$PATH; . "$0"; exit)", shell_quote(home.commands()))});
    }
    launch.arguments.push_back(launch.script_path);
    launch.arguments.insert(launch.arguments.end(), spec.args.begin(), spec.args.end());
    return;
  }
  launch.arguments = command.arguments;
  if (command.arguments.empty()) {
    launch.arguments = {os::exists("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", command.text};
  }
  if (spec.distributed && spec.distributed->framework == Framework::mpi) {
    launch.arguments = with_mpi_launcher(std::move(launch.arguments));
  }
}

protocol::Limits limits_for(const ResourceRequest& asked, const Placement& placement,
                            const Machine& machine, bool filters_gpus) {
  const os::CgroupParents& parents = machine.cgroups;
  protocol::Limits limits{.members_parent = parents.members.value_or(""),
                          .memory_parent = parents.memory.value_or(""),
                          .cpu_parent = parents.cpu.value_or(""),
                          .devices_parent = parents.devices.value_or("")};
  if (!asked.exclusive) limits.cpus = asked.cpus;
  limits.memory = asked.memory;
  for (const Gpu& gpu : machine.gpus) {
    if (filters_gpus && std::ranges::count(placement.gpus, gpu.index) == 0) {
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

protocol::Redirections redirections_for(const AttemptView& attempt, std::size_t rank) {
  const Streams& streams = attempt.request.spec->streams;
  const SlurmJob job = slurm_job_of(attempt, rank);
  protocol::Redirections files{expand_file_pattern(streams.input, job),
                               expand_file_pattern(streams.output, job),
                               expand_file_pattern(streams.error, job),
                               streams.append.value_or(attempt.request.attempt > 1)};
  // Nobody can make a directory such as logs/%j before the job has its id.
  files.make_directories = os::parent_of(streams.output).find('%') != std::string::npos ||
                           os::parent_of(streams.error).find('%') != std::string::npos;
  // Only the first of the pods that share a file empties it.
  if (rank > 0 && files.output == expand_file_pattern(streams.output, slurm_job_of(attempt, 0))) {
    files.append = true;
  }
  return files;
}

void set_environment(const AttemptView& attempt, std::size_t rank, const Site& site,
                     protocol::Launch& launch) {
  const PodRequest& request = attempt.request;
  const Placement& placement = request.pods[rank];
  PodView view{
      .rank = rank, .gpus = placement.gpus, .card_memory = smallest_card(placement, site.nodes)};
  if (!request.spec->secret_files.empty()) {
    view.secrets_dir = launch.secrets_path = secret_directory(site.home, launch.key);
  }
  for (const auto& [variable, name] : request.spec->secret_files) {
    launch.secret_files[variable] = request.secrets.at(name);
  }
  if (site.machine.filters_gpus()) std::iota(view.gpus.begin(), view.gpus.end(), 0);
  Environment env = pod_environment(attempt, view);
  env[std::string(protocol::pod_variable)] = launch.key;
  if (request.pods.size() > 1) {
    // Open MPI leaves loopback out when it takes the pods for different machines.
    env.try_emplace("OMPI_MCA_oob_tcp_if_include", "lo");
    env.try_emplace("OMPI_MCA_btl_tcp_if_include", "lo");
  }
  // Pods have no cores of their own, so it would bind the first rank of each to the same one.
  if (!attempt.job_dir.empty()) env.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
  for (const auto& [name, value] : env) {
    launch.environment.push_back(formatted("{}={}", name, value));
  }
}

protocol::Launch launch_for(const AttemptView& attempt, std::size_t rank, const Site& site) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  const Member& member = attempt.members[rank];
  const os::Identity& owner = attempt.owner.identity;
  const bool has_own_directory = spec.work_dir.empty();
  const bool copies_log = has_own_directory && !spec.array && rank == 0;
  protocol::Launch launch{
      .key = key_of_pod(request.key, rank),
      .uid = owner.uid,
      .gid = owner.gid,
      .groups = owner.groups,
      .shell = attempt.owner.shell,
      .umask = spec.origin.umask.value_or(022) & 0777,
      .work_dir = attempt.work_dir,
      .make_work_dir = has_own_directory,
      .log_path = site.home.log_of(request.uuid, request.position, request.attempt, rank),
      .log_copy = std::string(copies_log ? combined_output_name : ""),
      .log_cap = request.log_cap,
      .time_limit = spec.time_limit,
      .grace_period = spec.grace_period.value_or(default_grace_period),
      .limits = limits_for(member.resources, request.pods[rank], site.machine,
                           site.machine.filters_gpus())};
  if (member.duty != Duty::idles) {
    set_program(spec, member.command, site.home, launch);
    launch.redirections = redirections_for(attempt, rank);
  }
  if (runs_as_slurm_job(spec)) {
    launch.pid_variable = "SLURM_TASK_PID";
    launch.door_path =
        formatted("{}/{}.sock", attempt.job_dir,
                  spec.distributed ? attempt.endpoints[rank].host : request.pods[0].node);
  }
  if (const auto& warning = spec.time_limit_signal; warning && spec.time_limit) {
    launch.warning = signal_for(launch.key, parse_signal(warning->signal).value_or(0), warning->to);
    // At once would be before any handler is set up.
    launch.warning_time =
        std::min(warning->before, *spec.time_limit - std::min<Duration>(*spec.time_limit / 2, 10s));
  }
  set_environment(attempt, rank, site, launch);
  return launch;
}

}  // namespace

std::vector<protocol::Launch> launches_for(const PodRequest& request, std::vector<Member> members,
                                           const os::Account& owner, const Plan* plan,
                                           const Site& site) {
  const std::string& work_dir = request.spec->work_dir;
  AttemptView attempt{.request = request,
                      .owner = owner,
                      .members = std::move(members),
                      .work_dir = work_dir.empty() ? site.home.work_of(request.uuid) : work_dir,
                      .checkpoint_file = checkpoint_file(site.home, request.uid, request.key)};
  if (plan != nullptr) {
    attempt.endpoints = plan->endpoints;
    attempt.home = site.home.root();
    attempt.commands_dir = site.home.commands();
    attempt.job_dir = site.home.attempt_of(request.key);
  }
  std::vector<protocol::Launch> launches;
  launches.reserve(request.pods.size());
  for (std::size_t rank = 0; rank < request.pods.size(); ++rank) {
    protocol::Launch& launch = launches.emplace_back(launch_for(attempt, rank, site));
    if (plan == nullptr || !plan->names_hosts) continue;
    launch.host_name = plan->endpoints[rank].host;
    launch.hosts_file = hosts_file(site.home, request.key);
  }
  return launches;
}

protocol::Signal signal_for(std::string key, int number, SignalTarget to) {
  using enum protocol::Recipients;
  if (to == SignalTarget::all) return {std::move(key), number, All};
  return {std::move(key), number, to == SignalTarget::steps ? Steps : Command};
}

Observation observation_of(const protocol::State& state) {
  Observation seen{.key = state.claim->key,
                   .engine_id = state.pid == 0 ? "" : std::to_string(state.pid),
                   .started_at = state.claim->started_at};
  if (!state.exit) return seen;
  seen.kind = Observation::Kind::exited;
  seen.finished_at = state.exit->finished_at;
  seen.exit_code = state.exit->exit_code;
  if (state.exit->signal != 0) seen.signal = state.exit->signal;
  seen.command_ended_at = state.exit->command_ended_at;
  seen.stopped_at = state.exit->stopped_at;
  seen.lost_output = state.exit->lost_output;
  explain_exit(*state.exit, seen);
  return seen;
}

}  // namespace drover::engines::local
