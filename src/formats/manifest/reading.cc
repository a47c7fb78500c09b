#include "formats/manifest/reading.h"

#include <algorithm>

#include "base/text.h"

namespace drover::formats::manifest {

Result<> Bundle::spend(const Value& at, std::size_t bytes) {
  constexpr std::size_t least = 1024;
  const std::size_t cost = std::max(bytes, least);
  if (cost > budget) {
    return refuse(at, "with its references filled in, the file is too large",
                  "split it, and give large data as a data source", ErrorCode::TooLarge);
  }
  budget -= cost;
  return {};
}

void Reading::warn(const Value& at, std::string message, std::string hint) {
  const auto is_same = [&](const Error& earlier) {
    return earlier.line == at.line && earlier.message == message;
  };
  if (std::ranges::any_of(warnings, is_same)) return;
  warnings.push_back(refuse(at, std::move(message), std::move(hint)).value());
}

void Reading::warn_of_rest(const Value& map, std::string_view known) {
  for (const Value& item : map.items) {
    if (!is_given(item) || is_empty(item)) continue;
    const auto meant = nearest_among(item.key, known);
    warn(item, "Drover does not read this field, so it has no effect",
         meant ? formatted("did you mean {}?", *meant) : "");
  }
}

void Reading::pass_over(const Value& value, std::string_view why) {
  if (!is_empty(value)) warn(value, formatted("it has no effect: {}", why));
}

void Reading::settle(std::string_view path, Value value) {
  if (is_empty(value)) return;
  const Value& earlier = value_at(spec, path);
  if (!is_given(earlier)) return put(spec, path, std::move(value));
  if (write_json(earlier) == write_json(value)) return;
  warn(value, formatted("it has no effect: a workload has one {}, and that is already {}", path,
                        printable(earlier.is_scalar() ? earlier.text : write_json(earlier))));
}

bool Reading::shares_namespace(const Companion& other) const {
  const Value& own = value_at(spec, "kubernetes.namespace");
  return is_empty(own) || is_empty(other.namespace_) || own.text == other.namespace_.text;
}

void Reading::use(Companion& other) {
  other.is_used = true;
  settle("kubernetes.namespace", other.namespace_);
}

const Companion* Reading::companion(std::string_view kind, std::string_view its_name) {
  for (Companion& other : bundle.companions) {
    if (other.kind.text != kind || other.name.text != its_name || !shares_namespace(other))
      continue;
    use(other);
    return &other;
  }
  return nullptr;
}

Result<Value> Reading::secret(const Value& at, const std::string& secret_name,
                              const std::string& key, const std::string* value) {
  const std::string reference = formatted("{}/{}", secret_name, key);
  if (value != nullptr) {
    TRY(bundle.spend(at, value->size()));
    make_at(spec, "origin.secrets").set(reference, text_at(at, *value));
  }
  return text_at(at, reference);
}

}  // namespace drover::formats::manifest
