#include "api/connections.h"

#include "auth/people.h"
#include "base/text.h"
#include "gateway/gateway.h"

namespace drover::api {

void warn_of_sharing(const Call& call, const WorkloadSpec& spec, Terms& terms) {
  for (const ConnectionSpec& connection : spec.connections) {
    const auto warn = [&](const std::string& text) {
      terms.warnings.push_back(formatted("connections: {} is {}", connection.name, text));
    };
    if (connection.public_) {
      warn("public, so anybody who can reach this server may use it without signing in");
    }
    for (const std::string& user : connection.users) {
      if (!call.services.people.find(user)) {
        warn(formatted("shared with {}, and there is no such user", quote(user)));
      }
    }
    for (const std::string& project : connection.projects) {
      if (!call.rights.knows(project) ||
          call.services.control.organization()->project(project) == nullptr) {
        warn(formatted("shared with {}, which is no project that you know", quote(project)));
      }
    }
  }
}

bool differ_only_in_sharing(const WorkloadSpec& before, const WorkloadSpec& after) {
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
  if (method == "PATCH") gateway.keep_only(report.id, report.spec.connections);
  if (report.spec.connections.empty()) return;
  const WorkloadHeader workload{.id = report.id, .uuid = report.uuid, .user = report.user};
  report.connections.reserve(report.spec.connections.size());
  for (const ConnectionSpec& spec : report.spec.connections) {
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
