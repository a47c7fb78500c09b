#include "os/sshd.h"

#include <sys/stat.h>

#include "base/text.h"
#include "os/file.h"

namespace drover::os {
namespace {

bool is_program(const std::string& path) {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

Result<std::string> find_sshd(const std::string& given) {
  if (!given.empty()) {
    if (is_program(given)) return given;
    return fail(ErrorCode::Unavailable,
                formatted("ssh.sshd: {} is no program that can be run on the node", quote(given)),
                "an administrator can correct that key, or leave it out");
  }
  for (const char* path : {"/usr/sbin/sshd", "/usr/bin/sshd", "/usr/local/sbin/sshd"}) {
    if (is_program(path)) return path;
  }
  return fail(ErrorCode::Unavailable, "the node has no sshd, which is OpenSSH's server",
              "an administrator can install openssh-server, whose service need not run, or give "
              "its path as ssh.sshd");
}

std::string settings_for_parts_of(const std::string& sshd) {
  std::string lines;
  if (sshd.starts_with("/usr/") || sshd.find_first_of("\"\\\n") != std::string::npos) return lines;
  for (const std::string_view part : {"session", "auth"}) {
    for (const std::string_view place : {".", "../lib/openssh", "../libexec"}) {
      const std::string path = formatted("{}/{}/sshd-{}", parent_of(sshd), place, part);
      if (is_program(path)) lines += formatted("Sshd{}Path \"{}\"\n", part, path);
    }
  }
  return lines;
}

}  // namespace drover::os
