#include "client/data_sources.h"

#include "client/asking.h"

namespace drover::client {
namespace {

std::string path_of(const DataSourceOwner& owner) {
  return formatted("/{}/{}/data-sources", owner.project.empty() ? "departments" : "projects",
                   net::percent_encode(owner.project + owner.department));
}

std::string path_of(const DataSourceOwner& owner, std::string_view name) {
  return formatted("{}/{}", path_of(owner), net::percent_encode(name));
}

}  // namespace

Result<DataSourceClient> DataSourceClient::connect() {
  return DataSourceClient(TRY(Client::connect()));
}

Result<Reply<DataSourceList>> DataSourceClient::list(const DataSourceOwner& owner,
                                                     const std::string& name, Page page) {
  const net::Fields query{
      {"project", owner.project}, {"department", owner.department}, {"name", name}};
  return client_.ask<DataSourceList>({.path = "/data-sources", .query = given(query, page)});
}

DataSourceClient::SourceReply DataSourceClient::get(const DataSourceOwner& owner,
                                                    std::string_view name) {
  return client_.ask<DataSourceReport>({.path = path_of(owner, name)});
}

DataSourceClient::SourceReply DataSourceClient::create(const DataSourceOwner& owner,
                                                       const Value& definition) {
  return client_.ask<DataSourceReport>(
      {.method = "POST", .path = path_of(owner), .json = write_json(definition)});
}

DataSourceClient::SourceReply DataSourceClient::update(const DataSourceOwner& owner,
                                                       std::string_view name, const Value& patch) {
  return client_.ask<DataSourceReport>(
      {.method = "PATCH", .path = path_of(owner, name), .json = write_json(patch)});
}

DataSourceClient::SourceReply DataSourceClient::remove(const DataSourceOwner& owner,
                                                       std::string_view name, bool force) {
  return client_.ask<DataSourceReport>({.method = "DELETE",
                                        .path = path_of(owner, name),
                                        .query = given({{"force", force ? "true" : ""}})});
}

}  // namespace drover::client
