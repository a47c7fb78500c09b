#include "engines/pod_setup.h"

#include "base/random.h"
#include "base/text.h"
#include "engines/pod_launch.h"
#include "engines/pod_ranks.h"
#include "model/home.h"
#include "model/mpi_launch.h"
#include "model/pod_features.h"
#include "model/serving.h"

namespace drover::engines {
namespace {

void add_serving_port(const WorkloadSpec& spec, Environment& env, protocol::Setup& setup) {
  const std::string variable(port_variable);
  if (spec.env.contains(variable) || spec.secrets.contains(variable)) return;
  if (spec.serving && spec.serving->port) {
    env[variable] = std::to_string(*spec.serving->port);
  } else {
    setup.listeners.push_back({variable, false});
  }
}

std::optional<protocol::Probe> probe_for(const std::optional<Probe>& given,
                                         const WorkloadSpec& spec) {
  if (!given) return std::nullopt;
  protocol::Probe probe{.arguments = given->command.arguments,
                        .text = given->command.text,
                        .path = given->path,
                        .port = given->port,
                        .delay = given->delay.value_or(0s),
                        .period = given->period.value_or(10s),
                        .timeout = given->timeout.value_or(1s),
                        .failures = given->failures.value_or(3)};
  if (!probe.port && spec.serving) probe.port = spec.serving->port;
  if (!probe.text.empty() && spec.image.empty()) {
    probe.arguments = shell_line(std::exchange(probe.text, {}));
  }
  return probe;
}

}  // namespace

std::string new_private_dir() {
  return std::string(protocol::private_dir_prefix) + to_hex(random_bytes(8));
}

std::string name_of_runner(std::string_view program) {
  return formatted("drover-runner-{:016x}", std::hash<std::string_view>{}(program));
}

void add_setup(const AttemptView& attempt, std::size_t rank, const SetupPlace& place,
               Environment& env, protocol::Launch& launch) {
  const WorkloadSpec& spec = *attempt.request.spec;
  protocol::Setup& setup =
      launch.setup.emplace(protocol::Setup{.private_dir = place.private_dir,
                                           .runner_path = place.runner_path,
                                           .time_limit = attempt.request.config->limits.setup_time,
                                           .own_dir = place.own_dir,
                                           .runner_makes_own_dir = !place.is_own_dir_shared});
  for (const ConnectionSpec& connection : spec.connections) {
    if (connection.port) {
      env[variable_of(connection)] = std::to_string(*connection.port);
    } else {
      setup.listeners.push_back({variable_of(connection), connection.socket});
    }
  }
  if (spec.type == WorkloadType::inference) add_serving_port(spec, env, setup);
  if (const Probes& probes = spec.probes;
      !probes.empty() && attempt.members[rank].duty != Duty::idles) {
    setup.probes = {probe_for(probes.startup, spec), probe_for(probes.readiness, spec),
                    probe_for(probes.liveness, spec)};
  }
  if (rank == 0) launch.idle_time = spec.idle_timeout;
  if (attempt.request.sources) add_sources(attempt, rank, place, env, launch);
  if (place.is_on_slurm) {
    const Home home = Home::in_shared(attempt.request.handover.shared_dir, attempt.request.uid);
    setup.containers.image_cache = home.root() + "/images";
    setup.containers.job_dir = home.attempt_of(attempt.request.key);
  }
  if (runs_ranks_in_image(spec)) {
    add_rank_containers(attempt, rank, place, env, launch);
  } else if (!spec.image.empty() || wants_docker(spec)) {
    add_containers(attempt, rank, place, env, launch);
  }
}

}  // namespace drover::engines
