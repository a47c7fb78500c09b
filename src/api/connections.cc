#include "api/connections.h"

#include <algorithm>

#include "auth/people.h"
#include "base/text.h"
#include "gateway/gateway.h"
#include "model/connections.h"

namespace drover::api {

Result<> check_sharing(const Call& call, const WorkloadSpec& spec, const WorkloadSpec* before,
                       Terms& terms) {
  const auto earlier = before != nullptr ? connections_of(*before) : std::vector<ConnectionSpec>();
  const auto is_old = [&](auto list, const std::string& name) {
    return std::ranges::any_of(
        earlier, [&](const Sharing& old) { return std::ranges::count(old.*list, name) > 0; });
  };
  const std::vector<ConnectionSpec> connections = connections_of(spec);
  for (std::size_t i = 0; i < connections.size(); ++i) {
    const ConnectionSpec& connection = connections[i];
    if (connection.public_) {
      terms.warnings.push_back(
          formatted("connections: {} is public, so anybody who can reach this server may use it "
                    "without signing in",
                    connection.name));
    }
    for (const std::string& user : connection.users) {
      if (is_old(&Sharing::users, user) || call.services.people.find(user)) continue;
      return fail_field(field_of_connection(spec, i) + ".users", "there is no user " + quote(user),
                        "check the name; they must have used this server before");
    }
    for (const std::string& project : connection.projects) {
      if (is_old(&Sharing::projects, project) ||
          (call.rights.knows(project) &&
           call.services.control.organization()->project(project) != nullptr))
        continue;
      return fail_field(field_of_connection(spec, i) + ".projects",
                        "you know no project " + quote(project), "see `drover project list`");
    }
  }
  return {};
}

bool differ_only_in_sharing(const WorkloadSpec& before, const WorkloadSpec& after) {
  if (after.type == WorkloadType::inference && after.serving) {
    WorkloadSpec reshared = before;
    Sharing& sharing = reshared.serving.emplace(before.serving.value_or(Serving{}));
    const std::string unchanged = to_json(reshared);
    sharing = *after.serving;
    return to_json(reshared) == to_json(after) && to_json(after) != unchanged;
  }
  if (before.connections.empty() || before.connections.size() != after.connections.size()) {
    return false;
  }
  WorkloadSpec reshared = before;
  for (std::size_t i = 0; i < after.connections.size(); ++i) {
    static_cast<Sharing&>(reshared.connections[i]) = after.connections[i];
  }
  return to_json(reshared) == to_json(after);
}

void add_connections(const Call& call, WorkloadReport& report) {
  gateway::Gateway& gateway = call.services.gateway;
  const std::string& method = call.exchange.request().method;
  const std::vector<ConnectionSpec> connections = connections_of(report.spec);
  if (method == "PATCH") gateway.keep_only(report.id, connections);
  if (connections.empty()) return;
  const WorkloadHeader workload{.id = report.id, .uuid = report.uuid, .user = report.user};
  report.connections.reserve(connections.size());
  for (const ConnectionSpec& spec : connections) {
    std::string url = report.deleted_at ? "" : gateway.url_of(workload, spec.name);
    const bool is_new = url.empty() && (method == "POST" || method == "PATCH");
    if (!report.deleted_at && (is_new || !has_ended(report.phase))) {
      const Result<std::string> opened = gateway.open(workload, spec.name);
      url = opened.value_or("");
      if (!opened) {
        report.warnings.push_back(formatted("connections: {} has no address yet: {}; {}", spec.name,
                                            opened.error().message, opened.error().hint));
      }
    }
    report.connections.push_back({spec, spec.name, std::move(url), spec.port});
  }
}

}  // namespace drover::api
