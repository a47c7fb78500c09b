#include "runner/probes/check.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "base/text.h"
#include "os/file.h"
#include "runner/child.h"
#include "runner/containers/inside_entry.h"
#include "runner/tool.h"

namespace drover::runner::probes {
namespace {

using protocol::Launch;
using protocol::Probe;

constexpr std::size_t longest_status_line = 1024;
constexpr std::size_t most_read = 64U << 10U;

template <class Address>
Fd connect_to(int family, const Address& address) {
  Fd socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto* any = reinterpret_cast<const sockaddr*>(&address);
  return socket && ::connect(socket.get(), any, sizeof address) == 0 ? std::move(socket) : Fd();
}

/// A program may listen on loopback of either family, or on its pod's address alone.
Result<Fd> connect_to_pod(std::uint16_t port, const Launch& launch) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (Fd socket = connect_to(AF_INET, address)) return socket;
  const sockaddr_in6 other{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  if (Fd socket = connect_to(AF_INET6, other)) return socket;
  const std::string own = value_in(launch.environment, protocol::address_variable).value_or("");
  if (launch.expands && ::inet_pton(AF_INET, own.c_str(), &address.sin_addr) == 1) {
    if (Fd socket = connect_to(AF_INET, address)) return socket;
  }
  return fail(ErrorCode::Unavailable, formatted("nothing listens on port {}", port));
}

/// As for a kubelet, any status from 200 to 399 will do.
Result<> get(int socket, const std::string& path, std::uint16_t port) {
  (void)os::write_all(socket, formatted("GET {} HTTP/1.1\r\nHost: localhost:{}\r\n"
                                        "User-Agent: drover-probe\r\nAccept: */*\r\n"
                                        "Connection: close\r\n\r\n",
                                        path, port));
  std::string reply;
  std::array<char, 4096> buffer;
  while (reply.size() < most_read) {
    // A server may log an error if its client leaves before the reply is out.
    pollfd watched{socket, POLLIN, 0};
    const bool has_status = reply.find('\n') < longest_status_line;
    if (::poll(&watched, 1, has_status ? 20 : -1) <= 0) break;
    const std::string_view more = os::read_some(socket, buffer).value_or("");
    if (more.empty()) break;
    reply += more;
  }
  const auto words = split(trim(std::string_view(reply).substr(0, reply.find('\n'))), ' ');
  const auto status =
      words.size() > 1 && words[0].starts_with("HTTP/") ? parse_integer(words[1]) : std::nullopt;
  if (!status)
    return fail(ErrorCode::Unavailable, formatted("port {} did not answer in HTTP", port));
  if (*status >= 200 && *status < 400) return {};
  return fail(ErrorCode::Unavailable, formatted("GET {} gave status {}", quote(path), *status));
}

Result<> try_port(const Probe& probe, const Launch& launch) {
  const std::int64_t number =
      probe.port ? *probe.port
                 : parse_integer(value_in(launch.environment, "PORT").value_or("")).value_or(0);
  if (number < 1 || number > UINT16_MAX) {
    return fail(ErrorCode::Invalid, "it names no port, and $PORT is not one");
  }
  const auto port = static_cast<std::uint16_t>(number);
  const Fd socket = TRY(connect_to_pod(port, launch));
  return probe.path.empty() ? Result<>() : get(socket.get(), probe.path, port);
}

/// The command ends with this process, however that ends.
Result<int> run_in_container(const Probe& probe, const Launch& launch) {
  std::vector<Fd> streams(3);
  for (const int fd : {0, 1, 2}) streams[fd].reset(::fcntl(fd, F_DUPFD_CLOEXEC, 3));
  const auto command = TRY(containers::EnteredCommand::start(
      launch.setup->private_dir, launch.setup->containers.list[0].name,
      {.arguments = probe.arguments, .text = probe.text}, std::move(streams)));
  for (;;) {
    pollfd watched{command.fd(), POLLIN, 0};
    ::poll(&watched, 1, -1);
    const auto end = command.end();
    if (!end) continue;
    (void)os::write_all(STDERR_FILENO, end->message);
    return end->exit_code;
  }
}

Result<int> check(const Probe& probe, const Launch& launch, const os::Cgroup& cgroup) {
  TRY(enter_pod(launch, cgroup, {}));
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!probe.is_command()) return try_port(probe, launch).transform([] { return 0; });
  if (launch.has_containers()) return run_in_container(probe, launch);
  const ExecFailure failure = exec_program(probe.arguments, launch.environment);
  (void)os::write_all(STDERR_FILENO, failure.message);
  return failure.exit_code;
}

}  // namespace

void run_check(const Probe& probe, const Launch& launch, const os::Cgroup& cgroup, int output) {
  ::prctl(PR_SET_NAME, "pod-probe");
  // A signal for all of the pod's processes is no fault of the pod's.
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  const Result<int> status = check(probe, launch, cgroup);
  if (!status) (void)os::write_all(STDERR_FILENO, status.error().message);
  ::_exit(status.value_or(ExecFailure{}.exit_code));
}

}  // namespace drover::runner::probes
