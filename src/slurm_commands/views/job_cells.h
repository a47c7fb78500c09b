#pragma once

// What several commands show of a job, each as squeue and scontrol spell it.

#include "slurm_commands/views/job.h"
#include "slurm_commands/views/layout.h"

namespace drover::slurm_commands::job_cells {

/// "12", "12_3" or "12_[4-9%2]"; of a step, with ".batch" or ".0".
Cell id(const Job& job);
Cell raw_id(const Job& job);
Cell array_id(const Job& job);
Cell array_index(const Job& job);

Cell name(const Job& job);
Cell user(const Job& job);
Cell uid(const Job& job);
Cell group(const Job& job);
Cell gid(const Job& job);
Cell account(const Job& job);
Cell partition(const Job& job);
Cell qos(const Job& job);
Cell priority(const Job& job);
Cell comment(const Job& job);

Cell state(const Job& job);
Cell reason(const Job& job);
Cell dependency(const Job& job);
Cell may_requeue(const Job& job);
Cell restarts(const Job& job);
Cell batch_flag(const Job& job);

/// "3:0" for an exit with 3, and "0:9" after signal 9.
Cell exit_code(const Job& job);

/// The highest of its steps'.
Cell derived_exit_code(const Job& job);

/// `otherwise` is shown for no time.
Cell time_or(std::optional<TimePoint> time, const char* otherwise);
Cell submit_time(const Job& job);

/// These are the expected ones, until they are known.
std::optional<TimePoint> start_of(const Job& job);
std::optional<TimePoint> end_of(const Job& job);

Cell node_list(const Job& job);
Cell batch_host(const Job& job);
Cell nodes(const Job& job);
Cell cpus(const Job& job);
Cell tasks(const Job& job);
Cell cpus_per_task(const Job& job);
Cell tasks_per_node(const Job& job);
Cell least_cpus(const Job& job);
Cell least_memory(const Job& job);
Cell oversubscribe(const Job& job);
Cell licenses(const Job& job);

/// "cpu=4,mem=400M,node=2,billing=4,gres/gpu=16".
Cell tres(const Job& job);

/// The same in the order of the accounts, with sizes in `unit`.
std::string recorded_tres(const Job& job, char unit);

/// "gres:gpu:2", or "N/A".
Cell gpus_per_job(const Job& job);
Cell gpus_per_node(const Job& job);
Cell gpus_per_task(const Job& job);

Cell command(const Job& job);
Cell work_dir(const Job& job);
Cell submit_host(const Job& job);
Cell input(const Job& job);
Cell output(const Job& job);
Cell errors(const Job& job);

}  // namespace drover::slurm_commands::job_cells
