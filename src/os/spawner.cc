#include "os/spawner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <bit>
#include <csignal>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process_tree.h"

namespace drover {
DROVER_RECORD(Error, (), code, message, hint, field, file, line)
}  // namespace drover

namespace drover::os {
namespace {

/// Descriptors from here up are clear of those that a launched program is given.
constexpr int high_descriptor = 32;

struct Order {
  Identity identity;
  std::int64_t errand = 0;
};
DROVER_RECORD(Order, (), identity, errand)

Result<std::array<Fd, 2>> socket_pair(int type) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket");
  }
  return std::array{Fd(ends[0]), Fd(ends[1])};
}

/// An answer is two parcels: the error if any, then the result.
void answer(int socket, const Result<Parcel>& result) {
  if (send_parcel(socket, {result ? "" : to_json(result.error())}) && result) {
    (void)send_parcel(socket, *result);
  }
}

Result<Parcel> receive_answer(int socket) {
  const Parcel error = TRY(receive_parcel(socket));
  if (!error.bytes.empty()) return fail(TRY(from_own_json<Error>(error.bytes)));
  return receive_parcel(socket);
}

Result<Parcel> obey(int socket) {
  const Order order = TRY(from_own_json<Order>(TRY(receive_parcel(socket)).bytes));
  TRY(become(order.identity));
  return std::bit_cast<Spawner::Errand>(order.errand)(TRY(receive_parcel(socket)));
}

[[noreturn]] void serve(int socket) {
  ::setsid();
  ::prctl(PR_SET_NAME, "drover-spawner");
  close_all_but({socket});
  const int null = ::open("/dev/null", O_RDWR);
  for (const int fd : {0, 1, 2}) ::dup2(null, fd);
  if (null > 2) ::close(null);
  if (::chdir("/") != 0) ::_exit(1);
  reset_signals();
  std::signal(SIGCHLD, SIG_IGN);
  for (;;) {
    auto request = receive_parcel(socket);
    if (!request && request.error().code == ErrorCode::NotFound) ::_exit(0);
    if (!request || request->files.empty()) continue;
    const pid_t child = ::fork();
    if (child < 0) answer(request->files[0].get(), fail_errno("cannot start a process"));
    if (child != 0) continue;
    ::close(socket);
    const int own = ::fcntl(request->files[0].get(), F_DUPFD_CLOEXEC, high_descriptor);
    request->files.clear();
    answer(own, obey(own));
    ::_exit(0);
  }
}

Result<Parcel> exec_errand(const Parcel& request) {
  std::vector<Fd> files;
  files.reserve(request.files.size());
  for (const Fd& file : request.files) {
    files.emplace_back(::fcntl(file.get(), F_DUPFD_CLOEXEC, high_descriptor));
  }
  for (std::size_t i = 1; i < files.size(); ++i) ::dup2(files[i].get(), static_cast<int>(i) + 2);
  auto arguments = TRY(from_own_json<std::vector<std::string>>(request.bytes));
  std::vector<char*> vector;
  vector.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) vector.push_back(argument.data());
  vector.push_back(nullptr);
  ::setsid();
  reset_signals();
  // For the tools that it runs, and NVML. Nothing else of the server's is its business.
  std::vector<char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = to_lower(split(*entry, '=')[0]);
    // Root's runners serve other accounts, which must not learn a proxy's password.
    const bool is_secret = ::geteuid() == 0 && name.ends_with("_proxy") &&
                           std::string_view(*entry).find('@') != std::string_view::npos;
    if (!is_secret &&
        is_among(name, "path ld_library_path http_proxy https_proxy no_proxy docker_host")) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  ::fexecve(files[0].get(), vector.data(), variables.data());
  return fail_errno("cannot run " + arguments[0]);
}

}  // namespace

Result<Spawner> Spawner::start() {
  auto ends = TRY(socket_pair(SOCK_SEQPACKET));
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) serve(ends[1].get());
  return Spawner(std::move(ends[0]));
}

Result<Fd> Spawner::begin(const Identity& identity, Errand errand, const Parcel& request,
                          Duration patience) const {
  auto ends = TRY(socket_pair(SOCK_STREAM));
  const timeval limit{patience / 1s, 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(ends[0].get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
  if (auto sent = send_parcel(socket_.get(), Parcel::of(std::move(ends[1]))); !sent) {
    sent.error().message += "; if the drover-spawner process has gone, restart the server";
    return fail(sent.error());
  }
  TRY(send_parcel(ends[0].get(), {to_json(Order{identity, std::bit_cast<std::int64_t>(errand)})}));
  // A child that could not become the owner has gone, and its answer says why.
  (void)send_parcel(ends[0].get(), request);
  return std::move(ends[0]);
}

Result<Parcel> Spawner::run_as(const Identity& identity, Errand errand, const Parcel& request,
                               Duration patience) const {
  const Fd socket = TRY(begin(identity, errand, request, patience));
  char first = 0;
  if (TEMP_FAILURE_RETRY(::recv(socket.get(), &first, 1, MSG_PEEK)) <= 0) {
    return fail(ErrorCode::Unavailable, "a helper process ended or took too long to answer",
                "try again, and check that the file system responds");
  }
  return receive_answer(socket.get());
}

Result<> Spawner::launch(const std::vector<std::string>& arguments, std::vector<Fd> files) const {
  const Fd socket =
      TRY(begin({::geteuid()}, exec_errand, {to_json(arguments), std::move(files)}, 30s));
  char first = 0;
  // The socket closes without an answer when the program starts.
  if (TEMP_FAILURE_RETRY(::recv(socket.get(), &first, 1, MSG_PEEK)) == 0) return {};
  TRY(receive_answer(socket.get()));
  return {};
}

}  // namespace drover::os
