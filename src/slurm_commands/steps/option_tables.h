#pragma once

// The data of command_line.cc.

#include "slurm_commands/arguments.h"

namespace drover::slurm_commands::steps::tables {

inline constexpr Option common_options[] = {
    {"account", 'A', Takes::value, "The project to charge"},
    {"partition", 'p', Takes::value, "The queue"},
    {"job-name", 'J', Takes::value, "The name of the job or step"},
    {"time", 't', Takes::value, "The time limit, in minutes or as [D-]H:M:S"},
    {"nodes", 'N', Takes::value, "How many nodes"},
    {"ntasks", 'n', Takes::value, "How many tasks"},
    {"ntasks-per-node", 0, Takes::value, "At most so many tasks on each node"},
    {"tasks-per-node", 0, Takes::value},
    {"cpus-per-task", 'c', Takes::value, "CPUs for each task"},
    {"mem", 0, Takes::value, "Memory on each node of a new job"},
    {"gpus", 'G', Takes::value, "GPUs in all"},
    {"gpus-per-node", 0, Takes::value, "GPUs on each node"},
    {"gpus-per-task", 0, Takes::value, "GPUs for each task"},
    {"gres", 0, Takes::value, "GPUs on each node, as gpu:N or none"},
    {"chdir", 'D', Takes::value, "The directory to run in"},
    {"immediate", 'I', Takes::optional_value,
     "Give up unless it starts at once, or in so many seconds"},
    {"quiet", 'Q', Takes::nothing, "Print only errors and warnings"},
    {"help", 'h', Takes::nothing, "Print this"},
    {"version", 'V', Takes::nothing, "Print the release of Slurm that this follows"},
};

inline constexpr Option srun_options[] = {
    {"jobid", 0, Takes::value, "Start a step in this job"},
    {"nodelist", 'w', Takes::value, "Use these of the job's nodes"},
    {"exclude", 'x', Takes::value, "Use none of these nodes"},
    {"relative", 'r', Takes::value, "Begin at this node of the job, from 0"},
    {"distribution", 'm', Takes::value, "block, cyclic, plane=N or arbitrary"},
    {"overlap", 0, Takes::nothing, "Share CPUs and GPUs with other steps"},
    {"exact", 0, Takes::nothing, "Take only the CPUs asked for"},
    {"overcommit", 'O', Takes::nothing, "Allow more tasks than CPUs"},
    {"gpu-bind", 0, Takes::value, "none, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST"},
    {"mpi", 0, Takes::value, "pmix, none or list"},
    {"multi-prog", 0, Takes::nothing, "The command is a file that gives each task's"},
    {"export", 0, Takes::value, "ALL, NONE or the variables to pass on"},
    {"preserve-env", 'E', Takes::nothing, "Leave SLURM_NNODES and SLURM_NTASKS as they are"},
    {"input", 'i', Takes::value, "all, none, a task or a file"},
    {"output", 'o', Takes::value, "all, none, a task or a file"},
    {"error", 'e', Takes::value, "all, none, a task or a file"},
    {"open-mode", 0, Takes::value, "append or truncate"},
    {"label", 'l', Takes::nothing, "Begin each line with its task's number"},
    {"unbuffered", 'u', Takes::nothing, "Pass output on at once"},
    {"pty", 0, Takes::nothing, "Run task 0 on a terminal"},
    {"kill-on-bad-exit", 'K', Takes::optional_value, "End the step when a task fails"},
    {"wait", 'W', Takes::value, "End the step so many seconds after its first task"},
    {"quit-on-interrupt", 0, Takes::nothing, "End the step at the first Ctrl-C"},
    {"disable-status", 'X', Takes::nothing, "Pass Ctrl-C on to the tasks"},
    {"test-only", 0, Takes::nothing, "Say when a new job would start"},
};

inline constexpr Option salloc_options[] = {
    {"no-shell", 0, Takes::nothing, "Leave the allocation until it is cancelled, and run nothing"},
    {"kill-command", 'K', Takes::optional_value,
     "Send this signal, or TERM, when the job is revoked"},
};

struct IdleOption {
  Option option;
  std::string_view command;
  std::string_view why;
};

inline constexpr std::string_view binding = "Drover binds no task to particular CPUs";
inline constexpr std::string_view shared_files = "all of a job's nodes see the same files";
inline constexpr std::string_view no_hooks = "Drover runs no prologs or epilogs";
inline constexpr std::string_view no_daemons = "Drover has none of Slurm's daemons";

inline constexpr IdleOption idle_options[] = {
    {{"cpu-bind", 0, Takes::value}, "srun", binding},
    {{"cpu_bind", 0, Takes::value}, "srun", binding},
    {{"accel-bind", 0, Takes::value}, "srun", "use --gpu-bind"},
    {{"bcast", 0, Takes::optional_value}, "srun", shared_files},
    {{"bcast-exclude", 0, Takes::value}, "srun", shared_files},
    {{"compress", 0, Takes::optional_value}, "srun", shared_files},
    {{"send-libs", 0, Takes::optional_value}, "srun", shared_files},
    {{"prolog", 0, Takes::value}, "srun", no_hooks},
    {{"epilog", 0, Takes::value}, "srun", no_hooks},
    {{"task-prolog", 0, Takes::value}, "srun", no_hooks},
    {{"task-epilog", 0, Takes::value}, "srun", no_hooks},
    {{"slurmd-debug", 0, Takes::value}, "srun", no_daemons},
    {{"msg-timeout", 0, Takes::value}, "srun", no_daemons},
    {{"threads", 'T', Takes::value}, "srun", no_daemons},
    {{"external-launcher", 0, Takes::nothing}, "srun", "use --overlap"},
    {{"x11", 0, Takes::optional_value}, "", "tasks get DISPLAY like any other variable"},
    {{"bell", 0, Takes::nothing}, "salloc", "salloc never rings the bell"},
    {{"no-bell", 0, Takes::nothing}, "salloc", "salloc never rings the bell"},
    {{"verbose", 'v', Takes::nothing}, "", "there is no more to say; see drover events"},
};

inline constexpr std::string_view only_sbatch =
    "array batch export-file get-user-env ignore-pbs kill-on-invalid-dep no-requeue parsable "
    "requeue wrap";
inline constexpr std::string_view not_salloc = "error export input open-mode output test-only wait";

/// Of sbatch's, those that srun never hands to the job, and those that a step also uses.
inline constexpr std::string_view only_step =
    "distribution error export gpu-bind help input open-mode output quiet test-only usage verbose "
    "version wait";
inline constexpr std::string_view also_step =
    "chdir cpus-per-task exclude exclusive gpus gpus-per-node gpus-per-task gres job-name nodelist "
    "nodes ntasks ntasks-per-gpu ntasks-per-node overcommit time tres-per-task";

/// Later ones are stronger.
inline constexpr std::pair<std::string_view, std::string_view> step_variables[] = {
    {"SLURM_NNODES", "nodes"},
    {"SLURM_JOB_NUM_NODES", "nodes"},
    {"SLURM_NPROCS", "ntasks"},
    {"SLURM_NTASKS", "ntasks"},
    {"SLURM_NTASKS_PER_NODE", "ntasks-per-node"},
    {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
    {"SRUN_CPUS_PER_TASK", "cpus-per-task"},
    {"SLURM_CPU_BIND", "cpu-bind"},
    {"SLURM_DISABLE_STATUS", "disable-status"},
    {"SLURM_DISTRIBUTION", "distribution"},
    {"SLURM_EXACT", "exact"},
    {"SLURM_EXCLUSIVE", "exclusive"},
    {"SLURM_EXPORT_ENV", "export"},
    {"SRUN_EXPORT_ENV", "export"},
    {"SLURM_GPUS", "gpus"},
    {"SLURM_GPUS_PER_NODE", "gpus-per-node"},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
    {"SLURM_GPU_BIND", "gpu-bind"},
    {"SLURM_GRES", "gres"},
    {"SLURM_STEP_GRES", "gres"},
    {"SLURM_HOSTFILE", "nodelist"},
    {"SLURM_IMMEDIATE", "immediate"},
    {"SLURM_KILL_BAD_EXIT", "kill-on-bad-exit"},
    {"SLURM_LABELIO", "label"},
    {"SLURM_MPI_TYPE", "mpi"},
    {"SLURM_OPEN_MODE", "open-mode"},
    {"SLURM_OVERCOMMIT", "overcommit"},
    {"SLURM_OVERLAP", "overlap"},
    {"SLURM_REMOTE_CWD", "chdir"},
    {"SLURM_WORKING_DIR", "chdir"},
    {"SLURM_STDERRMODE", "error"},
    {"SLURM_STDINMODE", "input"},
    {"SLURM_STDOUTMODE", "output"},
    {"SLURM_TIMELIMIT", "time"},
    {"SLURM_UNBUFFEREDIO", "unbuffered"},
    {"SLURM_WAIT", "wait"},
};

/// After SLURM_ for srun, and after SALLOC_ for salloc.
inline constexpr std::pair<std::string_view, std::string_view> job_variables[] = {
    {"ACCOUNT", "account"},
    {"CONSTRAINT", "constraint"},
    {"CPUS_PER_GPU", "cpus-per-gpu"},
    {"DEPENDENCY", "dependency"},
    {"EXCLUSIVE", "exclusive"},
    {"GPUS", "gpus"},
    {"GPUS_PER_NODE", "gpus-per-node"},
    {"GPUS_PER_TASK", "gpus-per-task"},
    {"GRES", "gres"},
    {"HINT", "hint"},
    {"IMMEDIATE", "immediate"},
    {"JOB_NAME", "job-name"},
    {"MEM_PER_CPU", "mem-per-cpu"},
    {"MEM_PER_GPU", "mem-per-gpu"},
    {"MEM_PER_NODE", "mem"},
    {"OVERCOMMIT", "overcommit"},
    {"PARTITION", "partition"},
    {"QOS", "qos"},
    {"RESERVATION", "reservation"},
    {"SIGNAL", "signal"},
    {"TIMELIMIT", "time"},
};

}  // namespace drover::slurm_commands::steps::tables
