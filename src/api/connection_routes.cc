// The web applications that a caller may open. Those that are shared with them count, though they
// may know nothing else of the workload, so these routes have no workload in their paths.

#include <algorithm>

#include "api/access.h"
#include "api/route.h"
#include "base/text.h"
#include "gateway/access.h"
#include "gateway/gateway.h"
#include "model/connections.h"
#include "store/origins.h"

namespace drover::api {
namespace {

/// A workload, and those of its connections that the caller may know of.
struct Offer {
  Workload workload;
  std::vector<ConnectionSpec> connections;
  bool has_others = false;
};

Result<Offer> offer_of(const Call& call, Workload workload) {
  Offer offer{std::move(workload)};
  const auto load = [&](store::Database& database) {
    return store::load_spec(database, offer.workload.id, offer.workload.revision);
  };
  offer.connections = connections_of(TRY(call.services.store.read(load)));
  const auto organization = call.services.control.organization();
  const bool sees_it = scope_of(call).has(offer.workload);
  const auto is_closed = [&](const ConnectionSpec& connection) {
    return !(connection.public_ && sees_it) &&
           !gateway::is_meant_for(call.caller, offer.workload, connection, *organization,
                                  call.services.people);
  };
  offer.has_others = std::erase_if(offer.connections, is_closed) > 0;
  return offer;
}

/// With no name, of the live workloads. Only those that offer something.
Result<std::vector<Offer>> offers_named(const Call& call, const std::optional<std::string>& name) {
  std::vector<Workload> workloads = TRY(call.services.store.read([&](store::Database& database) {
    return store::workloads_with_connections(database, name);
  }));
  std::vector<Offer> offers;
  for (Workload& workload : workloads) {
    Offer offer = TRY(offer_of(call, std::move(workload)));
    if (!offer.connections.empty()) offers.push_back(std::move(offer));
  }
  return offers;
}

/// Of a workload that the caller cannot see.
Result<std::optional<Offer>> find_shared(const Call& call, const std::string& reference) {
  if (const auto id = parse_integer(reference)) {
    auto workload = TRY(call.services.store.read(
        [&](store::Database& database) { return store::find_workload(database, *id); }));
    if (!workload || workload->deleted_at) return std::nullopt;
    Offer offer = TRY(offer_of(call, std::move(*workload)));
    if (offer.connections.empty()) return std::nullopt;
    return offer;
  }
  std::vector<Offer> offers = TRY(offers_named(call, reference));
  if (offers.empty()) return std::nullopt;
  const auto is_live = [](const Offer& offer) { return !has_ended(offer.workload.phase); };
  if (std::ranges::count_if(offers, is_live) > 1) {
    return fail(ErrorCode::Conflict, "several live workloads are named " + quote(reference),
                "give an id; `drover connect` lists them");
  }
  const auto live = std::ranges::find_if(offers, is_live);
  return std::move(live == offers.end() ? offers[0] : *live);
}

Result<Offer> find_offer(Call& call, const std::string& reference) {
  Result<Subject> subject = call.services.store.read(
      [&](store::Database& database) { return find_subject(database, reference, scope_of(call)); });
  std::optional<Offer> offer;
  if (subject) offer = TRY(offer_of(call, std::move(subject->workload)));
  if (!subject && subject.error().code == ErrorCode::NotFound) {
    offer = TRY(find_shared(call, reference));
  }
  if (!offer) return fail(subject.error());
  const Workload& workload = call.subject.workload = offer->workload;
  if (workload.deleted_at) {
    return fail(ErrorCode::Conflict, formatted("workload {} has been deleted", workload.id),
                "`drover connect` lists what you may open");
  }
  if (offer->connections.empty() && offer->has_others) {
    return fail(
        ErrorCode::Forbidden,
        formatted("workload {} belongs to {}, who has not shared it with you", workload.id,
                  workload.user),
        formatted("ask them to run `drover share {} --user {}`", workload.id, call.caller.name));
  }
  return std::move(*offer);
}

Result<> check_access(const Call& call, const Offer& offer, const ConnectionSpec& connection) {
  return gateway::check_access(call.caller, offer.workload, connection,
                               *call.services.control.organization(), call.services.people);
}

ConnectionReport report_on(const Call& call, const Offer& offer, const ConnectionSpec& connection,
                           bool probes) {
  const Workload& workload = offer.workload;
  gateway::Gateway& gateway = call.services.gateway;
  ConnectionReport report{workload,        workload.id,
                          workload.name,   workload.user,
                          connection.name, gateway.url_of(workload, connection.name)};
  if (!probes) return report;
  const Result<> answered = check_access(call, offer, connection).and_then([&] {
    return gateway.probe(workload.id, connection.name);
  });
  report.ready = answered.has_value();
  if (!answered) {
    const Error& error = answered.error();
    report.problem = {name_of(error.code), error.message, error.hint};
  }
  return report;
}

Result<> list(Call& call) {
  const store::Window window = TRY(call.window());
  const std::string reference = call.text("workload");
  std::vector<Offer> offers;
  if (reference.empty()) {
    offers = TRY(offers_named(call, std::nullopt));
  } else {
    offers.push_back(TRY(find_offer(call, reference)));
  }
  std::vector<ConnectionReport> all;
  for (const Offer& offer : offers) {
    for (const ConnectionSpec& connection : offer.connections) {
      all.push_back(report_on(call, offer, connection, !reference.empty()));
    }
  }
  auto page = page_of(std::move(all), window);
  return call.reply_json(to_value(ConnectionList{std::move(page.items), page.total}));
}

Result<ConnectionSpec> choose(const Offer& offer, const std::string& name) {
  const std::int64_t id = offer.workload.id;
  if (offer.connections.empty()) {
    return fail(ErrorCode::NotFound, formatted("workload {} has no connection", id),
                formatted("`drover shell {0}` gives a terminal, and `drover port-forward {0} PORT` "
                          "reaches any port",
                          id));
  }
  std::vector<std::string> names;
  names.reserve(offer.connections.size());
  for (const ConnectionSpec& connection : offer.connections) {
    if (connection.name == name || (name.empty() && offer.connections.size() == 1)) {
      return connection;
    }
    names.push_back(connection.name);
  }
  if (name.empty()) {
    return fail(ErrorCode::Invalid, formatted("workload {} has several connections", id),
                "name one of: " + join(names, ", "));
  }
  return fail(ErrorCode::NotFound, formatted("workload {} has no connection {}", id, quote(name)),
              suggest(name, names));
}

Result<> create_ticket(Call& call) {
  const auto request = TRY(from_value<TicketRequest>(*TRY(call.document())));
  if (request.workload.empty()) {
    return fail_field("workload", "it is missing", "give a workload's id or name");
  }
  const Offer offer = TRY(find_offer(call, request.workload));
  const ConnectionSpec connection = TRY(choose(offer, request.connection));
  TRY(check_access(call, offer, connection));
  const net::Request& sent = call.exchange.request();
  const TicketReport ticket = TRY(call.services.gateway.issue_ticket(
      offer.workload, connection.name, call.caller.name,
      {net::find_header(sent.headers, "Authorization"), sent.peer_uid}));
  return call.reply_json(to_value(ticket), 201);
}

}  // namespace

std::vector<Route> connection_routes() {
  return {
      Route("GET", "/api/v1/connections", Permission::signed_in, list, "listConnections",
            "List the web applications that you may open")
          .takes({{"workload", "string",
                   "Only that one's, each tried; by default those of all live workloads"}})
          .paged()
          .gives(json_of<ConnectionList>),
      Route("POST", "/api/v1/me/tickets", Permission::signed_in, create_ticket, "createTicket",
            "Make a one-time link that signs a browser in to a connection")
          .takes(json_of<TicketRequest>)
          .gives(json_of<TicketReport>, 201),
  };
}

}  // namespace drover::api
