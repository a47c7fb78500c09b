#pragma once

#include "client/client.h"
#include "model/data_source.h"

namespace drover::client {

/// The API's calls about data sources.
class DataSourceClient {
 public:
  using SourceReply = Result<Reply<DataSourceReport>>;

  explicit DataSourceClient(Client client) : client_(std::move(client)) {}

  /// Of the server that find_server finds.
  static Result<DataSourceClient> connect();

  /// An empty `owner` or `name` selects all. A project's list has its department's too.
  Result<Reply<DataSourceList>> list(const DataSourceOwner& owner, const std::string& name,
                                     Page page = {});

  SourceReply get(const DataSourceOwner& owner, std::string_view name);
  SourceReply create(const DataSourceOwner& owner, const Value& definition);
  SourceReply update(const DataSourceOwner& owner, std::string_view name, const Value& patch);
  SourceReply remove(const DataSourceOwner& owner, std::string_view name, bool force);

 private:
  Client client_;
};

}  // namespace drover::client
