#include "client/catalogue.h"

#include "client/asking.h"

namespace drover::client {
namespace {

std::string software_path(std::string_view name) {
  return "/software/" + net::percent_encode(name);
}

std::string template_path(std::string_view project, std::string_view name) {
  const std::string own = "/templates/" + net::percent_encode(name);
  return project.empty() ? own : "/projects/" + net::percent_encode(project) + own;
}

}  // namespace

Result<Reply<SoftwareList>> list_software(Client& client, Page page) {
  return client.ask<SoftwareList>({.path = "/software", .query = given({}, page)});
}

Result<Reply<Software>> get_software(Client& client, std::string_view name) {
  return client.ask<Software>({.path = software_path(name)});
}

Result<Reply<AddedSoftware>> add_software(Client& client, const Software& entry) {
  return client.ask<AddedSoftware>(
      {.method = "PUT", .path = software_path(entry.name), .json = to_json(entry)});
}

Result<std::string> delete_software(Client& client, std::string_view name) {
  return TRY(client.ask<Value>({.method = "DELETE", .path = software_path(name)})).json;
}

Result<Reply<TemplateList>> list_templates(Client& client, const std::string& project, Page page) {
  return client.ask<TemplateList>(
      {.path = "/templates", .query = given({{"project", project}}, page)});
}

Result<Reply<Template>> get_template(Client& client, std::string_view project,
                                     std::string_view name) {
  return client.ask<Template>({.path = template_path(project, name)});
}

Result<Reply<Template>> save_template(Client& client, std::string_view project,
                                      std::string_view name, const TemplateRequest& request) {
  return client.ask<Template>(
      {.method = "PUT", .path = template_path(project, name), .json = to_json(request)});
}

Result<std::string> delete_template(Client& client, std::string_view project,
                                    std::string_view name) {
  return TRY(client.ask<Value>({.method = "DELETE", .path = template_path(project, name)})).json;
}

Result<Reply<Template>> template_to_submit(Client& client, const std::string& project,
                                           std::string_view name) {
  return client.ask<Template>(
      {.path = template_path("", name), .query = given({{"project", project}})});
}

}  // namespace drover::client
