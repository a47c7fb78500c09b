#include "formats/manifest/pod.h"

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/companions.h"
#include "formats/manifest/expansion.h"
#include "formats/manifest/metadata.h"
#include "formats/manifest/volumes.h"
#include "model/spec.h"

namespace drover::formats::manifest {
namespace {

constexpr std::size_t most_containers = 64;

constexpr std::string_view container_fields =
    "name image command args workingDir ports envFrom env resources resizePolicy restartPolicy "
    "restartPolicyRules volumeMounts volumeDevices livenessProbe readinessProbe startupProbe "
    "lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy securityContext "
    "stdin stdinOnce tty";

constexpr std::string_view pod_fields =
    "volumes initContainers containers ephemeralContainers restartPolicy "
    "terminationGracePeriodSeconds activeDeadlineSeconds dnsPolicy nodeSelector serviceAccountName "
    "serviceAccount automountServiceAccountToken nodeName hostNetwork hostPID hostIPC "
    "shareProcessNamespace securityContext imagePullSecrets hostname subdomain affinity "
    "schedulerName tolerations hostAliases priorityClassName priority dnsConfig readinessGates "
    "runtimeClassName enableServiceLinks preemptionPolicy overhead topologySpreadConstraints "
    "setHostnameAsFQDN os hostUsers schedulingGates resourceClaims resources hostnameOverride";

/// A field that is like no other may be of a newer Kubernetes, and is passed through.
Result<> check_fields(Reading& reading, const Value& map, bool is_pod) {
  const std::string_view own = is_pod ? pod_fields : container_fields;
  for (const Value& item : map.items) {
    if (is_among(item.key, own)) continue;
    if (is_among(item.key, is_pod ? container_fields : pod_fields)) {
      return refuse(item, formatted("it is a field of a {}", is_pod ? "container" : "pod's spec"),
                    "check its indentation");
    }
    if (const auto meant = nearest_among(item.key, own)) {
      return refuse(item, "unknown field", formatted("did you mean {}?", *meant));
    }
    reading.warn(item, "Drover does not know this field, and leaves it to a cluster to judge");
  }
  return {};
}

void drop_empty_fields(Value& map) {
  std::erase_if(map.items, [](const Value& item) { return !is_given(item) || is_empty(item); });
}

/// The one that is named as such, else the first with GPUs, else the first.
std::size_t main_of(const std::vector<Value>& containers, std::vector<std::string> names) {
  names.emplace_back(main_container);
  auto found = containers.end();
  for (const std::string& name : names) {
    if (found != containers.end() || name.empty()) continue;
    found = std::ranges::find_if(
        containers, [&](const Value& each) { return value_at(each, "name").text == name; });
  }
  if (found == containers.end()) found = std::ranges::find_if(containers, asks_for_gpus);
  return found == containers.end() ? 0 : static_cast<std::size_t>(found - containers.begin());
}

/// Each `resourceFieldRef` that names the container `name` gets `next`, or no name if that is
/// empty.
void rename_in_references(Value& part, const std::string& name, std::string_view next) {
  if (part.key == "resourceFieldRef" && value_at(part, "containerName").text == name) {
    if (next.empty()) {
      part.erase("containerName");
    } else {
      part.at("containerName").text = next;
    }
  }
  for (Value& item : part.items) rename_in_references(item, name, next);
}

void rename_in_annotations(Value& annotations, const std::string& name) {
  for (const char* start : {"container.apparmor.security.beta.kubernetes.io/",
                            "container.seccomp.security.alpha.kubernetes.io/"}) {
    const auto note = std::ranges::find(annotations.items, start + name, &Value::key);
    if (note != annotations.items.end()) note->key = formatted("{}{}", start, main_container);
  }
}

class PodReader {
 public:
  PodReader(Reading& reading, PodOptions options)
      : reading_(reading), options_(std::move(options)), volumes_(reading) {}

  Result<Pod> read(Value pod_template) {
    Value metadata = TRY(take_map(pod_template, "metadata"));
    spec_ = TRY(take_map(pod_template, "spec"));
    reading_.warn_of_rest(pod_template, "metadata spec");
    TRY(read_marks(metadata));
    TRY(check_fields(reading_, spec_, true));
    TRY(volumes_.read(spec_));
    TRY(read_containers());
    put(pod_.role, "resources", TRY(resources_of_pod(reading_, resources_, annotations_)));
    TRY(read_pull_secrets(reading_, spec_));
    TRY(read_settings());

    Value rest = placed(pod_template, Value::map());
    put(rest, "metadata.labels", std::move(labels_));
    put(rest, "metadata.annotations", std::move(annotations_));
    put(rest, "spec", std::move(spec_));
    put(pod_.role, "kubernetesPod", std::move(rest));
    pod_.subdomain = options_.facts.peers.subdomain;
    return std::move(pod_);
  }

 private:
  Result<> read_marks(Value& metadata) {
    drop_bookkeeping(metadata);
    labels_ = TRY(take_text_map(metadata, "labels"));
    annotations_ = TRY(take_text_map(metadata, "annotations"));
    reading_.warn_of_rest(metadata, "labels annotations");
    std::map<std::string, std::string>& marks = options_.facts.marks;
    for (const Value& label : labels_.items) marks.emplace(label.key, escaped(label.text));
    pod_.labels = marks;
    for (const Value& note : annotations_.items) marks.emplace(note.key, escaped(note.text));
    return read_scheduling(reading_, labels_, annotations_);
  }

  Result<> read_containers() {
    Value containers = TRY(take_maps(spec_, "containers"));
    Value inits = TRY(take_maps(spec_, "initContainers"));
    if (is_empty(containers)) return refuse(containers, "it has no containers", "give one");
    if (containers.items.size() + inits.items.size() > most_containers) {
      return refuse(containers, "the pod has too many containers", "give fewer");
    }
    const std::size_t main =
        main_of(containers.items,
                {options_.main_name, take(annotations_, "gpu-fraction-container-name").text,
                 take(annotations_, "kubectl.kubernetes.io/default-container").text});
    const std::string main_name = value_at(containers.items[main], "name").text;
    pod_.role = TRY(read_container(std::move(containers.items[main]), true, false));
    std::optional<std::string> sidecar;
    for (Value& init : inits.items) {
      const bool is_sidecar = value_at(init, "restartPolicy").text == "Always";
      if (sidecar && !is_sidecar) {
        return refuse(
            init,
            formatted("it comes after the sidecar {}, and Drover starts sidecars only once all "
                      "init containers have ended",
                      quote(*sidecar)),
            "list it first, or if it needs the sidecar, do its work in the main container",
            ErrorCode::Unsupported);
      }
      if (is_sidecar) sidecar = value_at(init, "name").text;
      drop_default(init, "restartPolicy", "Always");
      append(pod_.role, "containers", TRY(read_container(std::move(init), false, !is_sidecar)));
    }
    for (std::size_t i = 0; i < containers.items.size(); ++i) {
      if (i == main) continue;
      if (value_at(reading_.spec, "type").text != "inference") {
        reading_.warn(containers.items[i],
                      formatted("it runs as a sidecar, and is stopped when container {} has ended",
                                quote(main_name)));
      }
      append(pod_.role, "containers",
             TRY(read_container(std::move(containers.items[i]), false, false)));
    }
    if (main_name.empty()) return {};
    rename_in_references(spec_, main_name, main_container);
    rename_in_annotations(annotations_, main_name);
    return {};
  }

  Result<Value> read_container(Value container, bool is_main, bool is_init) {
    TRY(check_fields(reading_, container, false));
    rename_in_references(container, std::string(value_at(container, "name").text), "");
    Value own = placed(container, Value::map());
    const Value name = is_main ? text_at(take(container, "name"), main_container)
                               : TRY(take_required_text(container, "name"));
    if (!is_main) own.add("name", name);
    own.add("image", TRY(take_required_text(container, "image")));
    if (is_init) own.add("init", Value::boolean(true));
    if (!is_main) own.add("ownEnv", Value::boolean(true));
    TRY(read_pull_policy(container));
    resources_.push_back(TRY(take_resources(reading_, container)));
    resources_.back().is_init = is_init;

    Variables variables(reading_, options_.facts, resources_.back());
    TRY(variables.read(container));
    variables.add_controllers();
    variables.write(own);
    TRY(read_command(container, variables, own));
    const Value directory = TRY(take_text(container, "workingDir"));
    own.add("startIn", is_empty(directory) ? text_at(container, start_in_image) : directory);
    put(own, "mounts", TRY(volumes_.take_mounts(container)));

    const std::vector<Port> ports = TRY(take_ports(reading_, container));
    pod_.ports.insert(pod_.ports.end(), ports.begin(), ports.end());
    TRY(resolve_port_names(container, ports));
    if (is_main) put(own, "probes", TRY(take_probes(container)));

    drop_default(container, "terminationMessagePath", "/dev/termination-log");
    drop_default(container, "terminationMessagePolicy", "File");
    for (const char* key : {"terminationMessagePath", "terminationMessagePolicy"}) {
      reading_.pass_over(take(container, key), "the end of the log is shown instead");
    }
    for (const char* key : {"restartPolicy", "restartPolicyRules"}) {
      reading_.pass_over(take(container, key), "a retry starts all the pods again");
    }
    drop_empty_fields(container);
    if (!is_empty(container)) {
      container.add("name", name);
      std::rotate(container.items.begin(), container.items.end() - 1, container.items.end());
      append(spec_, is_init ? "initContainers" : "containers", std::move(container));
    }
    return own;
  }

  /// A command replaces the image's entry point, and `args` alone go to that.
  static Result<> read_command(Value& container, Variables& variables, Value& own) {
    Value command = TRY(take_texts(container, "command"));
    Value args = TRY(take_texts(container, "args"));
    for (Value* list : {&command, &args}) {
      for (Value& word : list->items) TRY(variables.rewrite(word));
    }
    if (is_empty(command)) {
      put(own, "args", std::move(args));
      return {};
    }
    std::ranges::move(args.items, std::back_inserter(command.items));
    put(own, "command", std::move(command));
    return {};
  }

  Result<> read_pull_policy(Value& container) {
    const Value policy =
        TRY(take_choice(container, "imagePullPolicy", "Always IfNotPresent Never"));
    if (is_empty(policy)) return {};
    reading_.settle(
        "imagePull",
        text_at(policy, policy.text == "IfNotPresent" ? "missing" : to_lower(policy.text)));
    return {};
  }

  Result<> read_settings() {
    pod_.restart_policy = TRY(take_choice(spec_, "restartPolicy", "Always OnFailure Never"));
    reading_.settle("gracePeriod",
                    TRY(take_number(spec_, "terminationGracePeriodSeconds", 0)).as_seconds());
    reading_.settle("timeLimit", TRY(take_number(spec_, "activeDeadlineSeconds", 1)).as_seconds());
    read_priority_class(reading_, TRY(take_text(spec_, "priorityClassName")));
    for (const auto& [key, usual] : {std::pair{"schedulerName", "default-scheduler"},
                                     {"dnsPolicy", "ClusterFirst"},
                                     {"preemptionPolicy", "PreemptLowerPriority"},
                                     {"priority", "0"}}) {
      drop_default(spec_, key, usual);
    }
    for (const char* key : {"schedulerName", "preemptionPolicy", "priority"}) {
      reading_.pass_over(take(spec_, key), "Drover does the queueing");
    }
    for (const char* key : {"hostname", "subdomain", "setHostnameAsFQDN"}) {
      reading_.pass_over(take(spec_, key), "Drover names the pods");
    }
    put(spec_, "nodeSelector", TRY(take_text_map(spec_, "nodeSelector")));
    drop_empty_fields(spec_);
    return {};
  }

  Reading& reading_;
  PodOptions options_;
  Volumes volumes_;
  Value spec_;
  Value labels_;
  Value annotations_;
  std::vector<ContainerResources> resources_;
  Pod pod_;
};

}  // namespace

Result<Pod> read_pod(Reading& reading, Value pod_template, PodOptions options) {
  if (!is_given(pod_template)) return refuse(pod_template, "it has no template", "give its pod's");
  TRY(reading.bundle.spend(pod_template, 10 * write_json(pod_template).size()));
  return PodReader(reading, std::move(options)).read(std::move(pod_template));
}

}  // namespace drover::formats::manifest
