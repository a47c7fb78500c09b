#include "cli/runai/translations.h"

#include <algorithm>

#include "base/quantity.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/console.h"
#include "formats/manifest/pod.h"
#include "model/spec.h"

namespace drover::cli::runai {
namespace {

using Attributes = std::map<std::string, std::string, std::less<>>;

/// The part of its threshold that Run:ai's autoscaler aims at, unless it is told another.
constexpr auto default_threshold_percentage = "70";

Failure bad_value(Invocation& invocation, std::string_view name, std::string_view value,
                  std::string hint) {
  return invocation.misuse_of(name, {.message = "found " + quote(value), .hint = std::move(hint)});
}

/// Reads "key=value,key=value". It must have the first of `keys`, and no key but those.
Result<Attributes> attributes_of(Invocation& invocation, std::string_view name,
                                 std::string_view text, std::string_view keys,
                                 const std::string& hint) {
  Attributes found;
  for (const std::string_view piece : split(text, ',')) {
    const auto equals = piece.find('=');
    const std::string_view key = piece.substr(0, equals);
    if (key.empty() || !is_among(key, keys)) {
      return invocation.misuse_of(
          name, {.message = "Drover does not take " + quote(piece), .hint = hint});
    }
    if (equals == std::string_view::npos || !found.emplace(key, piece.substr(equals + 1)).second) {
      return bad_value(invocation, name, text, hint);
    }
  }
  if (!found.contains(keys.substr(0, keys.find(' ')))) {
    return bad_value(invocation, name, text, hint);
  }
  return found;
}

/// Of a flag that was given.
Result<std::int64_t> count_in(Invocation& invocation, std::string_view name, std::int64_t least) {
  const std::int64_t count = TRY(invocation.number(name, least)).value_or(least);
  if (count <= INT32_MAX) return count;
  return bad_value(invocation, name, invocation.value(name), "give a smaller number");
}

}  // namespace

Result<> give(Invocation& invocation, std::string_view name, std::string_view own,
              std::string value) {
  const std::string key(own);
  if (!invocation.has(own)) invocation.spellings[key] = name;
  const std::string_view first = invocation.spelling_of(own);
  if (first != name && !is_among(own, "--env --secret --data-source --connection")) {
    return invocation.misuse(formatted("{} and {} exclude each other", name, first),
                             "give one of them");
  }
  invocation.flags[key].push_back(std::move(value));
  return {};
}

Result<> shorten_serving_port(Invocation& invocation) {
  constexpr std::string_view name = "--serving-port";
  const std::string value = invocation.value(name);
  if (value.find('=') == std::string::npos) return {};
  const std::string hint =
      "write container=PORT, and perhaps authorization-type=public. It serves HTTP, and "
      "`drover share` lets others call it";
  Attributes given =
      TRY(attributes_of(invocation, name, value, "container authorization-type protocol", hint));
  for (const auto& [key, only] :
       {std::pair{"authorization-type", "public"}, {"protocol", "http"}}) {
    if (!given.contains(key) || given[key] == only) continue;
    return bad_value(invocation, name, given[key], hint);
  }
  invocation.flags[std::string(name)] = {given["container"]};
  if (!given.contains("authorization-type")) return {};
  return give(invocation, name, "--public", "true");
}

Result<> command_switch(Invocation& invocation, std::string_view name,
                        const std::string& /*value*/) {
  if (!invocation.argument_vector.empty()) return {};
  return invocation.misuse(formatted("{} needs a command after --", name),
                           "write: -c -- python train.py, or --command 'python train.py'");
}

Result<> name_prefix(Invocation& invocation, std::string_view name, const std::string& value) {
  if (value.empty()) return bad_value(invocation, name, value, "give the start of a name");
  // A repeat under one key must be the same request.
  const std::string key = invocation.value("--idempotency-key");
  const std::string suffix =
      key.empty() ? to_hex(random_bytes(3)) : formatted("{:05x}", std::hash<std::string>{}(key));
  return give(invocation, name, "--name", formatted("{}-{}", value, suffix.substr(0, 5)));
}

Result<> secret_variable(Invocation& invocation, std::string_view name, const std::string& value) {
  constexpr std::string_view marker = ",key=";
  const auto key = value.find(marker);
  if (key == std::string::npos || value.find('=') > key) {
    return bad_value(invocation, name, value, "write it as VAR=SECRET,key=KEY");
  }
  return give(invocation, name, "--secret",
              formatted("{}.{}", value.substr(0, key), value.substr(key + marker.size())));
}

Result<> pull_policy(Invocation& invocation, std::string_view name, const std::string& value) {
  const std::string word = to_lower(value);
  if (!is_among(word, "always ifnotpresent never")) {
    return bad_value(invocation, name, value, "use one of: Always, IfNotPresent, Never");
  }
  return give(invocation, name, "--image-pull", word == "ifnotpresent" ? "missing" : word);
}

Result<> whole_gpus(Invocation& invocation, std::string_view name, const std::string& value) {
  if (parse_integer(value) >= 0) return give(invocation, name, "--gpus", value);
  return bad_value(invocation, name, value,
                   "give a whole number; --gpu-portion-request asks for a part of each");
}

Result<> gpu_limit(Invocation& invocation, std::string_view name, const std::string& value) {
  const bool is_memory = name == "--gpu-memory-limit";
  const std::string_view own = is_memory ? "--gpu-memory" : "--gpu-fraction";
  const auto is_same = [&](const auto parse) {
    const auto limit = parse(value);
    const auto request = parse(invocation.value(own));
    return limit && request && *limit == *request;
  };
  if (is_memory ? is_same(parse_bytes) : is_same(parse_milli)) return {};
  return invocation.misuse_of(name,
                              {.message = "a part of a GPU cannot grow past its request",
                               .hint = formatted("ask for all that it needs with --gpu-{}-request",
                                                 is_memory ? "memory" : "portion")});
}

Result<> gpu_request_type(Invocation& invocation, std::string_view name, const std::string& value) {
  if (!is_among(value, "portion memory")) {
    return bad_value(invocation, name, value, "use one of: portion, memory");
  }
  if (invocation.has(value == "memory" ? "--gpu-memory" : "--gpu-fraction")) return {};
  return invocation.misuse_of(name, {.message = "no such part of a GPU is asked for",
                                     .hint = formatted("add --gpu-{}-request", value)});
}

Result<> preemptibility(Invocation& invocation, std::string_view name, const std::string& value) {
  if (!is_among(value, "preemptible non-preemptible")) {
    return bad_value(invocation, name, value, "use one of: preemptible, non-preemptible");
  }
  return give(invocation, name, "--preemptible", value == "preemptible" ? "true" : "false");
}

Result<> restart_policy(Invocation& invocation, std::string_view name, const std::string& value) {
  const std::string word = to_lower(value);
  const bool serves = to_lower(invocation.value("--type")) == "inference";
  if (serves) {
    if (word == "always") return {};
    return bad_value(invocation, name, value, "a replica is always started again; leave it out");
  }
  if (!is_among(word, "never onfailure")) {
    return bad_value(invocation, name, value,
                     "use OnFailure or Never; only --type inference is always started again");
  }
  if (invocation.has("--retries")) return {};
  return give(invocation, name, "--retries",
              std::to_string(word == "never" ? 0 : formats::manifest::usual_retries));
}

Result<> runs_as_array(Invocation& invocation, std::string_view name,
                       const std::string& /*value*/) {
  const bool has_runs = invocation.has("--runs");
  if (has_runs && name != "--runs") return {};
  const std::int64_t at_once = TRY(count_in(invocation, "--parallelism", 1));
  const std::int64_t runs = has_runs ? TRY(count_in(invocation, "--runs", 1)) : at_once;
  if (runs == 1) return invocation.not_both(name, "--array");
  return give(invocation, name, "--array",
              formatted("0-{}{}", runs - 1, at_once < runs ? formatted("%{}", at_once) : ""));
}

Result<> workers_as_nodes(Invocation& invocation, std::string_view name,
                          const std::string& /*value*/) {
  if (!invocation.has("--framework")) {
    return invocation.misuse_of(name, {.message = "the number of pods depends on the framework",
                                       .hint = "add --framework pytorch, or give --nodes instead"});
  }
  const auto framework = parse_enum<Framework>(invocation.value("--framework"));
  if (!framework) return invocation.misuse_of("--framework", framework.error());
  const bool has_master = *framework != Framework::mpi && *framework != Framework::jax &&
                          !invocation.is_on("--no-master");
  const std::int64_t workers = TRY(count_in(invocation, name, has_master ? 0 : 1));
  return give(invocation, name, "--nodes", std::to_string(workers + (has_master ? 1 : 0)));
}

Result<> no_master(Invocation& invocation, std::string_view name, const std::string& /*value*/) {
  if (invocation.has("--workers")) return {};
  return invocation.misuse(formatted("{} needs --workers", name), "--nodes counts all the pods");
}

Result<> clean_pod_policy(Invocation& invocation, std::string_view name, const std::string& value) {
  if (to_lower(value) == "running") return {};
  return bad_value(invocation, name, value,
                   "only Running is possible; --debug-on-failure keeps a failed workload up, and "
                   "`drover delete` removes its logs");
}

Result<> data_source(Invocation& invocation, std::string_view name, const std::string& value) {
  Attributes given =
      TRY(attributes_of(invocation, name, value, "name type", "write it as type=TYPE,name=NAME"));
  return give(invocation, name, "--data-source", given["name"]);
}

Result<> external_url(Invocation& invocation, std::string_view name, const std::string& value) {
  const std::string hint =
      "write only container=PORT. Drover chooses the URL, and `drover share` lets others open it";
  Attributes given = TRY(attributes_of(invocation, name, value, "container", hint));
  if (!parse_integer(given["container"])) return bad_value(invocation, name, value, hint);
  return give(invocation, name, "--connection", formatted("port-{0}={0}", given["container"]));
}

Result<> metric_threshold(Invocation& invocation, std::string_view name, const std::string& value) {
  TRY(give(invocation, name, "--target", value));
  if (invocation.has("--target-percentage") ||
      !is_among(to_lower(invocation.value("--metric")), "concurrency throughput")) {
    return {};
  }
  return give(invocation, name, "--target-percentage", default_threshold_percentage);
}

Result<> hard_limit(Invocation& invocation, std::string_view name, const std::string& value) {
  if (parse_integer(value) != 0) return give(invocation, name, "--concurrency-limit", value);
  TRY(invocation.not_both(name, "--concurrency-limit"));
  if (invocation.has("--file") || invocation.has("--template")) {
    note(formatted("{} 0 sets no limit, and leaves one of the file or template", name));
  }
  return {};
}

Result<> seconds_as_duration(Invocation& invocation, std::string_view name,
                             const std::string& value) {
  if (!(parse_integer(value) >= 0)) {
    return bad_value(invocation, name, value, "give a whole number of seconds");
  }
  const std::string_view own = name == "--scale-to-zero-retention-seconds"
                                   ? "--scale-to-zero-after"
                                   : name.substr(0, name.rfind('-'));
  return give(invocation, name, own, value + 's');
}

}  // namespace drover::cli::runai
