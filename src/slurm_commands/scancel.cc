#include <algorithm>
#include <csignal>

#include "base/text.h"
#include "model/signal_names.h"
#include "slurm_commands/views/canceller.h"
#include "slurm_commands/views/conventions.h"
#include "slurm_commands/views/selection.h"
#include "slurm_commands/views/slurm_ids.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

constexpr Messages messages("scancel");

using enum Takes;
constexpr Option options[] = {
    {"account", 'A', value, "only jobs of this project"},
    {"batch", 'b', nothing, "signal only the job's script"},
    {"clusters", 'M', value, idle},
    {"ctld", 0, nothing, idle},
    {"full", 'f', nothing, "signal the script and all else"},
    {"help", 0, nothing, "show this"},
    {"hurry", 'H', nothing, idle},
    {"interactive", 'i', nothing, "ask about each job"},
    {"jobname", 0, value, "the same as --name"},
    {"me", 0, nothing, "only your own jobs"},
    {"name", 'n', value, "only jobs of this name"},
    {"nodelist", 'w', value, "only jobs on these nodes"},
    {"partition", 'p', value, "only jobs in this queue"},
    {"qos", 'q', value, "only jobs that named this"},
    {"quiet", 'Q', nothing, "no error for a job that has ended"},
    {"reservation", 'R', value},
    {"sibling", 0, value},
    {"signal", 's', value, "send this to the job's steps, and do not cancel it"},
    {"state", 't', value, "only jobs that are PENDING, or RUNNING"},
    {"usage", 0, nothing, "show this"},
    {"user", 'u', value, "only jobs of this user"},
    {"verbose", 'v', nothing, "say what is done"},
    {"version", 'V', nothing, "show the release of Slurm that this follows"},
    {"wckey", 0, value},
};

/// The option, or else its variable.
std::optional<std::string> setting(const Arguments& arguments, std::string_view option,
                                   const char* name) {
  if (arguments.has(option)) return arguments.value(option);
  return variable(name).empty() ? std::nullopt : std::optional(variable(name));
}

Words as_list(const std::optional<std::string>& value) {
  return value ? Words{*value} : Words();
}

Result<Selection> read_selection(const Arguments& arguments) {
  auto ids = parse_job_ids(join(arguments.operands, ","));
  if (!ids) return fail(ErrorCode::Invalid, "Invalid job id " + ids.error().message);
  if (ids->empty() && !arguments.operands.empty()) {
    return fail(ErrorCode::Invalid, "Invalid job id " + arguments.operands[0]);
  }
  Selection selection{
      .ids = std::move(*ids),
      .users = as_list(setting(arguments, "user", "SCANCEL_USER")),
      .names = as_list(
          setting(arguments, arguments.has("jobname") ? "jobname" : "name", "SCANCEL_NAME")),
      .partitions = as_list(setting(arguments, "partition", "SCANCEL_PARTITION")),
      .accounts = as_list(setting(arguments, "account", "SCANCEL_ACCOUNT")),
      .qualities = as_list(setting(arguments, "qos", "SCANCEL_QOS")),
      .hosts = TRY(hosts_in(arguments.value("nodelist"))),
      .is_mine = arguments.has("me"),
      .query = {.live = true}};
  // An empty list would mean every job.
  if (arguments.has("nodelist") && selection.hosts.empty()) selection.hosts = {""};
  return selection;
}

bool has_filters(const Selection& selection) {
  return selection.is_mine || !selection.users.empty() || !selection.names.empty() ||
         !selection.partitions.empty() || !selection.accounts.empty() ||
         !selection.qualities.empty() || !selection.hosts.empty();
}

/// Whether they are all of an array's runs that wait, as when its line in squeue is copied.
bool are_all_that_wait(const std::vector<Job>& jobs) {
  if (jobs.empty() || !jobs[0].workload->runs || !std::ranges::all_of(jobs, &Job::is_pending))
    return false;
  std::int64_t count = 0;
  for (const Job& job : jobs) count += std::max<std::int64_t>(std::ssize(job.indexes), 1);
  return count == jobs[0].workload->runs->pending + jobs[0].workload->runs->stopped;
}

/// Saves a request for each run. What has started meanwhile, or was refused, is left for later.
bool cancel_in_bulk(client::Client& client, const Selection& selection, const Selected& selected) {
  bool has_any = false;
  for (const JobId& id : selection.ids) {
    if (!id.indexes || id.indexes->size() == 1 || !id.step.empty()) continue;
    if (are_all_that_wait(selected.meant_by(id)) && client.stop_waiting(std::to_string(id.number)))
      has_any = true;
  }
  return has_any;
}

Result<int> cancel(const Arguments& arguments, Selection selection, std::optional<int> signal,
                   const std::string& state) {
  auto client = TRY(client::Client::connect());
  outlast_own_job();
  selection.takes_dormant = !signal;
  Selected selected = TRY(select_by_either_id(client, selection));
  if (!selected.unknown_users.empty()) {
    return fail(ErrorCode::Invalid, "Invalid user name: " + selected.unknown_users[0]);
  }
  const bool is_plain =
      !signal && state.empty() && !arguments.has("interactive") && !arguments.has("verbose");
  if (is_plain && cancel_in_bulk(client, selection, selected))
    selected = TRY(select_jobs(client, selection));
  Canceller canceller(client, arguments, signal, state);
  // Nodes set the runs of an array apart. No other filter does.
  const bool is_by_workload = selection.hosts.empty();
  if (selection.ids.empty()) {
    // The newest first, so that what waits does not start in the room of what is cancelled.
    std::map<std::int64_t, std::vector<Job>, std::greater<>> by_workload;
    for (const Job& job : selected.jobs) by_workload[job.workload->id].push_back(job);
    for (auto& [id, jobs] : by_workload) canceller.act_on(std::move(jobs), is_by_workload, "");
    if (by_workload.empty() && arguments.has("verbose")) {
      messages.error("No active jobs match ALL job filters");
    }
  }
  std::vector<std::pair<const JobId*, std::vector<Job>>> named;
  named.reserve(selection.ids.size());
  for (const JobId& id : selection.ids) named.emplace_back(&id, selected.meant_by(id));
  for (const bool waiting_ones : {true, false}) {
    for (const auto& [id, jobs] : named) {
      if (std::ranges::all_of(jobs, &Job::is_pending) != waiting_ones) continue;
      if (jobs.empty()) {
        canceller.report_absent(*id, selected.knows(*id));
      } else {
        canceller.act_on(jobs, is_by_workload && means_all_runs(*id, jobs[0]), id->step);
      }
    }
  }
  return canceller.status();
}

}  // namespace

int scancel(const Words& words) {
  const auto arguments = read_arguments("scancel", options, words);
  if (!arguments) return 1;
  const std::string_view usage = "scancel [OPTIONS] [JOB[_INDEX][.STEP]]...";
  if (const auto status = answer_at_once(messages, usage, options, *arguments)) return *status;

  std::optional<int> signal;
  if (const auto name = arguments->value("signal")) {
    const Result<int> number = parse_signal(*name);
    if (!number) {
      print_to_errors(formatted("Unknown job signal: {}\n", printable(*name)));
      return 1;
    }
    // As under Slurm, KILL cancels.
    if (*number != SIGKILL) signal = *number;
  }
  std::string state;
  if (const auto given = setting(*arguments, "state", "SCANCEL_STATE")) {
    state = parse_state(*given).value_or("");
    if (state != "PENDING" && state != "RUNNING" && state != "SUSPENDED") {
      print_to_errors(
          formatted("Invalid job state specified: {}\nValid job states are PENDING, "
                    "RUNNING, and SUSPENDED\n",
                    printable(*given)));
      return 1;
    }
  }
  const Result<int> status = read_selection(*arguments).and_then([&](const Selection& selection) {
    const bool names_any = !selection.ids.empty() || has_filters(selection) || !state.empty();
    return names_any ? cancel(*arguments, selection, signal, state)
                     : fail(ErrorCode::Invalid, "No job identification provided");
  });
  if (!status) messages.failure("scancel: error: ", status.error());
  return status.value_or(1);
}

}  // namespace drover::slurm_commands
