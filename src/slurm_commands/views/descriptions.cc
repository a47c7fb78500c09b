// The records that `scontrol show` prints.

#include <algorithm>

#include "base/text.h"
#include "model/host_list.h"
#include "model/index_ranges.h"
#include "slurm_commands/views/cluster.h"
#include "slurm_commands/views/job_cells.h"
#include "slurm_commands/views/scontrol.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands::scontrol_verbs {
namespace {

using namespace job_cells;

std::string limit_text(std::optional<Duration> limit, const char* otherwise = "UNLIMITED") {
  return limit ? full_duration(*limit) : otherwise;
}

std::string upper(std::string_view text) {
  std::string word(text);
  for (char& letter : word) letter = static_cast<char>(std::toupper(letter));
  return word;
}

std::string identity_line(const Job& job) {
  std::string line = "JobId=" + raw_id(job).text;
  if (const std::optional<Array>& array = job.spec().array) {
    line += formatted(" ArrayJobId={} ArrayTaskId={}", job.workload->id, array_index(job).text);
    if (array->parallel()) line += formatted(" ArrayTaskThrottle={}", *array->parallel());
  }
  return formatted("{} JobName={}", line, job.workload->name);
}

void add_times(const Job& job, Words& lines) {
  const std::string eligible = time_or(job.eligible_at(), "Unknown").text;
  lines.insert(
      lines.end(),
      {formatted("RunTime={} TimeLimit={} TimeMin=N/A", full_duration(job.elapsed()),
                 limit_text(job.attempt.time_limit)),
       formatted("SubmitTime={} EligibleTime={}", submit_time(job).text, eligible),
       "AccrueTime=" + eligible,
       formatted("StartTime={} EndTime={} Deadline=N/A", time_or(start_of(job), "Unknown").text,
                 time_or(end_of(job), "Unknown").text),
       "SuspendTime=None SecsPreSuspend=0 LastSchedEval=Unknown Scheduler=Main"});
}

void add_shares(const Job& job, Words& lines) {
  const std::int64_t gpus = rounded_up(job.resources().gpus);
  lines.push_back("JOB_GRES=" + (gpus == 0 ? "(null)" : formatted("gpu:{}", gpus)));
  for (const HostShare& pod : job.attempt.pods) {
    std::vector<std::int64_t> cards(pod.gpus.begin(), pod.gpus.end());
    std::ranges::sort(cards);
    lines.push_back(formatted(
        "  Nodes={} CPU_IDs=N/A Mem={} GRES={}", pod.host, in_mebibytes(pod.resources.memory),
        cards.empty() ? "" : formatted("gpu:{}(IDX:{})", cards.size(), compress_indexes(cards))));
  }
}

void add_resources(const Job& job, bool with_details, Words& lines) {
  lines.insert(
      lines.end(),
      {formatted("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={} ReqB:S:C:T=0:0:*:*",
                 nodes(job).text, cpus(job).text, tasks(job).text, cpus_per_task(job).text),
       "TRES=" + tres(job).text,
       formatted("Socks/Node=* NtasksPerN:B:S:C={}:0:*:* CoreSpec=*", tasks_per_node(job).text)});
  if (with_details && !job.attempt.pods.empty()) add_shares(job, lines);
  lines.insert(
      lines.end(),
      {formatted("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode=0", least_cpus(job).text,
                 job.options().memory_per_cpu_mi_b ? "CPU" : "Node", least_memory(job).text),
       "Features=(null) DelayBoot=00:00:00",
       formatted("OverSubscribe={} Contiguous=0 Licenses={} Network=(null)",
                 oversubscribe(job).text, licenses(job).text)});
}

}  // namespace

Words describe_job(const Job& job, bool with_details) {
  Words lines{
      identity_line(job),
      formatted("UserId={}({}) GroupId={}({}) MCS_label=N/A", user(job).text, uid(job).text,
                group(job).text, gid(job).text),
      formatted("Priority={} Nice=0 Account={} QOS={}", priority(job).text, account(job).text,
                qos(job).text),
      formatted("JobState={} Reason={} Dependency={}", state_of(job), reason_of(job),
                dependency(job).text),
      formatted("Requeue={} Restarts={} BatchFlag={} Reboot=0 ExitCode={}", may_requeue(job).text,
                restarts(job).text, batch_flag(job).text, exit_code(job).text)};
  if (with_details) lines.push_back("DerivedExitCode=" + derived_exit_code(job).text);
  add_times(job, lines);
  lines.insert(
      lines.end(),
      {formatted("Partition={} AllocNode:Sid={}:0", partition(job).text, submit_host(job).text),
       "ReqNodeList=(null) ExcNodeList=(null)", "NodeList=" + node_list(job).text});
  if (!job.attempt.pods.empty()) lines.push_back("BatchHost=" + batch_host(job).text);
  add_resources(job, with_details, lines);
  lines.insert(lines.end(), {"Command=" + command(job).text, "WorkDir=" + work_dir(job).text});
  if (job.spec().labels.contains("comment")) lines.push_back("Comment=" + comment(job).text + " ");
  if (!job.options().interactive) {
    lines.insert(lines.end(), {"StdErr=" + errors(job).text, "StdIn=" + input(job).text,
                               "StdOut=" + output(job).text});
  }
  lines.emplace_back("Power=");
  for (const auto& [key, cell] : {std::pair{"TresPerJob=", gpus_per_job(job)},
                                  {"TresPerNode=", gpus_per_node(job)},
                                  {"TresPerTask=", gpus_per_task(job)}}) {
    if (cell.text != "N/A") lines.push_back(key + cell.text);
  }
  lines.emplace_back();
  return lines;
}

Words describe_step(const Job& step) {
  return {formatted("StepId={} UserId={} StartTime={} TimeLimit=UNLIMITED", id(step).text,
                    uid(step).text, time_or(step.started_at(), "Unknown").text),
          formatted("State={} Partition={} NodeList={}", state_of(step), partition(step).text,
                    node_list(step).text),
          formatted("Nodes={} CPUs={} Tasks={} Name={} Network=(null)", nodes(step).text,
                    cpus(step).text, tasks(step).text, name(step).text),
          "TRES=" + recorded_tres(step, fitting_unit),
          "ResvPorts=(null)",
          "CPUFreqReq=Default",
          "SrunHost:Pid=(null):0"};
}

Words describe_node(const NodeReport& node, const Words& partitions) {
  const std::int64_t count = rounded_up(node.capacity.cpus);
  Words lines{
      formatted("NodeName={} CoresPerSocket=1 ", node.name),
      formatted("CPUAlloc={0} CPUEfctv={1} CPUTot={1} CPULoad=N/A", rounded_up(node.allocated.cpus),
                count),
      "AvailableFeatures=(null)",
      "ActiveFeatures=(null)",
      "Gres=" + gres_of(node),
      formatted("NodeAddr={0} NodeHostName={0} Version={1}", node.name, slurm_release),
      formatted("RealMemory={} AllocMem={} FreeMem=N/A Sockets={} Boards=1",
                in_mebibytes(node.capacity.memory), in_mebibytes(node.allocated.memory), count),
      formatted("State={} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A",
                upper(complete_state_of(node))),
      formatted("Partitions={} ", join(partitions, ",")),
      "BootTime=None SlurmdStartTime=None",
      "LastBusyTime=Unknown",
      "CfgTRES=" + tres_of(node.capacity),
      "AllocTRES=" + tres_of(node.allocated, 0, Billing::without),
      "CapWatts=n/a",
      "CurrentWatts=0 AveWatts=0",
      "ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s"};
  if (node.outage) {
    lines.push_back("Reason=" + *node.outage);
  } else if (node.drain) {
    lines.push_back(formatted("Reason={} [{}@{}]", node.drain->reason, node.drain->user,
                              moment_text(node.drain->since)));
  }
  return lines;
}

Words describe_partition(const QueueReport& queue, const std::vector<NodeReport>& nodes) {
  Resources total;
  Words names;
  names.reserve(nodes.size());
  for (const NodeReport& node : nodes) {
    total += node.capacity;
    names.push_back(node.name);
  }
  return {"PartitionName=" + queue.name,
          formatted("AllowGroups=ALL AllowAccounts={} AllowQos=ALL",
                    queue.projects.empty() ? "ALL" : join(queue.projects, ",")),
          formatted("AllocNodes=ALL Default={} QoS=N/A", queue.is_default ? "YES" : "NO"),
          formatted("DefaultTime={} DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO",
                    limit_text(queue.max_time, "NONE")),
          formatted("MaxNodes=UNLIMITED MaxTime={} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED",
                    limit_text(queue.max_time)),
          "Nodes=" + (names.empty() ? "(null)" : compress_host_list(names)),
          "PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO",
          "OverTimeLimit=NONE PreemptMode=REQUEUE",
          formatted("State={} TotalCPUs={} TotalNodes={} SelectTypeParameters=NONE",
                    queue.is_open ? "UP" : "DOWN", rounded_up(total.cpus), nodes.size()),
          "JobDefaults=(null)",
          "DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED",
          "TRES=" + tres_of(total, std::ssize(nodes))};
}

}  // namespace drover::slurm_commands::scontrol_verbs
