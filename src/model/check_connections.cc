#include <algorithm>

#include "base/text.h"
#include "model/limits.h"
#include "model/pod_features.h"

namespace drover {
namespace {

constexpr std::size_t most_connections = 16;
constexpr std::size_t most_sharers = 200;
constexpr std::size_t longest_path = 2000;

/// With an id and a part of a UUID, it must fit in the 63 bytes of a host name's label.
constexpr std::size_t longest_name = 30;

/// No capital and no underscore, so that different names give different variables.
bool is_fit_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && name[0] >= 'a' && name[0] <= 'z' &&
         !name.ends_with('-') && name.find("--") == std::string_view::npos &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

/// A browser takes "//host" and "/\host" for another site.
bool is_fit_path(std::string_view path) {
  return path.starts_with('/') && !path.starts_with("//") && path.size() <= longest_path &&
         std::ranges::all_of(path, [](char c) { return c > ' ' && c <= '~' && c != '\\'; });
}

Result<> check_sharers(const std::string& field, const std::vector<std::string>& names) {
  if (names.size() > most_sharers) {
    return fail_field(field, formatted("there are more than {}", most_sharers),
                      "share it with a project that they are in");
  }
  for (const std::string& name : names) {
    if (!name.empty() && name.size() <= limits::name_length && printable(name) == name) continue;
    return fail_field(field, quote(name) + " cannot be a name", "correct it, or leave it out");
  }
  return {};
}

Result<> check_connection(const WorkloadSpec& spec, std::size_t index) {
  const ConnectionSpec& connection = spec.connections[index];
  const auto field = [&](std::string_view key) {
    return formatted("connections[{}].{}", index, key);
  };
  if (!is_fit_name(connection.name)) {
    return fail_field(field("name"), quote(connection.name) + " cannot be part of a host's name",
                      formatted("use up to {} small letters, digits and single hyphens, and begin "
                                "with a letter",
                                longest_name));
  }
  if (&*std::ranges::find(spec.connections, connection.name, &ConnectionSpec::name) !=
      &connection) {
    return fail_field(field("name"), quote(connection.name) + " is given twice", "rename one");
  }
  if (connection.port && (*connection.port < 1 || *connection.port > UINT16_MAX)) {
    return fail_field(field("port"), "it must be from 1 to 65535",
                      "leave it out to be given a free one");
  }
  if (connection.port && connection.socket) {
    return fail_field(field("socket"), "a connection has a port or a socket, not both",
                      "remove one");
  }
  if (!connection.path.empty() && !is_fit_path(connection.path)) {
    return fail_field(field("path"), quote(connection.path) + " is not the path of a URL",
                      "begin it with one /, and percent-encode it, as in /lab/tree/my%20notes");
  }
  if (connection.public_ && !spec.software.empty()) {
    return fail_field(field("public"),
                      "a tool of the catalogue asks for no password, so anybody could act as you",
                      "share it with users or projects instead");
  }
  TRY(check_sharers(field("users"), connection.users));
  return check_sharers(field("projects"), connection.projects);
}

}  // namespace

Result<> check_connections(const WorkloadSpec& spec) {
  if (spec.connections.size() > most_connections) {
    return fail_field("connections", formatted("there are more than {}", most_connections),
                      "`drover port-forward` reaches any other port");
  }
  if ((spec.array || spec.sweep) && !spec.connections.empty()) {
    return fail_field("connections",
                      spec.sweep ? "a sweep cannot have any" : "an array cannot have any",
                      "`drover port-forward` reaches a port of one run");
  }
  for (std::size_t i = 0; i < spec.connections.size(); ++i) TRY(check_connection(spec, i));
  if (!spec.serving) return {};
  TRY(check_sharers("serving.users", spec.serving->users));
  return check_sharers("serving.projects", spec.serving->projects);
}

}  // namespace drover
