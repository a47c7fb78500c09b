#include "cli/commands.h"
#include "cli/display.h"
#include "cli/following.h"
#include "cli/sweep_progress.h"
#include "client/refusal.h"
#include "model/signal_names.h"

namespace drover::cli {
namespace {

using client::Client;
using client::WorkloadReply;

constexpr int timed_out = 124;

Result<> print_outcome(const Invocation& invocation, const WorkloadReply& workload) {
  show_warnings(workload->warnings);
  if (invocation.json()) return print_line(workload.json);
  const Cell phase = workload->deleted_at ? "Deleted" : phase_cell(workload->phase);
  return print_line(formatted("{} {}", client::reference_to(workload.value),
                              styled(phase.text, phase.style, Channel::output)));
}

/// Reports what became of one workload among several, whose failure does not end the command.
Result<bool> report(const Invocation& invocation, const Result<WorkloadReply>& outcome) {
  if (outcome) {
    TRY(print_outcome(invocation, *outcome));
    return true;
  }
  report_error(outcome.error());
  if (invocation.json()) TRY(print_line(client::error_json(outcome.error())));
  return false;
}

using Action = std::function<Result<WorkloadReply>(Client&, const std::string& workload,
                                                   const std::string& key)>;

Result<int> act_on_each(Invocation& invocation, const Action& action) {
  if (invocation.has("--idempotency-key") && invocation.operands.size() > 1) {
    return invocation.misuse("--idempotency-key is for one request", "name one workload");
  }
  auto client = TRY(Client::connect());
  int status = 0;
  for (const std::string& workload : invocation.operands) {
    const auto outcome = action(client, workload, invocation.value("--idempotency-key"));
    if (!TRY(report(invocation, outcome))) status = 1;
  }
  return status;
}

Result<int> stop(Invocation& invocation) {
  return act_on_each(invocation, [](Client& client, const std::string& workload,
                                    const std::string&) { return client.stop(workload); });
}

Result<int> resume(Invocation& invocation) {
  return act_on_each(invocation,
                     invocation.is_on("--failed") ? &Client::resume_failed : &Client::resume);
}

Result<int> restart(Invocation& invocation) {
  return act_on_each(invocation, &Client::restart);
}

Result<int> hold(Invocation& invocation) {
  return act_on_each(invocation, [](Client& client, const std::string& workload,
                                    const std::string&) { return client.hold(workload); });
}

Result<int> release(Invocation& invocation) {
  return act_on_each(invocation, [](Client& client, const std::string& workload,
                                    const std::string&) { return client.release(workload); });
}

Result<int> signal(Invocation& invocation) {
  const std::string& name = invocation.operands[1];
  if (const Result<int> number = parse_signal(name); !number) {
    return invocation.misuse(number.error().message, number.error().hint);
  }
  const Result<SignalTarget> to =
      parse_enum<SignalTarget>(invocation.has("--to") ? invocation.value("--to") : "command");
  if (!to) return invocation.misuse_of("--to", to.error());
  auto client = TRY(Client::connect());
  return TRY(report(invocation, client.signal(invocation.operands[0], name, *to))) ? 0 : 1;
}

Result<WorkloadReply> wait_until_deleted(Client& client, const WorkloadReply& workload) {
  auto deleted = wait_until(
      client, workload, [](const WorkloadReport& each) { return each.deleted_at.has_value(); },
      1min);
  const bool already_forgotten = !deleted && deleted.error().code == ErrorCode::NotFound;
  return already_forgotten ? workload : deleted;
}

Result<int> remove(Invocation& invocation) {
  auto client = TRY(Client::connect());
  std::vector<Result<WorkloadReply>> outcomes;
  outcomes.reserve(invocation.operands.size());
  for (const std::string& workload : invocation.operands)
    outcomes.push_back(client.remove(workload));
  outlast_restarts(client);
  int status = 0;
  for (Result<WorkloadReply>& outcome : outcomes) {
    if (outcome && !invocation.is_on("--no-wait")) outcome = wait_until_deleted(client, *outcome);
    if (!TRY(report(invocation, outcome))) status = 1;
  }
  return status;
}

Result<int> wait(Invocation& invocation) {
  net::Deadline deadline = net::never;
  if (invocation.has("--timeout")) {
    const auto timeout = parse_duration(invocation.value("--timeout"));
    if (!timeout) return invocation.misuse_of("--timeout", timeout.error());
    deadline = net::Clock::now() + *timeout;
  }
  auto client = TRY(Client::connect());
  outlast_restarts(client, deadline);
  // All are looked up first, so that a mistake shows at once and a name keeps its meaning.
  std::vector<WorkloadReply> workloads;
  workloads.reserve(invocation.operands.size());
  for (const std::string& workload : invocation.operands) {
    workloads.push_back(TRY(client.get(workload)));
  }
  int status = 0;
  for (WorkloadReply& workload : workloads) {
    const std::string reference = client::reference_to(workload.value);
    auto latest = net::Clock::now() >= deadline ? client.get(reference)
                  : workload->sweep             ? follow_sweep(client, workload, deadline)
                                    : wait_until(client, workload, is_settled, 1min, deadline);
    if (!latest && net::Clock::now() < deadline) return fail(latest.error());
    if (latest) workload = std::move(*latest);
    TRY(print_outcome(invocation, workload));
    if (!is_settled(workload.value)) {
      note(formatted("timed out: {} is {}", reference, standing_text(workload.value)));
      status = timed_out;
    } else if (workload->phase != Phase::Completed) {
      if (!workload->deleted_at) note(formatted("{} {}", reference, standing_text(workload.value)));
      status = std::max(status, 1);
    }
  }
  return status;
}

}  // namespace

std::vector<Command> life_cycle_commands() {
  const Flag key{"--idempotency-key", "KEY", "Makes a repeat of this command change nothing"};
  return {
      {.name = "wait",
       .usage = "W... [flags]",
       .summary = "Wait until workloads have ended or stopped",
       .details = "Exits with 0 if all completed, 124 on the time-out, and 1 otherwise. "
                  "A sweep's progress goes to standard error.",
       .examples = {"drover wait 12 13 --timeout 1h", "drover wait $(drover submit -- make test)"},
       .flags = {{"--timeout", "DURATION", "Give up after this long, such as 90s or 2h"}},
       .least_operands = 1,
       .most_operands = any_number,
       .run = wait},
      {.name = "stop",
       .usage = "W...",
       .summary = "Stop workloads, so that they can be resumed",
       .details = "Their processes get TERM, and KILL after the grace period. `drover wait` waits "
                  "for that.",
       .examples = {"drover stop 12", "drover stop 12_3 resnet"},
       .least_operands = 1,
       .most_operands = any_number,
       .run = stop},
      {.name = "suspend",
       .usage = "W...",
       .summary = "The same as stop, by Run:ai's name for it",
       .details = "Their processes end, and what they held is free. `drover resume` begins their "
                  "next attempt.",
       .examples = {"drover suspend resnet"},
       .least_operands = 1,
       .most_operands = any_number,
       .run = stop},
      {.name = "resume",
       .usage = "W... [flags]",
       .summary = "Queue stopped or failed workloads again",
       .details = "Each runs as its next attempt, in the same directory.",
       .examples = {"drover resume 12", "drover resume 12 --failed"},
       .flags = {{"--failed", "", "Of an array or a sweep, only the runs that failed"}, key},
       .least_operands = 1,
       .most_operands = any_number,
       .run = resume},
      {.name = "restart",
       .usage = "W...",
       .summary = "Stop and resume workloads, or run completed ones again",
       .examples = {"drover restart 12"},
       .flags = {key},
       .least_operands = 1,
       .most_operands = any_number,
       .run = restart},
      {.name = "hold",
       .usage = "W...",
       .summary = "Keep pending workloads from starting",
       .details = "They are Stopped, with the reason Held. Runs that have started go on.",
       .examples = {"drover hold 12"},
       .least_operands = 1,
       .most_operands = any_number,
       .run = hold},
      {.name = "release",
       .usage = "W...",
       .summary = "Queue held workloads again",
       .details = "Unlike `drover resume`, it leaves alone the runs that failed or were stopped.",
       .examples = {"drover release 12"},
       .least_operands = 1,
       .most_operands = any_number,
       .run = release},
      {.name = "signal",
       .usage = "W SIGNAL [flags]",
       .summary = "Send a signal to a running workload",
       .examples = {"drover signal 12 USR1", "drover signal 12_3 HUP --to all"},
       .flags = {{"--to", "WHOM", "command (the default), steps (what srun started) or all", 0,
                  names_of<SignalTarget>}},
       .least_operands = 2,
       .most_operands = 2,
       .run = signal},
      {.name = "delete",
       .usage = "W... [flags]",
       .summary = "Stop workloads and remove their logs and files",
       .details = "A directory that Drover did not create is left alone. The rows stay in `drover "
                  "list --deleted`.",
       .examples = {"drover delete 12 13"},
       .flags = {{"--no-wait", "", "Do not wait until they are gone"}},
       .least_operands = 1,
       .most_operands = any_number,
       .run = remove},
  };
}

}  // namespace drover::cli
