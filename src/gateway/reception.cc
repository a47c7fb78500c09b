#include "gateway/reception.h"

#include <algorithm>

#include "control/control.h"
#include "gateway/balancing.h"

namespace drover::gateway {
namespace {

/// A token's use of an application is entered this often at most.
constexpr Duration audit_interval = 1h;

Result<> check_form(const net::Request& request) {
  const auto hosts = std::ranges::count_if(request.headers, [](const auto& header) {
    return net::is_same_in_any_case(header.first, "Host");
  });
  if (hosts == 1 && request.target.starts_with('/')) return {};
  return fail(ErrorCode::Invalid, "a request needs one Host header, and a path that begins with /",
              "send it straight to the application's URL, and not as to a proxy");
}

}  // namespace

void Reception::serve(net::Exchange& exchange, const NamedApplication& named, const Site& site) {
  if (const Result<> received = receive(exchange, named, site); !received) {
    refuse(exchange, {received.error()});
  }
}

Result<> Reception::receive(net::Exchange& exchange, const NamedApplication& named,
                            const Site& site) {
  const net::Request& request = exchange.request();
  TRY(check_form(request));
  const auto entry = TRY(directory.find(named.id));
  const Application& application = entry->application;
  if (!named.label.empty() && named.label != application.label) return no_such_application();
  if (std::string_view(request.target).substr(0, request.target.find('?')) == entrance) {
    return trade_ticket(exchange, *entry, site);
  }

  const auto claim = std::make_shared<const Visits::Claim>(
      Visits::Claim{named.id, presented_in(request, application.label, site)});
  const auth::Caller caller = TRY(directory.admit(*entry, claim->presented));
  const bool is_known = !caller.name.empty();
  if (is_known && claim->presented.bearer) TRY(audit_token(request, application, caller));

  const Visits::Visit visit(visits_, exchange, claim);
  std::optional<Refusal> refusal;
  if (visit.company() > (is_known ? most_visits_ : most_visits_ / 2)) {
    refusal = {{ErrorCode::Unavailable, "the gateway has too many requests open", "try again"},
               true};
  } else if (entry->balancer) {
    refusal = pass_to_replica(exchange, *entry, site, is_known, visit.company());
  } else {
    refusal = pass_on(exchange, *entry, site, is_known);
  }
  if (refusal) refuse(exchange, *refusal);
  return {};
}

std::optional<Refusal> Reception::pass_on(net::Exchange& exchange, const Directory::Entry& entry,
                                          const Site& site, bool in_detail) {
  const Application& application = entry.application;
  if (!application.address) return application.absence(in_detail);
  const Forwarded passed =
      forward(exchange, site, *entry.idle, [&]() -> Result<std::unique_ptr<net::Upstream>> {
        return std::make_unique<net::Upstream>(TRY(parts_.port_links.dial(*application.address)),
                                               stop);
      });
  if (!passed.needs_refusal()) return std::nullopt;
  // Its workload may have ended within the last second.
  const auto fresh = directory.read_afresh({application.workload.id, application.connection.name});
  if (!fresh) return Refusal{fresh.error()};
  const Application& present = (*fresh)->application;
  return present.address ? present.silence(passed.error, in_detail) : present.absence(in_detail);
}

std::optional<Refusal> Reception::pass_to_replica(net::Exchange& exchange,
                                                  const Directory::Entry& entry, const Site& site,
                                                  bool in_detail, std::size_t company) {
  // Half of the room that is left: a third of all for one service, and less for each further one.
  const auto most_open = static_cast<int>((most_visits_ - company) / 2 + 1);
  const auto passed =
      Balancing{exchange, site, parts_.port_links, stop}.pass_on(*entry.balancer, most_open);
  const Workload& workload = entry.application.workload;
  if (passed && !passed->needs_refusal()) return std::nullopt;
  if (passed) return refusal_for(*passed, workload, in_detail);
  using Kind = serving::Denial::Kind;
  const Kind kind = passed.error().kind;
  if (kind == Kind::abandoned) return std::nullopt;
  if (kind == Kind::crowded || kind == Kind::full) {
    return refusal_for(passed.error(), workload, in_detail);
  }
  // Much may have changed while it waited.
  const auto fresh = directory.read_afresh({workload.id, entry.application.connection.name});
  if (!fresh) return Refusal{fresh.error(), fresh.error().code == ErrorCode::Unavailable};
  const Application& present = (*fresh)->application;
  if (kind == Kind::closed) return present.absence(in_detail);
  return refusal_for(passed.error(), present.workload, in_detail);
}

Result<> Reception::trade_ticket(net::Exchange& exchange, Directory::Entry& entry,
                                 const Site& site) {
  const net::Request& request = exchange.request();
  const Application& application = entry.application;
  const net::Fields query = TRY(net::parse_target(request.target)).query;
  const std::string ticket = net::find_header(query, "ticket").value_or("");
  const auto credentials =
      request.method == "GET" ? tickets.redeem(ticket, application.label, now()) : std::nullopt;
  const std::string& path = application.connection.path;
  net::Fields headers{{"Location", path.empty() ? "/" : path},
                      {"Cache-Control", "no-store"},
                      {"Referrer-Policy", "no-referrer"}};
  if (credentials) {
    TRY(directory.admit(application, *credentials));
    const Duration lifetime = parts_.control.config()->sign_in.session_length;
    const std::string value =
        seal_cookie(parts_.vault, application.label, *credentials, now() + lifetime);
    headers.emplace_back("Set-Cookie", set_cookie(application.label, site, value, lifetime));
  } else if (!directory.admit(entry, presented_in(request, application.label, site))) {
    return fail(ErrorCode::Unauthenticated, "this link has been used, or has expired",
                formatted("`drover connect {} {}` gives a new one", application.workload.id,
                          application.connection.name));
  }
  return exchange.respond(303, headers, "");
}

Result<> Reception::audit_token(const net::Request& request, const Application& application,
                                const auth::Caller& caller) {
  const std::optional<std::int64_t> token = caller.session ? caller.session : caller.api_token;
  const std::pair key{token.value_or(0), application.label};
  {
    const std::scoped_lock lock(mutex_);
    const auto found = audited_.find(key);
    if (found != audited_.end() && net::Clock::now() < found->second + audit_interval) return {};
  }
  TRY(parts_.audit(
      {.at = now(),
       .user = caller.name,
       .known_by = caller.session ? KnownBy::session : KnownBy::token,
       .token = token,
       .source = request.peer_uid ? formatted("uid {}", *request.peer_uid) : request.peer_address,
       .action = "useConnection",
       .object = formatted("workloads/{}", application.workload.id),
       .project = application.workload.project,
       .summary = "connection=" + application.connection.name}));
  const net::Deadline present = net::Clock::now();
  const std::scoped_lock lock(mutex_);
  std::erase_if(audited_, [&](const auto& each) { return each.second + audit_interval < present; });
  audited_[key] = present;
  return {};
}

bool Reception::look_after() {
  const bool has_visits = visits_.review(directory);
  return directory.tidy() || has_visits;
}

}  // namespace drover::gateway
