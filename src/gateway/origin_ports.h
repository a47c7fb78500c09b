#pragma once

#include <map>
#include <mutex>
#include <set>

#include "gateway/front.h"
#include "gateway/host_name.h"
#include "net/server.h"
#include "store/origins.h"
#include "store/store.h"

namespace drover::gateway {

/// Gives each application a port of its own, remembers it, and listens there while that is of use.
/// Thread-safe.
class OriginPorts {
 public:
  OriginPorts(store::Store& store, net::Server& server, std::size_t most_listeners)
      : store_(store), server_(server), most_listeners_(most_listeners) {}

  /// Before any other call.
  Result<> load();

  void configure(const Front& front);

  [[nodiscard]] std::optional<ApplicationId> application_at(std::uint16_t port) const;
  [[nodiscard]] std::optional<std::uint16_t> port_of(const ApplicationId& id) const;

  /// Listens on its port, or on a new one if it has none that can be had.
  Result<std::uint16_t> open(const ApplicationId& id, const std::string& user);

  /// Gives up the workload's ports, but for those of `kept`.
  void keep_only(std::int64_t workload, const std::vector<ConnectionSpec>& kept);

  /// Listens for the workloads that are live, and for a few that ended lately, whose users are then
  /// told so. False if that is none.
  bool sweep();

 private:
  Result<Fd> bind(std::uint16_t port) const;
  Result<Fd> find_port(const std::string& user);
  Fd find_unused(const std::string& user) const;
  void listen(std::uint16_t port, Fd socket);
  void close(std::uint16_t port);
  Result<> record(const store::OriginPort& origin);
  Result<> give_up(std::uint16_t port);
  [[nodiscard]] bool is_allowed(std::uint16_t port) const;

  store::Store& store_;
  net::Server& server_;
  const std::size_t most_listeners_;

  std::mutex changing_;  ///< Held while the disk is waited for.
  Front front_;
  std::set<std::uint16_t> listening_;

  mutable std::mutex mutex_;  ///< To change these, hold both.
  std::map<std::uint16_t, store::OriginPort> by_port_;
  std::map<ApplicationId, std::uint16_t> by_application_;
};

}  // namespace drover::gateway
