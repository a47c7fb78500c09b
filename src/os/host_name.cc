#include "os/host_name.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

namespace drover::os {
namespace {

constexpr const char* system_hosts = "/etc/hosts";

/// Only system calls, so that the child of a program with threads may call it.
bool enter_namespaces(std::string_view name, const char* hosts_file) {
  // As a slave, it still sees what the machine mounts later, and the machine sees nothing of it.
  return ::unshare(CLONE_NEWUTS | CLONE_NEWNS) == 0 &&
         ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0 &&
         ::mount(hosts_file, system_hosts, nullptr, MS_BIND, nullptr) == 0 &&
         ::sethostname(name.data(), name.size()) == 0;
}

}  // namespace

Result<> take_host_name(const std::string& name, const std::string& hosts_file) {
  if (enter_namespaces(name, hosts_file.c_str())) return {};
  return fail_errno("cannot take the host name " + name);
}

bool can_take_host_name() {
  if (::geteuid() != 0) return false;
  const pid_t child = ::fork();
  if (child == 0) ::_exit(enter_namespaces("trial", system_hosts) ? 0 : 1);
  int status = 1;
  while (child > 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace drover::os
