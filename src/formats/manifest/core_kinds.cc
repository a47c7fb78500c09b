// Pod, Job and Deployment.

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/expansion.h"
#include "formats/manifest/kinds.h"
#include "formats/manifest/metadata.h"
#include "formats/manifest/services.h"
#include "model/limits.h"

namespace drover::formats::manifest {
namespace {

/// An Indexed Job's pods that all run at once, and that can find each other by name.
bool is_gang(const Reading& reading, const Value& pod_template, const PodFacts& facts) {
  std::map<std::string, std::string> labels = facts.marks;
  for (const Value& label : value_at(pod_template, "metadata.labels").items) {
    labels.emplace(label.key, label.text);
  }
  return !is_empty(value_at(pod_template, "spec.subdomain")) ||
         has_headless_service(reading, labels);
}

Result<> read_job_retries(Reading& reading, Value& spec) {
  Number limit = TRY(take_number(spec, "backoffLimit", 0));
  const Number per_index = TRY(take_number(spec, "backoffLimitPerIndex", 0));
  if (per_index.count) {
    reading.pass_over(limit.source, "each run has backoffLimitPerIndex");
    limit = per_index;
  } else if (limit.count > 0 && reading.spec.find("array") != nullptr) {
    reading.warn(limit.source, "it counts for each run, and one that fails does not stop the rest");
  }
  if (!limit.count) limit.count = usual_retries;
  set_retries(reading, limit);
  return {};
}

}  // namespace

void set_type(Reading& reading, const Value& at, WorkloadType type) {
  reading.spec.set("type", placed(at, to_value(type)));
}

Result<Value> take_spec(Value& document) {
  Value spec = TRY(take_map(document, "spec"));
  if (is_empty(spec)) return refuse(spec, "it has no spec", "check the indentation");
  return spec;
}

void set_retries(Reading& reading, const Number& backoff_limit) {
  const std::int64_t count = backoff_limit.count.value_or(0);
  if (count > limits::retries) {
    reading.warn(backoff_limit.source,
                 formatted("a workload is tried again at most {} times", limits::retries));
  }
  if (count == 0) return;
  put(reading.spec, "retries",
      placed(backoff_limit.source, Value::integer(std::min<std::int64_t>(count, limits::retries))));
}

Result<bool> set_runs(Reading& reading, const Number& completions, const Number& parallelism) {
  const Number& given = completions.count ? completions : parallelism;
  const std::int64_t runs = given.count.value_or(1);
  const std::int64_t at_once = parallelism.count.value_or(1);
  if (runs == 0 || at_once == 0) {
    return refuse(runs == 0 ? given.source : parallelism.source, "with 0, nothing would run",
                  "give 1 or more; `suspend: true` keeps it from starting");
  }
  if (runs == 1) return false;
  put(reading.spec, "array",
      text_at(given.source, at_once < runs ? formatted("0-{}%{}", runs - 1, at_once)
                                           : formatted("0-{}", runs - 1)));
  return true;
}

void add_completion_index(PodFacts& facts, const std::string& index) {
  facts.marks["batch.kubernetes.io/job-completion-index"] = index;
  facts.variables["JOB_COMPLETION_INDEX"] = index;
}

Result<> read_deadlines(Reading& reading, Value& map) {
  const Number deadline = TRY(take_number(map, "activeDeadlineSeconds", 1));
  reading.settle("timeLimit", deadline.as_seconds());
  if (deadline.count &&
      (reading.spec.find("retries") != nullptr || reading.spec.find("array") != nullptr)) {
    reading.warn(deadline.source, "it limits each attempt of each run, and not their sum");
  }
  reading.pass_over(take(map, "ttlSecondsAfterFinished"),
                    "the server's retention says how long a workload is kept");
  return {};
}

Result<> read_bare_pod(Reading& reading, Value& document) {
  set_type(reading, document, WorkloadType::batch);
  Value pod_template = placed(document, Value::map().add("spec", TRY(take_spec(document))));
  for (const char* key : {"labels", "annotations"}) {
    put(pod_template, formatted("metadata.{}", key), take(document.at("metadata"), key));
  }
  Pod pod = TRY(read_pod(reading, std::move(pod_template), {}));
  const Value& policy = pod.restart_policy;
  if (policy.text == "OnFailure") set_retries(reading, {usual_retries, policy});
  if (policy.text == "Always") {
    reading.warn(policy, "the pod runs once, to its end", "a Deployment is started again");
  }
  return write_pod(reading, std::move(pod));
}

Result<> read_job(Reading& reading, Value& document) {
  set_type(reading, document, WorkloadType::batch);
  Value spec = TRY(take_spec(document));
  Value pod_template = TRY(take_map(spec, "template"));
  const Number completions = TRY(take_number(spec, "completions", 0, limits::array_length));
  const Number parallelism = TRY(take_number(spec, "parallelism", 0));
  const Value mode = TRY(take_choice(spec, "completionMode", "Indexed NonIndexed"));

  PodFacts facts;
  facts.marks["job-name"] = facts.marks["batch.kubernetes.io/job-name"] = escaped(reading.name);
  const bool runs_together = mode.text == "Indexed" && completions.count &&
                             parallelism.count.value_or(1) >= completions.count &&
                             completions.count > 0 && is_gang(reading, pod_template, facts);
  if (runs_together) {
    add_completion_index(facts, "$(DROVER_RANK)");
    const Value subdomain = TRY(take_text(pod_template.at("spec"), "subdomain"));
    facts.peers = {{reading.name + '-'}, reading.name + "-0", subdomain.text};
  } else if (TRY(set_runs(reading, completions, parallelism))) {
    add_completion_index(facts, "$(DROVER_ARRAY_INDEX)");
  } else if (mode.text == "Indexed") {
    add_completion_index(facts, "0");
  }
  Pod pod = TRY(read_pod(reading, std::move(pod_template), {std::move(facts)}));
  TRY(read_job_retries(reading, spec));
  TRY(read_deadlines(reading, spec));
  TRY(read_suspend(reading, spec));
  for (const char* key : {"selector", "manualSelector", "podReplacementPolicy"}) spec.erase(key);
  reading.warn_of_rest(spec,
                       "completions parallelism completionMode backoffLimit suspend "
                       "activeDeadlineSeconds");
  if (!runs_together) return write_pod(reading, std::move(pod));
  return write_roles(reading, {{text_at(mode, "worker"), completions, std::move(pod)}}, false);
}

Result<> read_deployment(Reading& reading, Value& document) {
  set_type(reading, document, WorkloadType::inference);
  Value spec = TRY(take_spec(document));
  const Number replicas = TRY(take_number(spec, "replicas", 0));
  if (replicas.count == 0) {
    put(reading.spec, "hold", placed(replicas.source, Value::boolean(true)));
    reading.warn(replicas.source, "it begins as Stopped, and has one replica once it is resumed",
                 "for a request to start one, leave it out and pass --min-replicas 0");
  } else {
    put(reading.spec, "serving.minReplicas", replicas.value());
  }
  Pod pod = TRY(read_pod(reading, TRY(take_map(spec, "template")), {}));
  if (!is_empty(pod.restart_policy) && pod.restart_policy.text != "Always") {
    reading.pass_over(pod.restart_policy, "a replica is started again whenever it ends");
  }
  spec.erase("selector");
  reading.warn_of_rest(spec, "replicas");
  return write_pod(reading, std::move(pod));
}

}  // namespace drover::formats::manifest
