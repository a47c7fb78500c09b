#include "engines/kubernetes/errands.h"

#include <set>

#include "engines/kubernetes/objects/namespaces.h"

namespace drover::engines::kubernetes {
namespace {

std::string path_of_owner(const AttemptPlan& plan, const std::string& name) {
  return plan.is_service ? kube::path_of("apps/v1", "deployments", plan.namespace_, name)
                         : kube::path_of("batch/v1", "jobs", plan.namespace_, name);
}

bool is_missing(const Result<Value>& reply) {
  return !reply && reply.error().code == ErrorCode::NotFound;
}

Result<> remove_object(const kube::Client& client, const std::string& name_space,
                       const std::string& path, const Value& options = {}) {
  Result<> removed = client.remove(path, options);
  if (!removed && has_gone_with_namespace(client, name_space, removed.error())) return {};
  return removed;
}

Result<Value> get_object(const kube::Client& client, const std::string& name_space,
                         const std::string& path) {
  Result<Value> found = client.get(path);
  if (found || !has_gone_with_namespace(client, name_space, found.error())) return found;
  return fail(ErrorCode::NotFound, formatted("namespace {} has been deleted", name_space));
}

}  // namespace

Result<AttemptPlan> read_plan(const kube::Client& client, const std::string& name_space,
                              const std::string& name) {
  const Value anchor =
      TRY(get_object(client, name_space, kube::path_of("v1", "configmaps", name_space, name)));
  return from_own_json<AttemptPlan>(value_at(value_at(anchor, "data"), plan_key).text);
}

Result<bool> lacks_owner(const kube::Client& client, const AttemptPlan& plan) {
  std::set<std::string> owners;
  for (const PlannedPod& pod : plan.pods) owners.insert(pod.owner);
  for (const std::string& owner : owners) {
    Result<Value> found = get_object(client, plan.namespace_, path_of_owner(plan, owner));
    if (is_missing(found)) return true;
    const Value object = TRY(std::move(found));
    if (!value_at(object, "metadata.deletionTimestamp").text.empty()) return true;
  }
  return false;
}

Result<> release_pod(const kube::Client& client, const AttemptPlan& plan, std::size_t rank,
                     const SeatedPod& seat) {
  const std::string path = kube::path_of("v1", "pods", plan.namespace_, seat.name);
  Result<Value> found = client.get(path);
  if (is_missing(found)) return {};
  const Value pod = TRY(std::move(found));
  if (value_at(pod, "metadata.uid").text != seat.uid) return {};
  for (const Value& gate : value_at(pod, "spec.schedulingGates").items) {
    if (value_at(gate, "name").text != scheduling_gate) continue;
    TRY(client.patch(path, kube::Patch::strategic, release_patch(plan.pods.at(rank), pod)));
  }
  return {};
}

Result<> stop_pod(const kube::Client& client, const std::string& name_space, const SeatedPod& seat,
                  Force force) {
  const std::string path = kube::path_of("v1", "pods", name_space, seat.name);
  if (force == Force::deadline) {
    Value patch;
    make_at(patch, "spec").set("activeDeadlineSeconds", Value::integer(1));
    const Result<Value> patched = client.patch(path, kube::Patch::merge, patch);
    if (patched) return {};
    if (patched.error().code == ErrorCode::Unavailable) return fail(patched.error());
  }
  Value options;
  if (force == Force::erasure) options.set("gracePeriodSeconds", Value::integer(0));
  return remove_object(client, name_space, path, options);
}

Result<> remove_deployment(const kube::Client& client, const AttemptPlan& plan) {
  return remove_object(client, plan.namespace_, path_of_owner(plan, plan.pods.at(0).owner));
}

Result<> remove_anchor(const kube::Client& client, const std::string& name_space,
                       const std::string& name) {
  return remove_object(client, name_space, kube::path_of("v1", "configmaps", name_space, name));
}

Result<> pass_barrier(const SharedClient& client, const std::vector<PodName>& pods,
                      const std::string& inputs, bool has_gates, const net::StopSignal& stop) {
  for (const PodName& pod : pods) {
    if (!inputs.empty()) TRY(send_inputs(client, pod, inputs, stop));
  }
  // A container may end, and take the answer with it, as soon as its gate is open.
  Result<> all;
  for (const PodName& pod : pods) {
    if (!has_gates || stop.raised()) break;
    const Result<> opened = open_gate(client, pod);
    if (!opened) all = fail(ErrorCode::Unavailable, opened.error().message);
  }
  return all;
}

}  // namespace drover::engines::kubernetes
