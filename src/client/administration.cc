// Client's calls about projects, departments, types, nodes and licences.

#include "client/asking.h"

namespace drover::client {
namespace {

std::string path_of(std::string_view collection, std::string_view name) {
  return formatted("/{}/{}", collection, net::percent_encode(name));
}

std::string member_path(std::string_view collection, std::string_view name, std::string_view user) {
  return path_of(collection, name) + path_of("members", user);
}

Call sending(std::string method, std::string path, const Value& body) {
  return {.method = std::move(method), .path = std::move(path), .json = write_json(body)};
}

}  // namespace

Result<Reply<ProjectList>> Client::projects(Page page) {
  return ask<ProjectList>({.path = "/projects", .query = given({}, page)});
}

Result<Reply<ProjectReport>> Client::project(std::string_view name) {
  return ask<ProjectReport>({.path = path_of("projects", name)});
}

Result<Reply<ProjectReport>> Client::create_project(const Value& patch) {
  return ask<ProjectReport>(sending("POST", "/projects", patch));
}

Result<Reply<ProjectReport>> Client::update_project(std::string_view name, const Value& patch) {
  return ask<ProjectReport>(sending("PATCH", path_of("projects", name), patch));
}

Result<Reply<ProjectReport>> Client::delete_project(std::string_view name) {
  return ask<ProjectReport>({.method = "DELETE", .path = path_of("projects", name)});
}

Result<Reply<ProjectReport>> Client::add_member(std::string_view project, std::string_view user,
                                                const RoleRequest& request) {
  return ask<ProjectReport>(
      sending("PUT", member_path("projects", project, user), to_value(request)));
}

Result<Reply<ProjectReport>> Client::remove_member(std::string_view project,
                                                   std::string_view user) {
  return ask<ProjectReport>({.method = "DELETE", .path = member_path("projects", project, user)});
}

Result<Reply<DepartmentList>> Client::departments(Page page) {
  return ask<DepartmentList>({.path = "/departments", .query = given({}, page)});
}

Result<Reply<DepartmentReport>> Client::department(std::string_view name) {
  return ask<DepartmentReport>({.path = path_of("departments", name)});
}

Result<Reply<DepartmentReport>> Client::create_department(const Value& patch) {
  return ask<DepartmentReport>(sending("POST", "/departments", patch));
}

Result<Reply<DepartmentReport>> Client::update_department(std::string_view name,
                                                          const Value& patch) {
  return ask<DepartmentReport>(sending("PATCH", path_of("departments", name), patch));
}

Result<Reply<DepartmentReport>> Client::delete_department(std::string_view name) {
  return ask<DepartmentReport>({.method = "DELETE", .path = path_of("departments", name)});
}

Result<Reply<DepartmentReport>> Client::add_to_department(std::string_view department,
                                                          std::string_view user,
                                                          const RoleRequest& request) {
  return ask<DepartmentReport>(
      sending("PUT", member_path("departments", department, user), to_value(request)));
}

Result<Reply<DepartmentReport>> Client::remove_from_department(std::string_view department,
                                                               std::string_view user) {
  return ask<DepartmentReport>(
      {.method = "DELETE", .path = member_path("departments", department, user)});
}

Result<Reply<WorkloadTypeList>> Client::workload_types() {
  return ask<WorkloadTypeList>({.path = "/workload-types"});
}

Result<Reply<TypeDefaults>> Client::update_workload_type(std::string_view type,
                                                         const Value& patch) {
  return ask<TypeDefaults>(sending("PATCH", path_of("workload-types", type), patch));
}

Result<Reply<NodeList>> Client::nodes(Page page) {
  return ask<NodeList>({.path = "/nodes", .query = given({}, page)});
}

Result<Reply<NodeList>> Client::drain(std::string_view node, const DrainRequest& request) {
  return ask<NodeList>(sending("POST", path_of("nodes", node) + "/drain", to_value(request)));
}

Result<Reply<NodeList>> Client::undrain(std::string_view node) {
  return ask<NodeList>({.method = "POST", .path = path_of("nodes", node) + "/undrain"});
}

Result<Reply<LicenseList>> Client::licenses(Page page) {
  return ask<LicenseList>({.path = "/licenses", .query = given({}, page)});
}

}  // namespace drover::client
