#include "runner/containers/registries.h"

#include <algorithm>

#include "base/base64.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/quoting.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

/// A host, and perhaps a path that goes before each repository.
std::string mirror_of(const protocol::Containers& containers, std::string_view registry) {
  std::string name = canonical_registry(registry);
  for (const auto& [mirrored, mirror] : containers.mirrors) {
    if (canonical_registry(mirrored) == name) return mirror;
  }
  return name;
}

/// A key in such a file may be a URL, or name only a part of its registry.
std::string registry_of_key(std::string_view key) {
  if (const auto at = key.find("://"); at != std::string_view::npos) key.remove_prefix(at + 3);
  return canonical_registry(key.substr(0, key.find('/')));
}

void take_logins(const std::string& path, Value& auths, Value& helpers) {
  const Result<Value> file = parse_json(decode_text(os::read_file(path).value_or("")).text);
  if (!file) return;
  if (const Value* own = file->find("auths")) {
    // With a store for all of them, `docker login` in the pod would write there too.
    const Value* store = file->find("credsStore");
    for (const Value& login : own->items) {
      auths.set(login.key, login);
      if (store != nullptr && !store->text.empty()) helpers.set(login.key, *store);
    }
  }
  if (const Value* own = file->find("credHelpers")) {
    for (const Value& helper : own->items) helpers.set(helper.key, helper);
  }
}

}  // namespace

std::string registry_to_ask(const protocol::Containers& containers, std::string_view registry) {
  return registry_of_key(mirror_of(containers, registry));
}

Result<ImageName> name_to_pull(const protocol::Containers& containers, std::string_view image) {
  ImageName name = TRY(parse_image_name(image));
  const std::string mirror = mirror_of(containers, name.registry);
  if (const auto slash = mirror.find('/'); slash != std::string::npos) {
    name.repository.insert(0, mirror.substr(slash + 1) + '/');
  }
  name.registry = registry_of_key(mirror);
  return name;
}

bool is_insecure(const protocol::Containers& containers, std::string_view registry) {
  return std::ranges::any_of(containers.insecure_registries, [&](const std::string& listed) {
    return canonical_registry(listed) == canonical_registry(registry);
  });
}

const protocol::Login* login_for(const protocol::Containers& containers,
                                 std::string_view registry) {
  for (const protocol::Login& login : containers.logins) {
    if (registry_to_ask(containers, login.registry) == canonical_registry(registry)) return &login;
  }
  return nullptr;
}

std::string credentials_directory(const protocol::Launch& launch) {
  return launch.setup->private_dir + "/docker";
}

std::string credentials_file(const protocol::Launch& launch) {
  return credentials_directory(launch) + "/config.json";
}

Result<> write_credentials(const protocol::Launch& launch) {
  if (os::exists(credentials_file(launch))) return {};
  Value auths = Value::map();
  Value helpers = Value::map();
  if (const auto home = value_in(launch.environment, "HOME")) {
    take_logins(*home + "/.docker/config.json", auths, helpers);
    take_logins(*home + "/.config/containers/auth.json", auths, helpers);
  }
  take_logins(formatted("/run/containers/{}/auth.json", launch.uid), auths, helpers);
  take_logins(formatted("/run/user/{}/containers/auth.json", launch.uid), auths, helpers);

  const protocol::Containers& containers = launch.setup->containers;
  for (const protocol::Login& login : containers.logins) {
    const std::string registry = registry_to_ask(containers, login.registry);
    if (login_for(containers, registry) != &login) continue;
    const auto is_same = [&](const Value& own) { return registry_of_key(own.key) == registry; };
    std::erase_if(auths.items, is_same);
    std::erase_if(helpers.items, is_same);
    const std::string pair = formatted("{}:{}", login.username, login.password);
    auths.set(registry == docker_hub ? "https://index.docker.io/v1/" : registry,
              Value::map().add("auth", Value::of(to_base64(pair))));
  }
  TRY(os::make_directory(credentials_directory(launch), 0700));
  return os::replace_file(
      credentials_file(launch),
      write_json(
          Value::map().add("auths", std::move(auths)).add("credHelpers", std::move(helpers))),
      0600);
}

}  // namespace drover::runner::containers
