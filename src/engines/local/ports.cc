#include "engines/local/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

#include "base/fd.h"
#include "base/random.h"
#include "engines/rendezvous.h"

namespace drover::engines::local {
namespace {

bool can_bind(int port) {
  const Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(static_cast<in_port_t>(port))};
  return socket &&
         ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Result<int> find_free_port(const std::set<int>& taken) {
  // From a random place, since other servers on this machine do not know what this one gave out.
  std::uint16_t start = 0;
  std::memcpy(&start, random_bytes(sizeof start).data(), sizeof start);
  for (int tried = 0; tried < port_count; ++tried) {
    const int port = first_port + (start + tried) % port_count;
    if (!taken.contains(port) && can_bind(port)) return port;
  }
  return fail(ErrorCode::Unavailable,
              formatted("no port from {} to {} is free", first_port, first_port + port_count - 1));
}

}  // namespace drover::engines::local
