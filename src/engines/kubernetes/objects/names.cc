#include "engines/kubernetes/objects/names.h"

#include <sodium/crypto_hash_sha256.h>

#include <array>

#include "base/text.h"
#include "engines/kubernetes/objects/literals.h"
#include "kube/client.h"
#include "model/pod_policy.h"

namespace drover::engines::kubernetes {

std::string ObjectKind::path(std::string_view name_space, std::string_view object) const {
  return kube::path_of(api_version, resource, name_space, object);
}

std::string short_digest(std::string_view bytes) {
  std::array<char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return to_hex({digest.data(), 8});
}

std::string name_of_attempt(const std::string& key) {
  return formatted("{}{}", own_object_prefix, short_digest(key));
}

std::string name_of_claim(const std::string& uuid) {
  return formatted("{}work-{}", own_object_prefix, uuid);
}

std::string as_label_value(std::string_view text) {
  constexpr std::size_t longest = 63;
  std::string value;
  for (const char c : text) {
    if (value.size() == longest) break;
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9')) {
      value += c;
    } else if (!value.empty() && !value.ends_with('-')) {
      value += c == '_' || c == '.' ? c : '-';
    }
  }
  value.erase(value.find_last_not_of("-_.") + 1);
  return value;
}

Value labels_of_workload(const std::string& server, const std::string& uuid) {
  return map_of({{label::server, server}, {label::workload, uuid}});
}

std::string selector_of_workload(const std::string& server, const std::string& uuid) {
  return formatted("{}={},{}={}", label::server, server, label::workload, uuid);
}

NewObject new_object(const ObjectKind& kind, std::string_view name_space, std::string_view name,
                     Value labels) {
  Value metadata =
      map_of({{"name", name}, {"namespace", name_space}, {"labels", std::move(labels)}});
  return {kind.path(name_space), map_of({{"apiVersion", kind.api_version},
                                         {"kind", kind.name},
                                         {"metadata", std::move(metadata)}})};
}

}  // namespace drover::engines::kubernetes
