#include "client/loopback.h"

#include "net/server.h"

namespace drover::client {

Result<bool> is_on_loopback(const Fd& connection) {
  return net::is_loopback(TRY(net::local_address(connection.get())));
}

}  // namespace drover::client
