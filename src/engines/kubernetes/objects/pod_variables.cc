#include "engines/kubernetes/objects/pod_variables.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/role_plan.h"
#include "model/pod_features.h"
#include "model/pod_policy.h"
#include "model/serving.h"
#include "protocol/kubernetes_probe.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

/// Each variable's `value` or `valueFrom`.
using Sources = std::map<std::string, Value>;

constexpr int usual_serving_port = 8000;

/// Of a value that is longer, an annotation holds only the part that differs between pods.
constexpr std::size_t longest_annotation = 100;

Value from_field(std::string_view path) {
  Value source;
  put(source, "valueFrom.fieldRef.fieldPath", path);
  return source;
}

Value from_secret(const SecretKey& place) {
  Value source;
  put(source, "valueFrom.secretKeyRef", map_of({{"name", place.secret}, {"key", place.key}}));
  return source;
}

bool is_asked_for(const WorkloadSpec& spec, const std::string& name) {
  return spec.env.contains(name) || spec.secrets.contains(name) || spec.secret_files.contains(name);
}

/// A pod has a network of its own, so any port is free.
void set_listeners(const Crew& crew, Environment& env) {
  const WorkloadSpec& spec = crew.spec();
  int next_port = (*crew.endpoints)[0].port;
  for (const ConnectionSpec& connection : spec.connections) {
    const std::string variable = variable_of(connection);
    env[variable] = connection.socket
                        ? formatted("{}/{}.sock", contract::private_dir, connection.name)
                        : std::to_string(connection.port.value_or(++next_port));
  }
  if (const auto port = serving_port_of(spec)) {
    env.try_emplace(std::string(port_variable), std::to_string(*port));
  }
}

Environment environment_of(const Crew& crew, const AttemptView& view, std::size_t rank) {
  const WorkloadSpec& spec = crew.spec();
  Environment env =
      workload_environment(view, {.rank = rank, .secrets_dir = std::string(contract::secrets_dir)});
  for (const char* images_own : {"HOME", "LANG", "LOGNAME", "PATH", "SHELL", "USER"}) {
    if (!is_asked_for(spec, images_own)) env.erase(images_own);
  }
  env.try_emplace("HOME", formatted("{}{}", contract::own_dir, protocol::container_home));
  env.try_emplace("OMPI_ALLOW_RUN_AS_ROOT", "1");
  env.try_emplace("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  if (spec.batch) set_slurm_variables(slurm_job_in(crew, view, rank), env);
  if (!spec.start_in.empty()) env.erase("PWD");
  env["RUNAI_NUM_OF_GPUS"] = std::to_string(crew.gpus());
  env.erase("NODE_NAME");
  set_listeners(crew, env);
  return env;
}

/// The lengths of the start and of the end that all have in common.
std::pair<std::size_t, std::size_t> common_ends(const std::vector<std::string_view>& values) {
  const std::string_view first = values[0];
  std::size_t start = first.size();
  std::size_t shortest = first.size();
  for (const std::string_view value : values) {
    const auto differs = std::ranges::mismatch(first, value).in1;
    start = std::min(start, static_cast<std::size_t>(differs - first.begin()));
    shortest = std::min(shortest, value.size());
  }
  std::size_t end = shortest - start;
  for (const std::string_view value : values) {
    const auto differs = std::mismatch(first.rbegin(), first.rend(), value.rbegin(), value.rend());
    end = std::min(end, static_cast<std::size_t>(differs.first - first.rbegin()));
  }
  return {start, end};
}

void add_by_rank(const std::string& name, const std::vector<std::string_view>& values,
                 Sources& sources, PodVariables& variables) {
  const std::string annotation = "drover/variable." + name;
  const std::string_view first = values[0];
  const bool is_long = first.size() > longest_annotation;
  const auto [start, end] = is_long ? common_ends(values) : std::pair<std::size_t, std::size_t>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    variables.annotations[i][annotation] = values[i].substr(start, values[i].size() - start - end);
  }
  const std::string holder = is_long ? "DROVER_PART_OF_" + name : name;
  sources[holder] = from_field(formatted("metadata.annotations['{}']", annotation));
  if (!is_long) return;
  sources[name] =
      map_of({{"value", formatted("{}$({}){}", unexpanded(first.substr(0, start)), holder,
                                  unexpanded(first.substr(first.size() - end)))}});
}

/// Makes the sources of one container's variables.
struct Keeper {
  const Crew& crew;
  AttemptSecret& secret;
  std::string scope;  ///< Keeps its keys apart from those of other containers.

  static Result<> check_is_text(std::string_view field, const std::string& name,
                                std::string_view value) {
    if (is_utf8(value) && value.find('\0') == std::string_view::npos) return {};
    return fail_field(
        field,
        formatted("the value of {} is not UTF-8 text, as Kubernetes needs it to be", quote(name)),
        "give it as a file, with secretFiles");
  }

  Result<Value> of_value(const std::string& name, const std::string& value, bool is_users) const {
    TRY(check_is_text("env", name, value));
    if (is_users && crew.spec().expand_variables && value.find('$') != std::string::npos) {
      return map_of({{"value", value}});
    }
    return from_secret(secret.keep(formatted("{}.{}", scope, name), value, "env"));
  }

  Result<Value> of_secret(const std::string& name, const std::string& secret_name) const {
    TRY(check_is_text("secrets", name, crew.request.secrets.at(secret_name)));
    return from_secret(secret.refer(crew, secret_name, "secrets"));
  }

  /// One of the pod's, which may be Drover's in spite of the spec.
  Result<Value> of_pods(const std::string& name, const std::string& value) const {
    const WorkloadSpec& spec = crew.spec();
    const auto given = spec.secrets.find(name);
    if (given != spec.secrets.end() && crew.request.secrets.at(given->second) == value) {
      return of_secret(name, given->second);
    }
    const auto written = spec.env.find(name);
    return of_value(name, value, written != spec.env.end() && written->second == value);
  }
};

/// The device plugin sets the variable for a container with GPUs, and `env` would win over it.
/// Without GPUs the image's own value would count, and NVIDIA's images say "all".
Value env_of(Sources sources, bool has_gpus) {
  const std::string visible(visible_gpus_variable);
  sources.erase(visible);
  if (!has_gpus) sources[visible] = map_of({{"value", "void"}});
  Value env = Value::list();
  env.items.reserve(sources.size());
  for (auto& [name, source] : sources) {
    Value entry = map_of({{"name", name}});
    entry.items.push_back(std::move(source.items[0]));
    env.items.push_back(std::move(entry));
  }
  return env;
}

Result<Sources> sources_of_pod(const Keeper& keeper, PodVariables& variables) {
  const Crew& crew = keeper.crew;
  const AttemptView view = crew.view();
  Environment common = environment_of(crew, view, crew.first_rank);
  // What each pod has that the first has not.
  std::vector<Environment> own(crew.size);
  for (std::size_t i = 1; i < crew.size; ++i) {
    own[i] = environment_of(crew, view, crew.first_rank + i);
    std::erase_if(own[i], [&](const auto& entry) { return common[entry.first] == entry.second; });
  }
  sources_of(crew, common);

  Sources sources;
  for (const auto& [name, value] : common) {
    std::vector<std::string_view> values(crew.size, value);
    for (std::size_t i = 1; i < crew.size; ++i) {
      if (const auto found = own[i].find(name); found != own[i].end()) values[i] = found->second;
    }
    if (std::ranges::count(values, value) < std::ssize(values)) {
      add_by_rank(name, values, sources, variables);
    } else {
      sources[name] = TRY(keeper.of_pods(name, value));
    }
  }
  sources["NODE_NAME"] = from_field("spec.nodeName");
  sources["DROVER_NAMESPACE"] = from_field("metadata.namespace");
  sources["DROVER_POD_IP"] = from_field("status.podIP");
  sources["DROVER_POD_NAME"] = from_field("metadata.name");
  sources[std::string(protocol::pod_variable)] = from_field("metadata.uid");
  return sources;
}

Result<Sources> drovers_own(Crew crew, AttemptSecret& secret, PodVariables& variables) {
  crew.request = without_given_variables(std::move(crew.request));
  return sources_of_pod({crew, secret, formatted("{}.drover-own", crew.first_rank)}, variables);
}

std::vector<std::string_view> references_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (auto at = text.find('$'); at != std::string_view::npos; at = text.find('$', at + 2)) {
    if (!text.substr(at).starts_with("$(")) continue;
    names.push_back(text.substr(at + 2, text.find(')', at) - at - 2));
  }
  return names;
}

}  // namespace

Result<PodVariables> variables_of(const Crew& crew, AttemptSecret& secret) {
  PodVariables variables;
  variables.annotations.resize(crew.size);
  const std::string scope = std::to_string(crew.first_rank);
  const Sources pods = TRY(sources_of_pod({crew, secret, scope + ".main"}, variables));
  const bool gives_home = is_asked_for(crew.spec(), "HOME");
  Sources mains = pods;
  if (!crew.spec().start_in.empty() && !gives_home) mains.erase("HOME");
  variables.main = env_of(std::move(mains), crew.gpus() > 0);
  Sources drovers;
  if (std::ranges::any_of(crew.spec().containers, &SideContainer::own_env)) {
    drovers = TRY(drovers_own(crew, secret, variables));
  }
  for (const SideContainer& side : crew.spec().containers) {
    const Keeper keeper{crew, secret, formatted("{}.{}", scope, side.name)};
    Sources own = side.own_env ? drovers : pods;
    if (!side.start_in.empty() && (side.own_env || !gives_home)) own.erase("HOME");
    if (side.start_in != crew.spec().start_in) own.erase("PWD");
    for (const auto& [name, value] : side.env) own[name] = TRY(keeper.of_value(name, value, true));
    for (const auto& [name, given] : side.secrets) own[name] = TRY(keeper.of_secret(name, given));
    variables.sides[side.name] = env_of(std::move(own), side.init && crew.gpus() > 0);
  }
  return variables;
}

std::optional<int> serving_port_of(const WorkloadSpec& spec) {
  if (spec.type != WorkloadType::inference) return std::nullopt;
  if (spec.serving && spec.serving->port) return spec.serving->port;
  const auto given = spec.env.find(std::string(port_variable));
  if (given == spec.env.end()) return usual_serving_port;
  return static_cast<int>(parse_integer(given->second).value_or(usual_serving_port));
}

bool is_fixed_variable(std::string_view name) {
  return name.starts_with("DROVER_") || name == visible_gpus_variable;
}

void order_by_use(Value& env) {
  std::map<std::string_view, std::size_t> unplaced;
  for (std::size_t i = 0; i < env.items.size(); ++i) {
    unplaced[value_at(env.items[i], "name").text] = i;
  }
  std::vector<Value> ordered;
  ordered.reserve(env.items.size());
  // Each entry that is being placed, with the names that it still waits for.
  std::vector<std::pair<std::size_t, std::vector<std::string_view>>> path;
  const auto enter = [&](std::string_view name) {
    const auto found = unplaced.find(name);
    if (found == unplaced.end()) return;
    path.emplace_back(found->second,
                      references_in(value_at(env.items[found->second], "value").text));
    unplaced.erase(found);
  };
  for (const Value& entry : env.items) {
    enter(value_at(entry, "name").text);
    while (!path.empty()) {
      auto& [position, awaited] = path.back();
      if (awaited.empty()) {
        ordered.push_back(env.items[position]);
        path.pop_back();
        continue;
      }
      const std::string_view name = awaited.back();
      awaited.pop_back();
      enter(name);
    }
  }
  env.items = std::move(ordered);
}

void expand_in_probes(Value& container) {
  for (const char* path :
       {"startupProbe.exec.command", "readinessProbe.exec.command", "livenessProbe.exec.command"}) {
    const std::vector<Value> words = value_at(container, path).items;
    std::set<std::string_view> names;
    for (const Value& word : words) {
      for (const std::string_view name : references_in(word.text)) {
        if (named(value_at(container, "env"), name) != nullptr) names.insert(name);
      }
    }
    if (names.empty()) continue;
    put(container, path, list_of({contract::runner_path, contract::option, contract::part::probe}));
    for (const std::string_view name : names) append(container, path, unexpanded(name));
    append(container, path, "--");
    for (const Value& word : words) append(container, path, unexpanded(word.text));
  }
}

std::string unexpanded(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace drover::engines::kubernetes
