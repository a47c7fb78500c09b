#include "client/hardware.h"

#include "client/asking.h"

namespace drover::client {

Result<Reply<HardwareList>> list_hardware(Client& client, Page page) {
  return client.ask<HardwareList>({.path = "/hardware", .query = given({}, page)});
}

Result<Reply<HardwareSetSummary>> import_hardware(Client& client, std::string_view table,
                                                  const HardwareSetSummary& about) {
  const net::StreamedBody body{[&](const net::BodySink& sink) { return sink(table); },
                               table.size()};
  return client.ask<HardwareSetSummary>({.method = "POST",
                                         .path = "/hardware",
                                         .query = given({{"name", about.name},
                                                         {"provider", about.provider},
                                                         {"currency", about.currency},
                                                         {"source", about.source},
                                                         {"date", about.date}}),
                                         .streamed = &body});
}

Result<std::string> remove_hardware(Client& client, std::string_view name) {
  return TRY(client.ask<Value>(
                 {.method = "DELETE", .path = "/hardware/" + net::percent_encode(name)}))
      .json;
}

Result<Reply<HardwareAdvice>> advise(Client& client, const AdviceRequest& request) {
  return client.ask<HardwareAdvice>(
      {.method = "POST", .path = "/advice", .json = to_json(request)});
}

}  // namespace drover::client
