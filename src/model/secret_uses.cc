#include "model/secret_uses.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "model/container_parts.h"
#include "model/kubernetes_names.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "model/secret.h"

namespace drover {
namespace {

/// No variable's name has it, so it tells an enclosed secret from those.
constexpr char secret_mark = '=';
constexpr std::size_t longest_key = 253;

bool is_word_character(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_';
}

/// It may name a file too, so it is one that a shell would take.
Result<> check_variable(std::string_view field, std::string_view name) {
  if (is_variable_name(name)) return {};
  return fail_field(field, quote(name) + " cannot be a variable's name",
                    "use letters, digits and _, as in HF_TOKEN: my-hf-token");
}

Result<> check_variables(const std::string& key, const Environment& references,
                         const Environment& env, const Environment& others) {
  TRY(check_count(key, references.size(), limits::secret_references));
  for (const auto& [variable, name] : references) {
    TRY(check_variable(key, variable));
    const std::string field = formatted("{}.{}", key, variable);
    TRY(check_secret_reference(field, name));
    if (!env.contains(variable) && !others.contains(variable)) continue;
    return fail_field(field, "the variable is set twice",
                      "keep it in only one of env, secrets and secretFiles");
  }
  return {};
}

Result<> check_enclosed(const Environment& secrets) {
  constexpr std::string_view field = "origin.secrets";
  TRY(check_count(field, secrets.size(), limits::volume_files));
  std::int64_t size = 0;
  for (const auto& [name, value] : secrets) {
    if (!is_key_of_secret(name)) {
      return fail_field(field, "a name has no key", "write each as NAME/KEY");
    }
    TRY(check_secret_reference(field, name));
    size += std::ssize(value);
  }
  if (size <= limits::secrets_of_workload.count) return {};
  return fail_field(field,
                    "the Secrets of its manifest together are over the limit of " +
                        format_bytes(limits::secrets_of_workload),
                    "encrypt the data as a file, and make its key the secret", ErrorCode::TooLarge);
}

}  // namespace

std::vector<SecretUse> secret_uses(const WorkloadSpec& spec) {
  std::vector<SecretUse> uses;
  const auto add = [&](const std::string& group, const Environment& names, bool are_variables) {
    for (const auto& [key, name] : names) {
      uses.push_back({group, key, formatted("{}.{}", group, key), name, are_variables});
    }
  };
  add("secretFiles", spec.secret_files, false);
  for (std::size_t i = 0; i < spec.registry_logins.size(); ++i) {
    const RegistryLogin& login = spec.registry_logins[i];
    uses.push_back({"registryLogins", login.registry, formatted("registryLogins[{}].secret", i),
                    login.secret});
  }
  for (const ContainerPart& part : container_parts(spec)) {
    add(part.place + "secrets", part.secrets, true);
  }
  for (std::size_t i = 0; i < spec.volumes.size(); ++i) {
    add(formatted("volumes[{}].secretFiles", i), spec.volumes[i].secret_files, false);
  }
  return uses;
}

bool is_key_of_secret(std::string_view name) {
  return name.find('/') != std::string_view::npos;
}

std::string stored_name_of(std::string name) {
  std::ranges::replace(name, '/', '.');
  return name;
}

Result<> check_secret_reference(std::string_view field, std::string_view name) {
  if (!is_key_of_secret(name)) return check_secret_name(field, name);
  const std::string_view key = name.substr(name.find('/') + 1);
  const auto is_allowed = [](char c) { return is_word_character(c) || c == '-' || c == '.'; };
  if (is_dns_subdomain(name.substr(0, name.find('/'))) && !key.empty() &&
      key.size() <= longest_key && std::ranges::all_of(key, is_allowed)) {
    return {};
  }
  return fail_field(field, "that cannot be a secret's name",
                    "give one such as hf-token, or a Kubernetes Secret's name and key, as in "
                    "hf/token");
}

Result<> check_secrets_are_found(const WorkloadSpec& spec, const Environment& values) {
  for (const SecretUse& use : secret_uses(spec)) {
    if (values.contains(use.name)) continue;
    const std::string stored = stored_name_of(use.name);
    return fail_field(
        use.field,
        formatted("{} did not come with the workload, and neither its owner nor project {} has a "
                  "secret {}",
                  use.name, spec.project, stored),
        check_secret_name("", stored)
            ? formatted("set it with `drover secret set {}`, or add the Secret to its manifest",
                        stored)
            : "add the Secret to its manifest; that name is too long for one of Drover's");
  }
  return {};
}

Environment take_sealed_parts(Origin& origin) {
  Environment parts = std::exchange(origin.env, {});
  for (auto& [name, value] : origin.secrets) parts[secret_mark + name] = std::move(value);
  origin.secrets.clear();
  return parts;
}

void restore_sealed_parts(Origin& origin, Environment parts) {
  for (const auto& [name, value] : parts) {
    if (name.starts_with(secret_mark)) origin.secrets[name.substr(1)] = value;
  }
  std::erase_if(parts, [](const auto& part) { return part.first.starts_with(secret_mark); });
  origin.env = std::move(parts);
}

Result<> check_secret_fields(const WorkloadSpec& spec) {
  for (const ContainerPart& part : container_parts(spec)) {
    TRY(check_variables(part.place + "secrets", part.secrets, part.env, {}));
  }
  TRY(check_variables("secretFiles", spec.secret_files, spec.env, spec.secrets));
  return check_enclosed(spec.origin.secrets);
}

}  // namespace drover
