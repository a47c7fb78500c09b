#include "runner/child.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "os/host_name.h"
#include "os/identity.h"
#include "os/process_tree.h"
#include "runner/sources/sources.h"

namespace drover::runner {

Result<> enter_pod(const protocol::Launch& launch, const os::Cgroup& cgroup,
                   std::vector<int> kept) {
  TRY(cgroup.join());
  os::close_all_but(std::move(kept));
  ::setsid();
  if (!launch.host_name.empty()) TRY(os::take_host_name(launch.host_name, launch.hosts_file));
  sources::protect(launch);
  TRY(os::become({launch.uid, launch.gid, launch.groups}));
  ::umask(static_cast<mode_t>(launch.umask));
  if (::chdir(launch.work_dir.c_str()) != 0) {
    const int reason = errno;
    Error error =
        fail_errno("cannot enter the working directory " + quote(launch.work_dir), reason).value();
    if (reason == ENOENT && !launch.work_dir_advice.empty())
      error.message += "; " + launch.work_dir_advice;
    return fail(std::move(error));
  }
  return {};
}

ExecFailure exec_program(std::vector<std::string> arguments, std::vector<std::string> environment) {
  const auto argument_pointers = os::pointers_to(arguments);
  auto environment_pointers = os::pointers_to(environment);
  os::reset_signals();
  environ = environment_pointers.data();
  ::execvp(argument_pointers[0], argument_pointers.data());

  const int reason = errno;
  const std::string& program = arguments[0];
  std::string message = fail_errno("cannot run " + quote(program), reason).value().message;
  if (reason == ENOENT && program.find('/') != std::string::npos && os::exists(program)) {
    message = formatted(
        "cannot run {}: the interpreter on its #! line is missing, or the file has "
        "Windows line ends",
        quote(program));
  } else if (reason == ENOENT && program.find(' ') != std::string::npos) {
    message += "; to run a line of shell, use: sh -c '...'";
  } else if (reason == ENOENT && os::exists(program)) {
    message += formatted("; it is not on the PATH, so write {}", quote("./" + program));
  }
  return {reason == ENOENT ? 127 : 126, std::move(message)};
}

void become_program(std::vector<std::string> arguments) {
  const auto pointers = os::pointers_to(arguments);
  os::reset_signals();
  ::execv(pointers[0], pointers.data());
  const Failure failure = fail_errno("cannot run " + quote(arguments[0]));
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", failure.value().message));
  ::_exit(ExecFailure{}.exit_code);
}

void kill_descendants() {
  while (::waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) {
    for (const pid_t pid : os::descendants_of(::getpid())) ::kill(pid, SIGKILL);
    ::waitpid(-1, nullptr, __WALL);
  }
}

}  // namespace drover::runner
