#include "engines/slurm/job_formats.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <utility>

#include "base/text.h"
#include "engines/slurm/fields.h"
#include "model/host_list.h"

namespace drover::engines::slurm {
namespace {

/// The columns of both commands, and then those that only one has.
enum Column : std::size_t {
  id_column,
  address_column,
  uid_column,
  user_column,
  name_column,
  account_column,
  partition_column,
  work_dir_column,
  state_column,
  reason_column,
  submit_column,
  start_column,
  end_column,
  limit_column,
  exit_column,
  nodes_column,
  trackables_column,

  requested_column,

  command_column = requested_column,
  restarts_column,
  tasks_column,
  sockets_column,
  per_job_column,
  per_node_column,
  per_socket_column,
  per_task_column,
  preempted_column,
};

constexpr auto squeue_fields = std::to_array<std::string_view>(
    {"JobID",         "JobArrayID", "UserID",    "UserName",     "Name",          "Account",
     "Partition",     "WorkDir",    "State",     "Reason",       "SubmitTime",    "StartTime",
     "EndTime",       "TimeLimit",  "exit_code", "NodeList",     "tres-alloc",    "Command",
     "RestartCnt",    "NumTasks",   "Sockets",   "tres-per-job", "tres-per-node", "tres-per-socket",
     "tres-per-task", "PreemptTime"});
static_assert(squeue_fields.size() == preempted_column + 1);

constexpr auto sacct_fields = std::to_array<std::string_view>(
    {"JobIDRaw", "JobID", "UID", "User", "JobName", "Account", "Partition", "WorkDir", "State",
     "Reason", "Submit", "Start", "End", "Timelimit", "ExitCode", "NodeList", "AllocTRES",
     "ReqTRES"});
static_assert(sacct_fields.size() == requested_column + 1);

constexpr std::size_t longest_address = 8000;
constexpr std::int64_t largest_task = 4'000'000;

Failure bad_row() {
  return fail(ErrorCode::Invalid, "the row makes no sense");
}

/// "3:0", or from the squeue of 22.05 a wait status.
Result<> read_exit(std::string_view field, JobRecord& job) {
  const auto parts = split(field, ':');
  if (parts.size() == 2) {
    job.exit_code = static_cast<int>(TRY(read_count(parts[0])) % 256);
    job.signal = static_cast<int>(TRY(read_count(parts[1])) % 256);
  } else if (!field.empty() && !field.starts_with('-')) {
    const int status = static_cast<int>(TRY(read_count(field)) % 65536);
    job.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    job.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  }
  if (job.signal >= NSIG) job.signal = 0;  // Slurm's own mark for a lack of memory.
  return {};
}

std::string address_of(std::string_view field, bool is_pending) {
  // A heterogeneous job that waits can only be cancelled whole.
  if (is_pending) field = field.substr(0, field.find('+'));
  const auto throttle = field.find('%');
  return throttle == std::string_view::npos ? std::string(field)
                                            : formatted("{}]", field.substr(0, throttle));
}

Result<JobRecord> read_shared_columns(const Row& row) {
  JobRecord job;
  job.id = std::to_string(TRY(read_count(row[id_column])));
  job.state = row[state_column].substr(0, row[state_column].find_first_of(" +"));
  if (job.state.empty() ||
      !std::ranges::all_of(job.state, [](char c) { return (c >= 'A' && c <= 'Z') || c == '_'; })) {
    return bad_row();
  }
  const bool is_pending = job.state == "PENDING";
  job.address = address_of(row[address_column], is_pending);
  job.uid = static_cast<std::uint32_t>(TRY(read_count(row[uid_column])));
  job.user = row[user_column];
  job.name = row[name_column];
  job.account = text_or_none(row[account_column]);
  job.partition = text_or_none(split(row[partition_column], ',')[0]);
  job.work_dir = text_or_none(row[work_dir_column]);
  if (row[reason_column] != "None") job.reason = row[reason_column];

  const auto submitted_at = TRY(read_moment(row[submit_column]));
  if (!submitted_at) return bad_row();
  job.submitted_at = *submitted_at;
  job.start = TRY(read_moment(row[start_column]));
  job.end = TRY(read_moment(row[end_column]));
  job.time_limit = TRY(read_limit(row[limit_column]));
  if (!job.time_limit && (is_pending || job.state == "RUNNING")) job.end.reset();
  TRY(read_exit(row[exit_column], job));
  if (!is_pending && row[nodes_column] != "None assigned") {
    job.nodes = TRY(expand_host_list(text_or_none(row[nodes_column])));
  }
  return job;
}

/// For a cluster that does not account for GPUs.
Result<Milli> gpus_asked_for(const Row& row, std::int64_t nodes) {
  const auto count_in = [&](Column column) {
    return std::max<std::int64_t>(read_count(row[column]).value_or(1), 1);
  };
  nodes = std::max<std::int64_t>(nodes, 1);
  const std::int64_t sockets = std::min<std::int64_t>(count_in(sockets_column), 256);
  const std::int64_t per_node = std::max(TRY(count_gpus(row[per_node_column])),
                                         TRY(count_gpus(row[per_socket_column])) * sockets);
  const std::int64_t per_task = TRY(count_gpus(row[per_task_column]));
  const std::int64_t total = std::max(
      {TRY(count_gpus(row[per_job_column])), per_node * nodes, per_task * count_in(tasks_column)});
  if (total > INT32_MAX) return bad_row();
  return whole(total);
}

Result<JobRecord> read_squeue_row(const Row& row) {
  JobRecord job = TRY(read_shared_columns(row));
  job.command = text_or_none(row[command_column]);
  job.restarts = static_cast<int>(TRY(read_count(row[restarts_column])) % 65536);
  job.was_preempted = TRY(read_moment(row[preempted_column])).has_value();
  const Trackables held = TRY(read_trackables(row[trackables_column]));
  job.total = held.resources;
  if (!held.has_all_gpus) {
    job.total.gpus = std::max(job.total.gpus, TRY(gpus_asked_for(row, held.nodes)));
  }
  return job;
}

Result<JobRecord> read_sacct_row(const Row& row) {
  JobRecord job = TRY(read_shared_columns(row));
  const Column column = row[trackables_column].empty() ? requested_column : trackables_column;
  job.total = TRY(read_trackables(row[column])).resources;
  return job;
}

Result<JobListing> read_jobs(std::string_view command, std::string_view text,
                             std::string_view delimiter, std::size_t width,
                             Result<JobRecord> (*read_row)(const Row&)) {
  const std::vector<Row> rows = TRY(split_rows(command, text, delimiter, width));
  JobListing listing;
  listing.jobs.reserve(rows.size());
  for (const Row& row : rows) {
    if (Result<JobRecord> job = row.size() == width ? read_row(row) : bad_row()) {
      listing.jobs.push_back(std::move(*job));
    } else {
      listing.unreadable.emplace(row[id_column]);
    }
  }
  if (listing.jobs.empty() && !rows.empty()) return unreadable_output(command, text);
  return listing;
}

/// Ids come round again, but a job that is requeued stays where it was and loses no time.
bool is_same_job(const JobRecord& earlier, const JobRecord& later) {
  return earlier.uid == later.uid && earlier.work_dir == later.work_dir &&
         later.submitted_at - earlier.end.value_or(earlier.submitted_at) < 24h;
}

}  // namespace

std::string squeue_format(std::string_view delimiter) {
  return long_format(squeue_fields, delimiter);
}

Result<JobListing> read_squeue(std::string_view text, std::string_view delimiter) {
  return read_jobs("squeue", text, delimiter, squeue_fields.size(), read_squeue_row);
}

std::string sacct_format() {
  return join(std::vector<std::string>(sacct_fields.begin(), sacct_fields.end()), ",");
}

Result<JobListing> read_sacct(std::string_view text, std::string_view delimiter) {
  return read_jobs("sacct", text, delimiter, sacct_fields.size(), read_sacct_row);
}

void keep_latest_jobs(JobListing& runs, const std::vector<std::string>& ids) {
  // Asked for an array's id, sacct gives all of its tasks.
  std::map<std::string, std::multimap<TimePoint, JobRecord>> by_id;
  for (JobRecord& run : runs.jobs) {
    const TimePoint submitted_at = run.submitted_at;
    auto& same_id = by_id[run.id];
    same_id.emplace(submitted_at, std::move(run));
  }
  runs.jobs.clear();
  for (const std::string& id : ids) {
    const std::size_t first = runs.jobs.size();
    for (auto& [submitted_at, run] : std::exchange(by_id[id], {})) {
      if (runs.jobs.size() > first && !is_same_job(runs.jobs.back(), run)) runs.jobs.resize(first);
      runs.jobs.push_back(std::move(run));
    }
  }
}

Result<std::vector<std::string>> spell_out(const std::string& address) {
  Failure refusal = fail(ErrorCode::Invalid, quote(address) + " is not the id of a job");
  if (address.find_first_of("0123456789") != 0 ||
      address.find_first_not_of("0123456789_+[]-,:") != std::string::npos) {
    return refusal;
  }
  const auto open = address.find('[');
  if (open == std::string::npos) return std::vector{address};
  if (!address.ends_with(']')) return refusal;

  std::vector<std::string> pieces;
  const auto add = [&](std::string_view range) {
    if (pieces.empty() || pieces.back().size() > longest_address) {
      pieces.push_back(formatted("{}[{}]", address.substr(0, open), range));
    } else {
      pieces.back().insert(pieces.back().size() - 1, formatted(",{}", range));
    }
  };
  const std::string ranges = address.substr(open + 1, address.size() - open - 2);
  for (const std::string_view range : split(ranges, ',')) {
    const auto parts = split(range, ':');
    const auto ends = split(parts[0], '-');
    const auto first = read_count(ends[0]);
    const auto last = read_count(ends.back());
    const auto step = read_count(parts.size() > 1 ? parts[1] : "1");
    if (!first || !last || !step || *step == 0 || *last > largest_task) return refusal;
    if (*step == 1) add(parts[0]);
    for (std::int64_t task = *first; *step > 1 && task <= *last; task += *step) {
      add(std::to_string(task));
    }
  }
  return pieces;
}

}  // namespace drover::engines::slurm
