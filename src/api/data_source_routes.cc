// The routes about data sources.

#include <algorithm>

#include "api/access.h"
#include "api/route.h"
#include "assets/data_sources.h"
#include "model/reorganizing.h"

namespace drover::api {
namespace {

using assets::DataSources;
using Verb = Result<DataSourceReport> (*)(Call&, const DataSources&, const DataSourceOwner&);

Result<DataSourceReport> create(Call& call, const DataSources& sources,
                                const DataSourceOwner& owner) {
  return sources.create(owner, *TRY(call.document()), call.caller.name);
}

Result<DataSourceReport> get(Call& call, const DataSources& sources, const DataSourceOwner& owner) {
  return sources.get(owner, call.item);
}

Result<DataSourceReport> update(Call& call, const DataSources& sources,
                                const DataSourceOwner& owner) {
  return sources.update(owner, call.item, *TRY(call.document()), call.caller.name);
}

Result<DataSourceReport> remove_one(Call& call, const DataSources& sources,
                                    const DataSourceOwner& owner) {
  return sources.remove(owner, call.item, TRY(call.flag("force")));
}

Result<> serve(Call& call, Verb verb, const DataSourceOwner& owner) {
  const auto config = call.services.control.config();
  const DataSources sources(call.services.store, config->data_sources);
  return call.reply_json(to_value(TRY(verb(call, sources, owner))), verb == create ? 201 : 200);
}

template <Verb verb>
Result<> in_project(Call& call) {
  return serve(call, verb, {.project = call.id});
}

template <Verb verb>
Result<> in_department(Call& call) {
  return serve(call, verb, {.department = call.id});
}

Result<std::vector<DataSourceOwner>> owners_asked_for(const Call& call) {
  const auto organization = call.services.control.organization();
  std::vector<std::string> projects = known_projects(call);
  std::vector<std::string> departments = names_in(organization->departments);
  std::erase_if(departments,
                [&](const std::string& name) { return !call.rights.knows_department(name); });
  if (const std::string only = call.text("department"); !only.empty()) {
    if (std::ranges::count(departments, only) == 0) return no_such("department", only, departments);
    projects.clear();
    departments = {only};
  }
  if (const std::string only = call.text("project"); !only.empty()) {
    const Project* project = organization->project(only);
    if (project == nullptr || !call.rights.knows(only)) return no_such_project(call, only);
    std::erase_if(projects, [&](const std::string& name) { return name != only; });
    std::erase_if(departments,
                  [&](const std::string& name) { return name != project->department; });
  }
  std::vector<DataSourceOwner> owners;
  owners.reserve(projects.size() + departments.size());
  for (const std::string& name : projects) owners.push_back({.project = name});
  for (const std::string& name : departments) owners.push_back({.department = name});
  return owners;
}

Result<> list(Call& call) {
  const auto owners = TRY(owners_asked_for(call));
  const store::Window window = TRY(call.window());
  const auto config = call.services.control.config();
  const DataSources sources(call.services.store, config->data_sources);
  auto [items, total] = page_of(TRY(sources.list(owners, call.text("name"))), window);
  return call.reply_json(to_value(DataSourceList{std::move(items), total}));
}

}  // namespace

std::vector<Route> data_source_routes() {
  using enum Permission;
  constexpr Content definition = json_of<DataSource>;
  constexpr Content report = json_of<DataSourceReport>;
  constexpr std::string_view of_project = "/api/v1/projects/{name}/data-sources/{source}";
  constexpr std::string_view of_department = "/api/v1/departments/{name}/data-sources/{source}";
  const std::vector<Parameter> force{{"force", "boolean", "Even if live workloads name it"}};
  return {
      Route("GET", "/api/v1/data-sources", signed_in, list, "listDataSources",
            "List the data sources of the caller's projects and departments")
          .takes(std::vector<Parameter>{
              {"project", "string", "Only this project's, and its department's"},
              {"department", "string", "Only this department's own"},
              {"name", "string", "Only those of this name"}})
          .paged()
          .gives(json_of<DataSourceList>),
      Route("POST", "/api/v1/projects/{name}/data-sources", project_administrator,
            in_project<create>, "createProjectDataSource", "Create a project's data source")
          .takes(definition)
          .gives(report, 201),
      Route("GET", of_project, project_viewer, in_project<get>, "getProjectDataSource",
            "Describe a project's data source")
          .gives(report),
      Route("PATCH", of_project, project_administrator, in_project<update>,
            "updateProjectDataSource", "Change a project's data source, by a JSON merge patch")
          .takes(definition)
          .gives(report),
      Route("DELETE", of_project, project_administrator, in_project<remove_one>,
            "deleteProjectDataSource", "Delete a project's data source, but not its data")
          .takes(force)
          .gives(report),
      Route("POST", "/api/v1/departments/{name}/data-sources", department_steward,
            in_department<create>, "createDepartmentDataSource",
            "Create a data source for a department's projects")
          .takes(definition)
          .gives(report, 201),
      Route("GET", of_department, department_viewer, in_department<get>, "getDepartmentDataSource",
            "Describe a department's data source")
          .gives(report),
      Route("PATCH", of_department, department_steward, in_department<update>,
            "updateDepartmentDataSource",
            "Change a department's data source, by a JSON merge patch")
          .takes(definition)
          .gives(report),
      Route("DELETE", of_department, department_steward, in_department<remove_one>,
            "deleteDepartmentDataSource", "Delete a department's data source, but not its data")
          .takes(force)
          .gives(report),
  };
}

}  // namespace drover::api
