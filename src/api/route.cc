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

Route& Route::gives(Content content, int its_status) {
  response = content;
  status = its_status;
  return *this;
}

bool Route::is_replayable() const {
  return method == "POST" && (path == "/api/v1/workloads" || names_workload());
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
    for (const auto group : {change_routes, view_routes, file_routes, server_routes, project_routes,
                             type_routes, node_routes, wait_routes}) {
      for (Route& route : group()) all.push_back(std::move(route));
    }
    return all;
  }();
  return routes;
}

}  // namespace drover::api
