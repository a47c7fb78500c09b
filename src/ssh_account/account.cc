// A library that is preloaded into the sshd of one connection, in place of the node's accounts.
// That sshd already has the rights of the pod's owner, and Drover has checked who is calling. So
// there is one account, whatever name is asked for: it has no password, and its shell is the
// runner.
//
// It is linked against nothing, so that it fits any node's C library.

#include <pwd.h>
#include <shadow.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

/// As root, sshd wants a directory and an account that only its system service provides.
constexpr uid_t roots_disguise = 65533;

char* text(const char* constant) {
  return const_cast<char*>(constant);
}

char* path_in(const char* variable) {
  char* value = std::getenv(variable);
  return value != nullptr ? value : text("/");
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" {

uid_t getuid() noexcept {
  const auto uid = static_cast<uid_t>(::syscall(SYS_getuid));
  return uid == 0 ? roots_disguise : uid;
}

uid_t geteuid() noexcept {
  return getuid();
}

/// A terminal is the owner's already.
int chown(const char* /*path*/, uid_t /*owner*/, gid_t /*group*/) noexcept {
  return 0;
}

passwd* getpwuid(uid_t /*uid*/) {
  static passwd account;
  account = {text("drover"), text(""),        getuid(),        ::getgid(),
             text(""),       path_in("HOME"), path_in("SHELL")};
  return &account;
}

passwd* getpwnam(const char* /*name*/) {
  return getpwuid(0);
}

spwd* getspnam(const char* /*name*/) {
  static spwd never_expiring;
  never_expiring = {text("drover"), text(""), -1, -1, -1, -1, -1, -1, 0};
  return &never_expiring;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
