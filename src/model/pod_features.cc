#include "model/pod_features.h"

#include <algorithm>
#include <cctype>

#include "model/container_parts.h"

namespace drover {
namespace {

bool mentions_docker(std::string_view text) {
  constexpr std::string_view word = "docker";
  const auto joins = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == ':' || c == '/';
  };
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !joins(text[at - 1])) && (end == text.size() || !joins(text[end]))) return true;
  }
  return false;
}

bool mentions_docker(const Command& command) {
  return mentions_docker(command.text) ||
         std::ranges::any_of(command.arguments,
                             [](std::string_view word) { return mentions_docker(word); });
}

}  // namespace

bool has_images(const WorkloadSpec& spec) {
  const auto has_one = [](const PodRole& role) { return !role.image.empty(); };
  return !spec.image.empty() || std::ranges::any_of(given_roles(spec), has_one);
}

bool has_probes(const WorkloadSpec& spec) {
  const auto has_one = [](const PodRole& role) { return !role.probes.empty(); };
  return !spec.probes.empty() || std::ranges::any_of(given_roles(spec), has_one);
}

bool needs_setup(const WorkloadSpec& spec) {
  return has_images(spec) || has_probes(spec) || !spec.data_sources.empty() ||
         !spec.connections.empty() || spec.idle_timeout || spec.type == WorkloadType::inference ||
         wants_docker(spec);
}

bool wants_docker(const WorkloadSpec& spec) {
  if (!spec.image.empty()) return false;
  if (spec.docker) return *spec.docker;
  const auto is_its_user = [](const PodRole& role) { return mentions_docker(role.command); };
  return spec.type == WorkloadType::workspace || mentions_docker(spec.command) ||
         mentions_docker(spec.script) ||
         (spec.distributed && std::ranges::any_of(spec.distributed->roles, is_its_user));
}

std::string variable_part(std::string_view name) {
  std::string part(name);
  std::ranges::transform(part, part.begin(), [](unsigned char c) {
    return std::isalnum(c) != 0 ? static_cast<char>(std::toupper(c)) : '_';
  });
  return part;
}

Result<> check_count(std::string_view field, std::size_t count, std::size_t most) {
  if (count <= most) return {};
  return fail_field(field, formatted("{} entries are over the limit of {}", count, most),
                    "give fewer", ErrorCode::TooLarge);
}

std::string variable_of(const ConnectionSpec& connection) {
  return (connection.socket ? "DROVER_SOCKET_" : "DROVER_PORT_") + variable_part(connection.name);
}

}  // namespace drover
