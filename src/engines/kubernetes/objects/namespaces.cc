#include "engines/kubernetes/objects/namespaces.h"

#include <thread>

#include "base/text.h"
#include "engines/kubernetes/lookups.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"

namespace drover::engines::kubernetes {
namespace {

constexpr ObjectKind namespace_kind{"v1", "Namespace", "namespaces"};
constexpr std::string_view rbac_group = "rbac.authorization.k8s.io";
constexpr ObjectKind binding_kind{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings"};
constexpr std::string_view project_role = "drover-project";

constexpr std::string_view enforced_label = "pod-security.kubernetes.io/enforce";

/// The project's level when Drover last set the label. So an administrator's own change stays, as
/// for a pool whose podTemplate needs more than members may ask for.
constexpr std::string_view level_annotation = "drover/pod-security";

Value metadata_for(PodSecurity level) {
  const std::string name(name_of(level));
  return map_of({{"labels", map_of({{managed_by_label, "drover"}, {enforced_label, name}})},
                 {"annotations", map_of({{level_annotation, name}})}});
}

Failure explain_refusal(Error error, const std::string& name, PodSecurity level) {
  if (error.code == ErrorCode::Unavailable) return fail(std::move(error));
  return fail_field(
      "project",
      formatted("the cluster does not let Drover keep namespace {} at the level {}: {}", name,
                name_of(level), error.message),
      "an administrator can allow it in deploy/kubernetes/rights/policy.yaml, or give the project "
      "a namespace that exists",
      error.code);
}

Result<Value> find_or_make(const Cluster& cluster, const KubernetesPlace& place,
                           PodSecurity level) {
  const std::string& name = place.namespace_;
  Result<Value> found = cluster.client->get(namespace_kind.path({}, name));
  if (found || found.error().code != ErrorCode::NotFound) return found;
  if (place.is_namespace_given) {
    return fail_field(
        "project", formatted("its namespace, {}, is not in the cluster", name),
        formatted("an administrator can run `kubectl create namespace {0}` and "
                  "`kubectl apply -n {0} -f deploy/kubernetes/existing-namespace.yaml`",
                  name));
  }
  Value wanted = map_of({{"apiVersion", "v1"}, {"kind", "Namespace"}});
  put(wanted, "metadata", metadata_for(level));
  put(wanted, "metadata.name", name);
  Result<Value> made = cluster.client->create(namespace_kind.path({}), wanted);
  if (made) return made;
  if (made.error().code != ErrorCode::Conflict) return explain_refusal(made.error(), name, level);
  return cluster.client->get(namespace_kind.path({}, name));
}

Result<> keep_level(const Cluster& cluster, const Value& object, PodSecurity level) {
  const std::string& name = value_at(object, "metadata.name").text;
  if (entry_of(object, "metadata.labels", managed_by_label) != "drover") {
    return fail_field(
        "project", formatted("namespace {} is there already, and Drover did not make it", name),
        formatted("to use it, an administrator can run `drover project update PROJECT --namespace "
                  "{}`; or else give the pool another namespacePrefix",
                  name),
        ErrorCode::Conflict);
  }
  if (entry_of(object, "metadata.annotations", level_annotation) == name_of(level)) return {};
  const Result<Value> patched =
      cluster.client->patch(namespace_kind.path({}, name), kube::Patch::merge,
                            map_of({{"metadata", metadata_for(level)}}));
  if (patched) return {};
  return explain_refusal(patched.error(), name, level);
}

bool is_forbidden(const Error& error) {
  return error.code == ErrorCode::Forbidden;
}

Result<> try_rights(const Cluster& cluster, const std::string& name) {
  TRY(cluster.client->list(kinds::config_map.path(name), {.fields = "metadata.name=drover"}));
  return {};
}

Result<Value> own_subject(const Cluster& cluster) {
  constexpr std::string_view version = "authentication.k8s.io/v1";
  const Value review =
      TRY(cluster.client->create(kube::path_of(version, "selfsubjectreviews"),
                                 map_of({{"apiVersion", version}, {"kind", "SelfSubjectReview"}})));
  const std::string& user = value_at(review, "status.userInfo.username").text;
  const std::vector<std::string_view> parts = split(user, ':');
  if (parts.size() == 4 && user.starts_with("system:serviceaccount:")) {
    return map_of({{"kind", "ServiceAccount"}, {"namespace", parts[2]}, {"name", parts[3]}});
  }
  return map_of({{"kind", "User"}, {"apiGroup", rbac_group}, {"name", user}});
}

Result<> take_rights(const Cluster& cluster, const std::string& name) {
  const Value subject = TRY(own_subject(cluster));
  // Servers with accounts of their own may share a namespace.
  NewObject binding = new_object(binding_kind, name, "drover-" + short_digest(write_json(subject)),
                                 map_of({{managed_by_label, "drover"}}));
  put(binding.object, "roleRef",
      map_of({{"apiGroup", rbac_group}, {"kind", "ClusterRole"}, {"name", project_role}}));
  append(binding.object, "subjects", subject);
  Result<Value> made = cluster.client->create(binding.collection, binding.object);
  if (!made && made.error().code != ErrorCode::Conflict) {
    if (made.error().code == ErrorCode::Unavailable) return fail(std::move(made.error()));
    return fail_field("project",
                      formatted("Drover cannot give itself rights in namespace {}: {}", name,
                                made.error().message),
                      "an administrator can run `kubectl apply -k deploy/kubernetes/rights`",
                      made.error().code);
  }
  Result<> tried = with_patience([&] { return try_rights(cluster, name); }, is_forbidden);
  if (!tried) tried.error().code = ErrorCode::Unavailable;
  return tried;
}

}  // namespace

Result<> with_patience(const std::function<Result<>()>& call, bool (*is_too_early)(const Error&)) {
  for (Duration pause = 20ms;; pause *= 2) {
    Result<> result = call();
    if (result || !is_too_early(result.error()) || pause > 3s) return result;
    std::this_thread::sleep_for(pause);
  }
}

bool has_gone_with_namespace(const kube::Client& client, const std::string& name_space,
                             const Error& error) {
  if (error.code != ErrorCode::Forbidden) return false;
  const Result<Value> place = client.get(kube::path_of("v1", "namespaces", {}, name_space));
  return place ? value_at(*place, "status.phase").text == "Terminating"
               : place.error().code == ErrorCode::NotFound;
}

Result<> enter_namespace(const Cluster& cluster, const KubernetesPlace& place, PodSecurity level) {
  const std::string& name = place.namespace_;
  const Value object = TRY(find_or_make(cluster, place, level));
  if (value_at(object, "status.phase").text == "Terminating") {
    return fail(ErrorCode::Unavailable, formatted("namespace {} is being deleted", name));
  }
  if (!place.is_namespace_given) TRY(keep_level(cluster, object, level));
  Result<> tried = try_rights(cluster, name);
  if (tried || !is_forbidden(tried.error())) return tried;
  if (!place.is_namespace_given) return take_rights(cluster, name);
  return fail_field("project", formatted("Drover has no rights in its namespace, {}", name),
                    formatted("an administrator can run `kubectl apply -n {} -f "
                              "deploy/kubernetes/existing-namespace.yaml`",
                              name),
                    ErrorCode::Forbidden);
}

Result<> prepare_namespace(const Cluster& cluster, const KubernetesPlace& place,
                           PodSecurity level) {
  TRY(enter_namespace(cluster, place, level));
  return provide_runner(cluster, place.namespace_);
}

Result<PodSecurity> level_of_namespace(const Cluster& cluster, const std::string& name_space) {
  const Value object = TRY(cluster.client->get(namespace_kind.path({}, name_space)));
  return parse_enum<PodSecurity>(entry_of(object, "metadata.labels", enforced_label))
      .value_or(PodSecurity::baseline);
}

}  // namespace drover::engines::kubernetes
