#pragma once

// MPI with no sshd and no server. A launcher runs the runner as its `ssh`, which calls the runner
// of another pod. That sends a random challenge, and serves base/exec_stream.h to a caller who
// answers it with the attempt's key.

#include <poll.h>

#include <deque>

#include "runner/kubernetes/container.h"

namespace drover::runner::kubernetes {

/// Each has its own, since pods on one node may share its network.
inline std::uint16_t mpi_port_of(std::size_t rank) {
  return static_cast<std::uint16_t>(29000 + rank % 1000);
}

inline constexpr std::size_t challenge_size = 32;

/// It is good for that host alone.
std::string proof_of(std::string_view key, std::string_view challenge, std::string_view host);

/// Writes the host files, gives the launch the variables that lead to them and to the agent unless
/// it has its own, and puts mpirun before a command that needs it.
Result<> prepare_for_mpi(const contract::RolePlan& plan, protocol::Launch& launch);

std::string mpi_agent_path();

/// Whether the runner was started under the agent's name.
bool is_mpi_agent(std::string_view program);

/// Takes ssh's command line, and gives the remote command's exit code, or 255.
int run_mpi_agent(const std::vector<std::string>& words);

/// The part that the agent asks for. It runs a line of shell, and stays until all that this started
/// has gone, since a launcher's daemon may detach.
inline constexpr std::string_view ranks_part = "ranks";
int run_ranks(const std::string& line);

/// Where the agent calls. Nothing here waits, and a stranger costs no process.
class MpiDoor {
 public:
  Result<> open(const contract::RolePlan& plan);
  void add_watched(std::vector<pollfd>& watched) const;

  /// The callers who have proved themselves since the last call.
  std::vector<Fd> take_proven();

 private:
  struct Caller {
    Fd socket;
    std::string expected;
    std::string given;
  };

  void challenge_newcomer();

  Fd listener_;
  std::string key_;
  std::string host_;
  std::deque<Caller> callers_;
};

}  // namespace drover::runner::kubernetes
