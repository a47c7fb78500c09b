#include "model/software_defaults.h"

#include <algorithm>

#include "base/text.h"

namespace drover {
namespace {

/// A list whose items are merged one by one.
struct KeyedList {
  std::string_view name;
  std::string_view key;  ///< Empty if an item is its own key.

  [[nodiscard]] std::string key_of(const Value& item) const {
    const Value* found = key.empty() ? &item : item.find(key);
    return found == nullptr ? "" : found->text;
  }

  [[nodiscard]] auto find(std::vector<Value>& items, const Value& like) const {
    return std::ranges::find(items, key_of(like), [&](const Value& item) { return key_of(item); });
  }
};

constexpr KeyedList keyed_lists[] = {
    {"connections", "name"}, {"containers", "name"},         {"volumes", "name"},
    {"mounts", "path"},      {"registryLogins", "registry"}, {"dataSources", ""}};

/// Null if the entry has no versions.
Result<const SoftwareVersion*> version_of(const Software& entry, const std::string& software) {
  const auto wanted = SoftwareChoice::of(software).version;
  if (!wanted) return entry.versions.empty() ? nullptr : entry.versions.data();
  std::vector<std::string> names;
  names.reserve(entry.versions.size());
  for (const SoftwareVersion& version : entry.versions) {
    if (version.name == *wanted) return &version;
    names.push_back(version.name);
  }
  return fail_field("software", formatted("{} has no version {}", entry.name, quote(*wanted)),
                    names.empty() ? formatted("it has no versions: give only {}", entry.name)
                                  : formatted("use one of: {}; or give any image with --image",
                                              join(names, ", ")));
}

void clear_program(WorkloadSpec& spec) {
  spec.command = {};
  spec.script.clear();
  spec.args.clear();
}

bool has_program(const WorkloadSpec& spec) {
  return !spec.command.empty() || !spec.script.empty();
}

bool sets_variable(const WorkloadSpec& spec, const std::string& variable) {
  return spec.env.contains(variable) || spec.secrets.contains(variable) ||
         spec.secret_files.contains(variable);
}

WorkloadSpec defaults_of(const Software& entry, const SoftwareVersion* version) {
  WorkloadSpec defaults = static_cast<const WorkloadSpec&>(entry);
  if (version == nullptr) return defaults;
  if (!version->image.empty()) defaults.image = version->image;
  if (!version->command.empty()) {
    clear_program(defaults);
    defaults.command = version->command;
  }
  for (const auto& [name, value] : version->env) defaults.env[name] = value;
  return defaults;
}

/// Drops the defaults that other fields of `spec` exclude.
void make_way_for(const WorkloadSpec& spec, WorkloadSpec& defaults) {
  if (has_program(spec)) clear_program(defaults);
  if (!spec.image.empty()) defaults.docker.reset();
  if (!spec.inputs.empty()) defaults.work_dir.clear();
  for (Environment* variables : {&defaults.env, &defaults.secrets, &defaults.secret_files}) {
    std::erase_if(*variables, [&](const auto& pair) { return sets_variable(spec, pair.first); });
  }
  if (spec.resources.gpus || spec.resources.gpu_fraction || spec.resources.gpu_memory) {
    defaults.resources.gpus = defaults.resources.gpu_fraction = std::nullopt;
    defaults.resources.gpu_memory.reset();
  }
  for (ConnectionSpec& connection : defaults.connections) {
    const auto own = std::ranges::find(spec.connections, connection.name, &ConnectionSpec::name);
    if (own == spec.connections.end() || (!own->port && !own->socket)) continue;
    connection.port.reset();
    connection.socket = false;
  }
}

Value merged(Value defaults, Value own) {
  for (const KeyedList& list : keyed_lists) {
    if (defaults.find(list.name) == nullptr || own.find(list.name) == nullptr) continue;
    std::vector<Value>& items = defaults.at(list.name).items;
    std::vector<Value> unmatched = items;
    for (const Value& item : own.at(list.name).items) {
      // A second item of one key is kept apart, for the spec's check to refuse.
      const auto first = list.find(unmatched, item);
      if (first == unmatched.end()) {
        items.push_back(item);
        continue;
      }
      unmatched.erase(first);
      merge_patch(*list.find(items, item), item);
    }
    own.erase(list.name);
  }
  merge_patch(defaults, own);
  return defaults;
}

/// Removes what `defaults` has too, but for `kept`. Says whether nothing else is left.
bool subtract(Value& own, const Value& defaults, std::string_view kept = {}) {
  // In any other map, a field that was removed would be read back as its own default.
  constexpr std::string_view merged_by_key = "env secrets secretFiles labels resources licenses";
  if (kept.empty() && !is_among(own.key, merged_by_key)) {
    return write_json(own) == write_json(defaults);
  }
  for (const Value& field : defaults.items) {
    if (field.key == kept || own.find(field.key) == nullptr) continue;
    if (subtract(own.at(field.key), field)) own.erase(field.key);
  }
  return own.items.size() == (kept.empty() ? 0 : 1);
}

/// Empty if the variable is given none.
std::string secret_of(const WorkloadSpec& spec, const std::string& variable) {
  for (const Environment* names : {&spec.secrets, &spec.secret_files}) {
    if (const auto found = names->find(variable); found != names->end()) return found->second;
  }
  return "";
}

Result<> add_credential(const Credential& credential, const HasSecret& has_secret,
                        WorkloadSpec& spec) {
  if (!sets_variable(spec, credential.variable)) {
    if (credential.optional && !has_secret(credential.secret)) return {};
    spec.secrets[credential.variable] = credential.secret;
  }
  if (credential.registry.empty() ||
      std::ranges::count(spec.registry_logins, credential.registry, &RegistryLogin::registry) > 0) {
    return {};
  }
  std::string secret = secret_of(spec, credential.variable);
  if (secret.empty()) {
    return fail_field(
        "env." + credential.variable,
        formatted("it is the password for {}, so it must be a secret", credential.registry),
        formatted("leave it out, and keep it with `drover secret set {}`", credential.secret));
  }
  spec.registry_logins.push_back({credential.registry, credential.username, std::move(secret)});
  return {};
}

void remove_credential(const Credential& credential, WorkloadSpec& spec) {
  const std::string secret = secret_of(spec, credential.variable);
  std::erase_if(spec.registry_logins, [&](const RegistryLogin& login) {
    return login.registry == credential.registry && login.username == credential.username &&
           login.secret == secret;
  });
  if (secret == credential.secret) spec.secrets.erase(credential.variable);
}

}  // namespace

Result<WorkloadSpec> with_software(const WorkloadSpec& spec, const Software& entry,
                                   const HasSecret& has_secret) {
  const SoftwareVersion* version = TRY(version_of(entry, spec.software));
  WorkloadSpec defaults = defaults_of(entry, version);
  make_way_for(spec, defaults);
  auto whole = TRY(from_value<WorkloadSpec>(merged(to_value(defaults), to_value(spec))));
  if (version != nullptr) whole.software = formatted("{}:{}", entry.name, version->name);
  for (const Credential& credential : entry.credentials) {
    TRY(add_credential(credential, has_secret, whole));
  }
  // The client could not know that it is a container.
  if (!whole.image.empty()) whole.origin.env.clear();
  return whole;
}

Result<WorkloadSpec> without_software(const WorkloadSpec& spec, const Software& entry) {
  WorkloadSpec left = spec;
  for (const Credential& credential : entry.credentials) remove_credential(credential, left);
  WorkloadSpec given = defaults_of(entry, version_of(entry, spec.software).value_or(nullptr));
  // These stand or fall together, as `make_way_for` has it.
  if (to_json(spec.command) != to_json(given.command) || spec.script != given.script) {
    clear_program(given);
  }
  if (spec.resources.slice() != given.resources.slice()) {
    given.resources.gpus = given.resources.gpu_fraction = std::nullopt;
    given.resources.gpu_memory.reset();
  }
  Value own = to_value(left);
  Value defaults = to_value(given);
  for (const KeyedList& list : keyed_lists) {
    std::vector<Value>& items = own.at(list.name).items;
    for (const Value& item : defaults.at(list.name).items) {
      const auto found = list.find(items, item);
      const std::string_view kept = list.key == "name" ? list.key : "";
      if (found != items.end() && subtract(*found, item, kept)) items.erase(found);
    }
    defaults.erase(list.name);
  }
  defaults.erase("name");
  subtract(own, defaults, "type");
  return from_value<WorkloadSpec>(own);
}

Result<WorkloadSpec> before_switch(WorkloadSpec spec, const Software* previous,
                                   const Software& next) {
  if (previous != nullptr) {
    spec = TRY(without_software(spec, *previous));
    const auto has = [](const Software& entry, const ConnectionSpec& connection) {
      return std::ranges::count(entry.connections, connection.name, &ConnectionSpec::name) > 0;
    };
    std::erase_if(spec.connections, [&](const ConnectionSpec& connection) {
      return has(*previous, connection) && !has(next, connection);
    });
  }
  if (spec.type == (previous == nullptr ? WorkloadType::batch : previous->type)) {
    spec.type = next.type;
  }
  // An entry may have changed since, so that its old values no longer show as its own.
  const WorkloadSpec defaults = defaults_of(next, TRY(version_of(next, next.name)));
  if (!defaults.image.empty()) spec.image.clear();
  if (has_program(defaults) && !defaults.connections.empty()) clear_program(spec);
  return spec;
}

void keep_logins_in_step(const WorkloadSpec& before, WorkloadSpec& after) {
  for (RegistryLogin& login : after.registry_logins) {
    for (const auto& [variable, secret] : before.secrets) {
      std::string latest = secret_of(after, variable);
      if (secret != login.secret || latest.empty() || latest == secret) continue;
      login.secret = std::move(latest);
      break;
    }
  }
}

Result<> check_is_whole(WorkloadSpec spec) {
  spec.software.clear();
  return validate(spec);
}

}  // namespace drover
