#include "os/identity.h"

#include <grp.h>
#include <unistd.h>

namespace drover::os {

Result<> become(const Identity& identity) {
  if (identity.uid == ::geteuid()) return {};
  // The kernel takes these to mean "leave it as it is".
  if (identity.uid == UINT32_MAX || identity.gid == UINT32_MAX) {
    return fail(ErrorCode::Forbidden, "nothing can run without a Unix account");
  }
  if (::setgroups(identity.groups.size(), identity.groups.data()) != 0 ||
      ::setresgid(identity.gid, identity.gid, identity.gid) != 0 ||
      ::setresuid(identity.uid, identity.uid, identity.uid) != 0) {
    return fail_errno(formatted("cannot become user {}", identity.uid));
  }
  return {};
}

}  // namespace drover::os
