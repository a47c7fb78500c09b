#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "base/text.h"
#include "model/signal_names.h"
#include "slurm_commands/steps/allocation.h"
#include "slurm_commands/steps/command_line.h"
#include "slurm_commands/steps/variables.h"

namespace drover::slurm_commands {
namespace {

using namespace steps;

constexpr Messages messages("salloc");
constexpr int retry_interval_ms = 1000;

/// What only a process on one of the nodes has.
constexpr std::string_view of_a_node =
    "SLURMD_NODENAME SLURM_CPUS_ON_NODE SLURM_GPUS_ON_NODE SLURM_GTIDS SLURM_JOB_GID "
    "SLURM_JOB_GPUS "
    "SLURM_JOB_UID SLURM_JOB_USER SLURM_LOCALID SLURM_NODEID SLURM_PRIO_PROCESS SLURM_PROCID "
    "SLURM_TASK_PID SLURM_TOPOLOGY_ADDR SLURM_TOPOLOGY_ADDR_PATTERN";

Environment variables_for_command(const Job& job) {
  Environment variables = formats::own_environment();
  adopt_variables(job.variables(), variables);
  for (const std::string_view name : split(of_a_node, ' ')) variables.erase(std::string(name));
  if (job.is_near()) {
    add_commands_to_path(text_of(job.variables(), "DROVER_HOME"), variables);
  } else {
    variables.erase("DROVER_JOB_DIR");
  }
  return variables;
}

/// The user's command while it has the allocation.
class Session {
 public:
  Session(const Arguments& given, Allocation& allocation, Job job, os::HeldSignals& signals)
      : given_(given), allocation_(allocation), job_(std::move(job)), signals_(signals) {}

  Result<int> run(std::optional<int> signal_if_revoked) {
    signal_if_revoked_ = signal_if_revoked;
    TRY(start());
    int status = 0;
    while (::waitpid(command_, &status, WNOHANG) == 0) turn();
    job_.keeper().exchange();
    hear_keeper();
    if (!is_revoked_ && job_.keeper().has_ended()) reconnect();
    if (!is_revoked_) {
      inform("Relinquishing job allocation " + allocation_.id());
      allocation_.release(job_, status);
    }
    return WIFSIGNALED(status) ? 1 : WEXITSTATUS(status);
  }

 private:
  void inform(std::string_view text) const {
    if (!given_.has("quiet")) messages.say(text);
  }

  Result<> start() {
    const Environment variables = variables_for_command(job_);
    Words command = given_.operands;
    if (command.empty())
      command = {variables.contains("SHELL") ? variables.at("SHELL") : "/bin/sh"};
    command_ = ::fork();
    if (command_ < 0) return fail_errno("cannot start a process");
    if (command_ > 0) return {};
    signals_.let_through();
    const std::string directory = given_.value("chdir").value_or(".");
    if (::chdir(directory.c_str()) != 0) {
      messages.error(fail_errno(formatted("chdir({})", directory)).value());
    } else if (const int reason = execute(command, variables); reason == ENOENT) {
      messages.error(formatted("_fork_command: Unable to find command \"{}\"", command[0]));
    } else {
      messages.error(formatted("_fork_command: Unable to exec command \"{}\"", command[0]));
      messages.hint(std::generic_category().message(reason));
    }
    ::_exit(1);
  }

  void turn() {
    Link& keeper = job_.keeper();
    const bool is_cut_off = keeper.has_ended() && !is_revoked_;
    std::array watched{pollfd{signals_.fd(), POLLIN, 0}, keeper.watched()};
    ::poll(watched.data(), watched.size(), is_cut_off ? retry_interval_ms : -1);
    keeper.exchange();
    hear_keeper();
    // The terminal sends the others to the command itself.
    while (const auto signal = signals_.take()) {
      if (signal->number == SIGTERM || signal->number == SIGHUP) ::kill(command_, signal->number);
    }
    if (is_cut_off) reconnect();
  }

  void hear_keeper() {
    while (const auto news = job_.keeper().next()) {
      if (news->channel == frame::stopping) revoke();
    }
  }

  /// From another machine, the keeper is lost with every restart of the server.
  void reconnect() {
    Result<Job> again = allocation_.tether();
    if (again) {
      job_ = std::move(*again);
    } else if (again.error().code != ErrorCode::Unavailable) {
      revoke();
    }
  }

  void revoke() {
    if (std::exchange(is_revoked_, true)) return;
    allocation_.note_revocation();
    inform(formatted("Job allocation {} has been revoked.", allocation_.id()));
    if (signal_if_revoked_) ::kill(command_, *signal_if_revoked_);
  }

  const Arguments& given_;
  Allocation& allocation_;
  Job job_;
  os::HeldSignals& signals_;
  std::optional<int> signal_if_revoked_;
  pid_t command_ = 0;
  bool is_revoked_ = false;
};

Result<std::optional<int>> kill_signal_of(const Arguments& given) {
  if (!given.has("kill-command")) return std::nullopt;
  return TRY(
      parse_signal(given.value("kill-command").value_or(given.operands.empty() ? "HUP" : "TERM")));
}

/// False if it never starts.
Result<bool> await_grant(const Arguments& given, Allocation& allocation, os::HeldSignals& signals,
                         std::optional<Duration> patience) {
  const auto inform = [&](std::string_view text) {
    if (!given.has("quiet")) messages.say(text);
  };
  const std::string& id = allocation.id();
  bool was_queued = false;
  const auto start = TRY(allocation.await_start(signals, patience, [&](const auto& report) {
    was_queued = true;
    if (report.reason == Reason::Held) inform("Job is in held state, pending scheduler release");
    inform("Pending job allocation " + id);
    inform(formatted("job {} queued and waiting for resources", id));
  }));
  if (start == Allocation::Start::too_late) {
    return fail(ErrorCode::Conflict, "Requested nodes are busy", allocation.last_message());
  }
  if (start != Allocation::Start::running) {
    inform(formatted("Job allocation {} has been revoked.", id));
    if (start == Allocation::Start::interrupted) inform("Job aborted due to signal");
    if (start == Allocation::Start::revoked) messages.hint(allocation.last_message());
    return false;
  }
  if (was_queued) inform(formatted("job {} has been allocated resources", id));
  inform("Granted job allocation " + id);
  return true;
}

Result<int> allocate(const Arguments& given, JobDraft& draft) {
  const bool has_command = !given.has("no-shell");
  if (!has_command && !given.operands.empty()) {
    return fail(ErrorCode::Invalid, "--no-shell runs no command", "leave out one of the two");
  }
  const auto patience = TRY(patience_of(given));
  const auto kill_signal = TRY(kill_signal_of(given));
  TRY(Allocation::draft(given, has_command ? "interactive" : "no-shell", has_command, draft));
  (void)std::signal(SIGCHLD, SIG_DFL);
  os::HeldSignals signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD};
  client::Client client = TRY(prepare_job(draft, messages));
  Allocation allocation(client, TRY(submit_job(client, draft, messages))->id);
  if (!TRY(await_grant(given, allocation, signals, patience))) return 1;
  if (has_command)
    return Session(given, allocation, TRY(allocation.tether()), signals).run(kill_signal);
  allocation.leave();
  return 0;
}

}  // namespace

int salloc(const Words& words) {
  const std::vector<Option> table = option_table("salloc");
  const std::optional<Arguments> typed = read_arguments("salloc", table, words, Operands::last);
  if (!typed) return bad_syntax;
  if (typed->has("version")) return print_version();
  if (typed->has("help") || typed->has("usage")) {
    print(help_for("salloc [OPTIONS...] [command [args...]]", table));
    return 0;
  }
  const Arguments given = with_variables("salloc", *typed, formats::own_environment(), true);
  warn_of_idle_options(given, true, messages);
  JobDraft draft;
  const Result<int> status = allocate(given, draft);
  if (status) return *status;
  return refuse_job(status.error(), draft, messages, "error: Job submit/allocate failed: ");
}

}  // namespace drover::slurm_commands
