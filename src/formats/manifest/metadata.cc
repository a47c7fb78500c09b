#include "formats/manifest/metadata.h"

#include "base/random.h"
#include "base/text.h"
#include "model/queue_labels.h"
#include "model/spec.h"

namespace drover::formats::manifest {
namespace {

struct PriorityClass {
  std::string_view name;
  Priority priority;
  bool preemptible;
};

// KAI's, by their values.
constexpr PriorityClass kai_classes[] = {{"train", Priority::low, true},
                                         {"build-preemptible", Priority::medium, true},
                                         {"interactive-preemptible", Priority::medium, true},
                                         {"build", Priority::high, false},
                                         {"inference", Priority::very_high, false}};

bool is_of_scheduler(std::string_view key) {
  return key.find("kueue.x-k8s.io/") != std::string_view::npos ||
         key.starts_with("kai.scheduler/") || key.starts_with("scheduling.volcano.sh/") ||
         key.starts_with("scheduling.x-k8s.io/");
}

/// Left on a pod, they would hand it to that scheduler.
void drop_others_of_schedulers(Reading& reading, Value& map) {
  for (const Value& item : map.items) {
    if (is_of_scheduler(item.key)) reading.warn(item, "it has no effect: Drover does the queueing");
  }
  std::erase_if(map.items, [](const Value& item) { return is_of_scheduler(item.key); });
}

}  // namespace

void drop_bookkeeping(Value& metadata) {
  for (const char* key :
       {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}) {
    metadata.erase(key);
  }
  if (metadata.find("labels") != nullptr) {
    std::erase_if(metadata.at("labels").items, [](const Value& label) {
      return label.key.starts_with("batch.kubernetes.io/") ||
             is_among(label.key, "job-name controller-uid pod-template-hash");
    });
  }
  if (metadata.find("annotations") == nullptr) return;
  for (const char* key :
       {"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision"}) {
    metadata.at("annotations").erase(key);
  }
}

void read_priority_class(Reading& reading, const Value& name) {
  if (is_empty(name)) return;
  for (const auto& [its_name, priority, preemptible] : kai_classes) {
    if (its_name != name.text) continue;
    reading.settle("priority", placed(name, to_value(priority)));
    if (reading.spec.find("preemptible") != nullptr) return;
    return put(reading.spec, "preemptible", placed(name, Value::boolean(preemptible)));
  }
  constexpr std::string_view ending = "-priority";
  std::string_view word = name.text;
  if (word.ends_with(ending)) word.remove_suffix(ending.size());
  if (const Result<Priority> priority = parse_enum<Priority>(word)) {
    return reading.settle("priority", placed(name, to_value(*priority)));
  }
  reading.warn(name, formatted("it has no effect: Drover has no priority {}", quote(name.text)),
               "use one of: " + join(names_of<Priority>(), ", "));
}

void read_queue_label(Reading& reading, std::string_view label, const Value& name) {
  if (is_empty(name)) return;
  reading.settle(label == kueue_queue_label ? "queue" : "project", name);
  Value& labels = reading.spec.at("labels");
  if (labels.find(label) == nullptr) labels.set(label, name);
}

Result<> read_scheduling(Reading& reading, Value& labels, Value& annotations) {
  for (const std::string_view label : {kueue_queue_label, kai_queue_label, runai_queue_label}) {
    read_queue_label(reading, label, take(labels, label));
    read_queue_label(reading, label, take(annotations, label));
  }
  const Value mode =
      TRY(take_choice(labels, "kai.scheduler/preemptibility", "preemptible non-preemptible"));
  if (!is_empty(mode)) {
    put(reading.spec, "preemptible", placed(mode, Value::boolean(mode.text == "preemptible")));
  }
  read_priority_class(reading, take(labels, "kueue.x-k8s.io/priority-class"));
  read_priority_class(reading, take(labels, "priorityClassName"));
  reading.settle("timeLimit",
                 TRY(take_number(labels, "kueue.x-k8s.io/max-exec-time-seconds", 1)).as_seconds());
  if (const Value pool = take(labels, "kai.scheduler/node-pool"); !is_empty(pool)) {
    reading.settle("pools", placed(pool, to_value(std::vector{pool.text})));
  }
  drop_others_of_schedulers(reading, labels);
  drop_others_of_schedulers(reading, annotations);
  return {};
}

Result<> read_metadata(Reading& reading, Value& metadata) {
  drop_bookkeeping(metadata);
  Value name = TRY(take_text(metadata, "name"));
  const Value prefix = TRY(take_text(metadata, "generateName"));
  if (is_empty(name) && !is_empty(prefix)) {
    name = text_at(prefix, prefix.text + to_hex(random_bytes(3)).substr(0, 5));
  }
  reading.name = name.text;
  put(reading.spec, "name", std::move(name));
  put(reading.spec, "kubernetes.namespace", TRY(take_text(metadata, "namespace")));

  Value labels = TRY(take_text_map(metadata, "labels"));
  Value annotations = TRY(take_text_map(metadata, "annotations"));
  TRY(read_scheduling(reading, labels, annotations));
  for (const Value& label : labels.items) reading.spec.at("labels").set(label.key, label);
  put(metadata, "labels", std::move(labels));
  put(metadata, "annotations", std::move(annotations));
  return {};
}

Result<> read_suspend(Reading& reading, Value& map) {
  const Value suspend = TRY(take_flag(map, "suspend"));
  if (is_true(suspend) && value_at(reading.spec, "labels").find(kueue_queue_label) == nullptr) {
    put(reading.spec, "hold", suspend);
  }
  return {};
}

}  // namespace drover::formats::manifest
