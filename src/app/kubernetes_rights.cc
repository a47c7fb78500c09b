#include "app/kubernetes_rights.h"

#include <array>

#include "base/text.h"

namespace drover::app {
namespace {

struct Rule {
  Rights part;
  std::string_view group;
  std::string_view resources;
  std::string_view verbs;
  std::string_view name;
};

constexpr std::string_view rbac = "rbac.authorization.k8s.io";

constexpr auto rules = std::to_array<Rule>({
    {Rights::to_watch, "", "nodes pods events", "list watch"},
    {Rights::to_watch, "batch", "jobs", "list watch"},
    {Rights::to_make_namespaces, "", "namespaces", "get create patch"},
    {Rights::to_make_namespaces, rbac, "rolebindings", "create"},
    {Rights::to_make_namespaces, rbac, "clusterroles", "bind", "drover-project"},
    {Rights::in_a_project, "batch", "jobs", "get list create delete"},
    {Rights::in_a_project, "apps", "deployments", "get list create delete"},
    {Rights::in_a_project, "", "configmaps secrets services persistentvolumeclaims pods",
     "get list create delete"},
    {Rights::in_a_project, "", "pods", "patch"},
    {Rights::in_a_project, "", "pods/log", "get"},
    {Rights::in_a_project, "", "pods/exec", "get create"},
});

Result<bool> is_allowed(const kube::Client& client, const Value& attributes) {
  Value review;
  make_at(review, "spec").set("resourceAttributes", attributes);
  const Value answer = TRY(
      client.create(kube::path_of("authorization.k8s.io/v1", "selfsubjectaccessreviews"), review));
  return value_at(answer, "status.allowed").text == "true";
}

}  // namespace

Result<std::vector<std::string>> missing_rights(const kube::Client& client, Rights wanted,
                                                const std::string& name_space) {
  std::vector<std::string> missing;
  for (const Rule& rule : rules) {
    if (rule.part != wanted) continue;
    for (const std::string_view resource : split(rule.resources, ' ')) {
      const auto parts = split(resource, '/');
      Value attributes;
      attributes.set("namespace", Value::of(name_space));
      attributes.set("group", Value::of(rule.group));
      attributes.set("resource", Value::of(parts.front()));
      attributes.set("subresource", Value::of(parts.size() > 1 ? parts.back() : ""));
      attributes.set("name", Value::of(rule.name));
      for (const std::string_view verb : split(rule.verbs, ' ')) {
        attributes.set("verb", Value::of(verb));
        if (!TRY(is_allowed(client, attributes))) {
          missing.push_back(formatted("{} {}", verb, resource));
        }
      }
    }
  }
  return missing;
}

}  // namespace drover::app
