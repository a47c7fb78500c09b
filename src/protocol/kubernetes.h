#pragma once

// What a server and the runners in a Kubernetes pod agree on. The rules of messages.h hold here
// too.

#include <optional>
#include <string>
#include <vector>

#include "protocol/messages.h"

namespace drover::protocol::kubernetes {

// Every container of the pod has these.
inline constexpr std::string_view runner_path = "/.drover/bin/drover-runner";
inline constexpr std::string_view private_dir = "/.drover/run";  ///< It lasts as long as the pod.
inline constexpr std::string_view plan_path = "/.drover/plan/plan";  ///< A RolePlan, as JSON.
inline constexpr std::string_view secrets_dir = "/.drover/secrets";  ///< Of `secretFiles`.
inline constexpr std::string_view checkpoint_file = "/.drover/run/checkpoint";
inline constexpr std::string_view own_dir = "/drover";  ///< The workload's volume, or the pod's.
inline constexpr std::string_view work_dir = "/drover/work";

// Drover's init containers, which come before any other.
inline constexpr std::string_view install_container = "drover-install";
inline constexpr std::string_view setup_container = "drover-setup";
inline constexpr std::string_view sources_container = "drover-sources";

/// The runner's first argument. One of `part` follows.
inline constexpr std::string_view option = "--kubernetes";

namespace part {
/// Makes `work_dir`, so that every container's user may write there. For the install container.
inline constexpr std::string_view prepare = "prepare";
/// In place of the main container's command, which follows after "--"; none for a script or an idle
/// pod. It writes the command's output to its own, and its Exit to the termination message.
inline constexpr std::string_view main = "main";
/// Waits until the server has sent the inputs and opened the gate, and until its peers' names
/// resolve. Then it makes a run's directory, and fetches the sources unless a container of their
/// own does.
inline constexpr std::string_view setup = "setup";
inline constexpr std::string_view sources = "sources";
/// In place of another container's command: [--text] [--stay] -- WORD... With --text the one word
/// is for the image's shell. With --stay, a success is followed by waiting for the pod to end.
inline constexpr std::string_view side = "side";
/// Is the whole of a pod that only lets the server reach a volume. It ends when it is left unused.
inline constexpr std::string_view visit = "visit";
// The parts that the server starts by exec are pod_access.h's own business.
}  // namespace part

/// Once its command has ended, that pod stays until the server has fetched its outputs, or for that
/// long.
struct OutputsOffer {
  int rank = 0;
  Duration patience{};
};
DROVER_RECORD(OutputsOffer, (), rank, patience)

/// What the pods of one role do. Their variables are their containers' own.
struct RolePlan {
  int version = protocol::version;

  /// Of this, `key`, `script`, `script_path`, `work_dir`, `log_copy`, `log_cap`, `redirections`,
  /// the times and the warning count, and `setup` for its sources. An empty `work_dir` is wherever
  /// the container begins. `log_copy` and `idle_time` are for the pod of rank 0 alone.
  Launch launch;
  std::vector<Redirections> redirections;  ///< By rank, if they differ between pods.
  bool command_is_text = false;            ///< Its one word is for the image's shell.
  bool idles = false;

  /// What `launch.run` concerns, wherever the command begins. That plan is for the role's first
  /// pod.
  std::string run_dir;
  std::optional<OutputsOffer> offer;

  bool has_gate = false;
  bool needs_inputs = false;  ///< Unless `own_dir` has them from before.
  bool has_sources_container = false;
  std::vector<std::string> hosts;  ///< Of all the attempt's pods, by rank; none if it is alone.

  // Under MPI:
  std::vector<int> slots;     ///< By rank.
  std::string mpi_key;        ///< With which the launcher proves itself to the other pods.
  bool needs_mpirun = false;  ///< Its command names no launcher, and is to run as every rank.
};
DROVER_RECORD(RolePlan, (), version, launch, redirections, command_is_text, idles, has_gate,
              needs_inputs, has_sources_container, hosts, slots, mpi_key, needs_mpirun, run_dir,
              offer)

}  // namespace drover::protocol::kubernetes
