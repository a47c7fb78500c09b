#include "client/documents.h"

#include "base/random.h"
#include "client/asking.h"

namespace drover::client {

Result<Reply<Value>> submit_document(Client& client, const Value& document,
                                     const std::string& key) {
  return client.ask<Value>({.method = "POST",
                            .path = "/workloads",
                            .json = write_json(document),
                            .idempotency_key = key.empty() ? new_uuid() : key});
}

Result<Reply<Value>> dry_run_document(Client& client, const Value& document) {
  return client.ask<Value>(
      {.method = "POST", .path = "/workloads/dry-run", .json = write_json(document)});
}

Result<Reply<Value>> read_specs(Client& client, const std::string& name, std::string_view bytes) {
  const net::StreamedBody body{[&](const net::BodySink& sink) { return sink(bytes); },
                               bytes.size()};
  return client.ask<Value>({.method = "POST",
                            .path = "/specs/read",
                            .query = given({{"name", name}}),
                            .streamed = &body});
}

Result<Reply<Value>> get_summary(Client& client) {
  return client.ask<Value>({.path = "/summary"});
}

}  // namespace drover::client
