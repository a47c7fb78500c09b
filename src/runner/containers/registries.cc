#include "runner/containers/registries.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/quoting.h"
#include "runner/tool.h"

namespace drover::runner::containers {
namespace {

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

bool is_insecure(const protocol::Containers& containers, std::string_view registry) {
  return std::ranges::any_of(containers.insecure_registries, [&](const std::string& listed) {
    return canonical_registry(listed) == canonical_registry(registry);
  });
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

  const Value given = protocol::auths_of(launch.setup->containers);
  for (const Value& login : given.items) {
    const auto is_same = [&](const Value& own) {
      return protocol::registry_of_key(own.key) == protocol::registry_of_key(login.key);
    };
    std::erase_if(auths.items, is_same);
    std::erase_if(helpers.items, is_same);
    auths.set(login.key, login);
  }
  TRY(os::make_directory(credentials_directory(launch), 0700));
  return os::replace_file(
      credentials_file(launch),
      write_json(
          Value::map().add("auths", std::move(auths)).add("credHelpers", std::move(helpers))),
      0600);
}

}  // namespace drover::runner::containers
