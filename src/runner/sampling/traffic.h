#pragma once

#include <linux/inet_diag.h>
#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "base/fd.h"
#include "base/quantity.h"
#include "runner/sampling/ration.h"

namespace drover::runner::sampling {

struct Traffic {
  Bytes received;
  Bytes sent;
};

/// The sum of the interfaces in the text of /proc/net/dev, but for loopback.
Traffic traffic_of_interfaces(std::string_view table);

/// Counts what passes through the TCP connections that some processes hold, for a pod that shares
/// its network. It sees only those that are open when it looks, and none between two of them.
class TcpMeter {
 public:
  /// The total so far. `pids` is called only if there may be new connections, for which the
  /// processes must have run.
  Result<Traffic> measure(bool have_run, const std::function<std::vector<pid_t>()>& pids);

 private:
  struct Socket {
    enum class Kind : std::uint8_t { unconnected, connected, of_no_account };
    Kind kind = Kind::unconnected;
    inet_diag_msg identity{};
    Traffic counted;
    std::uint64_t counted_in = 0;  ///< Which round.
  };
  using Hearer = std::function<void(const inet_diag_msg&, Traffic)>;

  Result<> search(const std::vector<pid_t>& pids);
  Result<> find_connections();
  void count(Socket& socket, Traffic traffic);

  /// About the one socket, or with no `id` about all of that family.
  Result<> ask(std::uint8_t family, const inet_diag_sockid* id, const Hearer& hear);

  Fd netlink_;
  Ration ration_;
  bool is_search_due_ = false;
  Result<> searched_;
  std::uint64_t round_ = 0;
  std::map<std::int64_t, Socket> sockets_;  ///< By inode.
  Traffic total_;
};

}  // namespace drover::runner::sampling
