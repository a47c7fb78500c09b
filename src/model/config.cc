#include "model/config.h"

#include <set>

#include "base/text.h"

namespace drover {
namespace {

constexpr int most_gpus = 4096;

template <class Entry>
Result<> check_names(std::string_view list, const std::vector<Entry>& entries) {
  if (entries.empty()) {
    return fail_field(list, "the list is empty", "add an entry, or remove the key");
  }
  std::set<std::string> seen;
  for (const Entry& entry : entries) {
    const std::string field = formatted("{}[{}].name", list, seen.size());
    if (entry.name.empty() || shell_quote(entry.name) != entry.name ||
        entry.name.find_first_of(",/") != std::string::npos) {
      return fail_field(field, quote(entry.name) + " cannot be a name",
                        "use letters, digits, - and _");
    }
    if (!seen.insert(entry.name).second) {
      return fail_field(field, quote(entry.name) + " is used twice", "rename one of them");
    }
  }
  return {};
}

Result<> check_pool(const PoolConfig& pool, std::size_t position) {
  const auto field = [&](std::string_view key) { return formatted("pools[{}].{}", position, key); };
  if (pool.engine != EngineKind::local) {
    return fail_field(field("engine"),
                      formatted("this version of Drover has no {} engine", name_of(pool.engine)),
                      "use local", ErrorCode::Unsupported);
  }
  if (pool.cpus && *pool.cpus < whole(1)) {
    return fail_field(field("cpus"), "a pool needs at least one CPU", "leave it out to use all");
  }
  if (pool.memory && *pool.memory < mebibytes(1)) {
    return fail_field(field("memory"), "a pool needs at least 1Mi", "leave it out to use all");
  }
  if (pool.gpus && (*pool.gpus < 0 || *pool.gpus > most_gpus)) {
    return fail_field(field("gpus"), formatted("it must be from 0 to {}", most_gpus),
                      "leave it out to use those that are detected");
  }
  return {};
}

Result<> check(const Config& config) {
  TRY(check_names("pools", config.pools));
  TRY(check_names("queues", config.queues));
  for (std::size_t i = 0; i < config.pools.size(); ++i) TRY(check_pool(config.pools[i], i));
  if (config.limits.log_size < Bytes{1024}) {
    return fail_field("limits.logSize", "it is under 1Ki", "give more");
  }
  return {};
}

}  // namespace

Result<Config> read_config(const Value& document) {
  if (document.kind == Value::Kind::null) return Config{};
  Config config = TRY(from_value<Config>(document));
  if (Result<> checked = check(config); !checked) {
    checked.error().line = line_of(document, checked.error().field);
    return fail(checked.error());
  }
  return config;
}

}  // namespace drover
