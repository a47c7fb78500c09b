#include "engines/kubernetes/node_rules.h"

#include <algorithm>

#include "base/kubernetes_quantity.h"
#include "base/text.h"

namespace drover::engines::kubernetes {
namespace {

/// So that no sum of other people's numbers overflows.
constexpr std::int64_t largest_amount = std::int64_t{1} << 60;

void add(Amounts& sum, const Amounts& more) {
  for (const auto& [name, amount] : more) sum[name] = std::min(sum[name] + amount, largest_amount);
}

void raise(Amounts& peak, const Amounts& other) {
  for (const auto& [name, amount] : other) peak[name] = std::max(peak[name], amount);
}

/// One that is being resized holds the larger of what it had and what it asks for.
Amounts requests_of(const Value& container, const Value& statuses) {
  Amounts amounts = amounts_in(value_at(container, "resources.requests"));
  for (const Value& status : statuses.items) {
    if (value_at(status, "name").text != value_at(container, "name").text) continue;
    raise(amounts, amounts_in(value_at(status, "resources.requests")));
  }
  return amounts;
}

/// `found` is null if the node has no such label.
bool meets(const Value& requirement, const std::string* found) {
  const std::string& relation = value_at(requirement, "operator").text;
  const std::vector<Value>& values = value_at(requirement, "values").items;
  const bool is_listed = found != nullptr && std::ranges::count(values, *found, &Value::text) > 0;
  if (relation == "NotIn") return !is_listed;
  if (relation == "DoesNotExist") return found == nullptr;
  if (relation == "Exists") return found != nullptr;
  if (relation == "In") return is_listed;
  if (found == nullptr || values.size() != 1) return false;
  const auto own = parse_integer(*found);
  const auto bound = parse_integer(values[0].text);
  if (!own || !bound) return false;
  return (relation == "Gt" && *own > *bound) || (relation == "Lt" && *own < *bound);
}

const std::string* label_in(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? nullptr : &found->second;
}

bool matches(const Value& term, const std::string& node, const Labels& labels) {
  const std::vector<Value>& by_label = value_at(term, "matchExpressions").items;
  const std::vector<Value>& by_name = value_at(term, "matchFields").items;
  const auto label_meets = [&](const Value& each) {
    return meets(each, label_in(labels, value_at(each, "key").text));
  };
  return (!by_label.empty() || !by_name.empty()) && std::ranges::all_of(by_label, label_meets) &&
         std::ranges::all_of(by_name, [&](const Value& each) { return meets(each, &node); });
}

}  // namespace

Amounts amounts_in(const Value& resources) {
  Amounts amounts;
  for (const Value& item : resources.items) {
    const auto amount = parse_kubernetes_quantity(item.text, item.key == "cpu" ? 1000 : 1);
    if (amount) amounts[item.key] = *amount;
  }
  return amounts;
}

Amounts requests_of(const Value& pod) {
  Amounts running;
  Amounts peak;
  for (const Value& container : value_at(pod, "spec.initContainers").items) {
    Amounts then = running;
    add(then, requests_of(container, value_at(pod, "status.initContainerStatuses")));
    raise(peak, then);
    if (value_at(container, "restartPolicy").text == "Always") running = std::move(then);
  }
  for (const Value& container : value_at(pod, "spec.containers").items) {
    add(running, requests_of(container, value_at(pod, "status.containerStatuses")));
  }
  raise(peak, running);
  for (const auto& [name, amount] : amounts_in(value_at(pod, "spec.resources.requests"))) {
    peak[name] = amount;
  }
  add(peak, amounts_in(value_at(pod, "spec.overhead")));
  return peak;
}

bool tolerates(const Value& pod_spec, const Taint& taint) {
  return std::ranges::any_of(value_at(pod_spec, "tolerations").items, [&](const Value& each) {
    const std::string& key = value_at(each, "key").text;
    const std::string& effect = value_at(each, "effect").text;
    return (key.empty() || key == taint.key) && (effect.empty() || effect == taint.effect) &&
           (value_at(each, "operator").text == "Exists" ||
            value_at(each, "value").text == taint.value);
  });
}

bool has_affinity_for(const Value& pod_spec, const std::string& node, const Labels& labels) {
  const Value& required =
      value_at(pod_spec, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
  return required.kind == Value::Kind::null ||
         std::ranges::any_of(value_at(required, "nodeSelectorTerms").items,
                             [&](const Value& term) { return matches(term, node, labels); });
}

bool may_go_to(const Value& pod_spec, const std::string& node, const Labels& labels) {
  for (const Value& wanted : value_at(pod_spec, "nodeSelector").items) {
    const std::string* found = label_in(labels, wanted.key);
    if (found == nullptr || *found != wanted.text) return false;
  }
  return has_affinity_for(pod_spec, node, labels);
}

}  // namespace drover::engines::kubernetes
