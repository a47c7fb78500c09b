// Whether a submission could ever run.

#include <set>

#include "base/text.h"
#include "control/jobs.h"
#include "control/state.h"

namespace drover::control {

namespace {

/// "4 GPUs and 2 CPUs": only the kinds of which something is `asked`.
std::string list_amounts(const Resources& amounts, const Resources& asked) {
  std::vector<std::string> parts;
  if (asked.gpus > Milli{}) parts.push_back(amount_of(amounts.gpus, "GPU"));
  if (asked.cpus > Milli{}) parts.push_back(amount_of(amounts.cpus, "CPU"));
  if (asked.memory > Bytes{}) parts.push_back(format_bytes_roughly(amounts.memory) + " of memory");
  if (parts.size() < 3) return join(parts, " and ");
  return formatted("{}, {} and {}", parts[0], parts[1], parts[2]);
}

/// Blames a pod that is too large by itself, or else their number.
Failure refuse_pods(const WorkloadHeader& header, scheduler::Request one,
                    const scheduler::TooLarge& verdict) {
  const Resources& most = verdict.largest;
  const bool is_one_piece = header.is_one_piece();
  std::int64_t pods = 0;
  for (const PodGroup& group : header.groups) {
    pods += group.count;
    if (is_one_piece || !one.roles.empty())
      one.gpus = ResourceRequest{.gpus = group.each.gpus}.slice();
    one.cpus = group.each.cpus;
    one.memory = group.each.memory;
    if (whole(one.gpus.cards) > most.gpus || one.gpus.memory > verdict.largest_card ||
        one.cpus > most.cpus || one.memory > most.memory) {
      return refuse_too_large(one, verdict);
    }
  }
  if (pods == 1 || !verdict.has_nodes || verdict.nodes_fitting == 0) {
    return refuse_too_large(one, verdict);
  }
  if (const auto nodes = verdict.nodes_fitting) {
    return fail_field("distributed.nodes",
                      formatted("{} pods can never fit: each needs a node of its own, and only {} "
                                "{} large enough",
                                pods, count_of(*nodes, "node"), *nodes == 1 ? "is" : "are"),
                      formatted("pass --nodes {} or less", *nodes));
  }
  const Resources& total = header.resources();
  if (header.handover.kubernetes) {
    return fail_field(
        "distributed.nodes",
        formatted("{} pods can never fit together: in all they ask for {}, and the nodes of no "
                  "pool have room for all of them",
                  pods, list_amounts(total, total)),
        "ask for fewer pods, or for less in each; `drover node list` shows the nodes");
  }
  return fail_field(
      "distributed.nodes",
      formatted(
          "{} pods can never fit together: in all they ask for {}, and the largest node has {}",
          pods, list_amounts(total, total), list_amounts(most, total)),
      "ask for fewer pods, or for less in each");
}

}  // namespace

Result<std::vector<std::string>> State::check_fit(const Submission& submission) const {
  const WorkloadHeader& header = submission.header;
  const scheduler::Job job = job_of(header);
  if (const auto verdict = scheduler_.never_fits(job)) {
    return header.groups.empty() ? refuse_too_large(job.request, *verdict)
                                 : refuse_pods(header, job.request, *verdict);
  }
  std::set<std::string> warnings;
  const scheduler::Cluster& cluster = scheduler_.world().cluster();
  for (const std::size_t pool : cluster.pools_for(job.request)) {
    if (cluster.pools()[pool].is_remote()) continue;
    for (const std::size_t host : cluster.pools()[pool].hosts) {
      const Node& node = cluster.nodes()[host];
      const auto check = [&](bool is_asked, std::string_view field, const Enforcement& limit) {
        if (!is_asked || limit.enforced) return;
        warnings.insert(
            formatted("{}: the limit counts in the queue, but is not enforced on {}: {}", field,
                      node.name, limit.detail));
      };
      check(submission.limits_cpus, "resources.cpus", node.limits.cpus);
      check(header.memory > Bytes{}, "resources.memory", node.limits.memory);
    }
  }
  return std::vector(warnings.begin(), warnings.end());
}

}  // namespace drover::control
