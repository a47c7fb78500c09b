#include <algorithm>
#include <set>

#include "base/image_name.h"
#include "base/text.h"
#include "model/container_parts.h"
#include "model/limits.h"
#include "model/pod_features.h"
#include "model/secret_uses.h"

namespace drover {
namespace {

constexpr std::size_t most_containers = 16;
constexpr std::size_t most_logins = 16;
constexpr std::size_t longest_name = 30;
constexpr std::size_t longest_path = 4095;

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

/// Of a role or a side container.
Result<> check_part(const ContainerPart& part) {
  const std::string& place = part.place;
  if (!part.image.empty()) TRY(check_image(place + "image", part.image));
  if (!part.command.empty() && !part.args.empty()) {
    return fail_field(place + "args", "these are for the image's entry point, which does not run",
                      "put them in the command");
  }
  TRY(check_command(place + "command", part.command));
  for (const std::string& word : part.args) TRY(check_word(place + "args", word));
  for (const auto& [variable, value] : part.env) {
    if (variable.empty() || variable.find('=') != std::string::npos) {
      return fail_field(place + "env", quote(variable) + " cannot be a variable's name",
                        "give a name that is not empty and has no =");
    }
    TRY(check_word(place + "env", formatted("{}={}", variable, value)));
  }
  return {};
}

Result<> check_names(const std::vector<SideContainer>& sides, const std::string& place) {
  TRY(check_count(place + "containers", sides.size(), most_containers));
  std::set<std::string_view> names{main_container};
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const std::string field = formatted("{}containers[{}].name", place, i);
    const std::string& name = sides[i].name;
    if (name.empty() || name.size() > longest_name || name[0] < 'a' ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
      return fail_field(field, quote(name) + " cannot be a container's name",
                        formatted("give up to {} lower-case letters, digits and -, a letter first",
                                  longest_name));
    }
    if (names.insert(name).second) continue;
    return fail_field(field, "another container is named " + name,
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
    TRY(check_secret_reference(field("secret"), secret));
  }
  return {};
}

Result<> refuse_idle(const std::string& place,
                     std::initializer_list<std::pair<std::string_view, bool>> fields) {
  for (const auto& [field, is_idle] : fields) {
    if (!is_idle) continue;
    return fail_field(formatted("{}{}", place, field),
                      "it is for a workload that runs in a container",
                      "give an image, or remove it");
  }
  return {};
}

template <class Pod>
Result<> check_on_host(const std::string& place, const Pod& pod) {
  return refuse_idle(place, {{"containers", !pod.containers.empty()},
                             {"mounts", !pod.mounts.empty()},
                             {"startIn", !pod.start_in.empty()}});
}

/// An entry of the catalogue may still bring an image.
Result<> check_without_image(const WorkloadSpec& spec) {
  if (!spec.software.empty()) return {};
  const std::vector<PodRole>& roles = given_roles(spec);
  if (roles.empty()) TRY(check_on_host("", spec));
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (!roles[i].image.empty()) continue;
    TRY(check_on_host("", spec));
    TRY(check_on_host(place_of_role(i), roles[i]));
    TRY(refuse_idle(place_of_role(i), {{"args", !roles[i].args.empty() && spec.script.empty()}}));
  }
  if (has_images(spec)) return {};
  return refuse_idle("",
                     {{"imagePull", spec.image_pull.has_value()},
                      {"volumes", !spec.volumes.empty()},
                      {"shmSize", spec.shm_size && !wants_docker(spec)},
                      {"registryLogins", !spec.registry_logins.empty() && !wants_docker(spec)}});
}

}  // namespace

Result<> check_command(std::string_view field, const Command& command) {
  if (!command.arguments.empty() && command.arguments[0].empty()) {
    return fail_field(field, "the program's name is empty", "name a program");
  }
  for (const std::string& word : command.arguments) TRY(check_word(field, word));
  return check_word(field, command.text);
}

Result<> check_containers(const WorkloadSpec& spec) {
  TRY(spec.image.empty() ? check_without_image(spec) : check_image("image", spec.image));
  if (!spec.image.empty() && spec.docker == true) {
    return fail_field("docker", "a container cannot start others",
                      "remove it, or remove the image to run on the host");
  }
  if (spec.shm_size && *spec.shm_size < mebibytes(1)) {
    return fail_field("shmSize", "it is under 1Mi", "leave it out for the pod's memory");
  }
  TRY(check_names(spec.containers, ""));
  const std::vector<PodRole>& roles = given_roles(spec);
  for (std::size_t i = 0; i < roles.size(); ++i) {
    TRY(check_names(roles[i].containers, place_of_role(i)));
  }
  for (const ContainerPart& part : container_parts(spec)) {
    if (!part.place.empty()) TRY(check_part(part));
  }
  return check_logins(spec.registry_logins);
}

}  // namespace drover
