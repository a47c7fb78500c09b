#include "engines/kubernetes/objects/attempt_secret.h"

#include <algorithm>

#include "base/base64.h"
#include "engines/kubernetes/objects/names.h"

namespace drover::engines::kubernetes {

SecretKey AttemptSecret::keep(std::string_view purpose, std::string bytes, std::string_view field) {
  std::string key = as_label_value(purpose);
  if (key != purpose) key = formatted("{}_{}_", key, short_digest(purpose));
  const std::int64_t size = std::ssize(bytes);
  if (!entries_.contains(key)) {
    entries_[key] = std::move(bytes);
    sizes_by_field_[std::string(field)] += size;
  }
  return {name_, key};
}

SecretKey AttemptSecret::refer(const Crew& crew, const std::string& name, std::string_view field) {
  if (!crew.namespaces_secrets.contains(name)) {
    return keep("secret." + name, crew.request.secrets.at(name), field);
  }
  const std::size_t slash = name.find('/');
  return {name.substr(0, slash), name.substr(slash + 1)};
}

Result<Value> AttemptSecret::data() const {
  constexpr Bytes most = mebibytes(1);
  Bytes total;
  for (const auto& [field, size] : sizes_by_field_) total += {size};
  if (total > most) {
    const auto largest = std::ranges::max_element(sizes_by_field_, {},
                                                  [](const auto& entry) { return entry.second; });
    return fail_field(
        largest->first,
        formatted("the workload's script, variables, secrets and files take {}, and Kubernetes "
                  "holds {} of them",
                  format_bytes_roughly(total), format_bytes(most)),
        "bring what is large as an input, as a data source or in the image", ErrorCode::TooLarge);
  }
  Value data = Value::map();
  for (const auto& [key, bytes] : entries_) data.add(key, Value::of(to_base64(bytes)));
  return data;
}

}  // namespace drover::engines::kubernetes
