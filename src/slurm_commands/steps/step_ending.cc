// What ends a step before its tasks end by themselves.

#include <sys/wait.h>

#include "slurm_commands/steps/step.h"
#include "slurm_commands/steps/task.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands::steps {
namespace {

/// Between TERM and KILL, as Slurm's KillWait.
constexpr Duration kill_wait = 30s;

/// A TERM from another process of the job, such as a shell's trap, may be the first that this one
/// hears of a stop. The tasks must then have their grace period.
constexpr Duration time_to_hear_of_stop = 300ms;

/// A pod that is not stopped with the others by then gets its TERM from srun.
constexpr Duration time_for_all_to_stop = 5s;

/// How long an aborted srun waits for a reader of its output.
constexpr Duration time_to_read = 2s;

}  // namespace

void Step::on_ending(std::size_t node, const Ending& ending) {
  states_.note(ending);
  const bool has_failed = ending.wait_status != 0;
  if (has_failed && !(was_aborted_ && WIFSIGNALED(ending.wait_status))) {
    say(formatted("error: {}: {}: {}", plan_.layout.nodes[node].node, name_tasks(ending.ranks),
                  describe_ending(ending.wait_status)));
  }
  if (is_ending_) return;
  if (settings_.wait_after_first) schedule(Due::impatience, *settings_.wait_after_first);
  // The rest of an MPI world would wait for ever.
  const bool strands_others = ending.deserted && plan_.layout.node_of_task.size() > 1;
  if (has_failed && (settings_.ends_on_failure || strands_others)) {
    fatal_status_ = ending.wait_status;
    inform("launch/slurm: _step_signal: Terminating StepId=" + plan_.step);
    announce_end();
    terminate();
  }
}

void Step::on_node_gone(std::size_t node) {
  const std::vector<int> lost = states_.running_among(plan_.layout.tasks_on(node));
  if (lost.empty()) return;
  states_.note({lost, W_EXITCODE(0, SIGKILL)});
  say(formatted("error: {}: {}: Killed", plan_.layout.nodes[node].node, name_tasks(lost)));
  if (is_stopping_) return;
  say("hint: " + nodes_[node].link->last_words());
  terminate();
}

void Step::on_mpi_abort(const PmixMessage& message) {
  if (is_ending_) return;
  forced_status_ = W_EXITCODE(std::max(1, message.status & 0xff), 0);
  say(formatted("error: {} aborted the MPI world with code {}", name_tasks(message.ranks),
                message.status));
  announce_abort();
  announce_end();
  terminate();
}

void Step::on_stopping() {
  if (std::exchange(is_stopping_, true)) return;
  cause_ = cause_.value_or(Reason::Cancelled);
  is_ending_ = true;
  due_.clear();
  announce_abort();
  announce_end();
  schedule(Due::follow_stop, time_for_all_to_stop);
}

void Step::on_order(int number) {
  if (number != SIGKILL) return signal_tasks(number);
  cause_ = cause_.value_or(Reason::Cancelled);
  announce_abort();
  announce_end();
  kill();
}

void Step::on_signal(const os::HeldSignals::Arrival& signal) {
  if (signal.number == SIGWINCH) {
    if (raw_mode_) {
      const auto first = static_cast<std::size_t>(plan_.layout.node_of_task[0]);
      nodes_[first].link->send(frame::resize, to_json(os::terminal_size()));
    }
    return;
  }
  // A runner signals the tasks itself, but for what it queues for the job's command alone.
  if (signal.number == SIGPIPE || (!signal.value && job_.is_runner(signal.sender))) return;
  switch (signal.number) {
    case SIGINT: return on_interrupt();
    case SIGQUIT: inform("Quit"); return abort();
    case SIGHUP:
    case SIGTERM:
      if (!is_stopping_) schedule(Due::abort, time_to_hear_of_stop);
      return;
    default: signal_tasks(signal.number);
  }
}

void Step::on_interrupt() {
  if (was_aborted_ || settings_.given.has("quit-on-interrupt")) return abort();
  const bool is_second = interrupted_at_ && Clock::now() - *interrupted_at_ < 1s;
  interrupted_at_ = Clock::now();
  if (!is_second && !settings_.given.has("disable-status")) {
    inform("interrupt (one more within 1 sec to abort)");
    return show_states();
  }
  inform("sending Ctrl-C to StepId=" + plan_.step);
  signal_tasks(SIGINT);
  if (!is_second) return;
  was_aborted_ = is_ending_ = true;
  cause_ = Reason::Cancelled;
  announce_abort();
  schedule(Due::kill, kill_wait);
}

void Step::on_due(Due what) {
  switch (what) {
    case Due::abort: return abort();
    case Due::follow_stop: return tell_all(frame::terminate);
    case Due::kill: return kill();
    case Due::discard:
      streams_.discard();
      if (has_live_nodes()) schedule(Due::discard, 10ms);
      return;
    case Due::time_limit:
      cause_ = Reason::TimeLimit;
      announce_end(" DUE TO TIME LIMIT");
      announce_abort();
      return terminate();
    case Due::impatience:
      inform(formatted("First task exited {}s ago", settings_.wait_after_first.value_or(0s) / 1s));
      show_states();
      inform("launch/slurm: _step_signal: Terminating StepId=" + plan_.step);
      announce_end();
      announce_abort();
      return kill();
  }
}

void Step::announce_end(std::string_view why) {
  if (std::exchange(has_announced_end_, true)) return;
  const std::string& node = plan_.layout.nodes[0].node;
  std::string line =
      supervisor_error(node, formatted("*** STEP {} ON {} CANCELLED AT {}{} ***", plan_.step, node,
                                       moment_text(now(), "standard", now()), why));
  if (raw_mode_) line.insert(line.size() - 1, "\r");
  streams_.write(frame::error_output, std::move(line));
}

void Step::announce_abort() {
  if (std::exchange(has_announced_abort_, true)) return;
  inform(formatted("Job step aborted: Waiting up to {} seconds for job step to finish.",
                   (kill_wait + time_to_read) / 1s));
}

void Step::show_states() {
  for (const std::string& line : states_.summary())
    inform(formatted("StepId={} {}", plan_.step, line));
}

void Step::terminate() {
  is_ending_ = true;
  if (is_stopping_) return;
  tell_all(frame::terminate);
  schedule(Due::kill, kill_wait);
}

void Step::kill() {
  is_ending_ = true;
  signal_tasks(SIGKILL);
}

void Step::abort() {
  was_aborted_ = true;
  cause_ = Reason::Cancelled;
  inform("forcing job termination");
  announce_abort();
  announce_end();
  kill();
  schedule(Due::discard, time_to_read);
}

}  // namespace drover::slurm_commands::steps
