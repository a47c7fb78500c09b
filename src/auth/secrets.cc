#include "auth/secrets.h"

#include <set>

#include "base/text.h"
#include "model/reorganizing.h"
#include "model/roles.h"
#include "model/secret_uses.h"
#include "store/queries.h"

namespace drover::auth {
namespace {

using store::Database;
using store::SecretKey;

/// Neither a secret's name nor a project's has a slash, so no two keys give the same text.
std::string context_of(const SecretKey& key) {
  return formatted("secret/{}/{}/{}", key.name, key.project, key.user);
}

std::string context_of_environment(const std::string& hash) {
  return "environment/" + hash;
}

SecretReport report_on(const store::Secret& secret) {
  SecretReport report{
      .name = secret.name, .updated_at = secret.updated_at, .updated_by = secret.updated_by};
  if (secret.project.empty()) {
    report.user = secret.user;
  } else {
    report.project = secret.project;
  }
  return report;
}

std::string advice_to_set(std::string_view name) {
  return formatted("set it with `drover secret set {}`", name);
}

Result<> check_fits(const SecretUse& use, const std::string& value, std::int64_t size_so_far) {
  if (size_so_far > limits::secrets_of_workload.count) {
    return fail_field(use.field,
                      "the workload's secrets together are over the limit of " +
                          format_bytes(limits::secrets_of_workload),
                      "give it fewer", ErrorCode::TooLarge);
  }
  if (!use.is_variable) return {};
  const std::string advice = "pass it as a file, with secretFiles or --secret-file";
  if (value.find('\0') != std::string::npos) {
    return fail_field(use.field,
                      formatted("secret {} has a NUL byte, which no variable can", quote(use.name)),
                      advice);
  }
  if (std::ssize(value) <= limits::secret.count) return {};
  return fail_field(use.field,
                    formatted("secret {} is over the {} that a variable may have", quote(use.name),
                              format_bytes(limits::secret)),
                    advice, ErrorCode::TooLarge);
}

/// Inside the write, so that a project that is being deleted leaves no secret behind.
Result<> check_room(Database& database, const SecretKey& key) {
  if (!key.project.empty()) {
    const Organization organization = TRY(store::load_organization(database));
    if (organization.project(key.project) == nullptr) {
      return no_such("project", key.project, names_in(organization.projects));
    }
  }
  if (TRY(store::find_secret(database, key))) return {};
  if (std::ssize(TRY(store::list_secrets(database, key))) < limits::secrets_of_owner) return {};
  return fail(ErrorCode::TooLarge,
              formatted("a user or a project may have {} secrets", limits::secrets_of_owner),
              "delete one that is not needed");
}

}  // namespace

Result<SecretReport> Secrets::set(const SecretKey& key, std::string_view value,
                                  const std::string& by) const {
  TRY(check_secret_name("name", key.name));
  if (value.empty()) {
    return fail(ErrorCode::Invalid, "the value is empty",
                "give one, or remove the secret with `drover secret delete`");
  }
  if (std::ssize(value) > limits::secret.count) {
    return fail(ErrorCode::TooLarge,
                "the value is over the limit of " + format_bytes(limits::secret),
                "encrypt the data as a file, and make its key the secret");
  }
  const store::Secret secret{key, now(), by};
  const std::string sealed = vault_.seal(value, context_of(key));
  TRY(store_.write([&](Database& database) -> Result<> {
    TRY(check_room(database, key));
    return store::put_secret(database, secret, sealed);
  }));
  return report_on(secret);
}

Result<> Secrets::remove(const SecretKey& key) const {
  return store_.write([&](Database& database) -> Result<> {
    if (TRY(store::remove_secret(database, key))) return {};
    return fail(ErrorCode::NotFound,
                formatted("{} no secret {}",
                          key.project.empty() ? std::string("you have")
                                              : formatted("project {} has", quote(key.project)),
                          quote(key.name)),
                "see `drover secret list`");
  });
}

Result<std::vector<SecretReport>> Secrets::list(const std::vector<SecretKey>& owners) const {
  return store_.read([&](Database& database) -> Result<std::vector<SecretReport>> {
    std::vector<SecretReport> reports;
    for (const SecretKey& owner : owners) {
      const auto secrets = TRY(store::list_secrets(database, owner));
      for (const store::Secret& secret : secrets) reports.push_back(report_on(secret));
    }
    return reports;
  });
}

/// Empty if there is none, as a stored value never is.
Result<std::string> Secrets::value_of(Database& database, const std::string& field,
                                      const SecretKey& own, const std::string& project) const {
  SecretKey key = own;
  std::optional<std::string> sealed = TRY(store::find_secret(database, key));
  if (!sealed) {
    const Organization organization = TRY(store::load_organization(database));
    const Project* found = organization.project(project);
    if (found == nullptr || !may_use(organization, *found, own.user)) {
      return fail_field(field,
                        formatted("{} has no secret {}, and is not a member of project {}",
                                  printable(own.user), quote(own.name), project),
                        "a project's secrets are for its members: see `drover project add-member`");
    }
    key = {.project = project, .name = own.name};
    sealed = TRY(store::find_secret(database, key));
  }
  if (!sealed) return "";
  Result<std::string> value = vault_.unseal(*sealed, context_of(key));
  if (value) return value;
  return fail_field(
      field, formatted("secret {} cannot be read: {}", quote(own.name), value.error().message),
      advice_to_set(own.name));
}

/// A NAME/KEY that is found nowhere is left out: see check_secrets_are_found.
Result<Environment> Secrets::values_for(const WorkloadSpec& spec, const std::string& user) const {
  const std::vector<SecretUse> uses = secret_uses(spec);
  if (uses.empty()) return Environment{};
  return store_.read([&](Database& database) -> Result<Environment> {
    Environment values = spec.origin.secrets;
    // Each container has its own variables, so roles that name the same secrets do not add up.
    std::set<std::pair<std::string_view, std::string_view>> counted;
    std::int64_t size = 0;
    for (const SecretUse& use : uses) {
      if (!values.contains(use.name)) {
        const SecretKey own{.user = user, .name = stored_name_of(use.name)};
        std::string value = TRY(value_of(database, use.field, own, spec.project));
        if (value.empty() && is_key_of_secret(use.name)) continue;
        if (value.empty()) {
          return fail_field(use.field,
                            formatted("neither {} nor project {} has a secret {}", printable(user),
                                      spec.project, quote(use.name)),
                            advice_to_set(use.name));
        }
        values[use.name] = std::move(value);
      }
      const std::string& value = values[use.name];
      if (counted.emplace(use.key, use.name).second) size += std::ssize(value);
      TRY(check_fits(use, value, size));
    }
    return values;
  });
}

Result<Environment> Secrets::values_at_launch(std::int64_t workload,
                                              const WorkloadSpec& spec) const {
  const auto found = TRY(
      store_.read([&](Database& database) { return store::find_workload(database, workload); }));
  if (!found) return fail(ErrorCode::NotFound, formatted("there is no workload {}", workload));
  return values_for(spec, found->user);
}

Result<std::optional<std::string>> Secrets::value_in_project(Database& database,
                                                             const std::string& project,
                                                             const std::string& name) const {
  const SecretKey key{.project = project, .name = name};
  const auto sealed = TRY(store::find_secret(database, key));
  if (!sealed) return std::nullopt;
  Result<std::string> value = vault_.unseal(*sealed, context_of(key));
  if (value) return std::move(*value);
  return fail(ErrorCode::Invalid,
              formatted("secret {} cannot be read: {}", quote(name), value.error().message),
              formatted("set it with `drover secret set {} -p {}`", name, project));
}

void Secrets::seal_environment(store::StoredSpec& spec) const {
  if (spec.environment.empty()) return;
  spec.environment_hash = vault_.digest(spec.environment);
  spec.environment = vault_.seal(spec.environment, context_of_environment(spec.environment_hash));
}

Result<WorkloadSpec> Secrets::whole_spec(std::int64_t workload, int revision) const {
  return store_.read([&](Database& database) -> Result<WorkloadSpec> {
    WorkloadSpec spec = TRY(store::load_spec(database, workload, revision));
    const auto stored = TRY(store::find_environment(database, workload, revision));
    if (!stored) return spec;
    const auto json = vault_.unseal(stored->sealed, context_of_environment(stored->hash));
    if (!json) {
      return fail(ErrorCode::Conflict,
                  "the workload's captured environment cannot be read: " + json.error().message,
                  "submit it again; `drover get --yaml` shows its spec");
    }
    restore_sealed_parts(spec.origin, TRY(from_own_json<Environment>(*json)));
    return spec;
  });
}

}  // namespace drover::auth
