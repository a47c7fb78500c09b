#include "engines/kubernetes/objects/pod_containers.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "model/pod_policy.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;

/// Its arguments are each copy's source, target and mode. The other containers' users are not
/// known, so all may write.
std::string install_script() {
  return formatted(R"(set -e
umask 0
cat {0}/* | gunzip > {1}
chmod 755 {1}
mkdir -p {2}{3} {2}/data-sources
while [ $# -gt 0 ]; do mkdir -p "${{2%/*}}"; cat "$1" > "$2"; chmod "$3" "$2"; shift 3; done
exec {1} {4} {5})",
                   parcel_dir, contract::runner_path, contract::own_dir, protocol::container_home,
                   contract::option, contract::part::prepare);
}

Value no_gpus() {
  return map_of({{"name", visible_gpus_variable}, {"value", "void"}});
}

/// What a container has of its pod's resources.
enum class Share : std::uint8_t {
  all,
  all_but_gpus,  ///< Kubernetes gives whole cores only to a pod whose containers all have limits.
  limits,        ///< It runs beside the main container, and the pod must not grow by it.
};

Value resources_of(const Crew& crew, Share share) {
  const ResourceRequest& asked = crew.member.resources;
  Value resources = Value::map();
  const auto set = [&](std::string_view name, auto request, auto limit) {
    if (limit) resources.at("limits").set(name, quantity_of(*limit));
    if (share == Share::limits) request.reset();
    // Kubernetes takes a limit for the request too, unless there is one.
    if (!request && !limit) return;
    resources.at("requests").set(name, request ? quantity_of(*request) : Value::of("0"));
  };
  set("cpu", asked.cpus, asked.exclusive ? asked.cpu_limit : asked.most_cpus());
  set("memory", asked.memory, asked.most_memory());
  if (share == Share::all && crew.gpus() > 0) {
    for (const char* side : {"requests", "limits"}) {
      resources.at(side).set(crew.pool.gpu_resource, Value::of(std::to_string(crew.gpus())));
    }
  }
  return resources;
}

class ContainerWriter {
 public:
  ContainerWriter(const Crew& crew, const protocol::Containers& registries,
                  const PodVariables& variables, const PodVolumes& volumes)
      : crew_(crew), registries_(registries), variables_(variables), volumes_(volumes) {}

  Result<Value> install() const {
    Value container = install_container_of(TRY(image("pools", crew_.pool.helper_image)), volumes_);
    put(container, "resources", resources_of(crew_, Share::all_but_gpus));
    return container;
  }

  /// It has the workload's variables and volumes, for a proxy's address or a certificate.
  Result<Value> setup(std::string_view name, std::string_view part, std::string_view field,
                      const std::string& its_image) const {
    Value container = TRY(begin(name, field, its_image, variables_.main, Share::all_but_gpus));
    if (crew_.gpus() > 0) append(container, "env", no_gpus());
    put(container, "command", runner_command(part));
    put(container, "volumeMounts", TRY(volumes_.mounts_for(spec().mounts, false)));
    put(container, "workingDir", contract::own_dir);
    return container;
  }

  Result<Value> side(const SideContainer& given) const {
    Value container =
        TRY(begin(given.name, "containers", given.image.empty() ? spec().image : given.image,
                  variables_.sides.at(given.name), given.init ? Share::all : Share::limits));
    // An init container that is always restarted runs beside the main one, and ends with it.
    if (!given.init) put(container, "restartPolicy", "Always");
    if (!given.command.empty()) {
      put(container, "command", runner_command(contract::part::side));
      if (given.command.arguments.empty()) append(container, "command", "--text");
      if (!given.init) append(container, "command", "--stay");
      append(container, "command", "--");
      TRY(add_words(container, "command", "containers", words_of(given.command)));
    }
    TRY(add_words(container, "args", "containers", given.args));
    TRY(set_places(container, given.mounts, given.start_in));
    return container;
  }

  Result<Value> main(const std::vector<std::string>& command) const {
    Value container =
        TRY(begin(main_container, "image", spec().image, variables_.main, Share::all));
    if (crew_.has_runner()) {
      put(container, "command", runner_command(contract::part::main));
      put(container, "terminationMessagePath", "/dev/termination-log");  // The runner writes there.
      if (!command.empty()) append(container, "command", "--");
      TRY(add_words(container, "command", "command", command));
    } else {
      TRY(add_words(container, "args", "args", spec().args));
    }
    TRY(set_places(container, spec().mounts, spec().start_in));
    if (crew_.member.duty == Duty::idles) return container;
    const Probes& probes = spec().probes;
    if (probes.startup) put(container, "startupProbe", TRY(probe(*probes.startup)));
    if (probes.readiness) put(container, "readinessProbe", TRY(probe(*probes.readiness)));
    if (probes.liveness) put(container, "livenessProbe", TRY(probe(*probes.liveness)));
    return container;
  }

 private:
  [[nodiscard]] const WorkloadSpec& spec() const { return crew_.spec(); }

  static std::vector<std::string> words_of(const Command& command) {
    return command.arguments.empty() ? std::vector{command.text} : command.arguments;
  }

  Result<std::string> image(std::string_view field, const std::string& given) const {
    if (given.empty() || is_image_file(given) || given.starts_with("oras://")) {
      return fail_field(field, "Kubernetes runs only images that it can pull from a registry",
                        "give one such as python:3.12", ErrorCode::Unsupported);
    }
    const Result<ImageName> name = name_to_pull(registries_, given);
    if (!name) return fail_field(field, name.error().message, name.error().hint);
    return name->text();
  }

  Result<Value> begin(std::string_view name, std::string_view field, const std::string& its_image,
                      const Value& env, Share share) const {
    Value container = map_of({{"name", name},
                              {"image", TRY(image(field, its_image))},
                              {"env", env},
                              {"resources", resources_of(crew_, share)}});
    if (const auto pull = spec().image_pull; pull && *pull != ImagePull::missing) {
      put(container, "imagePullPolicy", *pull == ImagePull::always ? "Always" : "Never");
    }
    return container;
  }

  Result<> add_words(Value& target, std::string_view path, std::string_view field,
                     const std::vector<std::string>& words) const {
    for (const std::string& word : words) {
      if (!is_utf8(word)) {
        return fail_field(field, quote(word) + " is not UTF-8 text, as Kubernetes needs it to be",
                          "put it in a script");
      }
      append(target, path, spec().expand_variables ? word : unexpanded(word));
    }
    return {};
  }

  Result<> set_places(Value& container, const std::vector<VolumeMount>& mounts,
                      const std::string& start_in) const {
    put(container, "volumeMounts", TRY(volumes_.mounts_for(mounts, true)));
    if (start_in == start_in_image) return {};
    put(container, "workingDir", start_in.empty() ? crew_.work_dir() : start_in);
    return {};
  }

  Result<Value> probe(const Probe& given) const {
    Value probe;
    if (!given.command.empty()) {
      if (given.command.arguments.empty()) put(probe, "exec.command", list_of({"/bin/sh", "-c"}));
      TRY(add_words(probe, "exec.command", "probes", words_of(given.command)));
    } else {
      const std::optional<int> port = given.port ? given.port : serving_port_of(spec());
      if (!port) return fail_field("probes", "a probe has no port", "give it one");
      put(probe, given.path.empty() ? "tcpSocket.port" : "httpGet.port", *port);
      if (!given.path.empty()) put(probe, "httpGet.path", given.path);
    }
    if (given.delay) put(probe, "initialDelaySeconds", whole_seconds(*given.delay));
    if (given.period) put(probe, "periodSeconds", whole_seconds(*given.period));
    if (given.timeout) put(probe, "timeoutSeconds", whole_seconds(*given.timeout));
    if (given.failures) put(probe, "failureThreshold", *given.failures);
    return probe;
  }

  const Crew& crew_;
  const protocol::Containers& registries_;
  const PodVariables& variables_;
  const PodVolumes& volumes_;
};

}  // namespace

Value runner_command(std::string_view part) {
  return list_of({contract::runner_path, contract::option, part});
}

Value install_container_of(const std::string& image, const PodVolumes& volumes) {
  Value container = map_of({{"name", contract::install_container},
                            {"image", image},
                            {"command", list_of({"sh", "-c", unexpanded(install_script()), "sh"})},
                            {"env", list_of({no_gpus()})},
                            {"terminationMessagePolicy", "FallbackToLogsOnError"}});
  for (const FileCopy& copy : volumes.copies) {
    append(container, "args", unexpanded(copy.from));
    append(container, "args", unexpanded(copy.to));
    append(container, "args", copy.is_executable ? "777" : "666");
  }
  for (const Value& mount : volumes.of_install) append(container, "volumeMounts", mount);
  return container;
}

Result<> add_containers_to(Value& pod, const Crew& crew, const protocol::Containers& registries,
                           const std::vector<std::string>& command, const PodVariables& variables,
                           const PodVolumes& volumes) {
  const ContainerWriter writer(crew, registries, variables, volumes);
  append(pod, "spec.containers", TRY(writer.main(command)));
  constexpr std::string_view earlier = "spec.initContainers";
  append(pod, earlier, TRY(writer.install()));
  if (crew.has_setup()) {
    append(pod, earlier,
           TRY(writer.setup(contract::setup_container, contract::part::setup, "image",
                            crew.spec().image)));
  }
  if (crew.has_sources_container()) {
    append(pod, earlier,
           TRY(writer.setup(contract::sources_container, contract::part::sources, "pools",
                            crew.pool.sources_image)));
  }
  for (const bool are_init : {true, false}) {
    for (const SideContainer& side : crew.spec().containers) {
      if (side.name.starts_with(own_object_prefix)) {
        return fail_field("containers", "names that begin with drover- are Drover's own",
                          formatted("give {} another name", side.name));
      }
      if (side.init == are_init) append(pod, earlier, TRY(writer.side(side)));
    }
  }
  return {};
}

}  // namespace drover::engines::kubernetes
