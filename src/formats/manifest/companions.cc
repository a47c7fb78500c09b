#include "formats/manifest/companions.h"

#include <algorithm>

#include "base/base64.h"
#include "base/image_name.h"
#include "base/text.h"
#include "formats/manifest/metadata.h"

namespace drover::formats::manifest {
namespace {

Result<> read_data(Value& document, std::string_view key, bool is_encoded, Companion& companion) {
  const Value data = TRY(take_text_map(document, key));
  for (const Value& item : data.items) {
    std::optional<std::string> content = is_encoded ? from_base64(item.text) : item.text;
    if (!content) {
      return refuse(item, "it is not base64",
                    formatted("encode it, or give it as it is under {}",
                              key == "data" ? "stringData" : "data"));
    }
    companion.data[item.key] = std::move(*content);
  }
  return {};
}

/// "https://index.docker.io/v1/" is Docker Hub.
std::string registry_in(std::string_view address) {
  if (const auto scheme = address.find("://"); scheme != std::string_view::npos) {
    address.remove_prefix(scheme + 3);
  }
  return canonical_registry(address.substr(0, address.find('/')));
}

Result<> add_login(Reading& reading, const Value& name, const Value& entry) {
  const std::string registry = registry_in(entry.key);
  const auto is_for_it = [&](const Value& login) {
    return value_at(login, "registry").text == registry;
  };
  if (std::ranges::any_of(value_at(reading.spec, "registryLogins").items, is_for_it)) return {};
  std::string username = value_at(entry, "username").text;
  std::string password = value_at(entry, "password").text;
  const std::string both = from_base64(value_at(entry, "auth").text).value_or("");
  if (const auto colon = both.find(':'); colon != std::string::npos) {
    username = both.substr(0, colon);
    password = both.substr(colon + 1);
  }
  if (username.empty() || password.empty() || !is_registry_name(registry)) {
    return refuse(name, "a login in that Secret lacks its registry, user name or password",
                  "make it with `kubectl create secret docker-registry --dry-run=client -o yaml`");
  }
  std::string key = registry;
  std::ranges::replace(key, ':', '_');
  append(reading.spec, "registryLogins",
         placed(name, Value::map()
                          .add("registry", Value::of(registry))
                          .add("username", Value::of(username))
                          .add("secret", TRY(reading.secret(name, name.text, key, &password)))));
  return {};
}

Result<> add_logins(Reading& reading, const Value& name, const Companion& secret) {
  auto file = secret.data.find(".dockerconfigjson");
  const bool is_old_form = file == secret.data.end();
  if (is_old_form) file = secret.data.find(".dockercfg");
  const Value config =
      file == secret.data.end() ? Value() : parse_json(file->second).value_or(Value());
  const Value& logins = is_old_form ? config : value_at(config, "auths");
  if (logins.kind != Value::Kind::map) {
    return refuse(name, "that Secret has no .dockerconfigjson with logins under auths",
                  "make it with `kubectl create secret docker-registry --dry-run=client -o yaml`");
  }
  for (const Value& entry : logins.items) TRY(add_login(reading, name, entry));
  return {};
}

}  // namespace

Result<> add_companion(Bundle& bundle, const Value& kind, Value document) {
  Value metadata = TRY(take_map(document, "metadata"));
  drop_bookkeeping(metadata);
  Companion companion{.kind = kind, .namespace_ = TRY(take_text(metadata, "namespace"))};
  companion.name = TRY(take_required_text(metadata, "name"));
  for (const Companion& other : bundle.companions) {
    if (other.kind.text == kind.text && other.name.text == companion.name.text &&
        other.namespace_.text == companion.namespace_.text) {
      return refuse(companion.name, formatted("an earlier {} has that name", kind.text),
                    "keep one of the two");
    }
  }
  Reading notes{bundle};
  if (kind.text == "Service") {
    Value kept = placed(metadata, Value::map().add("name", companion.name));
    for (const char* key : {"labels", "annotations"}) {
      put(kept, key, TRY(take_text_map(metadata, key)));
    }
    companion.object = placed(kind, Value::map()
                                        .add("apiVersion", Value::of("v1"))
                                        .add("kind", kind)
                                        .add("metadata", std::move(kept))
                                        .add("spec", TRY(take_map(document, "spec"))));
  } else {
    const bool is_secret = kind.text == "Secret";
    TRY(read_data(document, "data", is_secret, companion));
    TRY(read_data(document, is_secret ? "stringData" : "binaryData", !is_secret, companion));
    for (const char* key : {"type", "immutable"}) document.erase(key);
    for (const char* key : {"labels", "annotations"}) {
      notes.pass_over(take(metadata, key), formatted("only the data of a {} is kept", kind.text));
    }
  }
  notes.warn_of_rest(metadata);
  notes.warn_of_rest(document, "data stringData binaryData spec");
  std::ranges::move(notes.warnings, std::back_inserter(bundle.warnings));
  bundle.companions.push_back(std::move(companion));
  return {};
}

void warn_of_unused_companions(Bundle& bundle) {
  for (const Companion& companion : bundle.companions) {
    if (companion.is_used) continue;
    const char* why = is_given(companion.object) ? "selects no workload of this file"
                                                 : "is used by no workload of this file";
    bundle.warnings.push_back(refuse(companion.name,
                                     formatted("{} {} {}, so it is not made", companion.kind.text,
                                               quote(companion.name.text), why),
                                     "")
                                  .value());
  }
}

Result<const std::string*> value_of_key(const Companion& holder, const Value& key, bool optional) {
  const auto found = holder.data.find(key.text);
  if (found != holder.data.end()) return &found->second;
  if (optional) return nullptr;
  std::vector<std::string> keys;
  keys.reserve(holder.data.size());
  for (const auto& entry : holder.data) keys.push_back(printable(entry.first));
  return refuse(
      key,
      formatted("{} {} has no key {}", holder.kind.text, quote(holder.name.text), quote(key.text)),
      keys.empty() ? "add it" : suggest(key.text, keys));
}

Result<> read_pull_secrets(Reading& reading, Value& pod_spec) {
  Value references = TRY(take_maps(pod_spec, "imagePullSecrets"));
  Value outside = placed(references, Value::list());
  for (Value& reference : references.items) {
    const Value& name = value_at(reference, "name");
    if (const Companion* secret = reading.companion("Secret", name.text)) {
      TRY(add_logins(reading, name, *secret));
    } else {
      outside.items.push_back(std::move(reference));
    }
  }
  put(pod_spec, "imagePullSecrets", std::move(outside));
  return {};
}

}  // namespace drover::formats::manifest
