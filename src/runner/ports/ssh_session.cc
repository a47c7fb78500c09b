// The runner as an SSH session's shell, and as the programs that file transfer needs.

#include <sys/stat.h>

#include <cstdlib>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/child.h"
#include "runner/ports/file_transfer.h"
#include "runner/ports/services.h"
#include "runner/ports/ssh_plan.h"
#include "runner/tool.h"

namespace drover::runner::ports {
namespace {

constexpr int ssh_failure = 255;

/// The old protocol runs `scp` at the far end, which few images have.
std::string with_own_scp(std::string_view command, std::string_view runner) {
  return formatted("command -v scp >/dev/null || scp() {{ {} {} \"$@\"; }}; {}", runner, scp_option,
                   command);
}

/// What sshd's variables ask for.
containers::Program program_asked_for(const SshPlan& plan) {
  containers::Program program;
  const char* given = std::getenv("SSH_ORIGINAL_COMMAND");
  const std::string_view command = given == nullptr ? "" : given;
  if (trim(command) == sftp_subsystem) {
    program.arguments = {"/proc/self/exe", std::string(sftp_option)};
  } else if (command.starts_with("scp ")) {
    program.text = with_own_scp(command, plan.container.empty() ? plan.runner : "/proc/$PPID/exe");
    if (plan.container.empty()) program.arguments = {"/bin/sh", "-c", program.text};
  } else {
    program.text = command;
  }
  if (const char* term = std::getenv("TERM")) set_variable(program.environment, "TERM", term);
  return program;
}

Result<int> run_session(const std::string& plan_file) {
  SshPlan plan = TRY(os::read_file(plan_file).and_then(from_own_json<SshPlan>));
  containers::Program program = program_asked_for(plan);
  if (!plan.container.empty()) {
    return run_in_container(plan, std::move(program));
  }
  ::umask(static_cast<mode_t>(plan.umask));
  if (const auto term = value_in(program.environment, "TERM")) {
    set_variable(plan.environment, "TERM", *term);
  }
  if (program.arguments.empty()) {
    program.arguments = {plan.shell};
    // Taking itself for a remote shell, bash would read ~/.bashrc, whose output spoils a transfer.
    if (plan.shell.ends_with("/bash") && !program.text.empty()) {
      program.arguments.emplace_back("--norc");
    }
    if (!program.text.empty())
      program.arguments.insert(program.arguments.end(), {"-c", program.text});
  }
  return fail(ErrorCode::Unavailable,
              exec_program(std::move(program.arguments), std::move(plan.environment)).message);
}

std::optional<Result<int>> play(const std::vector<std::string>& words) {
  if (words.size() < 2) return std::nullopt;
  if (words[1] == sftp_option) return serve_sftp();
  if (words[1] == scp_option) return serve_scp({words.begin() + 2, words.end()});
  if (words.size() != 3) return std::nullopt;
  if (words[1] == keeper_option) return from_own_json<SshPlan>(words[2]).and_then(keep_ssh_server);
  if (words[1] != "-c" || !words[2].starts_with(session_prefix)) return std::nullopt;
  return run_session(words[2].substr(session_prefix.size()));
}

}  // namespace

std::optional<int> run_in_ssh_session(const std::vector<std::string>& words) {
  const std::optional<Result<int>> status = play(words);
  if (!status) return std::nullopt;
  if (*status) return **status;
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", status->error().message));
  return ssh_failure;
}

}  // namespace drover::runner::ports
