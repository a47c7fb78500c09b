#include "cli/unit_flags.h"

#include "base/text.h"
#include "model/spec.h"

namespace drover::cli {
namespace {

struct UnitFlag {
  Flag flag;
  std::string_view field;
  Result<Value> (*read)(Invocation&, std::string_view flag);

  /// Whether --pool applies to it.
  [[nodiscard]] bool is_amount() const {
    return field.starts_with("quota.") || field.starts_with("limit.");
  }
};

template <class T>
Result<Value> list_or_none(Invocation& invocation, std::string_view flag) {
  if (invocation.value(flag) == "none") return Value{};
  return to_value(TRY(list_flag<T>(invocation, flag)));
}

/// With `ordered` there is no objective, so the policy's pools are taken as they are listed.
Result<Value> objective_or_none(Invocation& invocation, std::string_view flag) {
  if (invocation.value(flag) == "ordered") return Value{};
  return value_or_none<Objective>(invocation, flag);
}

constexpr UnitFlag table[] = {
    {{"--gpu-quota", "N", "GPUs that it deserves; non-preemptible work must fit them"},
     "quota.gpus",
     value_or_none<Milli>},
    {{"--cpu-quota", "N", "The same for CPUs"}, "quota.cpus", value_or_none<Milli>},
    {{"--memory-quota", "SIZE", "The same for memory, such as 512Gi"},
     "quota.memory",
     value_or_none<Bytes>},
    {{"--gpu-limit", "N", "The most GPUs that it may hold, borrowed ones included"},
     "limit.gpus",
     value_or_none<Milli>},
    {{"--cpu-limit", "N", "The same for CPUs"}, "limit.cpus", value_or_none<Milli>},
    {{"--memory-limit", "SIZE", "The same for memory"}, "limit.memory", value_or_none<Bytes>},
    {{"--weight", "N", "Its part of what is idle, beside others of its rank (default 2)"},
     "weight",
     value_or_none<double>},
    {{"--rank", "LEVEL", "A higher rank borrows first: very-low to very-high (default medium-low)",
      0, names_of<Priority>},
     "rank",
     value_or_none<Priority>},
    {{"--department"}, "department", value_or_none<std::string>},
    {{"--slurm-account"}, "slurmAccount", value_or_none<std::string>},
    {{"--namespace"}, "namespace", value_or_none<std::string>},
    {{"--pod-security"}, "podSecurity", value_or_none<PodSecurity>},
    {{"--idle-gpus-after"}, "idleGpus.after", value_or_none<Duration>},
    {{"--idle-gpus-action"}, "idleGpus.action", value_or_none<IdleAction>},
    {{"--idle-gpus-warn-before"}, "idleGpus.warnBefore", value_or_none<Duration>},
    {{"--idle-gpus-types"}, "idleGpus.types", list_or_none<WorkloadType>},
    {{"--policy"}, "policy.objective", objective_or_none},
    {{"--policy-pools"}, "policy.pools", list_or_none<std::string>},
    {{"--policy-benchmark"}, "policy.benchmark", value_or_none<std::string>},
    {{"--policy-architectures"}, "policy.architectures", list_or_none<std::string>},
    {{"--policy-providers"}, "policy.providers", list_or_none<std::string>},
    {{"--policy-regions"}, "policy.regions", list_or_none<std::string>},
    {{"--policy-tiers"}, "policy.tiers", list_or_none<Tier>},
    {{"--policy-max-price"}, "policy.maxPrice", value_or_none<Money>},
    {{"--policy-max-carbon-intensity"}, "policy.maxCarbonIntensity", value_or_none<double>},
    {{"--policy-min-performance"}, "policy.minPerformance", value_or_none<double>},
    {{"--policy-min-maturity"}, "policy.minMaturity", value_or_none<double>},
    {{"--policy-patience"}, "policy.patience", value_or_none<Duration>},
};

void put(Value& patch, std::string_view field, const Value& value) {
  const auto dot = field.find('.');
  if (dot == std::string_view::npos) return patch.set(field, value);
  patch.at(field.substr(0, dot)).set(field.substr(dot + 1), value);
}

std::optional<std::string_view> flag_behind(const std::string& field,
                                            const Invocation& invocation) {
  const std::vector<std::string> pools = invocation.values("--pool");
  for (const std::string& pool : pools) {
    if (field == "pools." + pool) return "--pool";
  }
  for (const UnitFlag& each : table) {
    if (!invocation.has(each.flag.name)) continue;
    if (field == each.field && (pools.empty() || !each.is_amount())) return each.flag.name;
    for (const std::string& pool : pools) {
      if (field == formatted("pools.{}.{}", pool, each.field)) return each.flag.name;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Flag> unit_flags(const std::vector<Flag>& more) {
  std::vector<Flag> flags;
  for (const UnitFlag& each : table) {
    if (!each.flag.help.empty()) flags.push_back(each.flag);
  }
  flags.push_back({"--pool", "NAME", "Set the quotas and limits for this pool only; repeatable"});
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

Result<Value> unit_patch(Invocation& invocation) {
  const std::vector<std::string> pools = invocation.values("--pool");
  Value patch = Value::map();
  for (const UnitFlag& each : table) {
    if (!invocation.has(each.flag.name)) continue;
    const Value value = TRY(each.read(invocation, each.flag.name));
    if (pools.empty() || !each.is_amount()) {
      put(patch, each.field, value);
      continue;
    }
    for (const std::string& pool : pools) put(patch.at("pools").at(pool), each.field, value);
  }
  if (invocation.value("--idle-gpus-after") == "none") patch.set("idleGpus", Value{});
  if (invocation.value("--policy") == "none") {
    if (patch.at("policy").items.size() > 1) {
      return invocation.misuse("--policy none removes the whole policy, so it goes alone",
                               "`--policy ordered` removes only the objective");
    }
    patch.set("policy", Value{});
  }
  if (!pools.empty() && patch.find("pools") == nullptr) {
    return invocation.misuse("--pool goes with a quota or a limit",
                             "give one, such as --gpu-quota 4");
  }
  return patch;
}

Result<Value> unit_changes(Invocation& invocation) {
  Value patch = TRY(unit_patch(invocation));
  if (!patch.items.empty()) return patch;
  return invocation.misuse("there is nothing to change", "give a flag, such as --gpu-quota 4");
}

Result<std::optional<ProjectRole>> role_flag(Invocation& invocation, const std::string& noun) {
  if (!invocation.has("--role")) return std::nullopt;
  std::string text = invocation.value("--role");
  if (text.starts_with(noun + "-admin")) text.erase(0, noun.size() + 1);
  const Result<ProjectRole> role =
      parse_enum<ProjectRole>(text == "admin" ? "administrator" : text);
  if (!role) return invocation.misuse_of("--role", role.error());
  return *role;
}

Error blame_unit_flag(Error error, const Invocation& invocation) {
  error.line = 0;  // The server counts the lines of the request.
  const auto flag = flag_behind(error.field, invocation);
  if (flag && error.message.starts_with(error.field + ": ")) {
    error.message.replace(0, error.field.size(), *flag);
  }
  return error;
}

}  // namespace drover::cli
