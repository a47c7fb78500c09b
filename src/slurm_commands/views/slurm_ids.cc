#include "slurm_commands/views/slurm_ids.h"

#include <algorithm>
#include <ranges>

namespace drover::slurm_commands {
namespace {

Result<bool> has_cluster(client::Client& client) {
  const auto reply = TRY(client.pools());
  return std::ranges::any_of(reply->pools,
                             [](const PoolReport& pool) { return pool.work_dir.has_value(); });
}

Result<std::optional<JobId>> look_up(client::Client& client, std::int64_t number) {
  const std::string text = std::to_string(number);
  // Unlike the filter engineId, a search finds the runs of arrays. It also finds names.
  const auto found = TRY(client.list({{.search = text}, {client::largest_page}}));
  Selection candidates;
  for (const WorkloadReport& workload : found->workloads) {
    if (workload.engine == EngineKind::slurm && (workload.runs || workload.engine_id == text)) {
      candidates.ids.push_back({.number = workload.id});
    }
  }
  if (candidates.ids.empty()) return std::nullopt;
  const Selected selected = TRY(select_jobs(client, std::move(candidates)));
  // The newest first, since Slurm's ids come round again.
  for (const Job& job : std::views::reverse(selected.jobs)) {
    if (job.attempt.engine_id != text) continue;
    std::vector<JobId> ids = TRY(parse_job_ids(job.reference()));
    return std::move(ids.at(0));
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<JobId>> id_for_slurms(client::Client& client, std::int64_t number) {
  if (!TRY(has_cluster(client))) return std::nullopt;
  return look_up(client, number);
}

Result<Selected> select_by_either_id(client::Client& client, Selection& selection) {
  Selected selected = TRY(select_jobs(client, selection));
  const auto is_strange = [&](const JobId& id) { return !id.indexes && !selected.knows(id); };
  if (std::ranges::none_of(selection.ids, is_strange) || !TRY(has_cluster(client))) return selected;
  bool has_changed = false;
  for (JobId& id : selection.ids) {
    if (!is_strange(id)) continue;
    std::optional<JobId> own = TRY(look_up(client, id.number));
    if (!own) continue;
    id.number = own->number;
    id.indexes = std::move(own->indexes);
    has_changed = true;
  }
  if (has_changed) return select_jobs(client, selection);
  return selected;
}

}  // namespace drover::slurm_commands
