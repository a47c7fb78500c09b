#include "client/logs.h"

#include "base/text.h"
#include "client/asking.h"

namespace drover::client {
namespace {

Call call_for_log(std::string_view workload, std::string_view rest, const LogQuery& log,
                  Page page = {}) {
  return {.path = formatted("/workloads/{}/logs{}", net::percent_encode(workload), rest),
          .query = given({{"attempt", log.attempt ? std::to_string(*log.attempt) : ""},
                          {"previous", log.previous ? "true" : ""},
                          {"pod", log.pod},
                          {"container", log.container}},
                         page)};
}

}  // namespace

Result<LogPiece> read_log_piece(Client& client, std::string_view workload, const LogQuery& log,
                                std::optional<std::int64_t> offset, std::int64_t length) {
  net::Fields headers;
  Call call = call_for_log(workload, "", log);
  call.reply_headers = &headers;
  call.query.emplace_back("merge", "false");
  call.query.emplace_back("length", std::to_string(length));
  call.query.emplace_back(offset ? "offset" : "tailBytes", std::to_string(offset.value_or(length)));
  LogPiece piece;
  TRY(client.download(std::move(call), [&](std::string_view bytes) -> Result<> {
    piece.bytes += bytes;
    return {};
  }));
  const auto number = [&](std::string_view name) {
    return parse_integer(net::find_header(headers, name).value_or("")).value_or(0);
  };
  piece.attempt = number("Drover-Attempt");
  piece.offset = number("Drover-Offset");
  piece.size = number("Drover-Size");
  return piece;
}

Result<Reply<MatchList>> search_log(Client& client, std::string_view workload, const LogQuery& log,
                                    const std::string& text, Page page) {
  Call call = call_for_log(workload, "/matches", log, page);
  call.query.emplace_back("search", text);
  return client.ask<MatchList>(call);
}

}  // namespace drover::client
