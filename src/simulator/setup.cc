#include "simulator/setup.h"

#include <algorithm>

#include "base/text.h"
#include "model/limits.h"

namespace drover::simulator {
namespace {

/// Moves a key that the server does not know out of `map`.
template <class T>
Result<> take_key(Value& map, std::string_view key, T& target, const Place& place = {}) {
  const Value* value = map.find(key);
  if (value == nullptr) return {};
  if (value->kind != Value::Kind::null) TRY(Codec<T>::read(*value, target, place.under(key)));
  map.erase(key);
  return {};
}

Result<std::vector<std::optional<std::int64_t>>> take_node_counts(Value& document) {
  std::vector<std::optional<std::int64_t>> counts;
  if (document.find("pools") == nullptr) return counts;
  const Place top;
  const Place pools = top.under("pools");
  for (Value& pool : document.at("pools").items) {
    const Place place = pools.at(counts.size());
    auto& count = counts.emplace_back();
    TRY(take_key(pool, "nodes", count, place));
    if (count && (*count < 1 || *count > limits::nodes)) {
      return fail_field(place.under("nodes").path(),
                        formatted("it must be from 1 to {}", limits::nodes),
                        "give the number of machines of this kind");
    }
  }
  return counts;
}

template <class Entry>
Result<> check_known(const std::string& field, std::string_view noun, const std::string& name,
                     const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Entry& entry : entries) names.push_back(entry.name);
  if (std::ranges::count(names, name) > 0) return {};
  return fail_field(field, formatted("there is no {} {}", noun, quote(name)),
                    names.empty() ? formatted("list it under {}s", noun) : suggest(name, names));
}

template <class Entry>
Result<> check_units(std::string_view list, const std::vector<Entry>& units, const Config& config) {
  for (auto unit = units.begin(); unit != units.end(); ++unit) {
    const std::string at = formatted("{}[{}].", list, unit - units.begin());
    if (const Result<> checked = check_unit(*unit); !checked) {
      return fail({.message = at + checked.error().message,
                   .hint = checked.error().hint,
                   .field = at + checked.error().field});
    }
    if (std::ranges::find(units, unit->name, &Unit::name) != unit) {
      return fail_field(at + "name", quote(unit->name) + " is used twice", "rename one of them");
    }
    for (const auto& entry : unit->pools) {
      TRY(check_known(at + "pools", "pool", entry.first, config.pools));
    }
  }
  return {};
}

Result<Setup> read_parts(Value document) {
  Setup setup;
  auto& departments = setup.organization.departments;
  auto& projects = setup.organization.projects;
  TRY(take_key(document, "departments", departments));
  TRY(take_key(document, "projects", projects));
  TRY(take_key(document, "jobs", setup.rules));
  const auto counts = TRY(take_node_counts(document));
  setup.config = TRY(read_config(document));
  for (PoolConfig& pool : setup.config.pools) {
    pool.mode = PoolMode::dedicated;  // Only Drover's own decisions can be replayed.
    pool.work_dir.clear();
    if (pool.engine == EngineKind::kubernetes) pool.engine = EngineKind::local;
  }
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i]) setup.nodes[setup.config.pools[i].name] = *counts[i];
  }

  TRY(check_units("departments", departments, setup.config));
  TRY(check_units("projects", projects, setup.config));
  for (std::size_t i = 0; i < projects.size(); ++i) {
    if (!projects[i].department) continue;
    TRY(check_known(formatted("projects[{}].department", i), "department", *projects[i].department,
                    departments));
  }
  return setup;
}

}  // namespace

Result<Setup> read_setup(const Value& document) {
  Result<Setup> setup = read_parts(document);
  if (!setup && setup.error().line == 0) {
    setup.error().line = line_of(document, setup.error().field);
  }
  return setup;
}

}  // namespace drover::simulator
