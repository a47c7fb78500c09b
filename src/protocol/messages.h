#pragma once

// What a server and a runner say to each other, as frames with JSON payloads.
//
// A runner may outlive many versions of the server. So readers ignore fields and frames that they
// do not know, nothing here is ever renamed, and a change of meaning needs a new `version`.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/consumption.h"
#include "base/describe.h"
#include "base/quantity.h"
#include "base/run_results.h"
#include "base/time.h"
#include "protocol/run.h"
#include "protocol/setup.h"

namespace drover::protocol {

inline constexpr int version = 1;

/// The descriptors that a runner starts with: its record file and its listening socket.
inline constexpr int records_descriptor = 3;
inline constexpr int listener_descriptor = 4;

/// In each pod's environment, with its key, so that its processes can be found without the runner.
inline constexpr std::string_view pod_variable = "DROVER_POD_UID";

namespace frame {
// A connection's first frame says what it is for.
inline constexpr char control = 'C';  ///< Replaces any earlier control connection.
inline constexpr char exec = 'X';     ///< Holds a pod's key. base/exec_stream.h follows.
// From the server.
inline constexpr char launch = 'L';   ///< A Launch.
inline constexpr char stop = 'T';     ///< A pod's key.
inline constexpr char signal = 'K';   ///< A Signal.
inline constexpr char release = 'R';  ///< A pod's key: its exit is stored, so forget it.
// From the runner.
inline constexpr char state = 'S';    ///< A State: on connecting, and after each change.
inline constexpr char refusal = 'N';  ///< Why it did not claim a launch, which may be tried again.
inline constexpr char sample = 'M';   ///< A Sample of the pod that it has claimed.
}  // namespace frame

/// Parents of the pod's cgroups, empty where there is none, and what they allow.
struct Limits {
  std::string members_parent;
  std::string memory_parent;
  std::string cpu_parent;
  std::string devices_parent;
  std::optional<Milli> cpus;
  std::optional<Bytes> memory;
  std::vector<int> denied_gpus;
  std::string accounting_parent;  ///< Under v1, where CPU time is counted.
};
DROVER_RECORD(Limits, (), members_parent, memory_parent, cpu_parent, devices_parent, cpus, memory,
              denied_gpus, accounting_parent)

/// Files that the owner opens for the standard streams; empty where there is none.
struct Redirections {
  std::string input;
  std::string output;
  std::string error;
  bool append = false;
  bool make_directories = false;
};
DROVER_RECORD(Redirections, (), input, output, error, append, make_directories)

/// The command alone, the tasks of steps, or every process but those that serve the others.
BOOST_DEFINE_ENUM_CLASS(Recipients, Command, Steps, All)

struct Signal {
  std::string key;
  int number = 0;
  Recipients to = Recipients::Command;
};
DROVER_RECORD(Signal, (), key, number, to)

/// What the runner measures, and the limit that it keeps by that.
struct Sampling {
  Duration interval{};
  int gpu_count = 0;  ///< With no `gpu_uuids`, they are those that its engine shows it.
  std::vector<int> gpu_indexes;
  std::vector<std::string> gpu_uuids;  ///< None for placeholders.
  std::optional<Milli> gpu_share;      ///< Of each card, if it has only a part.
  std::optional<Bytes> gpu_memory;     ///< On each card. It is stopped if it holds more.
  bool has_own_network = false;        ///< All the traffic of its network namespace is its own.

  static constexpr bool sparse = true;
};
DROVER_RECORD(Sampling, (), interval, gpu_count, gpu_indexes, gpu_uuids, gpu_share, gpu_memory,
              has_own_network)

struct Launch {
  std::string key;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::vector<std::uint32_t> groups;
  std::string shell;
  std::vector<std::string> arguments;    ///< None for a pod that only waits to be stopped.
  std::vector<std::string> environment;  ///< "NAME=value"
  std::string pid_variable;              ///< If any, it is set to the command's pid.
  int umask = 022;

  std::string work_dir;
  bool make_work_dir = false;
  std::string work_dir_advice;  ///< What to say besides, if it is not there.
  std::string script;           ///< If any, it is at `script_path` while the pod runs.
  std::string script_path;

  /// By name. They are in `secrets_path`, for the owner alone, while the pod runs.
  std::map<std::string, std::string> secret_files;
  std::string secrets_path;

  /// If any, a socket for the owner alone. Each connection carries base/exec_stream.h.
  std::string door_path;

  std::string host_name;  ///< If any, the pod has it, and `hosts_file` as its /etc/hosts.
  std::string hosts_file;

  std::string log_path;
  std::string log_copy;  ///< The name of a copy in the working directory, if it should have one.
  Bytes log_cap;
  Redirections redirections;

  std::optional<Duration> time_limit;
  std::optional<Signal> warning;  ///< Sent `warning_time` before the time limit.
  Duration warning_time{};
  Duration grace_period{};
  Limits limits;

  /// If any, its steps are Slurm's. This command signals them, when it is given --signal=N too.
  std::vector<std::string> steps_command;

  std::optional<Setup> setup;          ///< With containers, `arguments` do not count.
  std::optional<Duration> debug_time;  ///< For which the pod is kept if its command fails.
  std::optional<Duration> idle_time;   ///< After which it is stopped. It needs a `setup`.

  /// Whether $(NAME) is replaced in all its commands, and in the variables that `expanded` names.
  bool expands = false;
  std::vector<std::string> expanded;

  std::vector<std::string> own_variables;  ///< On Slurm, besides those of the JobPlan.
  Sampling sampling;
  std::optional<RunPlan> run;

  [[nodiscard]] bool has_containers() const { return setup && !setup->containers.list.empty(); }
};
DROVER_RECORD(Launch, (), key, uid, gid, groups, shell, arguments, environment, pid_variable, umask,
              work_dir, make_work_dir, script, script_path, secret_files, secrets_path, door_path,
              host_name, hosts_file, log_path, log_copy, log_cap, redirections, time_limit, warning,
              warning_time, grace_period, limits, work_dir_advice, steps_command, setup, debug_time,
              idle_time, expands, expanded, own_variables, sampling, run)

/// The runner sets it for a launch that `expands`, unless that has it.
inline constexpr std::string_view address_variable = "DROVER_POD_IP";

/// Written before a pod's first process starts. With it, the pod is never started again.
struct Claim {
  int version = protocol::version;
  std::string key;
  std::string host;
  std::string boot;
  int runner_pid = 0;
  TimePoint started_at;
  Duration grace_period{};
  std::vector<std::string> cgroups;
  std::string script_path;
  std::string private_dir;  ///< If any, the pod has a set-up, and its work begins at `ready_at`.
};
DROVER_RECORD(Claim, (), version, key, host, boot, runner_pid, started_at, grace_period, cgroups,
              script_path, private_dir)

/// What ended a pod. `Terminated` is a TERM to the runner itself, as at a shutdown.
BOOST_DEFINE_ENUM_CLASS(Cause, Exited, Stopped, TimeLimit, LaunchFailed, Terminated, Idle,
                        Unhealthy, OutOfGpuMemory)

/// Written when a pod's last process has gone and its log is on disk.
struct Exit {
  std::string key;
  Cause cause = Cause::Exited;
  int exit_code = 0;
  int signal = 0;
  bool out_of_memory = false;
  std::string message;
  TimePoint finished_at;
  std::optional<TimePoint> command_ended_at;  ///< Others of its processes may have gone on.
  std::optional<TimePoint> stopped_at;        ///< When it was sent TERM, if it was.
  std::int64_t lost_output = 0;               ///< Bytes that are not in the log.
  bool by_slurm = false;                      ///< It was Slurm that stopped it.
  std::optional<TimePoint> ready_at;          ///< When its set-up was complete.
  bool was_held = false;                      ///< For debugging.
  std::optional<Consumption> used;

  // Under a RunPlan:
  RunResults results;
  bool in_post_process = false;  ///< The command succeeded, and the rest is of what came after.
  std::string warning;           ///< For its owner, whether it failed or not.
  std::string fault;             ///< Why `exit_code` is 1 although its commands succeeded.
};
DROVER_RECORD(Exit, (), key, cause, exit_code, signal, out_of_memory, message, finished_at,
              command_ended_at, stopped_at, lost_output, by_slurm, ready_at, was_held, used,
              results, in_post_process, warning, fault)

/// What is to be said of a pod between its claim and its exit.
struct Progress {
  std::string message;  ///< Of its set-up.
  std::optional<TimePoint> ready_at;
  std::optional<Exit> failure;     ///< For which it is held.
  std::optional<TimePoint> until;  ///< The end of that hold, or else of an idle pod's patience.
  std::string unready;             ///< Why its probes say that it is not ready, if they do.
};
DROVER_RECORD(Progress, (), message, ready_at, failure, until, unready)

struct State {
  std::optional<Claim> claim;  ///< None while the runner is idle.
  int pid = 0;                 ///< Of the command, once it has started.
  std::optional<Exit> exit;
  std::optional<Progress> progress;
};
DROVER_RECORD(State, (), claim, pid, exit, progress)

/// The files of the runner whose path, without an ending, is `base`. A server that cannot reach the
/// socket, as from another host, asks for a stop by creating the stop file.
inline std::string records_path(const std::string& base) {
  return base + ".records";
}
inline std::string socket_path(const std::string& base) {
  return base + ".sock";
}
inline std::string stop_path(const std::string& base) {
  return base + ".stop";
}

}  // namespace drover::protocol
