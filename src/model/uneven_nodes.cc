#include "model/uneven_nodes.h"

#include <algorithm>

namespace drover {

void even_out_nodes(WorkloadSpec& spec, const Value& patch) {
  if (!spec.batch || !spec.distributed || !spec.distributed->nodes) return;
  const auto has_command = [](const PodRole& role) { return !role.command.empty(); };
  if (std::ranges::any_of(spec.distributed->roles, has_command)) return;
  if (patch.find("resources") != nullptr || patch.find("distributed") != nullptr) {
    spec.distributed->roles.clear();
  }
}

}  // namespace drover
