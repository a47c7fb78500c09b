#include "client/ssh/master.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"

namespace drover::client::ssh {
namespace {

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words destination_of(const SshTarget& target) {
  Words words;
  if (!target.user.empty()) words = {"-l", target.user};
  if (!target.port.empty()) words = words + Words{"-p", target.port};
  return words + Words{"--", target.host};
}

/// A value from the output of `ssh -G`.
std::string_view setting_in(std::string_view settings, std::string_view name) {
  for (const std::string_view line : split(settings, '\n')) {
    if (line.starts_with(formatted("{} ", name))) return line.substr(name.size() + 1);
  }
  return {};
}

bool is_off(std::string_view value) {
  return value.empty() || value == "no" || value == "false" || value == "none";
}

Result<> start_master(const SshTarget& target, Words options, bool aloud) {
  const Fd terminal = open_terminal();
  // With nobody to ask, ssh would try empty passwords, and a centre may lock the account for that.
  const bool can_ask = terminal || std::getenv("SSH_ASKPASS") != nullptr;
  if (!can_ask) options = options + Words{"-o", "BatchMode=yes"};
  const Finished ssh =
      TRY(run_ssh(options + Words{"-f", "-N"} + destination_of(target), terminal, aloud));
  if (ssh.status == 0) return {};
  const bool was_refused = ssh.prompted || is_refusal(ssh.errors);
  Words by_hand = destination_of(target);
  std::erase(by_hand, "--");
  return fail(was_refused ? ErrorCode::Unauthenticated : ErrorCode::Unavailable,
              formatted("ssh cannot {} {}{}", was_refused ? "sign in to" : "connect to",
                        target.host, last_words(ssh.errors)),
              was_refused && !terminal
                  ? "there is no terminal for ssh to ask on: run `drover status` on one, and "
                    "later commands will share its connection"
                  : formatted("check that `ssh {}` works", join(by_hand, " ")));
}

}  // namespace

Result<Words> ensure_master(const SshTarget& target, const std::string& own_socket, bool aloud) {
  const Words destination = destination_of(target);
  // What the settings may add for a person's shell has no place here.
  const Words plain{"-o", "RemoteCommand=none",    "-o", "ClearAllForwardings=yes",
                    "-o", "PermitLocalCommand=no", "-T"};
  const Words ours = plain + Words{"-S", own_socket};
  const auto is_running = [&](const Words& options) -> Result<bool> {
    return TRY(run_ssh(options + Words{"-O", "check"} + destination)).status == 0;
  };
  // If the master has gone by then, or has no session to spare, ssh connects by itself.
  const Words as_client = Words{"-a", "-x", "-o", "ControlMaster=no", "-o", "BatchMode=yes"};
  if (TRY(is_running(ours))) return ours + as_client + destination;

  const std::string settings = TRY(run_ssh(Words{"-G"} + destination)).output;
  const bool has_path = !is_off(setting_in(settings, "controlpath"));
  if (has_path && TRY(is_running(plain))) return plain + as_client + destination;

  const bool keeps_own = has_path && !is_off(setting_in(settings, "controlmaster")) &&
                         !is_off(setting_in(settings, "controlpersist"));
  Words options = keeps_own ? plain : ours + Words{"-o", "ControlPersist=8h"};
  // Otherwise a laptop that wakes on another network would wait on a dead connection.
  if (setting_in(settings, "serveraliveinterval") == "0") {
    options = options + Words{"-o", "ServerAliveInterval=15"};
  }
  TRY(start_master(target, options + Words{"-o", "ControlMaster=auto"}, aloud));
  return (keeps_own ? plain : ours) + as_client + destination;
}

bool stop_master(const std::string& socket) {
  const auto ssh = run_ssh({"-F", "/dev/null", "-S", socket, "-O", "exit", "--", "localhost"});
  return ssh && ssh->status == 0;
}

bool is_refusal(std::string_view messages) {
  constexpr std::array signs{"Permission denied", "Host key verification failed",
                             "Too many authentication failures"};
  return std::ranges::any_of(
      signs, [&](const char* sign) { return messages.find(sign) != std::string_view::npos; });
}

std::string last_words(std::string_view messages) {
  constexpr std::size_t most_lines = 3;
  Words lines;
  for (const std::string_view line : split(messages, '\n')) {
    if (trim(line).empty()) continue;
    if (lines.size() == most_lines) lines.erase(lines.begin());
    lines.push_back(printable(trim(line).substr(0, 300)));
  }
  return lines.empty() ? "" : ": " + join(lines, "; ");
}

}  // namespace drover::client::ssh
