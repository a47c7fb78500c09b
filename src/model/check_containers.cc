#include <algorithm>
#include <set>

#include "base/image_name.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "model/secret.h"

namespace drover {
namespace {

constexpr std::size_t most_containers = 16;
constexpr std::size_t most_logins = 16;
constexpr std::size_t longest_name = 30;
constexpr std::size_t longest_path = 4095;

Result<> check_count(std::string_view field, std::size_t count, std::size_t most) {
  if (count <= most) return {};
  return fail_field(field, formatted("{} entries are over the limit of {}", count, most),
                    "give fewer", ErrorCode::TooLarge);
}

Result<> check_image(std::string_view field, std::string_view image) {
  if (is_image_file(image)) {
    if (printable(image) == image && image.size() <= longest_path && image[0] != '-') return {};
    return fail_field(field, quote(image) + " cannot be an image's file",
                      "give a printable path that begins with / or ./");
  }
  constexpr std::string_view oras = "oras://";
  const auto name = parse_image_name(image.substr(image.starts_with(oras) ? oras.size() : 0));
  if (name) return {};
  return fail_field(field, name.error().message, name.error().hint);
}

Result<> check_word(std::string_view field, std::string_view word) {
  if (word.find('\0') != std::string_view::npos) {
    return fail_field(field, "it has a NUL byte", "remove it");
  }
  if (std::ssize(word) <= limits::argument.count) return {};
  return fail_field(field, "it is longer than a program can be given", "put it in a file",
                    ErrorCode::TooLarge);
}

Result<> check_side(const SideContainer& side, const std::string& place) {
  const std::string& name = side.name;
  if (name.empty() || name.size() > longest_name || name[0] < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return fail_field(
        place + "name", quote(name) + " cannot be a container's name",
        formatted("give up to {} lower-case letters, digits and -, a letter first", longest_name));
  }
  if (!side.image.empty()) TRY(check_image(place + "image", side.image));
  if (!side.command.empty() && !side.args.empty()) {
    return fail_field(place + "args", "these are for the image's entry point, which does not run",
                      "put them in the command");
  }
  const std::string command = place + "command";
  if (!side.command.arguments.empty() && side.command.arguments[0].empty()) {
    return fail_field(command, "the program's name is empty", "name a program");
  }
  TRY(check_word(command, side.command.text));
  for (const std::string& word : side.command.arguments) TRY(check_word(command, word));
  for (const std::string& word : side.args) TRY(check_word(place + "args", word));
  for (const auto& [variable, value] : side.env) {
    if (variable.empty() || variable.find('=') != std::string::npos) {
      return fail_field(place + "env", quote(variable) + " cannot be a variable's name",
                        "give a name that is not empty and has no =");
    }
    TRY(check_word(place + "env", formatted("{}={}", variable, value)));
  }
  return {};
}

Result<> check_sides(const std::vector<SideContainer>& sides) {
  TRY(check_count("containers", sides.size(), most_containers));
  std::set<std::string_view> names{main_container};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    TRY(check_side(sides[i], formatted("containers[{}].", i)));
    if (names.insert(sides[i].name).second) continue;
    return fail_field(formatted("containers[{}].name", i),
                      "another container is named " + sides[i].name,
                      "give each its own name; the workload's own container is main");
  }
  return {};
}

Result<> check_logins(const std::vector<RegistryLogin>& logins) {
  TRY(check_count("registryLogins", logins.size(), most_logins));
  std::set<std::string> registries;
  for (std::size_t i = 0; i < logins.size(); ++i) {
    const auto field = [&](const char* key) { return formatted("registryLogins[{}].{}", i, key); };
    const auto& [registry, username, secret] = logins[i];
    if (!is_registry_name(registry)) {
      return fail_field(field("registry"), quote(registry) + " is not a registry",
                        "give its host, and its port if it has one, such as nvcr.io");
    }
    if (!registries.insert(canonical_registry(registry)).second) {
      return fail_field(field("registry"), "there is already a login for " + registry, "keep one");
    }
    // It is not repeated, since it may be USER:PASSWORD.
    if (username.empty() || username.size() > limits::name_length ||
        printable(username) != username || username.find(':') != std::string::npos) {
      return fail_field(field("username"),
                        username.empty() ? "the user's name is empty"
                                         : "a user's name must be printable, with no colon",
                        "for NGC it is '$oauthtoken', in single quotes in a shell");
    }
    TRY(check_secret_name(field("secret"), secret));
  }
  return {};
}

/// An entry of the catalogue may still bring an image.
Result<> check_without_image(const WorkloadSpec& spec) {
  if (!spec.software.empty()) return {};
  const std::pair<std::string_view, bool> fields[] = {
      {"containers", !spec.containers.empty()},
      {"imagePull", spec.image_pull.has_value()},
      {"shmSize", spec.shm_size && !wants_docker(spec)},
      {"registryLogins", !spec.registry_logins.empty() && !wants_docker(spec)}};
  for (const auto& [field, is_idle] : fields) {
    if (!is_idle) continue;
    return fail_field(field, "it is for a workload that runs in a container",
                      "give an image, or remove it");
  }
  return {};
}

}  // namespace

Result<> check_containers(const WorkloadSpec& spec) {
  TRY(spec.image.empty() ? check_without_image(spec) : check_image("image", spec.image));
  if (!spec.image.empty() && spec.docker == true) {
    return fail_field("docker", "a container cannot start others",
                      "remove it, or remove the image to run on the host");
  }
  if (!spec.image.empty() && spec.work_dir == "/") {
    return fail_field("workDir", "a container cannot have the host's / as its working directory",
                      "submit from another directory, or give --work-dir");
  }
  if (spec.shm_size && *spec.shm_size < mebibytes(1)) {
    return fail_field("shmSize", "it is under 1Mi", "leave it out for the pod's memory");
  }
  TRY(check_sides(spec.containers));
  return check_logins(spec.registry_logins);
}

}  // namespace drover
