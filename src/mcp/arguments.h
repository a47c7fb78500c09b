#pragma once

// The arguments that several tools have, and how the API's refusals come to name one.

#include "client/client.h"

namespace drover::mcp {

struct OfWorkload {
  std::string workload;

  /// Its report, as the API gives it. An error names the argument.
  [[nodiscard]] Result<client::WorkloadReply> look_up(client::Client& client) const;

  /// Its id, or ID_INDEX, so that a later error is known to be about something else.
  [[nodiscard]] Result<std::string> reference(client::Client& client) const;
};
DROVER_RECORD(OfWorkload, (), workload)

struct Paging {
  int limit = 20;
  int offset = 0;

  [[nodiscard]] Result<client::Page> page() const;

  /// That page, of a list that the API gives whole.
  [[nodiscard]] Result<std::vector<Value>> part_of(std::vector<Value> all) const;
};
DROVER_RECORD(Paging, (), limit, offset)

Result<> check_range(std::string_view argument, std::int64_t number, std::int64_t least,
                     std::int64_t most = INT64_MAX);

/// Puts `argument` before the field of an error, or in its place, unless the fault is not the
/// request's.
Error blamed_on(std::string_view argument, Error error);

template <class T>
Result<T> about(std::string_view argument, Result<T> result) {
  if (!result) return fail(blamed_on(argument, std::move(result.error())));
  return result;
}

}  // namespace drover::mcp
