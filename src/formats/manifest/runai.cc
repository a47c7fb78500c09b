// Run:ai's TrainingWorkload, InteractiveWorkload, DistributedWorkload and InferenceWorkload.

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/kinds.h"
#include "formats/manifest/metadata.h"
#include "formats/manifest/runai_pod.h"
#include "formats/manifest/services.h"
#include "model/limits.h"
#include "model/queue_labels.h"

namespace drover::formats::manifest {
namespace {

constexpr std::string_view usual_fields =
    "image command arguments environment gpu gpuDevices gpuMemory cpu cpuLimit memory memoryLimit "
    "pvcs volumes ports nodePools workingDir";

/// A project's namespace in Run:ai is runai-PROJECT.
void read_project(Reading& reading) {
  constexpr std::string_view prefix = "runai-";
  if (reading.spec.find("project") != nullptr) return;
  Value project = value_at(reading.spec, "labels.project");
  const Value& space = value_at(reading.spec, "kubernetes.namespace");
  if (is_empty(project) && space.text.starts_with(prefix)) {
    project = text_at(space, space.text.substr(prefix.size()));
  }
  read_queue_label(reading, runai_queue_label, project);
}

/// Unwraps a spec, and takes out what is the same for every kind and is not about the pod.
Result<> read_common(Reading& reading, Value& spec) {
  unwrap_fields(spec);
  const Value usage = take(spec, "usage");
  const Value base = take(spec, "baseWorkload");
  if (usage.text == "Template" || !is_empty(base)) {
    return refuse(is_empty(base) ? usage : base, "Drover does not have Run:ai's templates",
                  "write all the fields in one workload; see also `drover template`",
                  ErrorCode::Unsupported);
  }
  for (const char* key : {"namePrefix", "name"})
    put(reading.spec, "name", TRY(take_text(spec, key)));
  reading.name = value_at(reading.spec, "name").text;
  read_project(reading);
  if (const Value active = TRY(take_flag(spec, "active")); active.text == "false") {
    put(reading.spec, "hold", placed(active, Value::boolean(true)));
  }
  put(reading.spec, "preemptible", TRY(take_flag(spec, "preemptible")));
  if (const Value safe = TRY(take_flag(spec, "nonPreemptible")); is_given(safe)) {
    put(reading.spec, "preemptible", placed(safe, Value::boolean(!is_true(safe))));
  }
  read_priority_class(reading, TRY(take_text(spec, "priority")));
  return {};
}

/// Each port becomes a connection, or the first the one that it serves on.
Result<> read_ports(Reading& reading, Value& spec, bool serves) {
  for (const auto& [key, port_key] :
       {std::pair{"ports", "container"}, {"exposedUrls", "containerPort"}}) {
    Value items = TRY(take_map(spec, key));
    for (Value& item : items.items) {
      const Value port = TRY(take_number(item, port_key, 1, UINT16_MAX)).value();
      if (!is_given(port))
        return refuse(item, formatted("it has no {}", port_key), "give its port");
      if (serves) {
        reading.settle("serving.port", port);
      } else {
        add_connection(reading, port, "");
      }
      for (const Value& rest : item.items) {
        reading.pass_over(rest, "Drover gives the port its address");
      }
    }
  }
  reading.pass_over(take(spec, "serviceType"), "Drover gives each port its address");
  return {};
}

Result<> finish(Reading& reading, Value& spec, PodFacts facts = {}) {
  Pod pod = TRY(read_pod(reading, TRY(take_runai_pod(reading, spec)), {std::move(facts)}));
  reading.warn_of_rest(spec, usual_fields);
  return write_pod(reading, std::move(pod));
}

Result<Value> begin(Reading& reading, Value& document, WorkloadType type) {
  set_type(reading, document, type);
  Value spec = TRY(take_spec(document));
  TRY(read_common(reading, spec));
  TRY(read_ports(reading, spec, type == WorkloadType::inference));
  return spec;
}

/// Run:ai also scales on metrics that Drover's gateway cannot see, such as a GPU's use.
Result<> read_scaling(Reading& reading, Value& spec) {
  const Number least = TRY(take_number(spec, "minScale", 0));
  const Number most = TRY(take_number(spec, "maxScale", 1));
  const Value metric = TRY(take_text(spec, "metric"));
  const Value target = TRY(take_text(spec, "target"));
  put(reading.spec, "serving.minReplicas", least.value());
  const std::int64_t some = std::max<std::int64_t>(least.count.value_or(1), 1);
  const std::string why = formatted(
      "it has at most {} without a target of concurrency, throughput "
      "or latency",
      count_of(some, "replica"));
  if (parse_enum<ScalingMetric>(metric.text) && is_given(target)) {
    put(reading.spec, "serving.maxReplicas", most.value());
    put(reading.spec, "serving.metric", metric);
    put(reading.spec, "serving.target", target);
  } else {
    if (most.count != some) reading.pass_over(most.source, why);
    reading.pass_over(metric, why);
    reading.pass_over(target, why);
  }
  for (const char* key : {"metricName", "class"}) {
    reading.pass_over(take(spec, key), "Drover's gateway measures the requests itself");
  }
  return {};
}

Result<Framework> take_framework(Value& spec) {
  const Value type = TRY(take_required_text(spec, "jobType"));
  std::string name = to_lower(type.text);
  if (name.ends_with("job")) name.resize(name.size() - 3);
  if (const auto framework = parse_enum<Framework>(name == "tf" ? "tensorflow" : name)) {
    return *framework;
  }
  return refuse(type, "found " + quote(type.text),
                "use one of: PyTorchJob, TFJob, MPIJob, XGBoostJob, JAXJob");
}

/// Moves the fields of one of its nested maps into the Kubeflow job that it stands for.
Result<> move_options(Value& spec, std::string_view key, Value& target) {
  Value options = TRY(take_map(spec, key));
  unwrap_fields(options);
  for (Value& option : options.items) {
    unwrap_fields(option);
    target.set(option.key, option);
  }
  return {};
}

}  // namespace

Result<> read_runai_training(Reading& reading, Value& document) {
  Value spec = TRY(begin(reading, document, WorkloadType::training));
  const Number completions = TRY(take_number(spec, "completions", 0, limits::array_length));
  PodFacts facts;
  if (TRY(set_runs(reading, completions, TRY(take_number(spec, "parallelism", 0))))) {
    add_completion_index(facts, "$(DROVER_ARRAY_INDEX)");
  }
  Number limit = TRY(take_number(spec, "backoffLimit", 0));
  if (!limit.count) limit.count = usual_retries;
  set_retries(reading, limit);
  return finish(reading, spec, std::move(facts));
}

Result<> read_runai_interactive(Reading& reading, Value& document) {
  Value spec = TRY(begin(reading, document, WorkloadType::workspace));
  return finish(reading, spec);
}

Result<> read_runai_inference(Reading& reading, Value& document) {
  Value spec = TRY(begin(reading, document, WorkloadType::inference));
  TRY(read_scaling(reading, spec));
  return finish(reading, spec);
}

Result<> read_runai_distributed(Reading& reading, Value& document) {
  Value master = TRY(take_map(document, "masterSpec"));
  if (is_given(master)) TRY(read_common(reading, master));
  Value spec = TRY(begin(reading, document, WorkloadType::training));
  const Framework framework = TRY(take_framework(spec));
  Value job = placed(spec, Value::map());
  TRY(move_options(spec, "mpiJob", job));
  TRY(move_options(spec, "pyTorchJob", job));
  TRY(move_options(spec, "runPolicy", job.at("runPolicy")));
  put(job, "backoffLimit", take(spec, "backoffLimit"));
  const Value workers = TRY(take_number(spec, "workers", 0, limits::nodes)).value();
  bool has_master = framework != Framework::jax;
  for (Value* map : {&spec, &job}) has_master &= !is_true(TRY(take_flag(*map, "noMaster")));

  const Value worker_pod = TRY(take_runai_pod(reading, spec));
  Value roles = placed(workers, Value::map());
  if (has_master) {
    const Value pod = is_given(master) ? TRY(take_runai_pod(reading, master)) : worker_pod;
    roles.add(framework == Framework::mpi ? "Launcher" : "Master",
              placed(pod, Value::map().add("template", pod)));
    reading.warn_of_rest(master, usual_fields);
  } else {
    reading.pass_over(master, "the job has no master");
  }
  roles.add("Worker",
            placed(spec, Value::map().add("replicas", workers).add("template", worker_pod)));
  job.add(roles_key_of(framework), std::move(roles));
  reading.warn_of_rest(spec, usual_fields);
  return read_training_spec(reading, std::move(job), framework);
}

}  // namespace drover::formats::manifest
