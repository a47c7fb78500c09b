#include <algorithm>

#include "base/path_rules.h"
#include "base/text.h"
#include "engines/pod_launch.h"
#include "engines/pod_setup.h"
#include "model/container_parts.h"
#include "model/home.h"
#include "model/mpi_launch.h"
#include "os/file.h"
#include "protocol/private_dir.h"

namespace drover::engines {
namespace {

/// They would replace the image's own, with places or programs that only the host has.
constexpr std::string_view hosts_variables = "PATH SHELL LANG DROVER_HOME DROVER_JOB_DIR";

/// The runtime reads them from the launch too, so the spec's values go to the containers alone.
constexpr std::string_view runtimes_variables = "PATH HOME TMPDIR SSL_CERT_FILE SSL_CERT_DIR";

protocol::Pull pull_of(const WorkloadSpec& spec) {
  if (spec.image_pull == ImagePull::always) return protocol::Pull::Always;
  return spec.image_pull == ImagePull::never ? protocol::Pull::Never : protocol::Pull::Missing;
}

/// A password that was stored from a file, or with echo, ends with a line's end.
std::string password_in(std::string secret) {
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  return secret;
}

void set_common_parts(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                      protocol::Containers& containers) {
  const PodRequest& request = attempt.request;
  const WorkloadSpec& spec = *request.spec;
  const Config& config = *request.config;
  const Placement& placement = request.pods[rank];
  const auto pool = std::ranges::find(config.pools, placement.pool, &PoolConfig::name);
  if (pool != config.pools.end() && pool->container_runtime) {
    containers.runtime = name_of(*pool->container_runtime);
  }
  set_registries(request, containers);
  containers.shm_size = spec.shm_size;
  for (const Gpu& gpu : place.gpus) {
    containers.gpus.push_back({gpu.index, gpu.uuid, gpu.device_minor, gpu.placeholder});
  }
  if (place.is_on_slurm) {
    containers.gpus_from_slurm = static_cast<int>(placement.resources.gpus.count / 1000);
  }
}

/// Takes out of `env` what is not for a container, or only for a container; and gives the latter.
Environment part_variables(const WorkloadSpec& spec, const os::Account& owner,
                           const std::string& home, Environment& env) {
  const auto is_asked_for = [&](const std::string& name) {
    return spec.env.contains(name) || spec.secrets.contains(name) ||
           spec.secret_files.contains(name);
  };
  std::erase_if(env, [&](const auto& entry) {
    const std::string& name = entry.first;
    return (is_among(name, hosts_variables) || name.starts_with("BASH_FUNC_")) &&
           !is_asked_for(name);
  });
  // Root in a container is only its owner.
  Environment own{
      {"HOME", home}, {"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
  for (const std::string_view word : split(runtimes_variables, ' ')) {
    const std::string name(word);
    if (!is_asked_for(name)) continue;
    own[name] = spec.env.contains(name) ? spec.env.at(name) : env[name];
    env.erase(name);
  }
  env["HOME"] = owner.home;
  return own;
}

/// How a container's variables differ from the launch's. One with no value is taken away.
using Changes = std::map<std::string, std::optional<std::string>>;

/// To the runner, a name with no = after it is one that is taken away.
std::vector<std::string> entries_of(const Changes& changes) {
  std::vector<std::string> entries;
  entries.reserve(changes.size());
  for (const auto& [name, value] : changes) {
    entries.push_back(value ? formatted("{}={}", name, *value) : name);
  }
  return entries;
}

/// For a container with `ownEnv`: what the spec has set is as Drover alone would have it.
Changes without_given(const AttemptView& attempt, std::size_t rank, const std::string& home,
                      const Environment& env, Changes changes) {
  const PodRequest& request = attempt.request;
  const PodRequest bare = without_given_variables(request);
  Environment rest = workload_environment({.request = bare,
                                           .owner = attempt.owner,
                                           .members = attempt.members,
                                           .endpoints = attempt.endpoints,
                                           .work_dir = attempt.work_dir,
                                           .checkpoint_file = attempt.checkpoint_file},
                                          {.rank = rank});
  Environment usual = part_variables(*bare.spec, attempt.owner, home, rest);
  usual.merge(rest);
  Environment given = request.spec->env;
  for (const auto& [variable, name] : request.spec->secrets) {
    given[variable] = request.secrets.at(name);
  }
  for (const auto& [name, value] : given) {
    const bool is_overruled =
        !changes.contains(name) && env.contains(name) && env.at(name) != value;
    if (is_overruled) continue;
    changes[name] = usual.contains(name) ? std::optional(usual[name]) : std::nullopt;
  }
  return changes;
}

/// Here a container's user is not its image's, so a mount in a home tells best which is meant.
std::optional<std::string> home_among(const std::vector<VolumeMount>& mounts) {
  constexpr std::string_view homes = "/home/";
  for (const VolumeMount& mount : mounts) {
    const std::string_view path = without_last_slashes(mount.path);
    if (lies_within(path, "/root")) return "/root";
    if (path.starts_with(homes)) return std::string(path.substr(0, path.find('/', homes.size())));
  }
  return std::nullopt;
}

/// A container with `startIn` lives in its image, and so has the image's HOME in place of `home`.
template <class Given>
Changes with_home_of(const Given& given, const std::string& home, bool can_ask_image,
                     Changes changes) {
  if (given.start_in.empty() || changes["HOME"] != home) return changes;
  std::optional<std::string> mounted = home_among(given.mounts);
  if (mounted || can_ask_image) changes["HOME"] = std::move(mounted);
  return changes;
}

protocol::Container main_of(const WorkloadSpec& spec, const Member& member,
                            const protocol::Launch& launch) {
  protocol::Container container{.name = std::string(main_container), .image = spec.image};
  if (member.duty == Duty::idles) {
    container.idles = true;
  } else if (!member.command.empty()) {
    container.arguments = member.command.arguments;
    container.text = member.command.text;
  } else if (!spec.script.empty()) {
    container.arguments = launch.arguments;
  } else {
    container.entry_arguments = spec.args;
  }
  return container;
}

protocol::Container side_of(const SideContainer& side, const PodRequest& request, Changes changes,
                            const protocol::Launch& launch) {
  const WorkloadSpec& spec = *request.spec;
  Environment own = side.env;
  for (const auto& [variable, name] : side.secrets) own[variable] = request.secrets.at(name);
  for (const auto& [name, value] : own) changes[name] = value;
  protocol::Container container{.name = side.name,
                                .image = side.image.empty() ? spec.image : side.image,
                                .arguments = side.command.arguments,
                                .text = side.command.text,
                                .entry_arguments = side.args,
                                .environment = entries_of(changes),
                                .is_init = side.init,
                                .log_path = Home::log_of_container(launch.log_path, side.name)};
  if (!launch.expands) return container;
  container.expanded = names_to_expand(side.env);
  if (side.own_env) return container;
  std::ranges::copy_if(launch.expanded, std::back_inserter(container.expanded),
                       [&](const std::string& name) { return !own.contains(name); });
  return container;
}

}  // namespace

void set_registries(const PodRequest& request, protocol::Containers& containers) {
  containers.pull = pull_of(*request.spec);
  containers.mirrors = request.config->containers.mirrors;
  containers.insecure_registries = request.config->containers.insecure_registries;
  for (const RegistryLogin& login : request.spec->registry_logins) {
    containers.logins.push_back(
        {login.registry, login.username, password_in(request.secrets.at(login.secret))});
  }
}

void add_containers(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
                    Environment& env, protocol::Launch& launch) {
  const WorkloadSpec& spec = *attempt.request.spec;
  protocol::Containers& containers = launch.setup->containers;
  set_common_parts(attempt, rank, place, containers);
  if (spec.image.empty()) {
    containers.provides_docker = true;
    const std::string job_dir = place.is_on_slurm ? os::parent_of(attempt.checkpoint_file) : "";
    env["PATH"].insert(0, protocol::commands_dir(place.private_dir, job_dir) + ':');
    return;
  }

  const std::string home = formatted("{}{}", place.own_dir, protocol::container_home);
  Environment shared = part_variables(spec, attempt.owner, home, env);
  if (place.is_on_slurm) shared.try_emplace("TMPDIR", "/tmp");  // Slurm's may not be mounted.
  const Changes changes(shared.begin(), shared.end());
  const bool can_ask_image = !place.is_on_slurm && !runs_ranks_in_image(spec);
  containers.list.push_back(main_of(spec, attempt.members[rank], launch));
  containers.list[0].environment = entries_of(with_home_of(spec, home, can_ask_image, changes));
  containers.list[0].expanded = launch.expanded;
  for (const SideContainer& side : spec.containers) {
    Changes own = side.own_env ? without_given(attempt, rank, home, env, changes) : changes;
    own = with_home_of(side, home, can_ask_image, std::move(own));
    containers.list.push_back(side_of(side, attempt.request, std::move(own), launch));
  }
  add_volumes(attempt.request, place, containers);

  const auto mount = [&](const std::string& path, bool read_only) {
    containers.mounts.push_back({path, path, read_only});
  };
  mount(home, false);
  mount(os::parent_of(attempt.checkpoint_file), false);
  if (!launch.script.empty()) mount(launch.script_path, true);
  if (!launch.secret_files.empty()) mount(launch.secrets_path, true);
  // What a run's links lead to. Nothing can be written through them then.
  if (attempt.request.sweep && launch.run) mount(launch.run->shared_dir, true);
  mount(launch.work_dir, false);
}

}  // namespace drover::engines
