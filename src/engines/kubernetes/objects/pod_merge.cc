#include "engines/kubernetes/objects/pod_merge.h"

#include <algorithm>

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "protocol/kubernetes.h"

namespace drover::engines::kubernetes {
namespace {

bool holds_containers(std::string_view key) {
  return key == "containers" || key == "initContainers";
}

/// Parts of two of these would make no sense together.
bool is_indivisible(std::string_view key) {
  return key.ends_with("Probe") || key.ends_with("Profile") ||
         is_among(key, "command args postStart preStop");
}

/// What makes an item of that list the same as another.
std::string identity_of(std::string_view list, const Value& item) {
  const auto text = [&](std::string_view key) { return value_at(item, key).text; };
  if (is_among(list, "env volumes imagePullSecrets resourceClaims sysctls options")) {
    return text("name");
  }
  if (list == "volumeMounts") return text("mountPath");
  if (list == "volumeDevices") return text("devicePath");
  if (list == "hostAliases") return text("ip");
  if (list != "ports") return write_json(item);
  return text("containerPort") + (text("protocol").empty() ? "TCP" : text("protocol"));
}

void merge(Value& target, const Value& over);

void merge_lists(Value& target, const Value& over) {
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < target.items.size(); ++i) {
    positions[identity_of(over.key, target.items[i])] = i;
  }
  for (const Value& item : over.items) {
    const auto [entry, is_new] =
        positions.try_emplace(identity_of(over.key, item), target.items.size());
    if (is_new) target.items.emplace_back();
    target.items[entry->second] = item;
  }
}

/// Any one term is enough for a node, so joining the lists would loosen them.
void merge_terms(Value& target, const Value& over) {
  std::vector<Value> pairs;
  pairs.reserve(target.items.size() * over.items.size());
  for (const Value& own : target.items) {
    for (const Value& other : over.items) merge(pairs.emplace_back(own), other);
  }
  if (!over.items.empty()) target.items = std::move(pairs);
}

void merge(Value& target, const Value& over) {
  if (over.kind == Value::Kind::null) return;
  if (target.kind != over.kind || target.items.empty() || is_indivisible(over.key)) {
    target = over;
  } else if (over.key == "nodeSelectorTerms") {
    merge_terms(target, over);
  } else if (over.kind == Value::Kind::list) {
    merge_lists(target, over);
  } else {
    for (const Value& item : over.items) {
      if (item.kind == Value::Kind::null || holds_containers(item.key)) continue;
      merge(target.at(item.key), item);
    }
  }
}

bool is_within(const Value& part, const Value& whole) {
  if (part.is_scalar()) return part.text == whole.text;
  return std::ranges::all_of(part.items, [&](const Value& item) {
    if (part.kind == Value::Kind::list) {
      return std::ranges::any_of(whole.items, [&](const Value& it) { return is_within(item, it); });
    }
    const Value* other = whole.find(item.key);
    return item.kind == Value::Kind::null || (other != nullptr && is_within(item, *other));
  });
}

/// Whether it is a probe's command as expand_in_probes wrote it.
bool is_left_to_runner(const Value& merged) {
  return merged.key == "command" && !merged.items.empty() &&
         merged.items[0].text == protocol::kubernetes::runner_path;
}

void find_overruled(const FragmentPart& part, const Value& merged,
                    std::vector<std::string>& fields) {
  for (const FragmentPart& item : part.items()) {
    if (holds_containers(item.key())) continue;
    if (part.value.kind == Value::Kind::list) {
      if (!is_within(list_of({item.value}), merged)) fields.push_back(item.field);
      continue;
    }
    const Value* other = merged.find(item.key());
    if (other == nullptr || (item.value.is_scalar() && item.text() != other->text)) {
      fields.push_back(item.field);
    } else if (part.key() != "exec" || !is_left_to_runner(*other)) {
      find_overruled(item, *other, fields);
    }
  }
}

}  // namespace

const Value* container_named(const Value& pod, std::string_view name) {
  const Value* found = named(value_at(pod, "spec.containers"), name);
  return found == nullptr ? named(value_at(pod, "spec.initContainers"), name) : found;
}

void merge_pod(Value& pod, const Value& over) {
  if (over.items.empty()) return;
  merge(pod, over);
  for (const char* list : {"spec.initContainers", "spec.containers"}) {
    for (Value& container : make_at(pod, list).items) {
      const Value* given = container_named(over, value_at(container, "name").text);
      if (given != nullptr) merge(container, *given);
    }
    for (const Value& given : value_at(over, list).items) {
      const bool is_new = container_named(pod, value_at(given, "name").text) == nullptr;
      if (is_new && given.find("image") != nullptr) append(pod, list, given);
    }
  }
}

std::vector<std::string> overruled_fields(const FragmentPart& fragment, const Value& pod) {
  std::vector<std::string> fields;
  find_overruled(fragment, pod, fields);
  for (const FragmentPart& container : containers_in(fragment)) {
    const Value* merged = container_named(pod, container.at("name").text());
    if (merged != nullptr) find_overruled(container, *merged, fields);
  }
  return fields;
}

std::string field_behind(std::string_view path, const Value& pod, const FragmentPart& fragment) {
  const Value* merged = &pod;
  std::optional<FragmentPart> part(fragment);
  for (const std::string_view step : split(path, '.')) {
    const std::size_t bracket = step.find('[');
    const std::string_view key = step.substr(0, bracket);
    merged = merged->find(key);
    // Kubernetes may name a field that is missing, or a key that has dots.
    if (merged == nullptr) break;
    const FragmentPart next = part->at(key);
    const auto index = bracket == std::string_view::npos
                           ? std::nullopt
                           : parse_integer(step.substr(bracket + 1, step.size() - bracket - 2));
    if (!index || *index < 0 || *index >= std::ssize(merged->items)) {
      if (!next.is_given()) return "";
      part.emplace(next);
      if (bracket != std::string_view::npos) break;
      continue;
    }
    merged = &merged->items[static_cast<std::size_t>(*index)];
    const bool is_container = holds_containers(key);
    const std::vector<FragmentPart> items = is_container ? containers_in(fragment) : next.items();
    const auto same = std::ranges::find_if(items, [&](const FragmentPart& item) {
      return is_container ? item.at("name").text() == value_at(*merged, "name").text
                          : is_within(item.value, *merged);
    });
    if (same == items.end()) return "";
    part.emplace(*same);
  }
  return part->field == fragment.field ? "" : part->field;
}

}  // namespace drover::engines::kubernetes
