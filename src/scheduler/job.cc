#include "scheduler/job.h"

#include <algorithm>

namespace drover::scheduler {

void Request::set_roles(std::vector<Role> all) {
  Resources least = all.at(0).each;
  pods = 0;
  for (const auto& [count, each] : all) {
    least = {std::min(least.gpus, each.gpus), std::min(least.cpus, each.cpus),
             std::min(least.memory, each.memory)};
    pods += count;
  }
  gpus = whole_cards(least.gpus);
  cpus = least.cpus;
  memory = least.memory;
  const bool are_alike = std::ranges::count(all, least, &Role::each) == std::ssize(all);
  roles = are_alike ? std::vector<Role>() : std::move(all);
}

Request Request::of_role(std::size_t role) const {
  const auto& [count, each] = roles[role];
  return {whole_cards(each.gpus), each.cpus, each.memory, exclusive, count};
}

}  // namespace drover::scheduler
