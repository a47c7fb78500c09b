// The routes about secrets. None gives a value.

#include "api/access.h"
#include "api/route.h"

namespace drover::api {
namespace {

using store::SecretKey;

/// Stops reading once it is too large to be a secret.
Result<std::string> read_value(Call& call) {
  std::string value(static_cast<std::size_t>(limits::secret.count) + 1, 0);
  std::size_t size = 0;
  while (size < value.size()) {
    const std::size_t more = TRY(call.exchange.read_body(std::span(value).subspan(size)));
    if (more == 0) break;
    size += more;
  }
  value.resize(size);
  return value;
}

Result<> set(Call& call, const SecretKey& key) {
  const std::string value = TRY(read_value(call));
  return call.reply_json(to_value(TRY(call.services.secrets.set(key, value, call.caller.name))));
}

Result<> remove(Call& call, const SecretKey& key) {
  TRY(call.services.secrets.remove(key));
  return call.reply_json(Value::map());
}

Result<> set_own(Call& call) {
  return set(call, {.user = call.caller.name, .name = call.id});
}

Result<> remove_own(Call& call) {
  return remove(call, {.user = call.caller.name, .name = call.id});
}

Result<> set_of_project(Call& call) {
  return set(call, {.project = call.id, .name = call.item});
}

Result<> remove_of_project(Call& call) {
  return remove(call, {.project = call.id, .name = call.item});
}

Result<> list(Call& call) {
  const std::string only = call.text("project");
  std::vector<SecretKey> owners;
  if (only.empty()) owners.push_back({.user = call.caller.name});
  for (const std::string& project : known_projects(call)) {
    if (only.empty() || only == project) owners.push_back({.project = project});
  }
  if (owners.empty()) return no_such_project(call, only);
  const store::Window window = TRY(call.window());
  auto [items, total] = page_of(TRY(call.services.secrets.list(owners)), window);
  return call.reply_json(to_value(SecretList{std::move(items), total}));
}

}  // namespace

std::vector<Route> secret_routes() {
  using enum Permission;
  constexpr Content secret = json_of<SecretReport>;
  return {
      Route("GET", "/api/v1/secrets", signed_in, list, "listSecrets",
            "List the names of the caller's secrets, and of their projects'")
          .takes(std::vector<Parameter>{{"project", "string", "Only this project's"}})
          .paged()
          .gives(json_of<SecretList>),
      Route("PUT", "/api/v1/secrets/{name}", member, set_own, "setSecret",
            "Create or replace a secret of the caller's; the body is its value")
          .takes(raw_bytes)
          .gives(secret),
      Route("DELETE", "/api/v1/secrets/{name}", member, remove_own, "deleteSecret",
            "Delete a secret of the caller's")
          .gives(json_of<Value>),
      Route("PUT", "/api/v1/projects/{name}/secrets/{secret}", project_administrator,
            set_of_project, "setProjectSecret",
            "Create or replace a project's secret; the body is its value")
          .takes(raw_bytes)
          .gives(secret),
      Route("DELETE", "/api/v1/projects/{name}/secrets/{secret}", project_administrator,
            remove_of_project, "deleteProjectSecret", "Delete a project's secret")
          .gives(json_of<Value>),
  };
}

}  // namespace drover::api
