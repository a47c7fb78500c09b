#include "slurm_commands/views/queue_fields.h"

#include <algorithm>

#include "slurm_commands/views/job_cells.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {
namespace {

using namespace job_cells;

Cell length_cell(std::optional<Duration> length) {
  if (!length) return "UNLIMITED";
  Cell cell(brief_duration(*length), *length / 1s);
  cell.is_never_cut = true;
  return cell;
}

Cell time_used(const Job& job) {
  return length_cell(job.elapsed());
}

Cell time_limit(const Job& job) {
  return length_cell(job.attempt.time_limit);
}

Cell time_left(const Job& job) {
  if (!job.attempt.time_limit) return "UNLIMITED";
  return length_cell(*job.attempt.time_limit - job.elapsed());
}

Cell start_time(const Job& job) {
  return time_or(start_of(job), "N/A");
}

Cell end_time(const Job& job) {
  return time_or(end_of(job), start_of(job) ? "NONE" : "N/A");
}

Cell eligible_time(const Job& job) {
  return time_or(job.eligible_at(), "N/A");
}

Cell pending_time(const Job& job) {
  const TimePoint end = job.is_pending() ? now() : start_of(job).value_or(now());
  return std::max<std::int64_t>((end - job.workload->created_at) / 1s, 0);
}

Cell brief_state(const Job& job) {
  return std::string(short_state(state_of(job)));
}

Cell nodes_or_reason(const Job& job) {
  const bool has_reason = job.is_pending() || job.attempt.phase == Phase::Failed;
  return has_reason ? formatted("({})", reason_of(job)) : node_list(job);
}

Cell priority_as_fraction(const Job& job) {
  const std::int64_t level = *priority(job).rank;
  const auto levels = static_cast<double>(names_of<Priority>().size());
  return {formatted("{:.14f}", static_cast<double>(level) / levels), level};
}

/// As wait(2) gives it.
Cell exit_status(const Job& job) {
  return std::int64_t{job.attempt.signal.value_or(job.attempt.exit_code.value_or(0) * 256)};
}

constexpr Field<Job> of_jobs[] = {
    {{"Account", 'a', "ACCOUNT"}, account},
    {{"AccrueTime", 0, "ACCRUE_TIME"}, eligible_time},
    {{"admin_comment", 0, "ADMIN_COMMENT"}, "(null)"},
    {{"AllocNodes", 0, "ALLOC_NODES"}, submit_host},
    {{"AllocSID", 0, "ALLOC_SID"}, "0"},
    {{"ArrayJobID", 'F', "ARRAY_JOB_ID"}, array_id},
    {{"ArrayTaskID", 'K', "ARRAY_TASK_ID"}, array_index},
    {{"AssocID", 0, "ASSOC_ID"}, "0"},
    {{"BatchFlag", 0, "BATCH_FLAG"}, batch_flag},
    {{"BatchHost", 'B', "EXEC_HOST"}, batch_host},
    {{"BoardsPerNode", 0, "BOARDS_PER_NODE"}, "0"},
    {{"BurstBuffer", 0, "BURST_BUFFER"}, "(null)"},
    {{"BurstBufferState", 0, "BURST_BUFFER_STATE"}, "(null)"},
    {{"Cluster", 0, "CLUSTER"}, "drover"},
    {{"ClusterFeature", 0, "CLUSTER_FEATURES"}, "(null)"},
    {{"Command", 'o', "COMMAND"}, command},
    {{"Comment", 'k', "COMMENT"}, comment},
    {{"Container", 0, "CONTAINER"}, "(null)"},
    {{"Contiguous", 'O', "CONTIGUOUS"}, "0"},
    {{"Cores", 'I', "CORES_PER_SOCKET"}, "*"},
    {{"CoreSpec", 'X', "CORE_SPEC"}, "N/A"},
    {{"cpus-per-task", 0, "CPUS_PER_TASK"}, cpus_per_task},
    {{"cpus-per-tres", 0, "CPUS_PER_TRES"}, "N/A"},
    {{"Deadline", 0, "DEADLINE"}, "N/A"},
    {{"DelayBoot", 0, "DELAY_BOOT"}, "0:00"},
    {{"Dependency", 'E', "DEPENDENCY"}, dependency},
    {{"DerivedEC", 0, "DERIVED_EC"}, "N/A"},
    {{"EligibleTime", 0, "ELIGIBLE_TIME"}, eligible_time},
    {{"EndTime", 'e', "END_TIME"}, end_time},
    {{"ExcNodes", 'x', "EXC_NODES"}, ""},
    {{"exit_code", 0, "EXIT_CODE"}, exit_status},
    {{"Feature", 'f', "FEATURES"}, "(null)"},
    {{"Gres", 0, "TRES_PER_NODE"}, gpus_per_node},
    {{"GroupID", 'G', "GROUP"}, gid},
    {{"GroupName", 'g', "GROUP"}, group},
    {{"HetJobID", 0, "HET_JOB_ID"}, "N/A"},
    {{"HetJobIDSet", 0, "HET_JOB_ID_SET"}, "N/A"},
    {{"HetJobOffset", 0, "HET_JOB_OFFSET"}, "N/A"},
    {{"JobArrayID", 'i', "JOBID"}, id},
    {{"JobID", 'A', "JOBID"}, raw_id},
    {{"LastSchedEval", 0, "LAST_SCHED_EVAL"}, "N/A"},
    {{"Licenses", 'W', "LICENSES"}, licenses},
    {{"MaxCPUs", 0, "MAX_CPUS"}, cpus},
    {{"MaxNodes", 0, "MAX_NODES"}, nodes},
    {{"MCSLabel", 0, "MCSLABEL"}, "(null)"},
    {{"mem-per-tres", 0, "MEM_PER_TRES"}, "N/A"},
    {{"MinCpus", 'c', "MIN_CPUS"}, least_cpus},
    {{"MinMemory", 'm', "MIN_MEMORY"}, least_memory},
    {{"MinTime", 0, "TIME_MIN"}, "0:00"},
    {{"MinTmpDisk", 'd', "MIN_TMP_DISK"}, "0"},
    {{"Name", 'j', "NAME"}, name},
    {{"Network", 0, "NETWORK"}, "(null)"},
    {{"Nice", 'y', "NICE"}, "0"},
    {{"NodeList", 'N', "NODELIST"}, node_list},
    {{"NTPerBoard", 0, "NTASKS_PER_BOARD"}, "0"},
    {{"NTPerCore", 0, "NTASKS_PER_CORE"}, "N/A"},
    {{"NTPerNode", 0, "NTASKS_PER_NODE"}, tasks_per_node},
    {{"NTPerSocket", 0, "NTASKS_PER_SOCKET"}, "N/A"},
    {{"NumCPUs", 'C', "CPUS"}, cpus},
    {{"NumNodes", 'D', "NODES"}, nodes},
    {{"NumTasks", 0, "TASKS"}, tasks},
    {{"Origin", 0, "ORIGIN"}, "N/A"},
    {{"OverSubscribe", 'h', "OVER_SUBSCRIBE"}, oversubscribe},
    {{"Partition", 'P', "PARTITION"}, partition},
    {{"PendingTime", 0, "PENDING_TIME"}, pending_time},
    {{"PreemptTime", 0, "PREEMPT_TIME"}, "N/A"},
    {{"Prefer", 0, "PREFER"}, "(null)"},
    {{"Priority", 'p', "PRIORITY"}, priority_as_fraction},
    {{"PriorityLong", 'Q', "PRIORITY"}, priority},
    {{"Profile", 0, "PROFILE"}, "NotSet"},
    {{"QOS", 'q', "QOS"}, qos},
    {{"Reason", 'r', "REASON"}, reason},
    {{"ReasonList", 'R', "NODELIST(REASON)"}, nodes_or_reason},
    {{"Reboot", 0, "REBOOT"}, "0"},
    {{"ReqNodes", 'n', "REQ_NODES"}, ""},
    {{"ReqSwitch", 0, "REQ_SWITCH"}, "0"},
    {{"Requeue", 0, "REQUEUE"}, may_requeue},
    {{"Reservation", 'v', "RESERVATION"}, "(null)"},
    {{"ResizeTime", 0, "RESIZE_TIME"}, "N/A"},
    {{"RestartCnt", 0, "RESTART_COUNT"}, restarts},
    {{"SchedNodes", 'Y', "SCHEDNODES"}, "(null)"},
    {{"SCT", 'z', "S:C:T"}, "*:*:*"},
    {{"SelectJobInfo", 's', ""}, ""},
    {{"Sockets", 'H', "SOCKETS_PER_NODE"}, "*"},
    {{"SPerBoard", 0, "SOCKETS_PER_BOARD"}, "0"},
    {{"StartTime", 'S', "START_TIME"}, start_time},
    {{"State", 'T', "STATE"}, state},
    {{"StateCompact", 't', "ST"}, brief_state},
    {{"STDERR", 0, "STDERR"}, errors},
    {{"STDIN", 0, "STDIN"}, input},
    {{"STDOUT", 0, "STDOUT"}, output},
    {{"SubmitTime", 'V', "SUBMIT_TIME"}, submit_time},
    {{"system_comment", 0, "SYSTEM_COMMENT"}, "(null)"},
    {{"Threads", 'J', "THREADS_PER_CORE"}, "*"},
    {{"TimeLeft", 'L', "TIME_LEFT"}, time_left},
    {{"TimeLimit", 'l', "TIME_LIMIT"}, time_limit},
    {{"TimeUsed", 'M', "TIME"}, time_used},
    {{"Tres", 0, "TRES_ALLOC"}, tres},
    {{"tres-alloc", 0, "TRES_ALLOC"}, tres},
    {{"tres-bind", 0, "TRES_BIND"}, "N/A"},
    {{"tres-freq", 0, "TRES_FREQ"}, "N/A"},
    {{"tres-per-job", 0, "TRES_PER_JOB"}, gpus_per_job},
    {{"tres-per-node", 'b', "TRES_PER_NODE"}, gpus_per_node},
    {{"tres-per-socket", 0, "TRES_PER_SOCKET"}, "N/A"},
    {{"tres-per-task", 0, "TRES_PER_TASK"}, gpus_per_task},
    {{"UserID", 'U', "UID"}, uid},
    {{"UserName", 'u', "USER"}, user},
    {{"WCKey", 'w', "WCKEY"}, "(null)"},
    {{"WorkDir", 'Z', "WORK_DIR"}, work_dir},
};

constexpr Field<Job> of_steps[] = {
    {{"ArrayJobID", 0, "ARRAY_JOB_ID"}, array_id},
    {{"ArrayTaskID", 0, "ARRAY_TASK_ID"}, array_index},
    {{"Cluster", 0, "CLUSTER"}, "drover"},
    {{"JobID", 0, "JOBID"}, array_id},
    {{"NodeList", 'N', "NODELIST"}, node_list},
    {{"NumCPUs", 0, "NUM_CPUS"}, cpus},
    {{"NumTasks", 'A', "TASKS"}, tasks},
    {{"Partition", 'P', "PARTITION"}, partition},
    {{"StartTime", 'S', "START_TIME"}, start_time},
    {{"StepID", 'i', "STEPID"}, id},
    {{"StepName", 'j', "NAME"}, name},
    {{"StepState", 0, "STATE"}, state},
    {{"TimeLimit", 'l', "TIME_LIMIT"}, "UNLIMITED"},
    {{"TimeUsed", 'M', "TIME"}, time_used},
    {{"UserID", 'U', "UID"}, uid},
    {{"UserName", 'u', "USER"}, user},
};

}  // namespace

std::span<const Field<Job>> queue_fields() {
  return of_jobs;
}

std::span<const Field<Job>> step_fields() {
  return of_steps;
}

}  // namespace drover::slurm_commands
