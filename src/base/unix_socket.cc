#include "base/unix_socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace drover {
namespace {

using Attach = int (*)(int, const sockaddr*, socklen_t);

Result<Fd> open_socket(const std::string& path, Attach attach, const std::string& doing) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string short_path = path;
  Fd directory;
  if (path.size() >= sizeof address.sun_path) {
    // An address holds 107 bytes, so a long path is reached through a descriptor of its directory.
    const auto slash = path.rfind('/');
    directory.reset(::open(path.substr(0, slash).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return fail_errno(doing);
    short_path = formatted("/proc/self/fd/{}{}", directory.get(), path.substr(slash));
  }
  short_path.copy(address.sun_path, sizeof address.sun_path - 1);
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket || attach(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno(doing);
  }
  return socket;
}

}  // namespace

Result<Fd> listen_unix(const std::string& path) {
  ::unlink(path.c_str());
  const std::string doing = "cannot listen at " + path;
  Fd socket = TRY(open_socket(path, ::bind, doing));
  if (::listen(socket.get(), SOMAXCONN) != 0) return fail_errno(doing);
  return socket;
}

Result<Fd> connect_unix(const std::string& path) {
  return open_socket(path, ::connect, "cannot connect to " + path);
}

}  // namespace drover
