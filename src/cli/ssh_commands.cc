#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/remote_command.h"
#include "client/client.h"
#include "client/pod_access.h"
#include "client/saved_login.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover::cli {
namespace {

using client::PodTarget;
using Words = std::vector<std::string>;

/// Drover has checked both ends by the time that ssh speaks, and the host key is a new one each
/// time. The rest is here so that what a person has set for all hosts does not apply.
constexpr std::string_view ssh_settings[] = {
    "User drover",
    "StrictHostKeyChecking no",
    "UserKnownHostsFile /dev/null",
    "GlobalKnownHostsFile /dev/null",
    "HostKeyAlgorithms ecdsa-sha2-nistp256",
    "VerifyHostKeyDNS no",
    "CanonicalizeHostname no",
    "ProxyUseFdpass no",
    "ControlMaster no",
    "ControlPath none",
    "RemoteCommand none",
    "ForwardAgent no",
    "ForwardX11 no",
    "LogLevel ERROR",
};

struct SshHost {
  std::string host;
  std::string workload;
  std::string config;
};
DROVER_RECORD(SshHost, (), host, workload, config)

struct SshHostList {
  std::vector<SshHost> hosts;
  std::int64_t total = 0;
};
DROVER_RECORD(SshHostList, (), hosts, total)

std::string absolute(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

/// Whether it means the same in a host's name, in a pattern and on a command line.
bool is_plain(std::string_view name) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789-_.";
  return !name.empty() && name[0] != '-' &&
         to_lower(name).find_first_not_of(letters) == std::string::npos;
}

/// Arguments for `env` that lead to this server from any surroundings, given DROVER_TOKEN if that
/// was needed here.
Words surroundings_for(const client::Address& server) {
  Words words{"env"};
  if (!variable("DROVER_URL").empty()) {
    words.push_back("DROVER_URL=" + variable("DROVER_URL"));
  } else if (!server.socket.empty()) {
    words.insert(words.end(),
                 {"DROVER_URL=", "DROVER_HOME=" + absolute(os::parent_of(server.socket))});
  } else {
    const std::string root = os::parent_of(os::parent_of(client::SavedLogin::path()));
    words.insert(words.end(), {"DROVER_URL=", "DROVER_HOME=", "XDG_CONFIG_HOME=" + root});
  }
  if (!server.ca_file.empty()) words.push_back("DROVER_CA_FILE=" + server.ca_file);
  if (const std::string program = variable("DROVER_REMOTE_PROGRAM"); !program.empty()) {
    words.push_back("DROVER_REMOTE_PROGRAM=" + program);
  }
  return words;
}

std::string command_line(Words words) {
  for (std::string& word : words) word = shell_quote(word);
  return join(words, " ");
}

/// As lines of ssh's configuration.
Result<Words> settings_for(const client::Address& server, const PodTarget& target) {
  std::error_code error;
  const std::string program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return fail_errno("cannot find this program", error.value());
  Words words = surroundings_for(server);
  words.insert(words.end(), {program, "ssh", "--stdio", target.workload});
  if (!target.pod.empty()) words.push_back("--pod=" + target.pod);
  if (!target.container.empty()) words.push_back("--container=" + target.container);
  std::string proxy = "ProxyCommand ";
  for (const char c : command_line(std::move(words))) {
    if (c == '\n' || c == '\r') {
      return fail(ErrorCode::Invalid, "ssh cannot take a line break after " + quote(proxy),
                  "use a name or a path without one");
    }
    proxy.append(c == '%' ? 2 : 1, c);
  }
  Words lines{std::move(proxy)};
  lines.insert(lines.end(), std::begin(ssh_settings), std::end(ssh_settings));
  return lines;
}

std::string host_name(const PodTarget& target) {
  std::string host = "drover";
  for (const std::string& part : {target.workload, target.pod, target.container}) {
    if (is_plain(part)) host.append("-").append(part);
  }
  return host;
}

PodTarget target_in(const Invocation& invocation, std::string workload) {
  return {std::move(workload), invocation.value("--pod"), invocation.value("--container")};
}

Result<client::Client> connect_if_allowed() {
  auto [address, connection] = TRY(client::find_server());
  client::Transport transport(address, std::move(connection));
  TRY(client::check_allows_ssh(transport));
  return client::Client(address);
}

Result<int> carry_standard_streams(const Invocation& invocation) {
  auto [address, connection] = TRY(client::find_server());
  client::Transport transport(address, std::move(connection));
  const auto channel =
      TRY(client::open_ssh(transport, target_in(invocation, invocation.operands[0])));
  return run_remote_command(*channel, {});
}

Result<int> ssh(Invocation& invocation) {
  if (invocation.is_on("--stdio")) return carry_standard_streams(invocation);
  client::Client client = TRY(connect_if_allowed());
  const auto workload = TRY(client.get(invocation.operands[0]));
  const PodTarget target = target_in(invocation, client::reference_to(workload.value));
  Words words{"ssh", "-F", "/dev/null"};
  for (const std::string& line : TRY(settings_for(client.address(), target))) {
    words.insert(words.end(), {"-o", line});
  }
  for (const std::string& option : invocation.values("--option")) {
    words.insert(words.end(), {"-o", option});
  }
  if (invocation.is_on("--tty")) words.emplace_back("-tt");
  words.insert(words.end(), {"--", host_name(target)});
  if (!invocation.argument_vector.empty())
    words.push_back(command_line(invocation.argument_vector));
  ::setenv("SHELL", "/bin/sh", 1);  // It runs the ProxyCommand.
  ::execvp("ssh", os::pointers_to(words).data());
  return fail(ErrorCode::Unavailable, fail_errno("cannot run ssh").value().message,
              "install OpenSSH's client, or use `drover shell`");
}

/// A name where that can be a host's, since it goes on to mean the next workload that has it.
Result<Words> workloads_for_config(client::Client& client, const Words& asked) {
  Words references;
  for (const std::string& given : asked) {
    const auto workload = TRY(client.get(given));
    references.push_back(is_plain(given) ? given : client::reference_to(workload.value));
  }
  if (!asked.empty()) return references;
  const std::string user = TRY(client.status())->user;
  for (const char* phase : {"phase==Running", "phase==Debugging"}) {
    client::ListQuery query{.page = {client::largest_page}};
    query.filters = {phase, "user==" + user};
    const auto list = TRY(client.list(query));
    for (const WorkloadReport& workload : list->workloads) {
      if (!workload.runs) references.push_back(client::reference_to(workload));
    }
  }
  return references;
}

Result<int> ssh_config(Invocation& invocation) {
  client::Client client = TRY(connect_if_allowed());
  SshHostList report;
  Words blocks;
  for (const std::string& workload : TRY(workloads_for_config(client, invocation.operands))) {
    const PodTarget target = target_in(invocation, workload);
    const Words lines = TRY(settings_for(client.address(), target));
    blocks.push_back(formatted("Host {}\n  {}\n", host_name(target), join(lines, "\n  ")));
    report.hosts.push_back({host_name(target), workload, blocks.back()});
  }
  report.total = std::ssize(report.hosts);
  if (blocks.empty()) note("None of your workloads is running. Name one to get its entry now.");
  if (!variable("DROVER_URL").empty() && !client.address().token.empty()) {
    note("This holds no token, so ssh needs DROVER_TOKEN in its environment.");
  }
  return done(invocation.json() ? print_line(to_json(report)) : print(join(blocks, "\n")));
}

}  // namespace

std::vector<Command> ssh_commands() {
  const Flag pod{"--pod", "POD", "That pod, by name or rank, rather than the first"};
  const Flag container{"--container", "NAME", "That container, rather than the main one"};
  return {
      {.name = "ssh",
       .usage = "W [flags] [-- COMMAND...]",
       .summary = "Run OpenSSH's client against a running workload",
       .details = "It needs no key and no open port, but the server must have ssh.enabled. Exits "
                  "with the command's status, or 255 if the pod cannot be entered.",
       .examples = {"drover ssh 12", "drover ssh 12 -- nvidia-smi"},
       .flags = {pod,
                 container,
                 {"--tty", "", "Give the command a terminal", 't'},
                 {"--option", "KEY=VALUE", "A setting for ssh; repeatable", 'o'},
                 {"--stdio", "", "Be ssh's ProxyCommand, rather than run ssh"}},
       .least_operands = 1,
       .most_operands = 1,
       .takes_argument_vector = true,
       .run = ssh},
      {.name = "ssh-config",
       .usage = "[W...] [flags]",
       .summary = "Print entries for ssh, scp, rsync and editors",
       .details = "Each workload is the host drover-W. With none, it prints those of yours that "
                  "run. Save the output, and name it in an Include at the top of ~/.ssh/config.",
       .examples = {"drover ssh-config", "drover ssh-config notebook 12"},
       .flags = {pod, container},
       .most_operands = any_number,
       .run = ssh_config},
  };
}

}  // namespace drover::cli
