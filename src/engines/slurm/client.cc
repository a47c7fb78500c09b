#include "engines/slurm/client.h"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "base/random.h"
#include "base/text.h"
#include "engines/slurm/cluster_formats.h"
#include "engines/slurm/commands.h"
#include "engines/slurm/fields.h"
#include "engines/slurm/job_formats.h"
#include "engines/slurm/refusals.h"
#include "engines/slurm/trial.h"

namespace drover::engines::slurm {
namespace {

using Words = std::vector<std::string>;

/// In groups that are well within what Linux allows for one argument. An empty list gives none,
/// which matters: given only a filter, scancel ends every job that matches.
Result<std::vector<Words>> in_batches(const Words& addresses) {
  constexpr std::size_t most_bytes = 48'000;
  std::vector<Words> batches;
  std::size_t bytes = most_bytes;
  for (const std::string& address : addresses) {
    Words pieces = TRY(spell_out(address));
    for (std::string& piece : pieces) {
      if (bytes >= most_bytes) {
        batches.emplace_back();
        bytes = 0;
      }
      bytes += piece.size() + 1;
      batches.back().push_back(std::move(piece));
    }
  }
  return batches;
}

/// A refusal of some jobs does not keep the command from the others.
Result<> run_for_jobs(Commands& commands, const std::vector<Call>& calls) {
  Result<> outcome;
  for (const Call& call : calls) {
    const os::ProgramEnd end = TRY(commands.run(call));
    Result<> result = outcome_for_jobs(call.command, end);
    if (!result && result.error().code == ErrorCode::Unavailable) return result;
    if (!result) outcome = std::move(result);
  }
  return outcome;
}

Call sbatch_call(std::uint32_t uid, const Application& job, Words own_options) {
  Call call{.command = "sbatch",
            .arguments = std::move(own_options),
            .uid = uid,
            .directory = job.directory,
            .last_words = std::string(sbatch_retries)};
  call.arguments.insert(call.arguments.end(), job.options.begin(), job.options.end());
  call.arguments.push_back(job.script.empty() ? "--wrap=true" : job.script);
  return call;
}

/// "70001" or "70001;cluster", after whatever a site's wrapper or plugin prints.
std::string job_id_in(std::string_view output) {
  std::string id;
  for (const std::string_view line : split(output, '\n')) {
    const std::string_view first = trim(line.substr(0, line.find(';')));
    if (read_count(first)) id = first;
  }
  return id;
}

}  // namespace

Client::Client(const os::Spawner& spawner, os::Accounts& accounts)
    : commands_(std::make_unique<Commands>(spawner, accounts)) {}

Client::~Client() = default;

void Client::configure(const SlurmConfig& config) {
  commands_->configure(config);
}

void Client::interrupt() {
  commands_->interrupt();
}

Result<std::string> Client::command_dir() const {
  return commands_->directory();
}

Environment Client::environment_for(const os::Account& account) const {
  return commands_->environment_for(account);
}

Result<JobListing> Client::jobs(bool own_only) const {
  const std::string delimiter = new_delimiter();
  // In a variable, since others could read an argument and rename a job in time.
  Call call{"squeue",
            {"--all", "--local", "--states=all", "--noheader", "--noconvert"},
            {{"SQUEUE_FORMAT2", squeue_format(delimiter)}}};
  if (own_only) call.arguments.emplace_back("--me");
  const std::string text = TRY(commands_->ask(std::move(call)));
  return read_squeue(text, delimiter);
}

Result<JobListing> Client::past_runs(const std::vector<std::string>& ids) const {
  JobListing runs;
  const std::vector<Words> batches = TRY(in_batches(ids));
  for (const Words& batch : batches) {
    const std::string delimiter = new_delimiter();
    const Result<std::string> text =
        commands_->ask({"sacct",
                        {"--allusers", "--duplicates", "--allocations", "--local", "--noheader",
                         "--noconvert", "--parsable", "--delimiter=" + delimiter,
                         "--format=" + sacct_format(), "--jobs=" + join(batch, ",")}});
    if (!text && text.error().message.ends_with("accounting storage is disabled")) break;
    if (!text) return fail(text.error());
    JobListing part = TRY(read_sacct(*text, delimiter));
    std::ranges::move(part.jobs, std::back_inserter(runs.jobs));
    runs.unreadable.merge(part.unreadable);
  }
  keep_latest_jobs(runs, ids);
  return runs;
}

Result<NodeListing> Client::nodes() const {
  const std::string delimiter = new_delimiter();
  const std::string text =
      TRY(commands_->ask({"sinfo",
                          {"--all", "--local", "--Node", "--noheader", "--noconvert",
                           "--Format=" + sinfo_format(delimiter)}}));
  return read_sinfo(text, delimiter);
}

Result<Settings> Client::settings() const {
  const std::string text = TRY(commands_->ask({"scontrol", {"show", "config"}}));
  return read_settings(text);
}

Result<std::string> Client::details_of(const std::string& id) const {
  return commands_->ask({"scontrol", {"--details", "show", "job", id}});
}

Result<os::ProgramEnd> Client::run_on_node(std::vector<std::string> options,
                                           const std::vector<std::string>& command,
                                           std::chrono::seconds wait) const {
  const std::string name = "drover-probe-" + to_hex(random_bytes(4));
  options.insert(options.end(), {"--job-name=" + name, formatted("--immediate={}", wait.count())});
  options.insert(options.end(), command.begin(), command.end());
  Result<os::ProgramEnd> end =
      commands_->run({.command = "srun", .arguments = std::move(options), .extra_time = wait});
  if (!end || end->exit_code != 0) {
    (void)commands_->run({"scancel", {"--name=" + name, formatted("--user={}", ::geteuid())}});
  }
  return end;
}

Result<std::string> Client::submit(std::uint32_t uid, const Application& job) const {
  const os::ProgramEnd end = TRY(commands_->run(sbatch_call(uid, job, {"--hold", "--parsable"})));
  std::string id = job_id_in(end.output);
  if (end.exit_code == 0 && !id.empty()) return id;
  if (end.exit_code == 0) return unreadable_output("sbatch", end.output);
  Error refusal = refusal_of("sbatch", end);
  if (!id.empty()) refusal.code = ErrorCode::Unavailable;
  return fail(std::move(refusal));
}

Result<std::optional<TimePoint>> Client::try_out(std::uint32_t uid, const Application& job) const {
  Call call = sbatch_call(uid, job, {"--test-only"});
  call.variables = {{"SLURM_TIME_FORMAT", "%s"}};
  const os::ProgramEnd end = TRY(commands_->run(call));
  if (end.exit_code == 0) return estimate_in(end.errors, now());
  if (tells_of_waiting(end.errors)) return std::nullopt;
  if (tells_of_no_such_nodes(end.errors)) {
    const NodeListing cluster = TRY(nodes());
    const std::string reservations = TRY(commands_->ask({"scontrol", {"show", "reservation"}}));
    if (may_fit_later(job.options, cluster, read_reserved_nodes(reservations))) {
      return fail(ErrorCode::Conflict, refusal_of("sbatch", end).message);
    }
  }
  return fail(refusal_of("sbatch", end));
}

Result<> Client::release(std::uint32_t uid, const std::vector<std::string>& ids) const {
  const std::vector<Words> batches = TRY(in_batches(ids));
  std::vector<Call> calls;
  calls.reserve(batches.size());
  for (const Words& batch : batches) {
    calls.push_back(
        {.command = "scontrol", .arguments = {"release", join(batch, ",")}, .uid = uid});
  }
  return run_for_jobs(*commands_, calls);
}

Result<> Client::cancel(std::uint32_t uid, const std::vector<std::string>& addresses,
                        const std::vector<std::string>& options) const {
  const std::vector<Words> batches = TRY(in_batches(addresses));
  std::vector<Call> calls;
  calls.reserve(batches.size());
  for (const Words& batch : batches) {
    calls.push_back({.command = "scancel", .arguments = options, .uid = uid});
    calls.back().arguments.insert(calls.back().arguments.end(), batch.begin(), batch.end());
  }
  return run_for_jobs(*commands_, calls);
}

}  // namespace drover::engines::slurm
