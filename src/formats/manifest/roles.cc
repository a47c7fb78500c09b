#include "formats/manifest/roles.h"

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/expansion.h"
#include "formats/manifest/services.h"
#include "model/limits.h"

namespace drover::formats::manifest {
namespace {

bool has_text(const Value& value, bool (*passes)(std::string_view)) {
  return passes(value.text) || std::ranges::any_of(value.items, [&](const Value& item) {
           return has_text(item, passes);
         });
}

bool has_references(const Value& container) {
  const auto has_one = [&](const char* key) {
    return has_text(value_at(container, key), needs_expansion);
  };
  return has_one("command") || has_one("args") || has_one("env") || has_one("probes") ||
         std::ranges::any_of(value_at(container, "containers").items, has_references);
}

bool mentions_role(std::string_view text) {
  return text.find("DROVER_ROLE") != std::string_view::npos;
}

/// Moves to `shared` each field that all the maps have alike.
void hoist(const std::vector<Value*>& maps, Value& shared) {
  const std::vector<Value> candidates = maps[0]->items;
  for (const Value& field : candidates) {
    const std::string written = write_json(field);
    const auto has_it = [&](const Value* map) {
      const Value* own = map->find(field.key);
      return own != nullptr && write_json(*own) == written;
    };
    if (!std::ranges::all_of(maps, has_it)) continue;
    for (Value* map : maps) map->erase(field.key);
    shared.set(field.key, field);
  }
}

void share_among(std::vector<Role>& roles, Value& spec) {
  std::vector<Value*> maps;
  for (Role& role : roles) {
    if (has_references(role.pod.role)) spec.set("expandVariables", Value::boolean(true));
    maps.push_back(&role.pod.role);
  }
  hoist(maps, spec);
  put(spec, "kubernetes.pod", take(spec, "kubernetesPod"));
  // A role's variables go over the workload's, and its image in place of that one's.
  for (const char* key : {"env", "secrets"}) {
    std::vector<Value*> own(maps.size());
    std::ranges::transform(maps, own.begin(), [&](Value* map) { return &map->at(key); });
    hoist(own, spec.at(key));
    for (Value* map : maps) put(*map, key, take(*map, key));
  }
  if (spec.find("image") == nullptr) spec.set("image", value_at(*maps[0], "image"));
  for (Value* map : maps) drop_default(*map, "image", value_at(spec, "image").text);
}

}  // namespace

Result<> write_pod(Reading& reading, Pod pod) {
  std::vector<Role> roles{{.pod = std::move(pod)}};
  share_among(roles, reading.spec);
  return read_services(reading, roles);
}

Result<> write_roles(Reading& reading, std::vector<Role> roles, bool names_matter) {
  std::int64_t count = 0;
  for (const Role& role : roles) {
    count += role.replicas.count.value_or(1);
    names_matter |= has_text(role.pod.role, mentions_role);
    if (count <= limits::nodes) continue;
    return refuse(role.replicas.source, formatted("that makes over {} pods", limits::nodes),
                  "give fewer");
  }
  share_among(roles, reading.spec);
  TRY(read_services(reading, roles));
  const auto has_nothing_more = [](const Role& role) { return is_empty(role.pod.role); };
  if (!names_matter && std::ranges::all_of(roles, has_nothing_more)) {
    put(reading.spec, "distributed.nodes",
        placed(roles.back().replicas.source, Value::integer(count)));
    return {};
  }
  for (Role& role : roles) {
    Value written = placed(role.name, std::move(role.pod.role));
    written.add("name", role.name);
    put(written, "replicas", role.replicas.value());
    append(reading.spec, "distributed.roles", std::move(written));
  }
  return {};
}

}  // namespace drover::formats::manifest
