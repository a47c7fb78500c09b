#include "cli/spec_flags.h"

#include <cstdlib>

#include "base/text.h"
#include "model/spec.h"

namespace drover::cli {
namespace {

/// Puts one value of a flag into its field.
using Fill = Result<> (*)(const std::string& text, Value& field, TimePoint now);

struct SpecFlag {
  Flag flag;
  std::string_view field;
  Fill fill = nullptr;  ///< None for a feature that this version lacks.
};

void assign(Value& field, Value value) {
  value.key = std::move(field.key);
  field = std::move(value);
}

void append(Value& field, Value item) {
  field.kind = Value::Kind::list;
  field.items.push_back(std::move(item));
}

Result<> require_text(std::string_view text) {
  if (!text.empty()) return {};
  return fail(ErrorCode::Invalid, "the value is empty");
}

template <class T>
Result<> fill_with(const std::string& text, Value& field, TimePoint /*now*/) {
  TRY(require_text(text));
  assign(field, to_value(TRY(from_value<T>(Value::of(text)))));
  return {};
}

Result<> fill_begin(const std::string& text, Value& field, TimePoint now) {
  const bool is_time = text.find_first_of("-:") != std::string::npos;
  const TimePoint begin = is_time ? TRY(parse_time(text)) : now + TRY(parse_duration(text));
  assign(field, to_value(begin));
  return {};
}

Result<> add_path(const std::string& text, Value& field, TimePoint /*now*/) {
  TRY(require_text(text));
  append(field, Value::of(text));
  return {};
}

Result<> add_names(const std::string& text, Value& field, TimePoint /*now*/) {
  for (const std::string_view name : split(text, ',')) {
    TRY(require_text(name));
    append(field, Value::of(name));
  }
  return {};
}

Result<> add_pair(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME=VALUE");
  }
  field.set(text.substr(0, equals), Value::of(text.substr(equals + 1)));
  return {};
}

Result<> add_variable(const std::string& text, Value& field, TimePoint now) {
  if (text.empty() || text.find('=') != std::string::npos) return add_pair(text, field, now);
  const char* value = std::getenv(text.c_str());
  if (value == nullptr) {
    return fail(ErrorCode::Invalid, quote(text) + " is not set in your environment",
                formatted("export it, or write {}=VALUE", text));
  }
  field.set(text, Value::of(value));
  return {};
}

Result<> add_dependency(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto colon = text.rfind(':');
  Dependency dependency{text.substr(0, colon)};
  TRY(require_text(dependency.workload));
  if (colon != std::string::npos) {
    dependency.outcome = TRY(parse_enum<Outcome>(text.substr(colon + 1)));
  }
  append(field, to_value(dependency));
  return {};
}

constexpr SpecFlag table[] = {
    {{"--name", "NAME", "A name to call it by"}, "name", fill_with<std::string>},
    {{"--type", "TYPE", "batch (the default), training or workspace"},
     "type",
     fill_with<WorkloadType>},
    {{"--project", "NAME", "The project that it belongs to", 'p'},
     "project",
     fill_with<std::string>},
    {{"--label", "K=V", "A label to search and filter by; repeatable"}, "labels", add_pair},
    {{"--gpus", "N", "GPUs for each pod", 'g'}, "resources.gpus", fill_with<Milli>},
    {{"--cpus", "N", "A limit on CPUs, such as 4 or 0.5"}, "resources.cpus", fill_with<Milli>},
    {{"--memory", "SIZE", "A limit on memory, such as 16Gi"}, "resources.memory", fill_with<Bytes>},
    {{"--exclusive", "", "Take the whole node"}, "resources.exclusive", fill_with<bool>},
    {{"--time-limit", "DURATION", "For each attempt, such as 90s or 1h30m"},
     "timeLimit",
     fill_with<Duration>},
    {{"--grace-period", "DURATION", "Between TERM and KILL (default 30s)"},
     "gracePeriod",
     fill_with<Duration>},
    {{"--retries", "N", "How often to try again after a failure"}, "retries", fill_with<int>},
    {{"--priority", "LEVEL", "very-low, low, medium-low, medium, medium-high, high or very-high"},
     "priority",
     fill_with<Priority>},
    {{"--preemptible", "", "May be preempted; --preemptible=false for never"},
     "preemptible",
     fill_with<bool>},
    {{"--queue", "NAME", "The queue to wait in"}, "queue", fill_with<std::string>},
    {{"--pool", "NAME", "A pool to run in; repeatable, in order of preference"},
     "pools",
     add_names},
    {{"--env", "K[=V]", "Set a variable, or pass on your own; repeatable", 'e'},
     "env",
     add_variable},
    {{"--input", "PATH", "Upload a file, directory or archive to work on; repeatable"},
     "inputs",
     add_path},
    {{"--work-dir", "PATH", "Where it runs"}, "workDir", fill_with<std::string>},
    {{"--array", "INDEXES", "One run for each index: 1-100, or 1-100%10 for ten at once"},
     "array",
     fill_with<Array>},
    {{"--depends-on", "W[:OUTCOME]",
      "Wait for W's success (the default), failure, any or start; repeatable"},
     "dependsOn",
     add_dependency},
    {{"--begin", "WHEN", "Not before this RFC 3339 time, or this long from now"},
     "begin",
     fill_begin},
    {{"--hold", "", "Begin as Stopped, until resumed"}, "hold", fill_with<bool>},
    {{"--image", "IMAGE", "A container image, where the pool can run one", 'i'},
     "image",
     fill_with<std::string>},
    {{"--nodes", "N", "Pods of a distributed workload, where the pool can run one"},
     "distributed.nodes",
     fill_with<int>},
    {{"--framework", "NAME", "Its framework: pytorch, mpi, tensorflow, jax or xgboost"},
     "distributed.framework",
     fill_with<Framework>},
    {{"--software", "NAME"}},
    {{"--debug-on-failure", "DURATION"}},
    {{"--dry-run"}},
};

}  // namespace

std::vector<Flag> spec_flags() {
  std::vector<Flag> flags;
  for (const SpecFlag& each : table) flags.push_back(each.flag);
  return flags;
}

Result<Value> patch_from_flags(Invocation& invocation, TimePoint now) {
  Value patch = Value::map();
  for (const auto& [flag, path, fill] : table) {
    if (!invocation.has(flag.name)) continue;
    if (fill == nullptr) {
      return fail(ErrorCode::Unsupported,
                  formatted("{} is not in this version of Drover", flag.name), "leave it out");
    }
    Value* field = &patch;
    for (const std::string_view key : split(path, '.')) field = &field->at(key);
    for (const std::string& text : invocation.values(flag.name)) {
      Result<> filled = fill(text, *field, now);
      if (filled) continue;
      filled.error().field = path;
      return invocation.misuse_of(flag.name, filled.error());
    }
  }
  return patch;
}

std::optional<std::string_view> flag_that_gave(std::string_view field,
                                               const Invocation& invocation) {
  for (const SpecFlag& each : table) {
    if (!invocation.has(each.flag.name) || !field.starts_with(each.field)) continue;
    const std::string_view rest = field.substr(each.field.size());
    if (rest.empty() || rest.starts_with('[')) return each.flag.name;
    if (!rest.starts_with('.')) continue;
    // A map takes keys from the file too.
    for (const std::string& pair : invocation.values(each.flag.name)) {
      if (pair.substr(0, pair.find('=')) == rest.substr(1)) return each.flag.name;
    }
  }
  return std::nullopt;
}

}  // namespace drover::cli
