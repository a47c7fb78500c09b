#include <algorithm>

#include "base/text.h"
#include "model/container_parts.h"
#include "model/pod_features.h"

namespace drover {
namespace {

constexpr Duration shortest_time = 100ms;
constexpr Duration longest_time = 24h;
constexpr int most_failures = 1'000'000;
constexpr std::size_t longest_path = 2048;

Result<> check_action(const Probe& probe, const std::string& field, bool has_own_port) {
  if (!probe.command.empty()) {
    if (probe.path.empty() && !probe.port) return check_command(field + ".command", probe.command);
    return fail_field(field + ".command", "a probe runs a command or tries a port, not both",
                      "remove it, or remove path and port");
  }
  if (!probe.port && !has_own_port) {
    return fail_field(field, "it has no command and no port",
                      "give one; only an inference workload has a port by default");
  }
  if (probe.port && (*probe.port < 1 || *probe.port > UINT16_MAX)) {
    return fail_field(field + ".port", "it must be from 1 to 65535",
                      "give the one that the program listens on");
  }
  const auto is_visible = [](char c) { return c > ' ' && c <= '~'; };
  if (probe.path.empty() || (probe.path[0] == '/' && probe.path.size() <= longest_path &&
                             std::ranges::all_of(probe.path, is_visible))) {
    return {};
  }
  return fail_field(field + ".path", quote(probe.path) + " cannot be the path of a request",
                    "give one such as /healthz, with %20 for a space");
}

Result<> check_time(const std::string& field, std::optional<Duration> time, Duration least) {
  if (!time || (*time >= least && *time <= longest_time)) return {};
  return fail_field(
      field,
      formatted("it must be from {} to {}", format_duration(least), format_duration(longest_time)),
      "leave it out for the default");
}

Result<> check_probe(const std::optional<Probe>& probe, const std::string& field,
                     const WorkloadSpec& spec) {
  if (!probe) return {};
  TRY(check_action(*probe, field, spec.type == WorkloadType::inference || !spec.software.empty()));
  TRY(check_time(field + ".delay", probe->delay, 0s));
  TRY(check_time(field + ".period", probe->period, shortest_time));
  TRY(check_time(field + ".timeout", probe->timeout, shortest_time));
  if (!probe->failures || (*probe->failures >= 1 && *probe->failures <= most_failures)) return {};
  return fail_field(field + ".failures", formatted("it must be from 1 to {}", most_failures),
                    "give how many checks in a row may fail");
}

Result<> check_all(const Probes& probes, const std::string& place, const WorkloadSpec& spec) {
  if (probes.empty()) return {};
  TRY(check_probe(probes.startup, place + "probes.startup", spec));
  TRY(check_probe(probes.readiness, place + "probes.readiness", spec));
  return check_probe(probes.liveness, place + "probes.liveness", spec);
}

}  // namespace

Result<> check_probes(const WorkloadSpec& spec) {
  TRY(check_all(spec.probes, "", spec));
  const std::vector<PodRole>& roles = given_roles(spec);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    TRY(check_all(roles[i].probes, place_of_role(i), spec));
  }
  return {};
}

}  // namespace drover
