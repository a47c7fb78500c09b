#pragma once

#include <memory>

#include "auth/auth.h"
#include "gateway/parts.h"
#include "model/connection_report.h"
#include "net/server.h"
#include "serving/figures.h"

namespace drover::gateway {

/// Serves each workload's web applications, each at an origin of its own. Thread-safe.
class Gateway {
 public:
  /// It has at most that many connections open on its ports.
  Gateway(Parts parts, std::size_t most_connections);
  ~Gateway();

  /// Before any other call, and then `configure`.
  Result<> load();

  /// `bound` and `tls` are those of the server's own listener.
  void configure(const Config& config, const net::HostPort& bound,
                 const std::optional<net::TlsContext>& tls);

  /// Takes a request to the server's own listener, if its Host is an application's.
  bool serve(net::Exchange& exchange);

  /// Says that anything may have changed: a workload, a user, a token or a role.
  void note_change();

  /// Listens for it, if that is needed and has not been done, and gives its URL.
  Result<std::string> open(const WorkloadHeader& workload, const std::string& connection);

  /// Where it is or last was; empty if nowhere.
  [[nodiscard]] std::string url_of(const WorkloadHeader& workload,
                                   const std::string& connection) const;

  /// Frees the ports of the connections that it no longer has.
  void keep_only(std::int64_t workload, const std::vector<ConnectionSpec>& kept);

  /// Of each inference workload that is live.
  [[nodiscard]] std::vector<serving::Figures> service_figures() const;

  /// Fails, and says why, unless its application listens, or a request would start it. The code is
  /// Conflict if waiting is no use.
  Result<> probe(std::int64_t workload, const std::string& connection);

  /// For a caller who may open it. The browser that is given the link is then known as by
  /// `credentials`.
  Result<TicketReport> issue_ticket(const WorkloadHeader& workload, const std::string& connection,
                                    const std::string& user, auth::Credentials credentials);

  /// Gives up on the applications, so that no request waits for one.
  void stop();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::gateway
