#include "engines/pod_launch.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "engines/gang.h"
#include "engines/taming.h"
#include "model/report.h"
#include "model/signal_names.h"
#include "os/file.h"

namespace drover::engines {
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

void set_program(const AttemptView& attempt, const Command& command, const std::string& script_path,
                 protocol::Launch& launch) {
  const WorkloadSpec& spec = *attempt.request.spec;
  if (command.empty() && spec.script.empty()) return;  // Its image's entry point runs.
  if (command.empty()) {
    launch.script = spec.script;
    launch.script_path = script_path;
    launch.arguments = interpreter_of(spec.script);
    if (runs_as_slurm_job(spec) && !attempt.commands_dir.empty() &&
        is_login_shell(launch.arguments)) {
      // Debian's /etc/profile sets PATH afresh, so Slurm's commands go back on it after that.
      launch.arguments.insert(
          launch.arguments.end(),
          {"-c", formatted(R"(PATH={}:$PATH; . "$0"; exit)", shell_quote(attempt.commands_dir))});
    }
    launch.arguments.push_back(launch.script_path);
    launch.arguments.insert(launch.arguments.end(), spec.args.begin(), spec.args.end());
    return;
  }
  launch.arguments = command.arguments;
  if (command.arguments.empty()) launch.arguments = shell_line(command.text);
  if (spec.distributed && spec.distributed->framework == Framework::mpi) {
    launch.arguments = with_mpi_launcher(std::move(launch.arguments));
  }
}

protocol::Redirections redirections_for(const PodRequest& request, std::size_t rank,
                                        const PatternExpander& expand) {
  const Streams& streams = request.spec->streams;
  const auto name_for = [&](const std::string& pattern, std::size_t pod) {
    return pattern.empty() ? pattern : expand(pattern, pod);
  };
  protocol::Redirections files{name_for(streams.input, rank), name_for(streams.output, rank),
                               name_for(streams.error, rank),
                               streams.append.value_or(request.attempt > 1)};
  // Nobody can make a directory such as logs/%j before the job has its id.
  files.make_directories = os::parent_of(streams.output).find('%') != std::string::npos ||
                           os::parent_of(streams.error).find('%') != std::string::npos;
  // Only the first of the pods that share a file empties it.
  if (rank > 0 && files.output == name_for(streams.output, 0)) files.append = true;
  return files;
}

std::string describe_ending(const protocol::Exit& exit) {
  if (exit.signal == 0) return formatted("exited with code {}", exit.exit_code);
  return formatted("was ended by signal {} ({})", exit.signal, ::strsignal(exit.signal));
}

void explain_exit(const protocol::Exit& exit, Observation& seen) {
  using protocol::Cause;
  seen.message = "The command " + describe_ending(exit);
  if (!exit.fault.empty()) {
    seen.message = "The command succeeded, but " + tamed_text(exit.fault);
  } else if (exit.in_post_process && exit.exit_code != 0) {
    seen.message = "The command succeeded, but postProcess " + describe_ending(exit);
  }
  if (exit.cause == Cause::Stopped) {
    seen.reason = Reason::Cancelled;
  } else if (exit.cause == Cause::TimeLimit) {
    seen.reason = Reason::TimeLimit;
  } else if (exit.cause == Cause::Idle) {
    seen.reason = Reason::Idle;
    seen.message = "It was idle for its idleTimeout; `drover resume` starts it again";
  } else if (exit.cause == Cause::Unhealthy) {
    seen.reason = Reason::Unhealthy;
    seen.message = "It was stopped, since its " + exit.message;
  } else if (exit.cause == Cause::OutOfGpuMemory) {
    seen.reason = Reason::OutOfGpuMemory;
    seen.message = formatted(
        "It was stopped, since {}. Ask for more with --gpu-memory, or have it use less: each "
        "process's CUDA context counts too",
        exit.message);
  } else if (exit.cause == Cause::Terminated) {
    seen.reason = Reason::NodeFailure;
    seen.message = "The runner was told to end, as at a shutdown. " + seen.message;
  } else if (exit.out_of_memory) {
    seen.reason = Reason::OutOfMemory;
  } else if (exit.cause == Cause::LaunchFailed) {
    seen.reason = Reason::LaunchFailure;
    seen.message = formatted("{} did not start: {}",
                             exit.in_post_process ? "Its postProcess" : "It", exit.message);
  } else if (exit.exit_code != 0) {
    seen.reason = Reason::NonZeroExit;
  }
}

void take_exit(const protocol::Exit& exit, Observation& seen) {
  seen.finished_at = exit.finished_at;
  seen.command_ended_at = exit.command_ended_at;
  seen.stopped_at = exit.stopped_at;
  seen.lost_output = exit.lost_output;
  seen.used = {tamed(exit.used)};
  seen.did_work = exit.was_held ||
                  (seen.started_at && exit.finished_at - *seen.started_at > longest_free_launch);
  explain_exit(exit, seen);
  seen.results = tamed(exit.results);
  seen.warning = tamed_text(exit.warning);
  if (!seen.warning.empty()) seen.message += ". Warning: " + seen.warning;
  if (seen.started_at) {
    seen.exit_code = exit.exit_code;
    if (exit.signal != 0) seen.signal = exit.signal;
  } else if (seen.reason != Reason::LaunchFailure) {
    seen.message = "Its command had not begun";
  }
}

}  // namespace

std::string work_dir_of(const PodRequest& request, const Home& home) {
  if (request.sweep) return Home::run_in(own_dir_of(request, home), request.sweep->index);
  return request.spec->work_dir.empty() ? own_dir_of(request, home) : request.spec->work_dir;
}

std::string own_dir_of(const PodRequest& request, const Home& home) {
  if (request.handover.shared_dir.empty()) return home.work_of(request.uuid);
  return Home::in_shared(request.handover.shared_dir, request.uid).work_of(request.uuid);
}

protocol::Launch launch_of_pod(const AttemptView& attempt, std::size_t rank,
                               const std::string& script_path, const PatternExpander& expand) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  const Member& member = attempt.members[rank];
  const os::Identity& owner = attempt.owner.identity;
  const bool has_own_directory = spec.work_dir.empty();
  const bool copies_log =
      has_own_directory && !spec.array && spec.type != WorkloadType::inference && rank == 0;
  protocol::Launch launch{.key = key_of_pod(request.key, rank),
                          .uid = owner.uid,
                          .gid = owner.gid,
                          .groups = owner.groups,
                          .shell = attempt.owner.shell,
                          .umask = spec.origin.umask.value_or(022) & 0777,
                          .work_dir = attempt.work_dir,
                          .make_work_dir = has_own_directory,
                          .log_copy = std::string(copies_log ? combined_output_name : ""),
                          .log_cap = request.log_cap,
                          .time_limit = spec.time_limit,
                          .grace_period = spec.grace_period.value_or(default_grace_period)};
  launch.sampling.interval = (request.config ? request.config->metrics : MetricsConfig{}).interval;
  const Milli placed = rank < request.pods.size() ? request.pods[rank].resources.gpus : Milli{};
  launch.sampling.gpu_count =
      static_cast<int>(std::max(member.resources.slice().cards, placed.count / 1000));
  if (member.duty != Duty::idles) {
    set_program(attempt, member.command, script_path, launch);
    launch.redirections = redirections_for(request, rank, expand);
  }
  // One that only serves the others may fail as they end, and that is no failure of the whole.
  if (!request.will_be_retried && member.duty == Duty::works)
    launch.debug_time = spec.debug_on_failure;
  for (const auto& [variable, name] : spec.secret_files) {
    launch.secret_files[variable] = request.secrets.at(name);
  }
  if (const auto& warning = spec.time_limit_signal; warning && spec.time_limit) {
    launch.warning = signal_for(launch.key, parse_signal(warning->signal).value_or(0), warning->to);
    // At once would be before any handler is set up.
    launch.warning_time =
        std::min(warning->before, *spec.time_limit - std::min<Duration>(*spec.time_limit / 2, 10s));
  }
  return launch;
}

void add_expansion(const AttemptView& attempt, std::size_t rank, std::string_view attempt_number,
                   Environment& env, protocol::Launch& launch) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  if (!spec.expand_variables) return;
  launch.expands = true;
  launch.expanded = names_to_expand(spec.env);
  std::erase_if(launch.expanded, [&](const std::string& name) {
    return request.sweep && request.sweep->variables.contains(name);
  });
  std::string run = std::to_string(request.id);
  if (spec.array) run += formatted("_{}", spec.array->index_at(request.position));
  if (spec.type == WorkloadType::inference) run += formatted("_{}", request.position);
  env["DROVER_POD_NAME"] = formatted("{}-{}-{}", run, attempt_number, rank);
  env["DROVER_NAMESPACE"] = spec.project;
  env.erase(std::string(protocol::address_variable));
}

std::vector<std::string> names_to_expand(const Environment& variables) {
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) {
    if (value.find('$') != std::string::npos) names.push_back(name);
  }
  return names;
}

std::vector<std::string> shell_line(std::string text) {
  return {os::exists("/bin/bash") ? "/bin/bash" : "/bin/sh", "-c", std::move(text)};
}

void give_environment(Environment env, protocol::Launch& launch) {
  env[std::string(protocol::pod_variable)] = launch.key;
  launch.environment.reserve(env.size());
  for (const auto& [name, value] : env) {
    launch.environment.push_back(formatted("{}={}", name, value));
  }
}

protocol::Signal signal_for(std::string key, int number, SignalTarget to) {
  using enum protocol::Recipients;
  if (to == SignalTarget::all) return {std::move(key), number, All};
  return {std::move(key), number, to == SignalTarget::steps ? Steps : Command};
}

Observation observation_of(const protocol::State& state) {
  const protocol::Progress progress = state.progress.value_or(protocol::Progress{});
  Observation seen{.key = state.claim->key,
                   .engine_id = state.pid == 0 ? "" : std::to_string(state.pid),
                   .started_at = state.claim->started_at};
  if (!state.claim->private_dir.empty()) {
    seen.started_at = state.exit ? state.exit->ready_at : progress.ready_at;
  }
  if (state.exit) {
    seen.kind = Observation::Kind::exited;
    take_exit(*state.exit, seen);
  } else if (progress.failure) {
    seen.kind = Observation::Kind::debugging;
    seen.until = progress.until;
    take_exit(*progress.failure, seen);
  } else if (!seen.started_at) {
    seen.kind = Observation::Kind::preparing;
    seen.message = progress.message;
  } else {
    seen.until = progress.until;
    if (!progress.unready.empty()) {
      seen.reason = Reason::Unready;
      seen.message = "Its " + progress.unready;
    }
  }
  return seen;
}

}  // namespace drover::engines
