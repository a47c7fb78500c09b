#pragma once

// The verbs of scontrol. Each takes the words after its own, and gives the exit status.

#include <functional>

#include "slurm_commands/messages.h"
#include "slurm_commands/views/selection.h"

namespace drover::slurm_commands::scontrol_verbs {

inline constexpr Messages messages("scontrol");

struct Manner {
  bool in_one_line = false;
  bool with_details = false;
  bool is_quiet = false;
};

int show(const Words& words, const Manner& manner);
int update(const Words& words);
int hold(const Words& words);
int release(const Words& words);
int requeue(const Words& words);
int requeue_and_hold(const Words& words);

/// Whether `word`, in either case, is at least `least` letters of `keyword`.
bool abbreviates(std::string_view word, std::string_view keyword, std::size_t least);

/// Prints `text` as a line on standard error, and gives the exit status 1.
int refuse(std::string_view text);

/// Its jobs are of one workload, and `reference` names just them.
using JobChange = std::function<Result<>(client::Client&, const std::vector<Job>& jobs,
                                         const std::string& reference)>;

/// Applies `change` to what each id in `words` means, in as few requests as name just that.
/// `last_lead` begins a further line after a failure, if it is not empty.
int change_jobs(const Words& words, const JobChange& change, std::string_view last_lead = {});

/// The lines of `show job`, `show step`, `show node` and `show partition`.
Words describe_job(const Job& job, bool with_details);
Words describe_step(const Job& step);
Words describe_node(const NodeReport& node, const Words& partitions);
Words describe_partition(const QueueReport& queue, const std::vector<NodeReport>& nodes);

}  // namespace drover::slurm_commands::scontrol_verbs
