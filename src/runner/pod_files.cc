#include "runner/pod_files.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/unix_socket.h"
#include "os/file.h"
#include "runner/tool.h"

namespace drover::runner {
namespace {

/// The port stays taken for as long as the socket is open.
Result<std::pair<Fd, int>> take_free_port() {
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  if (!socket || ::bind(socket.get(), any, size) != 0 ||
      ::getsockname(socket.get(), any, &size) != 0) {
    return fail_errno("cannot find a free port");
  }
  return std::pair<Fd, int>{std::move(socket), ntohs(address.sin_port)};
}

/// That of the node's first interface that leads anywhere.
std::string own_address() {
  std::string address = "127.0.0.1";
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) return address;
  for (const ifaddrs* one = list; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET ||
        (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING) {
      continue;
    }
    address = ::inet_ntoa(reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr);
    break;
  }
  ::freeifaddrs(list);
  return address;
}

}  // namespace

PodFiles::~PodFiles() {
  if (!launch_.script.empty()) ::unlink(launch_.script_path.c_str());
  close();
}

Result<> PodFiles::make() {
  if (launch_.make_work_dir) TRY(make_work_dir());
  if (launch_.run && launch_.run->runner_makes_own_dir) {
    TRY(make_owners_directory(launch_.run->own_dir));
  }
  if (!launch_.script.empty()) TRY(write_script());
  if (!launch_.secrets_path.empty()) TRY(write_secret_files());
  if (launch_.setup) {
    if (launch_.setup->runner_makes_own_dir) TRY(make_owners_directory(launch_.setup->own_dir));
    TRY(make_private_dir());
    TRY(place_listeners());
  }
  if (launch_.expands && !value_in(launch_.environment, protocol::address_variable)) {
    set_variable(launch_.environment, protocol::address_variable, own_address());
  }
  return launch_.door_path.empty() ? Result<>() : open_door();
}

void PodFiles::close() {
  door_.reset();
  if (!launch_.secrets_path.empty()) (void)os::remove_tree(std::exchange(launch_.secrets_path, {}));
  if (!private_dir_) return;
  // By the descriptor, since its owner may have put something else at its path.
  (void)os::empty_directory(private_dir_.get());
  ::rmdir(launch_.setup->private_dir.c_str());
  private_dir_.reset();
}

Result<> PodFiles::give_to_owner(int fd) const {
  if (launch_.uid == ::geteuid() || ::fchown(fd, launch_.uid, launch_.gid) == 0) return {};
  return fail_errno("cannot give a file to the workload's owner");
}

Result<Fd> PodFiles::make_owners_directory(const std::string& path) const {
  TRY(os::make_directory(path, 0700));
  Fd directory = TRY(os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  TRY(give_to_owner(directory.get()));
  return directory;
}

Result<> PodFiles::make_work_dir() {
  const Fd directory = TRY(make_owners_directory(launch_.work_dir));
  if (launch_.log_copy.empty()) return {};
  ::unlinkat(directory.get(), launch_.log_copy.c_str(), 0);
  auto copy =
      os::open_file_at(directory.get(), launch_.log_copy, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  if (copy && give_to_owner(copy->get())) log_copy_ = std::move(*copy);
  return {};
}

Result<> PodFiles::write_script() const {
  const Fd script =
      TRY(os::open_file(launch_.script_path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0700));
  TRY(os::write_all(script.get(), launch_.script));
  return give_to_owner(script.get());
}

Result<> PodFiles::write_secret_files() const {
  // The directories stay the runner's, so that a workload cannot steer what is removed.
  TRY(os::make_directory(os::parent_of(launch_.secrets_path), 0711));
  TRY(os::remove_tree(launch_.secrets_path));
  TRY(os::make_directory(launch_.secrets_path, 0711));
  for (const auto& [name, value] : launch_.secret_files) {
    const Fd file = TRY(os::open_file(formatted("{}/{}", launch_.secrets_path, name),
                                      O_WRONLY | O_CREAT | O_EXCL, 0400));
    TRY(os::write_all(file.get(), value));
    TRY(give_to_owner(file.get()));
  }
  return {};
}

Result<> PodFiles::make_private_dir() {
  const std::string& path = launch_.setup->private_dir;
  // One that is there already may be anybody's.
  if (::mkdir(path.c_str(), 0700) != 0) return fail_errno("cannot make " + path);
  private_dir_ = TRY(os::open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  ::fchmod(private_dir_.get(), 0700);
  // Neither systemd-tmpfiles nor a later pod clears out a directory that is locked.
  ::flock(private_dir_.get(), LOCK_SH | LOCK_NB);
  return give_to_owner(private_dir_.get());
}

Result<> PodFiles::place_listeners() {
  const protocol::Setup& setup = *launch_.setup;
  std::vector<Fd> taken;
  for (std::size_t number = 0; number < setup.listeners.size(); ++number) {
    // By number, since a socket's path must be short.
    std::string place = formatted("{}/app{}.sock", setup.private_dir, number);
    if (!setup.listeners[number].is_socket) {
      auto [socket, port] = TRY(take_free_port());
      taken.push_back(std::move(socket));
      place = std::to_string(port);
    }
    set_variable(launch_.environment, setup.listeners[number].variable, place);
  }
  return {};
}

Result<> PodFiles::open_door() {
  const mode_t usual = ::umask(0177);
  Result<Fd> door = listen_unix(launch_.door_path);
  ::umask(usual);
  door_ = TRY(std::move(door));
  os::set_nonblocking(door_.get());
  if (launch_.uid == ::geteuid() ||
      ::lchown(launch_.door_path.c_str(), launch_.uid, launch_.gid) == 0) {
    return {};
  }
  return fail_errno("cannot give a socket to the workload's owner");
}

}  // namespace drover::runner
