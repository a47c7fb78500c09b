// What becomes of a spec's Kubernetes fields on a pool of another engine.

#include "base/text.h"
#include "model/pod_fragments.h"
#include "model/pod_policy.h"

namespace drover {
namespace {

class Sorter {
 public:
  explicit Sorter(std::string_view subject) : subject_(subject) {}

  Result<> sort_pod(const FragmentPart& pod) {
    TRY(check_shape_of_pod(pod));
    const FragmentPart notes = pod.at("metadata.annotations");
    if (!notes.items().empty()) ignore(notes.field);
    for (const FragmentPart& part : pod.at("spec").items()) {
      if (part.key() == "resourceClaims" && !part.items().empty()) {
        return refuse(part, "ask for GPUs with resources.gpus");
      }
      if (part.key() == "volumes") {
        for (const FragmentPart& volume : part.items()) TRY(sort_volume(volume));
      } else if (!is_among(part.key(), "containers initContainers")) {
        ignore(part.field);
      }
    }
    for (const FragmentPart& container : containers_in(pod)) TRY(sort_container(container));
    return {};
  }

  void ignore(std::string_view field, std::string_view what = "it") {
    warnings_.push_back(
        formatted("{}: {} is ignored, since {} is not on Kubernetes", field, what, subject_));
  }

  std::vector<std::string> take_warnings() { return std::move(warnings_); }

 private:
  [[nodiscard]] Failure refuse(const FragmentPart& part, std::string_view instead) const {
    return fail_field(part.field, formatted("it needs Kubernetes, and {} is not on it", subject_),
                      formatted("{}, or name a Kubernetes pool", instead), ErrorCode::Unsupported);
  }

  static bool is_optional(const FragmentPart& source) { return source.at("optional").is_true(); }

  Result<> sort_volume(const FragmentPart& volume) {
    for (const FragmentPart& kind : volume.items()) {
      if (is_among(kind.key(), "name emptyDir downwardAPI") || is_optional(kind)) continue;
      return refuse(kind, "give the files as a data source or as one of the spec's volumes");
    }
    ignore(volume.field);
    return {};
  }

  Result<> check_variables(const FragmentPart& container) const {
    constexpr std::string_view instead = "give the value in env or secrets";
    for (const FragmentPart& variable : container.at("env").items()) {
      for (const FragmentPart& source : variable.at("valueFrom").items()) {
        if (source.key().ends_with("KeyRef") && !is_optional(source))
          return refuse(source, instead);
      }
    }
    for (const FragmentPart& group : container.at("envFrom").items()) {
      for (const FragmentPart& source : group.items()) {
        if (source.key() != "prefix" && !is_optional(source)) return refuse(source, instead);
      }
    }
    return {};
  }

  Result<> sort_container(const FragmentPart& container) {
    const FragmentPart privileged = container.at("securityContext.privileged");
    if (privileged.is_true()) return refuse(privileged, "remove it");
    for (const FragmentPart& resource : resources_in(container)) {
      if (is_accelerator(resource.key())) return refuse(resource, "use resources.gpus");
    }
    TRY(check_variables(container));
    for (const FragmentPart& part : container.items()) {
      if (!is_among(part.key(), "name env")) ignore(part.field);
    }
    // A manifest's other variables have gone into the spec's own fields.
    for (const FragmentPart& variable : container.at("env").items()) {
      ignore(variable.field, "the variable " + quote(variable.at("name").text()));
    }
    return {};
  }

  std::string_view subject_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result<std::vector<std::string>> check_without_kubernetes(const WorkloadSpec& spec,
                                                          std::string_view subject) {
  Sorter sorter(subject);
  if (!spec.kubernetes.namespace_.empty()) sorter.ignore("kubernetes.namespace");
  for (const FragmentPart& pod : pod_fragments_of(spec)) TRY(sorter.sort_pod(pod));
  for (const FragmentPart& service : service_fragments_of(spec)) {
    sorter.ignore(service.field, "this Service");
  }
  return sorter.take_warnings();
}

}  // namespace drover
