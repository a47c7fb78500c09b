// Client's calls about secrets.

#include "client/asking.h"

namespace drover::client {
namespace {

std::string secret_path(std::string_view project, std::string_view name) {
  const std::string own = "/secrets/" + net::percent_encode(name);
  return project.empty() ? own : "/projects/" + net::percent_encode(project) + own;
}

}  // namespace

Result<Reply<SecretList>> Client::secrets(const std::string& project, Page page) {
  return ask<SecretList>({.path = "/secrets", .query = given({{"project", project}}, page)});
}

Result<Reply<SecretReport>> Client::set_secret(std::string_view project, std::string_view name,
                                               std::string_view value) {
  const net::StreamedBody body{[&](const net::BodySink& sink) { return sink(value); },
                               value.size()};
  return ask<SecretReport>(
      {.method = "PUT", .path = secret_path(project, name), .streamed = &body});
}

Result<std::string> Client::delete_secret(std::string_view project, std::string_view name) {
  return transport_.fetch({.method = "DELETE", .path = secret_path(project, name)});
}

}  // namespace drover::client
