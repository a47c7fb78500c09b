#include "model/gang.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "model/container_parts.h"
#include "model/limits.h"

namespace drover {
namespace {

constexpr std::string_view launcher_role = "launcher";
constexpr std::size_t longest_role_name = 63;

bool uses(const WorkloadSpec& spec, Framework framework) {
  return spec.distributed && spec.distributed->framework == framework;
}

/// Whether the first pod alone runs something, and starts the rest of the work itself.
bool has_one_launcher(const WorkloadSpec& spec) {
  if (uses(spec, Framework::mpi)) return true;
  const auto has_no_command = [](const PodRole& role) { return role.command.empty(); };
  return spec.batch && spec.distributed && !spec.distributed->framework &&
         std::ranges::all_of(spec.distributed->roles, has_no_command);
}

Result<> check_range(std::string_view field, std::optional<int> count, int most, std::string hint) {
  if (!count || (*count >= 1 && *count <= most)) return {};
  return fail_field(field, formatted("it must be from 1 to {}", most), std::move(hint));
}

Result<> check_role_name(const WorkloadSpec& spec, const std::string& field, const PodRole& role) {
  const auto is_allowed = [](unsigned char c) {
    return std::islower(c) != 0 || std::isdigit(c) != 0 || c == '-';
  };
  if (role.name.empty() || role.name.size() > longest_role_name || role.name[0] < 'a' ||
      !std::ranges::all_of(role.name, is_allowed)) {
    return fail_field(field, quote(role.name) + " cannot be a role's name",
                      "begin with a lower-case letter, and use those, digits and -, as in worker");
  }
  const std::vector<std::string> of_tensorflow{"chief", "worker", "ps", "evaluator"};
  if (!uses(spec, Framework::tensorflow) || std::ranges::count(of_tensorflow, role.name) > 0) {
    return {};
  }
  return fail_field(field, "TensorFlow has no role " + quote(role.name),
                    suggest(role.name, of_tensorflow));
}

Result<> check_role(const WorkloadSpec& spec, std::size_t number) {
  const PodRole& role = spec.distributed->roles[number];
  const std::string field = formatted("distributed.roles[{}]", number);
  TRY(check_role_name(spec, field + ".name", role));
  TRY(check_range(field + ".replicas", role.replicas, limits::nodes, "give the number of pods"));
  if (role.resources && (role.resources->exclusive || !role.resources->licenses.empty())) {
    return fail_field(field + ".resources", "exclusive and licenses are for a whole workload",
                      "move them to the workload's own resources");
  }
  if (!uses(spec, Framework::mpi)) return {};
  if (number > 0 && !role.command.empty()) {
    return fail_field(field + ".command", "under MPI, only the first role's command is run",
                      "list the launcher first, and give the other roles no command");
  }
  if (role.name == launcher_role &&
      (number > 0 || role.replicas > 1 || spec.distributed->roles.size() == 1)) {
    return fail_field(field, "the launcher is one pod, listed before the roles that it starts",
                      "write roles: [{name: launcher}, {name: worker, replicas: 2}]");
  }
  return {};
}

Result<> check_roles(const WorkloadSpec& spec) {
  const Distribution& distributed = *spec.distributed;
  if (distributed.roles.size() > limits::roles) {
    return fail_field("distributed.roles", formatted("there are more than {}", limits::roles),
                      "give like pods as the replicas of one role");
  }
  std::set<std::string> names;
  for (std::size_t i = 0; i < distributed.roles.size(); ++i) {
    TRY(check_role(spec, i));
    if (names.insert(distributed.roles[i].name).second) continue;
    return fail_field(formatted("distributed.roles[{}].name", i), "an earlier role has that name",
                      "give each its own");
  }
  if (spec.pod_count() > limits::nodes) {
    return fail_field("distributed.roles", formatted("they have over {} pods", limits::nodes),
                      "give fewer replicas");
  }
  if (distributed.nodes && *distributed.nodes != spec.pod_count()) {
    return fail_field("distributed.nodes",
                      formatted("the roles have {}", count_of(spec.pod_count(), "pod")),
                      "leave it out, and set the replicas of each role");
  }
  if (uses(spec, Framework::tensorflow) && names == std::set<std::string>{"ps"}) {
    return fail_field("distributed.roles", "parameter servers alone never end", "add a worker");
  }
  const std::vector<PodRole> roles = roles_of(spec);
  const auto slice_of = [](const PodRole& role) { return role.resources->slice(); };
  const auto is_whole = [&](const PodRole& role) { return slice_of(role).is_whole(); };
  const auto is_like_first = [&](const PodRole& role) {
    return slice_of(role) == slice_of(roles[0]);
  };
  if (!std::ranges::all_of(roles, is_whole) &&
      (are_placed_together(groups_of(spec), spec.resources.exclusive) ||
       !std::ranges::all_of(roles, is_like_first))) {
    return fail_field("distributed.roles", "roles of different sizes cannot have parts of GPUs",
                      "give all roles the same resources, or give them whole GPUs");
  }
  return {};
}

/// The share of `amount` that falls to number `rank` of `count`, where the first get what is over.
std::int64_t even_part(std::int64_t amount, std::int64_t rank, std::int64_t count) {
  return amount / count + (rank < amount % count ? 1 : 0);
}

std::int64_t times(std::int64_t each, std::int64_t count) {
  constexpr std::int64_t vast = INT64_MAX / 4 / limits::roles;
  return count == 0 ? 0 : std::min(each, vast / count) * count;
}

}  // namespace

std::int64_t WorkloadSpec::pod_count() const {
  if (!distributed) return 1;
  if (distributed->roles.empty()) return distributed->nodes.value_or(1);
  std::int64_t count = 0;
  for (const PodRole& role : distributed->roles) count += role.replicas;
  return count;
}

std::vector<PodRole> roles_of(const WorkloadSpec& spec) {
  std::vector<PodRole> roles = spec.distributed ? spec.distributed->roles : std::vector<PodRole>{};
  if (roles.empty()) roles.push_back({.replicas = static_cast<int>(spec.pod_count())});
  for (PodRole& role : roles) {
    if (role.command.empty() && role.args.empty()) role.command = spec.command;
    if (!role.resources) role.resources = spec.resources;
    role.resources->exclusive = spec.resources.exclusive;
  }
  return roles;
}

WorkloadSpec as_seen_by(WorkloadSpec spec, std::string_view role) {
  const std::vector<PodRole> roles = roles_of(spec);
  const auto own = std::ranges::find(roles, role, &PodRole::name);
  if (own == roles.end() || role.empty()) return spec;
  const auto take = [](auto& whole, const auto& given) {
    if (!given.empty()) whole = given;
  };
  const PodRole& given = given_roles(spec)[static_cast<std::size_t>(own - roles.begin())];
  if (!given.command.empty()) {
    spec.script.clear();
    spec.args.clear();
  }
  spec.command = own->command;
  spec.resources = *own->resources;
  take(spec.image, own->image);
  take(spec.args, own->args);
  take(spec.mounts, own->mounts);
  take(spec.start_in, own->start_in);
  take(spec.containers, own->containers);
  take(spec.probes, own->probes);
  take(spec.kubernetes.pod, own->kubernetes_pod);
  for (const auto& [name, value] : own->env) {
    spec.secrets.erase(name);
    spec.secret_files.erase(name);
    spec.env[name] = value;
  }
  for (const auto& [name, secret] : own->secrets) {
    spec.env.erase(name);
    spec.secret_files.erase(name);
    spec.secrets[name] = secret;
  }
  return spec;
}

Result<> check_distribution(const WorkloadSpec& spec) {
  if (!spec.distributed) return {};
  const Distribution& distributed = *spec.distributed;
  TRY(check_range("distributed.nodes", distributed.nodes, limits::nodes,
                  "give the number of pods"));
  TRY(check_range("distributed.processesPerNode", distributed.processes_per_node,
                  limits::processes_per_node, "leave it out for one process for each GPU"));
  if (distributed.processes_per_node && !uses(spec, Framework::pytorch) &&
      !uses(spec, Framework::mpi)) {
    return fail_field("distributed.processesPerNode", "only torchrun and MPI are told it",
                      "remove it, or set the framework to pytorch or mpi");
  }
  if (distributed.roles.empty()) return {};
  return check_roles(spec);
}

std::vector<Member> members_of(const WorkloadSpec& spec) {
  std::vector<Member> members;
  const auto per_node = spec.distributed ? spec.distributed->processes_per_node : std::nullopt;
  for (const PodRole& role : roles_of(spec)) {
    const auto cards = static_cast<int>(role.resources->slice().cards);
    for (int index = 0; index < role.replicas; ++index) {
      Member member{role.name, index, role.command, *role.resources};
      member.processes = per_node.value_or(std::max(cards, 1));
      if (uses(spec, Framework::mpi) && role.name == launcher_role) member.processes = 0;
      if (uses(spec, Framework::tensorflow) && role.name == "ps") member.duty = Duty::serves;
      if (has_one_launcher(spec) && !members.empty()) member.duty = Duty::idles;
      members.push_back(std::move(member));
    }
  }
  return members;
}

std::vector<PodGroup> groups_of(const WorkloadSpec& spec) {
  std::vector<PodGroup> groups;
  for (const PodRole& role : roles_of(spec)) {
    groups.push_back({role.name, role.replicas, role.resources->counted()});
  }
  return groups;
}

Resources total_of(const std::vector<PodGroup>& groups) {
  Resources total;
  for (const auto& [role, count, each] : groups) {
    total += {{times(each.gpus.count, count)},
              {times(each.cpus.count, count)},
              {times(each.memory.count, count)}};
  }
  return total;
}

Resources total_of(const std::vector<Placement>& pods) {
  Resources total;
  for (const Placement& pod : pods) total += pod.resources;
  return total;
}

bool are_placed_together(const std::vector<PodGroup>& groups, bool exclusive) {
  const auto differs = [&](const PodGroup& group) { return group.each != groups[0].each; };
  return !groups.empty() && (exclusive || std::ranges::any_of(groups, differs));
}

std::vector<Placement> divide(const Placement& room, const std::vector<PodGroup>& groups) {
  Resources spare = room.resources;
  spare -= total_of(groups);
  std::int64_t count = 0;
  for (const PodGroup& group : groups) count += group.count;

  std::vector<Placement> pods;
  auto next_gpu = room.gpus.begin();
  for (const PodGroup& group : groups) {
    for (std::int64_t i = 0; i < group.count; ++i) {
      const std::int64_t rank = std::ssize(pods);
      Placement pod{room.pool, room.node, group.each};
      pod.resources += {whole(even_part(spare.gpus.count / 1000, rank, count)),
                        whole(even_part(spare.cpus.count / 1000, rank, count)),
                        {even_part(spare.memory.count, rank, count)}};
      if (rank == 0) pod.resources.cpus.count += spare.cpus.count % 1000;
      const auto first_gpu = std::exchange(next_gpu, next_gpu + pod.resources.gpus.count / 1000);
      pod.gpus.assign(first_gpu, next_gpu);
      pods.push_back(std::move(pod));
    }
  }
  return pods;
}

}  // namespace drover
