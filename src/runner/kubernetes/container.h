#pragma once

// What the runner knows of the container that it is in, and the files by which its parts talk.

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "protocol/kubernetes.h"

namespace drover::runner::kubernetes {

namespace contract = protocol::kubernetes;

/// In the pod's private directory.
std::string private_path(std::string_view name);

inline constexpr std::string_view door_name = "door";  ///< The main container's, for sessions.
inline constexpr std::string_view gate_name = "gate";
inline constexpr std::string_view reader_name = "reader";
inline constexpr std::string_view progress_name = "progress";
inline constexpr std::string_view callers_name = "callers";

/// It is there once all the inputs are, and lasts as long as they do.
std::string inputs_mark();

/// Its RunPlan, if it has one, is made this pod's.
Result<contract::RolePlan> read_plan();
std::size_t own_rank();

/// `launch` with this container's user, variables and umask, and its directory unless it has one.
protocol::Launch launch_here(protocol::Launch launch = {});

/// Whether it is one of those.
bool is_on_kubernetes(const protocol::Launch& launch);

Result<> make_work_dir();

/// Its processes in the order of their ids, and so its first process first.
std::vector<pid_t> container_processes();
std::vector<std::string> command_line_of(pid_t pid);

/// Whether that process is part::main.
bool is_main_runner(pid_t pid);

/// Asks the container to stay a little longer, for as long as the result is open. It fails if that
/// is already ending.
Result<Fd> join_callers();

/// Succeeds only if there is no caller, and lets none join for as long as the result is open.
Result<Fd> shut_out_callers();

/// For a moment at most, so that their last words reach the server before the container ends.
void await_callers();

void publish(const protocol::Progress& progress);

/// A line on standard error.
void complain(const Error& error);

/// Makes it the container's termination message.
void record_exit(protocol::Exit exit);

/// Both of those, for a command that cannot begin. Gives the exit code.
int give_up(const Error& error, int exit_code = 126);

}  // namespace drover::runner::kubernetes
