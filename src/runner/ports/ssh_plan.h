#pragma once

// One SSH connection has a keeper, which is the runner afresh, and below it the node's sshd. The
// keeper holds sshd's files in memory, where they are reached through /proc, so that nothing is
// left however it ends. sshd starts the runner once more as each session's shell.

#include <string>
#include <string_view>
#include <vector>

#include "base/describe.h"
#include "base/result.h"
#include "runner/containers/inside_link.h"

namespace drover::runner::ports {

inline constexpr std::string_view keeper_option = "--ssh-keeper";
inline constexpr std::string_view sftp_option = "--sftp-server";
inline constexpr std::string_view scp_option = "--scp";

/// The forced command of a session is this, and the path of its plan.
inline constexpr std::string_view session_prefix = "drover-ssh-session ";
inline constexpr std::string_view sftp_subsystem = "drover-sftp";

struct SshPlan {
  std::string sshd;
  std::string shell;        ///< For a pod on the host; or else
  std::string private_dir;  ///< the way into
  std::string container;    ///< this.
  int umask = 022;

  // The keeper adds these, since anybody may read its command line.
  std::string runner;
  std::vector<std::string> environment;
};
DROVER_RECORD(SshPlan, (), sshd, shell, private_dir, container, umask, runner, environment)

/// Runs sshd on the standard streams, and returns its exit code.
Result<int> keep_ssh_server(SshPlan plan);

/// Runs it on this process's standard streams, which may be a terminal, and returns its exit code.
Result<int> run_in_container(const SshPlan& plan, containers::Program program);

}  // namespace drover::runner::ports
