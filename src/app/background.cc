#include "app/background.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <thread>

#include "app/config_file.h"
#include "app/home_lock.h"
#include "app/server.h"
#include "base/text.h"
#include "client/client.h"
#include "os/account.h"
#include "os/cgroup_layout.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover::app {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration patience = 2min;
constexpr Duration poll_interval = 5ms;
constexpr std::int64_t largest_server_log = 16 << 20;

client::Client client_of(const Home& home) {
  return client::Client({.socket = home.socket()});
}

void print(std::string_view text) {
  (void)os::write_all(STDOUT_FILENO, text);
}

/// Starts a program in a session of its own, with its output on `log`.
Result<pid_t> start_detached(std::vector<std::string> arguments, const Home& home, int log) {
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child > 0) return child;
  ::setsid();
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  ::dup2(log, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  os::close_all_but({});
  os::reset_signals();
  ::setenv("DROVER_HOME", home.root().c_str(), 1);
  ::setenv(any_port_variable, "1", 1);
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  if (::chdir("/") == 0) ::execvp(pointers[0], pointers.data());
  std::perror(pointers[0]);
  ::_exit(127);
}

/// The words that run a command in a delegated cgroup of its own, if limits need one and systemd
/// will give it.
std::vector<std::string> systemd_scope(const Home& home, int log) {
  // Prepared here, since once the server runs it is no longer alone in this cgroup.
  if (os::find_cgroup_parents(true).memory || !os::exists("/run/systemd/system")) return {};
  std::vector<std::string> words{"systemd-run", "--scope", "--quiet", "--property=Delegate=yes",
                                 "--property=TasksMax=infinity"};
  if (::geteuid() != 0) {
    // Without lingering, systemd would end the scope and every workload in it at log-out.
    const auto account = os::Accounts().of_uid(::geteuid());
    if (!account || !os::exists("/var/lib/systemd/linger/" + account->name)) return {};
    words.emplace_back("--user");
  }
  std::vector<std::string> trial = words;
  trial.emplace_back("true");
  int status = -1;
  if (const auto child = start_detached(trial, home, log)) ::waitpid(*child, &status, 0);
  return status == 0 ? words : std::vector<std::string>{};
}

Result<Fd> open_server_log(const Home& home) {
  const auto open = [&] {
    return os::open_file(home.server_log(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW);
  };
  Fd log = TRY(open());
  if (TRY(os::size_of(log.get())) < largest_server_log) return log;
  ::rename(home.server_log().c_str(), (home.server_log() + ".old").c_str());
  return open();
}

Result<client::Reply<ServerStatus>> start_server(const Home& home,
                                                 const cli::ServerOptions& options) {
  TRY(prepare_home(home));
  const ConfigFile config(home, options.config);
  TRY(config.read());
  const Fd log = TRY(open_server_log(home));

  std::array<char, 4096> self{};
  if (::readlink("/proc/self/exe", self.data(), self.size() - 1) < 0)
    return fail_errno("cannot find drover");
  std::vector<std::string> arguments = systemd_scope(home, log.get());
  arguments.insert(arguments.end(), {self.data(), "server"});
  if (!options.config.empty()) arguments.insert(arguments.end(), {"--config", config.path()});
  if (!options.listen.empty()) arguments.insert(arguments.end(), {"--listen", options.listen});
  const std::int64_t log_start = TRY(os::size_of(log.get()));
  const pid_t child = TRY(start_detached(arguments, home, log.get()));

  for (const auto deadline = Clock::now() + patience; Clock::now() < deadline;) {
    const bool has_ended = ::waitpid(child, nullptr, WNOHANG) == child;
    if (auto status = client_of(home).status()) {
      // If another `up` has won, this one's server must not wait to take the home after it.
      if (!has_ended && status->value.pid != child && ::kill(child, SIGKILL) == 0) {
        ::waitpid(child, nullptr, 0);
      }
      return status;
    }
    if (has_ended) {
      const std::string said = TRY(os::read_at(log.get(), log_start, 8192));
      (void)os::write_all(STDERR_FILENO, said);
      return fail(ErrorCode::Unavailable, "the server did not start",
                  said.empty() ? "run `drover server` to see why; the disk may be full" : "");
    }
    std::this_thread::sleep_for(poll_interval);
  }
  return fail(ErrorCode::Unavailable, "the server has started, but does not answer",
              "see " + home.server_log());
}

}  // namespace

Result<> up(const cli::ServerOptions& options, bool json) {
  const Home home = TRY(Home::of_this_account());
  auto status = client_of(home).status();
  const bool was_running = status.has_value();
  if (!was_running) status = TRY(start_server(home, options));
  const ServerStatus& server = status->value;

  std::vector<std::string> warnings = server.warnings;
  if (was_running && !(options.config.empty() && options.listen.empty())) {
    warnings.emplace_back(
        "the running server keeps its own options; `drover down` first to change them");
  }
  for (const std::string& warning : warnings) {
    (void)os::write_all(STDERR_FILENO, formatted("warning: {}\n", printable(warning)));
  }
  if (json) {
    print(formatted("{}\n", trim(status->json)));
    return {};
  }
  print(formatted("Drover is {}running at {} (pid {}), with its home in {}\n",
                  was_running ? "already " : "", server.url, server.pid, printable(server.home)));
  // The server is up even if it cannot store a link, as on a full disk.
  if (const auto made = client_of(home).create_sign_in_link()) {
    print(formatted(
        "Open the console with this one-time link; `drover console` makes another:\n  {}\n",
        printable(made->value.link)));
  }
  return {};
}

Result<> down() {
  const Home home = TRY(Home::of_this_account());
  const auto status = client_of(home).status();
  Result<> asked = client_of(home).shut_down();
  if (!asked && asked.error().code == ErrorCode::Forbidden) return asked;
  if (!asked && !HomeLock::is_held(home)) {
    print(formatted("No server is running on this host with its home in {}\n",
                    printable(home.root())));
    return {};
  }
  for (const auto deadline = Clock::now() + (asked ? patience : 5s); HomeLock::is_held(home);) {
    if (Clock::now() > deadline) {
      return fail(
          ErrorCode::Unavailable, "the server has not stopped",
          formatted("{} names its host and pid; killing it there loses nothing", home.lock()));
    }
    std::this_thread::sleep_for(poll_interval);
  }
  // It lets go of the home a moment before its process ends.
  for (const auto deadline = Clock::now() + 5s;
       status && os::is_running(status->value.pid) && Clock::now() < deadline;) {
    std::this_thread::sleep_for(poll_interval);
  }
  print("Drover has stopped. Workloads that were running go on.\n");
  return {};
}

}  // namespace drover::app
