// The runner's ConfigMaps in a namespace.

#include "base/base64.h"
#include "engines/kubernetes/objects/literals.h"
#include "engines/kubernetes/objects/names.h"
#include "engines/kubernetes/provision.h"

namespace drover::engines::kubernetes {
namespace {

void note_config_maps(const Value& pod_spec, std::set<std::string>& names) {
  for (const Value& volume : value_at(pod_spec, "volumes").items) {
    for (const Value& source : value_at(volume, "projected.sources").items) {
      names.insert(value_at(source, "configMap.name").text);
    }
  }
}

/// A Job may not have made its pods yet.
Result<std::set<std::string>> config_maps_in_use(const Cluster& cluster,
                                                 const std::string& name_space) {
  const kube::Selection own{formatted("{}={}", label::server, cluster.maker.server)};
  std::set<std::string> names;
  for (const ObjectKind& kind : {kinds::job, kinds::deployment}) {
    for (const Value& owner : TRY(cluster.client->list(kind.path(name_space), own))) {
      note_config_maps(value_at(owner, "spec.template.spec"), names);
    }
  }
  for (const Value& pod : TRY(cluster.client->list(kinds::pod.path(name_space), own))) {
    const std::string& phase = value_at(pod, "status.phase").text;
    const bool is_leaving = value_at(pod, "metadata.deletionTimestamp").is_scalar();
    if (is_leaving || phase == "Succeeded" || phase == "Failed") continue;
    note_config_maps(value_at(pod, "spec"), names);
  }
  return names;
}

}  // namespace

Result<> provide_runner(const Cluster& cluster, const std::string& name_space) {
  const RunnerParcel& runner = *cluster.maker.runner;
  for (std::size_t i = 0; i < runner.names.size(); ++i) {
    NewObject part =
        new_object(kinds::config_map, name_space, runner.names[i],
                   map_of({{label::server, cluster.maker.server}, {label::runner, "true"}}));
    // A dry run of an empty one tells whether it is there, where a GET would bring a megabyte.
    Result<Value> made = cluster.client->create(part.collection, part.object, true);
    if (made) {
      put(part.object, "immutable", true);
      put(part.object, "binaryData.part", to_base64(runner.parts[i]));
      made = cluster.client->create(part.collection, part.object);
    }
    if (!made && made.error().code != ErrorCode::Conflict) return fail(std::move(made.error()));
  }
  return {};
}

Result<> remove_unused_runners(const Cluster& cluster, const std::string& name_space) {
  const std::set<std::string> used = TRY(config_maps_in_use(cluster, name_space));
  const std::vector<std::string>& present = cluster.maker.runner->names;
  std::string others;
  for (const std::string& name : present) {
    if (used.contains(name))
      others += formatted("{}metadata.name!={}", others.empty() ? "" : ",", name);
  }
  const kube::Selection parts{
      formatted("{}={},{}", label::server, cluster.maker.server, label::runner), others};
  for (const Value& part : TRY(cluster.client->list(kinds::config_map.path(name_space), parts))) {
    const std::string& name = value_at(part, "metadata.name").text;
    if (!used.contains(name)) TRY(cluster.client->remove(kinds::config_map.path(name_space, name)));
  }
  return {};
}

}  // namespace drover::engines::kubernetes
