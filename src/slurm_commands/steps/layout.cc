#include "slurm_commands/steps/layout.h"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/text.h"

namespace drover::slurm_commands::steps {
namespace {

constexpr int most_tasks_per_node = 512;

/// What is free on one node, and how many tasks the step has there so far.
struct Room {
  const JobNode* node = nullptr;
  int cpus = 0;
  std::vector<int> gpus;
  bool is_required = false;
  int capacity = 0;
  int tasks = 0;
};

Failure no_such_nodes(std::string hint) {
  return fail(ErrorCode::Invalid, "Requested node configuration is not available", std::move(hint));
}

Failure too_few_gpus(const std::vector<JobNode>& job) {
  const auto [fewest, most] = std::ranges::minmax(job, {}, &JobNode::gpus);
  return fail(ErrorCode::Invalid, "Invalid generic resource (gres) specification",
              formatted("the job has {}{} on each node", fewest.gpus < most.gpus ? "at most " : "",
                        count_of(most.gpus, "GPU")));
}

Failure too_few_cpus(const std::vector<JobNode>& job) {
  std::int64_t cpus = 0;
  for (const JobNode& node : job) cpus += node.cpus;
  return fail(ErrorCode::Invalid, "More processors requested than permitted",
              formatted("the job has {} on {}: ask for fewer, or add --overcommit",
                        count_of(cpus, "CPU"), count_of(std::ssize(job), "node")));
}

int divided_up(int amount, int parts) {
  return (amount + parts - 1) / parts;
}

bool names_gpus(const StepRequest& request) {
  return request.gpus || request.gpus_per_node || request.gpus_per_task;
}

Result<std::vector<Room>> find_rooms(const StepRequest& request, const std::vector<JobNode>& job,
                                     const std::vector<Holding>& held) {
  std::vector<Room> rooms;
  for (auto at = static_cast<std::size_t>(request.first_node); at < job.size(); ++at) {
    const JobNode& node = job[at];
    if (std::ranges::count(request.excluded, node.name) > 0) continue;
    Room room{&node, node.cpus, std::vector<int>(static_cast<std::size_t>(node.gpus)),
              std::ranges::count(request.required, node.name) > 0};
    std::iota(room.gpus.begin(), room.gpus.end(), 0);
    for (const Holding& holding : held) {
      if (holding.node != node.name) continue;
      room.cpus = std::max(0, room.cpus - holding.cpus);
      for (const int gpu : holding.gpus) std::erase(room.gpus, gpu);
    }
    rooms.push_back(std::move(room));
  }
  for (const std::string& name : request.required) {
    if (std::ranges::none_of(rooms, [&](const Room& room) { return room.node->name == name; })) {
      return no_such_nodes(quote(name) + " is not a node of the job, or is left out by an option");
    }
  }
  return rooms;
}

int count_nodes(const StepRequest& request, const std::vector<Room>& rooms) {
  const auto required = static_cast<int>(std::ranges::count(rooms, true, &Room::is_required));
  if (request.spread == Spread::arbitrary) return required;
  const int all = std::max(1, static_cast<int>(rooms.size()));
  const int least = request.nodes.value_or(required > 0 ? required : all);
  const int count = std::max(least, std::min(request.most_nodes.value_or(least), all));
  return std::min(count, request.tasks.value_or(count));
}

int count_tasks(const StepRequest& request, const std::vector<Room>& rooms, int nodes) {
  if (request.tasks) return *request.tasks;
  if (request.spread == Spread::arbitrary) return static_cast<int>(request.required.size());
  if (request.gpus && request.gpus_per_task > 0) {
    return std::max(nodes, *request.gpus / *request.gpus_per_task);
  }
  if (request.cpus_per_task && !request.tasks_per_node) {
    int fitting = 0;
    for (const Room& room : std::span(rooms).first(static_cast<std::size_t>(nodes))) {
      fitting += std::min(room.node->cpus / *request.cpus_per_task, most_tasks_per_node);
    }
    return std::max(nodes, fitting);
  }
  return nodes * std::min(request.tasks_per_node.value_or(1), most_tasks_per_node + 1);
}

int capacity_of(const Room& room, const StepRequest& request, int nodes) {
  const auto gpus = static_cast<int>(room.gpus.size());
  const int needed = names_gpus(request) ? std::max(request.gpus_per_node.value_or(0),
                                                    request.gpus.value_or(0) / nodes)
                                         : room.node->usual_gpus;
  if (gpus < needed || room.cpus == 0) return 0;
  int capacity = std::min(request.tasks_per_node.value_or(INT32_MAX), most_tasks_per_node);
  if (!request.overcommit) {
    capacity = std::min(capacity, room.cpus / request.cpus_per_task.value_or(1));
  }
  return request.gpus_per_task > 0 ? std::min(capacity, gpus / *request.gpus_per_task) : capacity;
}

/// Keeps `count` rooms: the required ones, then the first or else the roomiest.
bool choose(std::vector<Room>& rooms, int count, int tasks) {
  if (std::ranges::count(rooms, true, &Room::is_required) >= count) {
    std::erase_if(rooms, [](const Room& room) { return !room.is_required; });
    for (Room& room : rooms) room.is_required = false;
  }
  for (const int enough : {1, INT32_MAX}) {
    std::ranges::sort(rooms, {}, [&](const Room& room) {
      return std::tuple(!room.is_required, -std::min(room.capacity, enough), room.node);
    });
    std::vector<Room> chosen(rooms.begin(), rooms.begin() + count);
    std::int64_t total = 0;
    for (const Room& room : chosen) total += room.capacity;
    if (total < tasks || std::ranges::count(chosen, 0, &Room::capacity) > 0) continue;
    std::ranges::sort(chosen, {}, &Room::node);
    rooms = std::move(chosen);
    return true;
  }
  return false;
}

/// Gives `turn` tasks to each room in turn until none is left. Returns the room of each.
std::vector<int> deal(std::vector<Room>& rooms, int tasks, int turn) {
  std::vector<int> order;
  for (Room& room : rooms) room.tasks = 0;
  auto empty = std::ssize(rooms);
  for (std::size_t at = 0; std::ssize(order) < tasks; at = (at + 1) % rooms.size()) {
    Room& room = rooms[at];
    if (room.tasks == 0) --empty;
    const auto spare = static_cast<int>(tasks - std::ssize(order) - empty);
    const int count = std::min({turn, room.capacity - room.tasks, spare});
    order.insert(order.end(), static_cast<std::size_t>(count), static_cast<int>(at));
    room.tasks += count;
  }
  return order;
}

std::optional<std::vector<int>> place_as_listed(const StepRequest& request,
                                                std::vector<Room>& rooms, int tasks) {
  std::vector<int> order;
  for (std::size_t task = 0; task < static_cast<std::size_t>(tasks); ++task) {
    const auto room = std::ranges::find(rooms, request.required[task],
                                        [](const Room& each) { return each.node->name; });
    if (room == rooms.end() || ++room->tasks > room->capacity) return std::nullopt;
    order.push_back(static_cast<int>(room - rooms.begin()));
  }
  return order;
}

std::optional<std::vector<int>> place(const StepRequest& request, std::vector<Room>& rooms,
                                      int tasks) {
  if (request.spread == Spread::arbitrary) return place_as_listed(request, rooms, tasks);
  if (request.spread == Spread::plane) return deal(rooms, tasks, request.plane_size);
  std::int64_t usual = 0;
  for (const Room& room : rooms) {
    usual += room.node->tasks <= room.capacity ? room.node->tasks : INT32_MAX;
  }
  for (Room& room : rooms) room.capacity = usual == tasks ? room.node->tasks : room.capacity;
  std::vector<int> order = deal(rooms, tasks, 1);
  if (request.spread == Spread::block) std::ranges::sort(order);
  return order;
}

/// Leaves in each room the GPUs that the step takes. False if they are too few.
bool take_gpus(const StepRequest& request, std::vector<Room>& rooms) {
  if (!names_gpus(request)) {
    for (Room& room : rooms) room.gpus.resize(static_cast<std::size_t>(room.node->usual_gpus));
    return true;
  }
  int left = request.gpus.value_or(0);
  auto rooms_left = static_cast<int>(rooms.size());
  for (Room& room : rooms) {
    const int even = std::min(divided_up(left, rooms_left--), static_cast<int>(room.gpus.size()));
    const int count = std::max(
        {even, request.gpus_per_node.value_or(0), request.gpus_per_task.value_or(0) * room.tasks});
    room.gpus.resize(static_cast<std::size_t>(count));
    left = std::max(0, left - count);
  }
  return left == 0;
}

Result<Layout> fit(const StepRequest& request, const std::vector<JobNode>& job,
                   const std::vector<Holding>& held) {
  std::vector<Room> rooms = TRY(find_rooms(request, job, held));
  const int nodes = count_nodes(request, rooms);
  if (nodes == 0 || nodes > std::ssize(rooms)) {
    return no_such_nodes(
        formatted("it asks for {}, and may use {}", count_of(nodes, "node"), rooms.size()));
  }
  const int tasks = count_tasks(request, rooms, nodes);
  if (request.spread == Spread::arbitrary && tasks != std::ssize(request.required)) {
    return no_such_nodes("an arbitrary distribution takes one name in --nodelist for each task");
  }
  if (tasks > std::int64_t{nodes} * most_tasks_per_node) {
    return fail(ErrorCode::Invalid, "Task count specification invalid",
                formatted("a step has at most {} tasks on each node", most_tasks_per_node));
  }
  StepRequest without_gpus = request;
  without_gpus.gpus = without_gpus.gpus_per_node = without_gpus.gpus_per_task = 0;
  std::vector<Room> by_cpus = rooms;
  for (Room& room : by_cpus) room.capacity = capacity_of(room, without_gpus, nodes);
  if (!choose(by_cpus, nodes, tasks)) return too_few_cpus(job);
  for (Room& room : rooms) room.capacity = capacity_of(room, request, nodes);
  if (!choose(rooms, nodes, tasks)) return too_few_gpus(job);
  auto order = place(request, rooms, tasks);
  if (!order) return too_few_cpus(job);
  if (!take_gpus(request, rooms)) return too_few_gpus(job);

  Layout layout{.node_of_task = std::move(*order)};
  layout.nodes.reserve(rooms.size());
  const std::int64_t each = request.cpus_per_task.value_or(request.usual_cpus_per_task);
  for (Room& room : rooms) {
    const auto cpus = static_cast<int>(std::min<std::int64_t>(each * room.tasks, room.cpus));
    layout.nodes.push_back({room.node->name, cpus, std::move(room.gpus)});
  }
  return layout;
}

}  // namespace

std::vector<int> Layout::tasks_on(std::size_t node) const {
  std::vector<int> tasks;
  for (std::size_t task = 0; task < node_of_task.size(); ++task) {
    if (node_of_task[task] == static_cast<int>(node)) tasks.push_back(static_cast<int>(task));
  }
  return tasks;
}

Result<std::optional<Layout>> lay_out(const StepRequest& request, const std::vector<JobNode>& job,
                                      const std::vector<Holding>& held) {
  Layout alone = TRY(fit(request, job, {}));
  if (request.overlap || held.empty()) return alone;
  Result<Layout> beside = fit(request, job, held);
  if (!beside) return std::nullopt;
  return std::move(*beside);
}

}  // namespace drover::slurm_commands::steps
