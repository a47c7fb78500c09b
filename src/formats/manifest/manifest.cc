#include "formats/manifest/manifest.h"

#include <algorithm>
#include <map>
#include <memory>

#include "base/encoding.h"
#include "base/text.h"
#include "base/yaml.h"
#include "formats/manifest/companions.h"
#include "formats/manifest/kinds.h"
#include "formats/manifest/metadata.h"
#include "formats/manifest/placeholders.h"
#include "formats/manifest/places.h"
#include "model/secret_uses.h"

namespace drover::formats::manifest {
namespace {

constexpr std::size_t most_documents = 500;
constexpr std::size_t most_items = 2000;
constexpr std::size_t most_parts = 50'000;

constexpr std::string_view own_version = "drover/v1";

struct Kind {
  std::string_view name;
  std::string_view versions;
  Result<> (*read)(Reading&, Value&);  ///< Null for a companion.
};

Result<> read_own(Reading& reading, Value& document) {
  reading.spec = TRY(take_spec(document));
  return {};
}

constexpr std::string_view runai_versions = "run.ai/v2alpha1 run.ai/v1alpha1";
constexpr Kind kinds[] = {{"Pod", "v1", read_bare_pod},
                          {"Job", "batch/v1", read_job},
                          {"Deployment", "apps/v1", read_deployment},
                          {"PyTorchJob", "kubeflow.org/v1", read_pytorch_job},
                          {"TFJob", "kubeflow.org/v1", read_tensorflow_job},
                          {"MPIJob", "kubeflow.org/v2beta1 kubeflow.org/v1", read_mpi_job},
                          {"XGBoostJob", "kubeflow.org/v1", read_xgboost_job},
                          {"JAXJob", "kubeflow.org/v1", read_jax_job},
                          {"JobSet", "jobset.x-k8s.io/v1alpha2", read_job_set},
                          {"TrainingWorkload", runai_versions, read_runai_training},
                          {"InteractiveWorkload", runai_versions, read_runai_interactive},
                          {"DistributedWorkload", runai_versions, read_runai_distributed},
                          {"InferenceWorkload", runai_versions, read_runai_inference},
                          {"Workload", own_version, read_own},
                          {"ConfigMap", "v1", nullptr},
                          {"Secret", "v1", nullptr},
                          {"Service", "v1", nullptr}};

constexpr std::pair<std::string_view, std::string_view> hints_by_kind[] = {
    {"PersistentVolumeClaim PersistentVolume StorageClass",
     "remove it, and have the cluster's administrator make it; a pod may then name the claim"},
    {"Namespace ResourceQuota LimitRange LocalQueue ClusterQueue ResourceFlavor Queue PodGroup "
     "PriorityClass WorkloadPriorityClass",
     "remove it: Drover's projects, queues and priorities stand for it"},
    {"StatefulSet ReplicaSet DaemonSet LeaderWorkerSet InferenceService RayService",
     "write it as a Deployment"},
    {"CronJob", "write its jobTemplate as a Job, and submit that with --begin or from cron"},
    {"TrainJob PaddleJob RayJob RayCluster", "write it as a PyTorchJob or a JobSet"},
    {"HorizontalPodAutoscaler ScaledObject",
     "remove it, and pass --min-replicas, --max-replicas, --metric and --target"},
    {"Ingress HTTPRoute Gateway", "remove it"}};

Failure refuse_kind(const Value& kind, const Value& version) {
  if (version.text.starts_with("rbac.authorization.k8s.io/") || kind.text == "ServiceAccount") {
    return refuse(
        kind, formatted("a workload cannot grant rights, so no {} is taken", printable(kind.text)),
        "remove it, and ask the cluster's administrator", ErrorCode::Forbidden);
  }
  if (version.text == own_version) {
    return refuse(kind, "only a whole Workload can be submitted", "`drover yaml W` prints one");
  }
  const auto* namesake = std::ranges::find(kinds, kind.text, &Kind::name);
  if (namesake != std::end(kinds) && namesake->read != read_own) {
    return refuse(version,
                  formatted("Drover does not read a {} of {}", kind.text, quote(version.text)),
                  formatted("write it as one of {}", split(namesake->versions, ' ')[0]),
                  ErrorCode::Unsupported);
  }
  std::vector<std::string> names(std::size(kinds));
  std::ranges::transform(kinds, names.begin(),
                         [](const Kind& its) { return std::string(its.name); });
  std::erase(names, "Workload");
  std::string hint = suggest(kind.text, names);
  for (const auto& [some, their_hint] : hints_by_kind) {
    if (is_among(kind.text, some)) hint = their_hint;
  }
  return refuse(kind, "Drover does not take the kind " + quote(kind.text), std::move(hint),
                ErrorCode::Unsupported);
}

bool is_list(const Value& document) {
  return value_at(document, "kind").text.ends_with("List") &&
         value_at(document, "items").kind == Value::Kind::list;
}

void flatten(Value document, std::vector<Value>& documents) {
  if (!is_list(document)) return documents.push_back(std::move(document));
  for (Value& item : document.at("items").items) flatten(std::move(item), documents);
}

Result<> check_size(const Value& value, std::size_t& parts) {
  if (++parts > most_parts || value.items.size() > most_items) {
    return refuse(value, "the manifest has too many entries", "split it, or give fewer",
                  ErrorCode::TooLarge);
  }
  for (const Value& item : value.items) TRY(check_size(item, parts));
  return {};
}

struct Entry {
  const Kind* kind;
  Value document;
};

/// Keeps a companion in the bundle, and adds a workload to `entries`.
Result<> sort_document(Value document, Bundle& bundle, std::vector<Entry>& entries) {
  TRY(expect_map(document));
  if (document.find("kind") == nullptr || document.find("apiVersion") == nullptr) {
    return refuse(document, "this document lacks its apiVersion or its kind",
                  "give both; a Drover spec needs a file of its own, and has neither");
  }
  const Value version = TRY(take_text(document, "apiVersion"));
  const Value name = TRY(take_text(document, "kind"));
  const auto* kind = std::ranges::find_if(kinds, [&](const Kind& each) {
    return each.name == name.text && is_among(version.text, each.versions);
  });
  if (kind == std::end(kinds)) return refuse_kind(name, version);
  if (kind->read != read_own) TRY(check_is_filled_in(document, bundle.warnings));
  if (kind->read == nullptr) return add_companion(bundle, name, std::move(document));
  // What is said of the workload as a whole is said of its kind.
  entries.push_back({kind, placed(name, std::move(document))});
  return {};
}

Result<> read_workload(Reading& reading, Entry& entry) {
  Value& document = entry.document;
  Value metadata = TRY(take_map(document, "metadata"));
  if (entry.kind->read != read_own) {
    TRY(read_metadata(reading, metadata));
    document.add("metadata", std::move(metadata));
  }
  TRY(entry.kind->read(reading, document));
  metadata = take(document, "metadata");
  metadata.erase("labels");
  const Value annotations = take(metadata, "annotations");
  for (const Value& note : annotations.items) {
    reading.pass_over(note, "only the annotations of a pod's template are kept");
  }
  reading.warn_of_rest(metadata, "name generateName namespace labels");
  reading.warn_of_rest(document, "spec metadata");
  return {};
}

/// Lines are still the numbers of places.
Result<std::vector<SpecFile>> read_numbered(std::vector<Value> documents) {
  Bundle bundle;
  std::vector<Entry> entries;
  const Value first = placed(value_at(documents[0], "kind"), {});
  for (Value& document : documents) TRY(sort_document(std::move(document), bundle, entries));
  if (entries.empty()) {
    return refuse(first, "the file has no workload",
                  "put the Job or other workload that uses this in the same file, after ---");
  }
  std::vector<SpecFile> files;
  for (Entry& entry : entries) {
    Reading reading{bundle};
    TRY(read_workload(reading, entry));
    files.push_back({.warnings = std::move(reading.warnings),
                     .lines = std::move(reading.spec),
                     .is_manifest = entry.kind->read != read_own});
  }
  warn_of_unused_companions(bundle);
  std::ranges::move(bundle.warnings, std::back_inserter(files[0].warnings));
  return files;
}

void add_nulls(Value& patch, const Value& stored) {
  for (const Value& item : stored.items) {
    Value& next = patch.at(item.key);
    if (next.kind == Value::Kind::map && item.kind == Value::Kind::map) add_nulls(next, item);
  }
}

}  // namespace

Result<Value> parse_documents(std::string_view bytes) {
  Result<std::vector<Value>> documents = parse_yaml_documents(bytes);
  if (!documents) {
    const std::string text = decode_text(bytes).text;
    if (text.find("apiVersion") == std::string::npos) return fail(std::move(documents.error()));
    Error error = unfilled_template(text, documents.error()).value_or(documents.error());
    // What follows a * may be a password that lacks its quotes.
    if (error.message.starts_with("the alias ")) error.message = "this alias has no anchor";
    return fail(std::move(error));
  }
  if (documents->size() < 2 || std::ranges::none_of(*documents, is_manifest)) {
    return only_document(std::move(*documents));
  }
  Value items = Value::list();
  items.items = std::move(*documents);
  return Value::map().add("kind", Value::of("List")).add("items", std::move(items));
}

bool is_manifest(const Value& document) {
  return document.find("apiVersion") != nullptr || is_list(document) ||
         (document.find("kind") != nullptr && document.find("spec") != nullptr);
}

Result<std::vector<SpecFile>> read_manifest(Value document) {
  std::vector<Value> documents;
  flatten(std::move(document), documents);
  if (documents.empty() || documents.size() > most_documents) {
    return fail(ErrorCode::Invalid, formatted("the file has {} objects", documents.size()),
                formatted("give from 1 to {}", most_documents));
  }
  const auto places = std::make_shared<Places>();
  std::size_t parts = 0;
  for (Value& each : documents) {
    each.erase("status");
    if (each.find("metadata") != nullptr) drop_bookkeeping(each.at("metadata"));
    if (value_at(each, "apiVersion").text != own_version) TRY(check_size(each, parts));
    places->number(each);
  }
  Result<std::vector<SpecFile>> files = read_numbered(std::move(documents));
  if (!files) return fail(places->resolve(std::move(files.error())));
  for (SpecFile& file : *files) {
    file.places = places;
    Result<WorkloadSpec> spec = from_value<WorkloadSpec>(file.lines);
    if (!spec) return fail(places->trace(file.lines, std::move(spec.error())));
    file.spec = std::move(*spec);
    // Places are numbered in the order of the file.
    std::multimap<int, Error> in_order;
    for (Error& warning : file.warnings) in_order.emplace(warning.line, std::move(warning));
    file.warnings.clear();
    for (auto& entry : in_order) file.warnings.push_back(places->resolve(std::move(entry.second)));
  }
  return files;
}

void make_replacement(Value& patch, const WorkloadSpec& stored) {
  constexpr std::string_view given_by_manifests =
      "labels command script args image imagePull registryLogins containers shmSize volumes mounts "
      "startIn probes expandVariables serving resources distributed gracePeriod retries env "
      "secrets kubernetes";
  Value replaced = to_value(stored);
  std::erase_if(replaced.items,
                [&](const Value& item) { return !is_among(item.key, given_by_manifests); });
  if (stored.serving && value_at(patch, "type").text == name_of(WorkloadType::inference)) {
    // No manifest says who may call it, or how long a request may wait.
    std::erase_if(replaced.at("serving").items, [](const Value& item) {
      return !is_among(item.key,
                       "port minReplicas maxReplicas initialReplicas activationReplicas metric "
                       "target targetPercentage");
    });
    patch.at("serving").kind = Value::Kind::map;
  }
  add_nulls(patch, replaced);
  // The server never says which are enclosed, but a manifest encloses only those that it uses.
  for (const SecretUse& use : secret_uses(stored)) {
    if (is_key_of_secret(use.name)) make_at(patch, "origin.secrets").at(use.name);
  }
}

}  // namespace drover::formats::manifest
