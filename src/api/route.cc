#include "api/route.h"

#include "base/text.h"

namespace drover::api {

Route& Route::takes(Content content) {
  request = content;
  return *this;
}

Route& Route::takes(const std::vector<Parameter>& more) {
  parameters.insert(parameters.end(), more.begin(), more.end());
  return *this;
}

Route& Route::paged() {
  return takes({{"limit", "integer", "How many to list, at most"},
                {"offset", "integer", "How many to skip"}});
}

Route& Route::with_open_query() {
  has_open_query = true;
  return *this;
}

Route& Route::gives(Content content, int its_status) {
  response = content;
  status = its_status;
  return *this;
}

Route& Route::replayed_by(Replay its_replay) {
  replay = its_replay;
  return *this;
}

bool Route::is_replayable() const {
  if (replay != nullptr) return true;
  return method == "POST" && !only_reads() && (path == "/api/v1/workloads" || names_workload());
}

bool Route::only_reads() const {
  const bool opens_websocket = status == 101;
  const bool precedes_sign_in = path == "/api/v1/oidc/flows" || path == "/api/v1/oidc/poll";
  return (method == "GET" && !opens_websocket) || path.ends_with("/dry-run") ||
         path.ends_with("/read") || path.starts_with("/api/v1/advice") || precedes_sign_in ||
         path == "/api/v1/me/passes";
}

bool Route::names_workload() const {
  return path.starts_with("/api/v1/workloads/{id}");
}

std::vector<std::string_view> Route::placeholders() const {
  std::vector<std::string_view> names;
  for (const std::string_view part : split(path, '/')) {
    if (part.starts_with('{')) names.push_back(part.substr(1, part.size() - 2));
  }
  return names;
}

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto group :
         {change_routes,   view_routes,        structure_routes,  efficiency_routes,
          metric_routes,   attempt_routes,     file_routes,       log_routes,
          exec_routes,     step_routes,        port_routes,       connection_routes,
          server_routes,   project_routes,     department_routes, type_routes,
          node_routes,     wait_routes,        secret_routes,     software_routes,
          template_routes, data_source_routes, user_routes,       sign_in_routes,
          oidc_routes,     credit_routes,      statement_routes,  audit_routes,
          hardware_routes, advice_routes,      exposition_routes, reading_routes,
          result_routes,   profile_routes,     summary_routes,    pass_routes}) {
      for (Route& route : group()) all.push_back(std::move(route));
    }
    return all;
  }();
  return routes;
}

}  // namespace drover::api
