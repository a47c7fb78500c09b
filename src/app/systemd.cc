#include "app/systemd.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "os/cgroup_layout.h"
#include "os/file.h"

namespace drover::app {
namespace {

/// A scope is made for a command. This one's command writes our process id into the scope's cgroup.
Result<> join_scope_beside(const std::filesystem::path& service) {
  const std::filesystem::path slice = service.parent_path();
  const std::string scope = formatted("drover-workloads-{}.scope", to_hex(random_bytes(4)));
  std::vector<std::string> words{
      "systemd-run", "--scope", "--quiet", "--collect", "--unit=" + scope,
      "--slice=" + slice.filename().string(), "--description=Drover's workloads",
      "--property=Delegate=yes", "--property=TasksMax=infinity",
      // At a shutdown the server then stops first, and starts no more.
      "--property=Before=" + service.filename().string(), "tee", slice / scope / "cgroup.procs"};
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);

  os::Pipe input = TRY(os::make_pipe());
  TRY(os::write_all(input.write.get(), std::to_string(::getpid())));
  input.write.reset();
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::dup2(input.read.get(), STDIN_FILENO);
    ::dup2(::open("/dev/null", O_WRONLY), STDOUT_FILENO);
    ::execvp(pointers[0], pointers.data());
    ::_exit(127);
  }
  int status = -1;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (status == 0) return {};
  return fail(ErrorCode::Unavailable, "systemd-run made no scope for workloads");
}

}  // namespace

SystemdService::SystemdService() {
  if (const char* path = std::getenv("NOTIFY_SOCKET")) notify_socket_ = path;
  ::unsetenv("NOTIFY_SOCKET");
}

void SystemdService::enter_workloads_scope() {
  if (notify_socket_.empty() || ::geteuid() != 0) return;
  const os::OwnCgroups own = os::find_own_cgroups();
  if (!own.v1.empty() || !own.v2.ends_with(".service")) return;
  if (const Result<> joined = join_scope_beside(own.v2); !joined) {
    log_warning(joined.error().message + ", so this service cannot restart while they run");
    return;
  }
  left_cgroup_ = own.v2;
}

void SystemdService::leave_workloads_scope() {
  if (left_cgroup_.empty()) return;
  const Result<> left = os::write_setting(std::exchange(left_cgroup_, "") + "/cgroup.procs", "0");
  if (!left) log_warning(left.error().message);
}

void SystemdService::report_ready() const {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (notify_socket_.empty() || notify_socket_.size() >= sizeof address.sun_path) return;
  notify_socket_.copy(address.sun_path, notify_socket_.size());
  if (notify_socket_.starts_with('@')) address.sun_path[0] = 0;
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + notify_socket_.size());
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  constexpr std::string_view message = "READY=1";
  if (::sendto(socket.get(), message.data(), message.size(), MSG_NOSIGNAL,
               reinterpret_cast<const sockaddr*>(&address), size) < 0) {
    log_warning(fail_errno("cannot tell systemd that the server is ready").value().message);
  }
}

}  // namespace drover::app
