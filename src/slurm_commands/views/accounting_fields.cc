#include "slurm_commands/views/accounting_fields.h"

#include "slurm_commands/views/job_cells.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

using namespace job_cells;

template <Cell (*cell)(const Job&)>
Cell of_all(const Record& record) {
  return cell(record);
}

/// Blank in a step's row.
template <Cell (*cell)(const Job&)>
Cell of_jobs(const Record& record) {
  return record.step ? "" : cell(record);
}

Cell recorded_state(const Job& job) {
  const std::string word(recorded_state_of(job));
  return job.cancelled_by && !job.step ? formatted("{} by {}", word, *job.cancelled_by) : word;
}

/// Of a job that Slurm ended, only the steps have a code.
Cell recorded_exit_code(const Job& job) {
  const std::string_view word = recorded_state_of(job);
  return job.step || word == "FAILED" || word == "OUT_OF_MEMORY" ? exit_code(job) : "0:0";
}

Cell pending_reason(const Job& job) {
  return job.is_pending() ? reason(job) : "None";
}

Cell plain_comment(const Job& job) {
  return job.spec().labels.contains("comment") ? comment(job) : "";
}

Cell eligible(const Job& job) {
  return time_or(job.eligible_at(), "Unknown");
}

Cell start_time(const Job& job) {
  return time_or(job.started_at(), job.has_finished() ? "None" : "Unknown");
}

Cell end_time(const Job& job) {
  return time_or(job.finished_at(), "Unknown");
}

Cell elapsed(const Job& job) {
  return full_duration(job.elapsed());
}

Cell elapsed_seconds(const Job& job) {
  return job.elapsed() / 1s;
}

Cell cpu_time(const Job& job) {
  return full_duration(job.elapsed() * rounded_up(job.resources().cpus));
}

Cell cpu_seconds(const Job& job) {
  return job.elapsed() / 1s * rounded_up(job.resources().cpus);
}

Cell waited(const Job& job) {
  const TimePoint until = job.is_pending() ? now() : start_of(job).value_or(now());
  return full_duration(until - job.eligible_at().value_or(until));
}

const char* no_limit(const Job& job) {
  return job.attempt.pods.empty() ? "Partition_Limit" : "UNLIMITED";
}

Cell time_limit(const Job& job) {
  return job.attempt.time_limit ? full_duration(*job.attempt.time_limit) : no_limit(job);
}

Cell time_limit_minutes(const Job& job) {
  if (!job.attempt.time_limit) return no_limit(job);
  return std::int64_t{std::chrono::ceil<std::chrono::minutes>(*job.attempt.time_limit).count()};
}

Cell assigned_nodes(const Job& job) {
  return job.attempt.pods.empty() ? "None assigned" : node_list(job);
}

Cell allocated_nodes(const Job& job) {
  return job.attempt.pods.empty() ? "0" : nodes(job);
}

Cell tasks_of_step(const Job& job) {
  return job.step ? tasks(job) : "";
}

Cell allocated_tres(const Record& record) {
  return record.attempt.pods.empty() ? "" : recorded_tres(record, record.unit);
}

Cell requested_tres(const Record& record) {
  return record.step ? "" : recorded_tres(record, record.unit);
}

Cell requested_memory(const Record& record) {
  return record.step ? "" : size_text(record.resources().memory, record.unit);
}

Cell charge(const Job& job) {
  return format_money(job.attempt.cost);
}

/// Drover keeps no figures of what a job used, so those are blank, as where Slurm gathers none.
constexpr Field<Record> fields[] = {
    {{"Account", 0, "", 10}, of_all<account>},
    {{"AdminComment", 0, "", 15}, ""},
    {{"AllocCPUS", 0, "", 10}, of_all<cpus>},
    {{"AllocNodes", 0, "", 10}, of_all<allocated_nodes>},
    {{"AllocTRES", 0, "", 10}, allocated_tres},
    {{"AssocID", 0, "", 7}, ""},
    {{"AveCPU", 0, "", 10}, ""},
    {{"AveCPUFreq", 0, "", 10}, ""},
    {{"AveDiskRead", 0, "", 14}, ""},
    {{"AveDiskWrite", 0, "", 14}, ""},
    {{"AvePages", 0, "", 10}, ""},
    {{"AveRSS", 0, "", 10}, ""},
    {{"AveVMSize", 0, "", 10}, ""},
    {{"BlockID", 0, "", 16}, ""},
    {{"Cluster", 0, "", 10}, "drover"},
    {{"Comment", 0, "", 14}, of_jobs<plain_comment>},
    {{"Constraints", 0, "", 19}, ""},
    {{"ConsumedEnergy", 0, "", 14}, ""},
    {{"ConsumedEnergyRaw", 0, "", 17}, ""},
    {{"Container", 0, "", 19}, ""},
    {{"CPUTime", 0, "", 10}, of_all<cpu_time>},
    {{"CPUTimeRAW", 0, "", 10}, of_all<cpu_seconds>},
    {{"DBIndex", 0, "", 10}, ""},
    {{"DerivedExitCode", 0, "", 15}, of_jobs<derived_exit_code>},
    {{"Elapsed", 0, "", 10}, of_all<elapsed>},
    {{"ElapsedRaw", 0, "", 10}, of_all<elapsed_seconds>},
    {{"Eligible", 0, "", 19}, of_all<eligible>},
    {{"End", 0, "", 19}, of_all<end_time>},
    {{"ExitCode", 0, "", 8}, of_all<recorded_exit_code>},
    {{"Flags", 0, "", 19}, ""},
    {{"GID", 0, "", 6}, of_jobs<gid>},
    {{"Group", 0, "", 9}, of_jobs<group>},
    {{"JobID", 0, "", -12}, of_all<id>},
    {{"JobIDRaw", 0, "", -12}, of_all<raw_id>},
    {{"JobName", 0, "", 10}, of_all<name>},
    {{"Layout", 0, "", 9}, ""},
    {{"MaxDiskRead", 0, "", 12}, ""},
    {{"MaxDiskReadNode", 0, "", 15}, ""},
    {{"MaxDiskReadTask", 0, "", 15}, ""},
    {{"MaxDiskWrite", 0, "", 12}, ""},
    {{"MaxDiskWriteNode", 0, "", 16}, ""},
    {{"MaxDiskWriteTask", 0, "", 16}, ""},
    {{"MaxPages", 0, "", 8}, ""},
    {{"MaxPagesNode", 0, "", 12}, ""},
    {{"MaxPagesTask", 0, "", 14}, ""},
    {{"MaxRSS", 0, "", 10}, ""},
    {{"MaxRSSNode", 0, "", 10}, ""},
    {{"MaxRSSTask", 0, "", 10}, ""},
    {{"MaxVMSize", 0, "", 10}, ""},
    {{"MaxVMSizeNode", 0, "", 14}, ""},
    {{"MaxVMSizeTask", 0, "", 14}, ""},
    {{"McsLabel", 0, "", 12}, ""},
    {{"MinCPU", 0, "", 10}, ""},
    {{"MinCPUNode", 0, "", 10}, ""},
    {{"MinCPUTask", 0, "", 10}, ""},
    {{"NCPUS", 0, "", 10}, of_all<cpus>},
    {{"NNodes", 0, "", 8}, of_all<nodes>},
    {{"NodeList", 0, "", 15}, of_all<assigned_nodes>},
    {{"NTasks", 0, "", 8}, of_all<tasks_of_step>},
    {{"Partition", 0, "", 10}, of_jobs<partition>},
    {{"Priority", 0, "", 10}, of_jobs<priority>},
    {{"QOS", 0, "", 10}, of_jobs<qos>},
    {{"QOSRAW", 0, "", 6}, ""},
    {{"Reason", 0, "", 22}, of_jobs<pending_reason>},
    {{"ReqCPUFreq", 0, "", 10}, ""},
    {{"ReqCPUFreqGov", 0, "", 13}, ""},
    {{"ReqCPUFreqMax", 0, "", 13}, ""},
    {{"ReqCPUFreqMin", 0, "", 13}, ""},
    {{"ReqCPUS", 0, "", 8}, of_all<cpus>},
    {{"ReqMem", 0, "", 10}, requested_memory},
    {{"ReqNodes", 0, "", 8}, of_all<nodes>},
    {{"ReqTRES", 0, "", 10}, requested_tres},
    {{"Reservation", 0, "", 20}, ""},
    {{"ReservationId", 0, "", 8}, ""},
    {{"Reserved", 0, "", 10}, of_jobs<waited>},
    {{"ResvCPU", 0, "", 10}, ""},
    {{"ResvCPURAW", 0, "", 10}, ""},
    {{"Start", 0, "", 19}, of_all<start_time>},
    {{"State", 0, "", 10}, of_all<recorded_state>},
    {{"Submit", 0, "", 19}, of_all<submit_time>},
    {{"SubmitLine", 0, "", 20}, ""},
    {{"Suspended", 0, "", 10}, "00:00:00"},
    {{"SystemComment", 0, "", 15}, ""},
    {{"SystemCPU", 0, "", 10}, ""},
    {{"Timelimit", 0, "", 10}, of_jobs<time_limit>},
    {{"TimelimitRaw", 0, "", 10}, of_jobs<time_limit_minutes>},
    {{"TotalCPU", 0, "", 10}, ""},
    {{"TRESUsageInAve", 0, "", 14}, ""},
    {{"TRESUsageInMax", 0, "", 14}, ""},
    {{"TRESUsageInMaxNode", 0, "", 18}, ""},
    {{"TRESUsageInMaxTask", 0, "", 18}, ""},
    {{"TRESUsageInMin", 0, "", 14}, ""},
    {{"TRESUsageInMinNode", 0, "", 18}, ""},
    {{"TRESUsageInMinTask", 0, "", 18}, ""},
    {{"TRESUsageInTot", 0, "", 14}, ""},
    {{"TRESUsageOutAve", 0, "", 15}, ""},
    {{"TRESUsageOutMax", 0, "", 15}, ""},
    {{"TRESUsageOutMaxNode", 0, "", 19}, ""},
    {{"TRESUsageOutMaxTask", 0, "", 19}, ""},
    {{"TRESUsageOutMin", 0, "", 15}, ""},
    {{"TRESUsageOutMinNode", 0, "", 19}, ""},
    {{"TRESUsageOutMinTask", 0, "", 19}, ""},
    {{"TRESUsageOutTot", 0, "", 15}, ""},
    {{"UID", 0, "", 6}, of_jobs<uid>},
    {{"User", 0, "", 9}, of_jobs<user>},
    {{"UserCPU", 0, "", 10}, ""},
    {{"WCKey", 0, "", 10}, ""},
    {{"WCKeyID", 0, "", 10}, ""},
    {{"WorkDir", 0, "", 20}, of_jobs<work_dir>},
    // Drover's own, and what later releases of Slurm have.
    {{"Charge", 0, "", 14}, of_jobs<charge>},
    {{"Cost", 0, "", 14}, of_jobs<charge>},
    {{"Planned", 0, "", 10}, of_jobs<waited>},
    {{"Restarts", 0, "", 8}, of_jobs<restarts>},
    {{"StdErr", 0, "", 20}, of_jobs<errors>},
    {{"StdIn", 0, "", 20}, of_jobs<input>},
    {{"StdOut", 0, "", 20}, of_jobs<output>},
};

}  // namespace

std::span<const Field<Record>> accounting_fields() {
  return fields;
}

}  // namespace drover::slurm_commands
