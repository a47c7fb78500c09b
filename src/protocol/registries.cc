#include "protocol/registries.h"

#include "base/base64.h"

namespace drover::protocol {
namespace {

/// A host, and perhaps a path that goes before each repository.
std::string mirror_of(const Containers& containers, std::string_view registry) {
  std::string name = canonical_registry(registry);
  for (const auto& [mirrored, mirror] : containers.mirrors) {
    if (canonical_registry(mirrored) == name) return mirror;
  }
  return name;
}

}  // namespace

std::string registry_of_key(std::string_view key) {
  if (const auto at = key.find("://"); at != std::string_view::npos) key.remove_prefix(at + 3);
  return canonical_registry(key.substr(0, key.find('/')));
}

std::string registry_to_ask(const Containers& containers, std::string_view registry) {
  return registry_of_key(mirror_of(containers, registry));
}

Result<ImageName> name_to_pull(const Containers& containers, std::string_view image) {
  ImageName name = TRY(parse_image_name(image));
  const std::string mirror = mirror_of(containers, name.registry);
  if (const auto slash = mirror.find('/'); slash != std::string::npos) {
    name.repository.insert(0, mirror.substr(slash + 1) + '/');
  }
  name.registry = registry_of_key(mirror);
  return name;
}

const Login* login_for(const Containers& containers, std::string_view registry) {
  for (const Login& login : containers.logins) {
    if (registry_to_ask(containers, login.registry) == canonical_registry(registry)) return &login;
  }
  return nullptr;
}

Value auths_of(const Containers& containers) {
  Value auths = Value::map();
  for (const Login& login : containers.logins) {
    const std::string registry = registry_to_ask(containers, login.registry);
    if (login_for(containers, registry) != &login) continue;
    const std::string pair = formatted("{}:{}", login.username, login.password);
    auths.set(registry == docker_hub ? "https://index.docker.io/v1/" : registry,
              Value::map().add("auth", Value::of(to_base64(pair))));
  }
  return auths;
}

}  // namespace drover::protocol
