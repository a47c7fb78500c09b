#pragma once

// What the tools show of the API's replies. They keep its names, and leave out what is bulky.

#include "client/client.h"

namespace drover::mcp {

template <class T>
Result<Value> document_of(const Result<client::Reply<T>>& reply) {
  if (!reply) return fail(reply.error());
  return parse_json(reply->json, SIZE_MAX);
}

/// Those fields of a record. `names` has spaces between them.
Value only(const Value& record, std::string_view names);

/// The `total` of a list.
std::int64_t total_of(const Value& list);

/// A workload's report, without what other tools give.
Value status_view(Value report);

}  // namespace drover::mcp
