#include "engines/pod_ranks.h"

#include <algorithm>

#include "protocol/ranks.h"

namespace drover::engines {

void add_rank_containers(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                         Environment& env, protocol::Launch& launch) {
  if (attempt.members[rank].duty == Duty::idles) return;
  protocol::Containers& containers = launch.setup->containers;
  for (protocol::Source& source : launch.setup->sources) {
    // On Slurm, no other node sees the private directory.
    if (place.is_on_slurm && source.path.starts_with(place.private_dir)) {
      source.path =
          formatted("{}/{}/{}", containers.job_dir,
                    place.private_dir.substr(place.private_dir.rfind('/') + 1), source.name);
    }
  }
  Environment in_container = env;
  add_containers(attempt, rank, place, in_container, launch);
  protocol::Container& each = containers.rank.emplace(std::move(containers.list.front()));
  containers.list.clear();
  if (containers.gpus.empty()) {
    // A launcher's own pod may have none.
    for (const Member& member : attempt.members) {
      const auto cards = static_cast<int>(member.resources.slice().cards);
      containers.gpus_from_slurm = std::max(containers.gpus_from_slurm, cards);
    }
  }

  // The launcher hands its variables to the ranks, all but PATH. These are meant for the image.
  const Environment& asked = attempt.request.spec->env;
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    const auto given = asked.find(name);
    if (given == asked.end()) continue;
    each.environment.push_back(formatted("{}={}", name, given->second));
    env.erase(name);
  }
  launch.arguments = {place.runner_path, std::string(protocol::launch_ranks_option),
                      place.private_dir};
}

}  // namespace drover::engines
