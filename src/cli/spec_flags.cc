#include "cli/spec_flags.h"

#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "formats/sbatch/begin_time.h"
#include "model/spec.h"

namespace drover::cli {
namespace {

/// Puts one value of a flag into its field.
using Fill = Result<> (*)(const std::string& text, Value& field, TimePoint now);

struct SpecFlag {
  Flag flag;
  std::string_view field;
  Fill fill;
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

/// JSON has no way to write the others.
Result<> fill_number(const std::string& text, Value& field, TimePoint now) {
  if (std::isfinite(TRY(from_value<double>(Value::of(text))))) {
    return fill_with<double>(text, field, now);
  }
  return fail(ErrorCode::Invalid, quote(text) + " is not a finite number", "write it as 8 or 2.5");
}

/// Drover's own forms, and then sbatch's.
Result<TimePoint> parse_begin(std::string_view text, TimePoint now) {
  constexpr std::string_view from_now = "now+";
  const auto delay = parse_duration(text.substr(text.starts_with(from_now) ? from_now.size() : 0));
  if (delay) return now + *delay;
  if (parse_integer(text)) return fail(delay.error());
  if (const auto time = parse_time(text)) return *time;
  if (const auto time = formats::sbatch::parse_begin_time(text, now)) return *time;
  return fail(ErrorCode::Invalid, quote(text) + " is not a time",
              "write it as 22:00, tomorrow, now+1h or 2026-03-01T09:30");
}

Result<> fill_begin(const std::string& text, Value& field, TimePoint now) {
  assign(field, to_value(TRY(parse_begin(text, now))));
  return {};
}

Result<> add_word(const std::string& text, Value& field, TimePoint /*now*/) {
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

Result<> add_secret(const std::string& text, Value& field, TimePoint now) {
  if (text.find('=') != std::string::npos && text[0] != '=') return add_pair(text, field, now);
  return fail(ErrorCode::Invalid, "it needs a variable, and the name of a secret",
              "write it as HF_TOKEN=my-hf-token");
}

Result<> add_login(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto at = text.rfind('@');
  const auto equals = text.find('=', at);
  if (equals == std::string::npos) {
    return fail(ErrorCode::Invalid, "it needs a user, a registry and the name of a secret",
                "write it as '$oauthtoken@nvcr.io=my-ngc-key'");
  }
  append(field, to_value(RegistryLogin{text.substr(at + 1, equals - at - 1), text.substr(0, at),
                                       text.substr(equals + 1)}));
  return {};
}

Result<> add_notice_kinds(const std::string& text, Value& field, TimePoint /*now*/) {
  field.kind = Value::Kind::list;
  if (text == "none") return {};
  for (const std::string_view name : split(text, ',')) {
    append(field, to_value(TRY(parse_enum<NoticeKind>(name))));
  }
  return {};
}

Result<> add_license(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  const std::string name = text.substr(0, equals);
  const auto count = parse_integer(equals == std::string::npos ? "1" : text.substr(equals + 1));
  if (name.empty() || name.find_first_of(",:") != std::string::npos || !count) {
    return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME or NAME=COUNT");
  }
  field.set(name, Value::integer(*count));
  return {};
}

Result<> add_connection(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  Value connection = Value::map().add("name", Value::of(text.substr(0, equals)));
  if (equals != std::string::npos) {
    const auto port = parse_integer(text.substr(equals + 1));
    if (!port) {
      return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME or NAME=PORT");
    }
    connection.add("port", Value::integer(*port));
  }
  append(field, std::move(connection));
  return {};
}

/// One way to ask for a part of a card replaces the other, which a file or a stored spec may have.
void remove_other_gpu_parts(Value& patch) {
  const Value* given = patch.find("resources");
  if (given == nullptr) return;
  const Value* gpus = given->find("gpus");
  const bool is_under_one = gpus != nullptr && gpus->text.starts_with('0');
  if (!is_under_one && given->find("gpuFraction") == nullptr &&
      given->find("gpuMemory") == nullptr) {
    return;
  }
  for (const char* key : {"gpuFraction", "gpuMemory"}) patch.at("resources").at(key);
}

Result<> add_dependency(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto colon = text.rfind(':');
  Dependency dependency{text.substr(0, colon)};
  TRY(require_text(dependency.workload));
  if (colon != std::string::npos) {
    const auto plus = text.find('+', colon);
    dependency.outcome = TRY(parse_enum<Outcome>(text.substr(0, plus).substr(colon + 1)));
    if (plus != std::string::npos) dependency.delay = TRY(parse_duration(text.substr(plus + 1)));
  }
  append(field, to_value(dependency));
  return {};
}

constexpr SpecFlag table[] = {
    {{"--name", "NAME", "A name to call it by"}, "name", fill_with<std::string>},
    {{"--type", "TYPE", "batch (the default), training, workspace or inference"},
     "type",
     fill_with<WorkloadType>},
    {{"--project", "NAME", "The project that it belongs to", 'p'},
     "project",
     fill_with<std::string>},
    {{"--command", "TEXT", "Text for the shell, in place of a command after --"},
     "command",
     fill_with<std::string>},
    {{"--label", "K=V", "A label to search and filter by; repeatable"}, "labels", add_pair},
    {{"--gpus", "N", "GPUs for each pod, or a part of one, such as 0.5", 'g'},
     "resources.gpus",
     fill_with<Milli>},
    {{"--gpu-fraction", "PART", "Only this part of each GPU, such as 0.6"},
     "resources.gpuFraction",
     fill_with<Milli>},
    {{"--gpu-memory", "SIZE", "Only this much of each GPU's memory, such as 8Gi"},
     "resources.gpuMemory",
     fill_with<Bytes>},
    {{"--cpus", "N", "A limit on CPUs, such as 4 or 0.5"}, "resources.cpus", fill_with<Milli>},
    {{"--memory", "SIZE", "A limit on memory, such as 16Gi"}, "resources.memory", fill_with<Bytes>},
    {{"--cpu-limit", "N", "Let it use this many CPUs, while it counts for --cpus"},
     "resources.cpuLimit",
     fill_with<Milli>},
    {{"--memory-limit", "SIZE", "Let it use this much, while it counts for --memory"},
     "resources.memoryLimit",
     fill_with<Bytes>},
    {{"--burstable", "", "Only count --cpus and --memory, and do not hold it to them"},
     "resources.burstable",
     fill_with<bool>},
    {{"--exclusive", "", "Take the whole node"}, "resources.exclusive", fill_with<bool>},
    {{"--license", "NAME[=N]", "Software licences to hold while it runs; repeatable"},
     "resources.licenses",
     add_license},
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
    {{"--slurm-option", "OPTION",
      "For sbatch on a Slurm pool, as in --slurm-option=--qos=long; repeatable"},
     "slurmOptions",
     add_word},
    {{"--env", "K[=V]", "Set a variable, or pass on your own; repeatable", 'e'},
     "env",
     add_variable},
    {{"--secret", "VAR=NAME", "Set a variable to the secret NAME; repeatable"},
     "secrets",
     add_secret},
    {{"--secret-file", "VAR=NAME", "Set a variable to the path of a file with it; repeatable"},
     "secretFiles",
     add_secret},
    {{"--notify", "KINDS", "Notices to send: began, ended, failed, preempted, credit-low; or none"},
     "notify.on",
     add_notice_kinds},
    {{"--notify-email", "ADDRESS", "Where to mail them, if not to your own address"},
     "notify.email",
     fill_with<std::string>},
    {{"--input", "PATH", "Upload a file, directory or archive to work on; repeatable"},
     "inputs",
     add_word},
    {{"--work-dir", "PATH", "Where it runs"}, "workDir", fill_with<std::string>},
    {{"--array", "INDEXES", "One run for each index: 1-100, or 1-100%10 for ten at once"},
     "array",
     fill_with<Array>},
    {{"--samples", "N", "How many samples a sweep has in all"},
     "sweep.samples",
     fill_with<std::int64_t>},
    {{"--seed", "N", "The seed of a sweep's samples"}, "sweep.seed", fill_with<std::int64_t>},
    {{"--parallel", "N", "How many of a sweep's runs may run at once"},
     "sweep.parallel",
     fill_with<std::int64_t>},
    {{"--max-failures", "N", "How many of a sweep's runs may fail before no more start"},
     "sweep.maxFailures",
     fill_with<std::int64_t>},
    {{"--depends-on", "W[:OUTCOME]",
      "Wait for W's success (the default), failure, any, start[+DELAY] or corresponding; "
      "repeatable"},
     "dependsOn",
     add_dependency},
    {{"--depends-on-any", "", "One dependency that is met is enough"},
     "dependsOnAny",
     fill_with<bool>},
    {{"--singleton", "", "Wait for your earlier workloads of the same name"},
     "singleton",
     fill_with<bool>},
    {{"--begin", "WHEN", "Not before this time, such as 22:00, tomorrow or now+1h"},
     "begin",
     fill_begin},
    {{"--hold", "", "Begin as Stopped, until resumed"}, "hold", fill_with<bool>},
    {{"--image", "IMAGE", "A container image to run it in", 'i'}, "image", fill_with<std::string>},
    {{"--image-pull", "WHEN", "When to pull it: missing (the default), always or never"},
     "imagePull",
     fill_with<ImagePull>},
    {{"--registry-login", "USER@HOST=NAME",
      "Log in to a registry with the secret NAME; repeatable"},
     "registryLogins",
     add_login},
    {{"--shm-size", "SIZE", "Of a container's /dev/shm; by default the pod's memory"},
     "shmSize",
     fill_with<Bytes>},
    {{"--start-in", "PATH", "Where a container begins; `image` for its own WORKDIR"},
     "startIn",
     fill_with<std::string>},
    {{"--nodes", "N", "Run it as this many pods, which start and end together"},
     "distributed.nodes",
     fill_with<int>},
    {{"--framework", "NAME", "Its framework: pytorch, mpi, tensorflow, jax or xgboost"},
     "distributed.framework",
     fill_with<Framework>},
    {{"--processes-per-node", "N", "For torchrun and MPI; by default one for each GPU"},
     "distributed.processesPerNode",
     fill_with<int>},
    {{"--software", "NAME[:VERSION]", "An entry of `drover software list`"},
     "software",
     fill_with<std::string>},
    {{"--data-source", "NAME", "One of `drover data-source list`; repeatable"},
     "dataSources",
     add_names},
    {{"--connection", "NAME[=PORT]",
      "A web application for `drover connect`, by default on $DROVER_PORT_NAME; repeatable"},
     "connections",
     add_connection},
    {{"--replicas", "N", "How many replicas an inference workload has (default 1)"},
     "serving.minReplicas",
     fill_with<int>},
    {{"--min-replicas", "N", "The fewest that it scales to, which may be 0"},
     "serving.minReplicas",
     fill_with<int>},
    {{"--max-replicas", "N", "The most that it scales to"}, "serving.maxReplicas", fill_with<int>},
    {{"--metric", "METRIC", "What it scales on: concurrency, throughput or latency"},
     "serving.metric",
     fill_with<ScalingMetric>},
    {{"--target", "N", "For each replica: requests, requests a second, or milliseconds"},
     "serving.target",
     fill_number},
    {{"--target-percentage", "N", "The part of the target to aim at (default 100)"},
     "serving.targetPercentage",
     fill_with<int>},
    {{"--initial-replicas", "N", "How many it begins with"},
     "serving.initialReplicas",
     fill_with<int>},
    {{"--activation-replicas", "N", "How many a request at zero starts"},
     "serving.activationReplicas",
     fill_with<int>},
    {{"--scale-down-delay", "DURATION", "How long a replica must be spare to go (default 1m)"},
     "serving.scaleDownDelay",
     fill_with<Duration>},
    {{"--scale-to-zero-after", "DURATION", "How long the last stays with no request (default 1m)"},
     "serving.scaleToZeroAfter",
     fill_with<Duration>},
    {{"--concurrency-limit", "N", "Requests that one replica is given at a time"},
     "serving.concurrencyLimit",
     fill_with<int>},
    {{"--max-waiting", "N", "Requests that may wait for a replica (default 100)"},
     "serving.maxWaiting",
     fill_with<int>},
    {{"--wait-timeout", "DURATION", "How long each may wait (default 10m)"},
     "serving.waitTimeout",
     fill_with<Duration>},
    {{"--request-timeout", "DURATION", "How long a replica may take over a request"},
     "serving.requestTimeout",
     fill_with<Duration>},
    {{"--drain-timeout", "DURATION",
      "For a replica that leaves to finish its requests (default 10m)"},
     "serving.drainTimeout",
     fill_with<Duration>},
    {{"--rollout-timeout", "DURATION", "For an update's replica to become ready (default 10m)"},
     "serving.rolloutTimeout",
     fill_with<Duration>},
    {{"--metrics-path", "PATH", "Where the model server has its Prometheus metrics"},
     "serving.metricsPath",
     fill_with<std::string>},
    {{"--public", "", "Let anybody call its URL, with no token; --public=false ends that"},
     "serving.public",
     fill_with<bool>},
    {{"--serving-port", "PORT", "The port that they listen on; by default a free one, as $PORT"},
     "serving.port",
     fill_with<int>},
    {{"--debug-on-failure", "DURATION", "If it fails, keep it this long for `drover shell`"},
     "debugOnFailure",
     fill_with<Duration>},
    {{"--idle-timeout", "DURATION", "Stop it when it has been idle this long"},
     "idleTimeout",
     fill_with<Duration>},
};

}  // namespace

std::vector<Flag> spec_flags() {
  std::vector<Flag> flags;
  for (const SpecFlag& each : table) flags.push_back(each.flag);
  return flags;
}

Result<Value> patch_from_flags(Invocation& invocation, TimePoint now) {
  TRY(invocation.not_both("--replicas", "--min-replicas"));
  TRY(invocation.not_both("--replicas", "--max-replicas"));
  if (invocation.has("--command") && !invocation.argument_vector.empty()) {
    return invocation.misuse("there is a command both in --command and after --",
                             "give one of them");
  }
  Value patch = Value::map();
  for (const auto& [flag, path, fill] : table) {
    if (!invocation.has(flag.name)) continue;
    Value* field = &patch;
    for (const std::string_view key : split(path, '.')) field = &field->at(key);
    for (const std::string& text : invocation.values(flag.name)) {
      Result<> filled = fill(text, *field, now);
      if (filled) continue;
      filled.error().field = path;
      return invocation.misuse_of(flag.name, filled.error());
    }
  }
  remove_other_gpu_parts(patch);
  if (!invocation.has("--replicas")) return patch;
  if (parse_integer(invocation.values("--replicas").back()) == 0) {
    return invocation.misuse_of(
        "--replicas", {ErrorCode::Invalid, "it must be at least 1",
                       "with --min-replicas 0 it scales to zero; `drover stop` stops all"});
  }
  // One number replaces the others, which a file or a stored spec may have.
  for (const char* key : {"maxReplicas", "initialReplicas", "activationReplicas"}) {
    patch.at("serving").at(key);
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
