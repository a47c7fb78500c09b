#pragma once

#include "gateway/directory.h"
#include "gateway/tickets.h"
#include "gateway/visits.h"

namespace drover::gateway {

/// Where a ticket is traded for a cookie. An application never sees a request for it.
inline constexpr std::string_view entrance = "/.drover/enter";

/// Takes a request for an application: lets it in and passes it on, or says why not. Thread-safe.
class Reception {
 public:
  /// Strangers may have half of `most_visits`.
  Reception(const Parts& parts, std::size_t most_visits)
      : directory(parts), parts_(parts), most_visits_(most_visits) {}

  /// `named.label` is empty if its port named it.
  void serve(net::Exchange& exchange, const NamedApplication& named, const Site& site);

  /// Once a second. False if there is nothing left to look after.
  bool look_after();

  Directory directory;
  Tickets tickets;
  net::StopSignal stop;

 private:
  Result<> receive(net::Exchange& exchange, const NamedApplication& named, const Site& site);
  Result<> trade_ticket(net::Exchange& exchange, Directory::Entry& entry, const Site& site);
  Result<> audit_token(const net::Request& request, const Application& application,
                       const auth::Caller& caller);
  std::optional<Refusal> pass_on(net::Exchange& exchange, const Directory::Entry& entry,
                                 const Site& site, bool in_detail);
  std::optional<Refusal> pass_to_replica(net::Exchange& exchange, const Directory::Entry& entry,
                                         const Site& site, bool in_detail, std::size_t company);

  const Parts& parts_;
  const std::size_t most_visits_;
  Visits visits_;

  std::mutex mutex_;
  std::map<std::pair<std::int64_t, std::string>, net::Deadline> audited_;  ///< By token and label.
};

}  // namespace drover::gateway
