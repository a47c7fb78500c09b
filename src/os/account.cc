#include "os/account.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"

namespace drover::os {
namespace {

constexpr std::size_t entry_buffer_size = 64U << 10U;

Account account_from(const passwd& entry) {
  Account account{entry.pw_name, entry.pw_dir, entry.pw_shell, {entry.pw_uid, entry.pw_gid}};
  auto& groups = account.identity.groups;
  int count = 32;
  do {
    groups.resize(static_cast<std::size_t>(count));
  } while (::getgrouplist(entry.pw_name, entry.pw_gid, groups.data(), &count) < 0 &&
           count > std::ssize(groups));
  groups.resize(static_cast<std::size_t>(count));
  return account;
}

Result<Account> look_up(std::uint32_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(entry_buffer_size, 0);
  const int error = ::getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  if (found != nullptr) return account_from(entry);
  // Where it could not open its files, the C library may just say that there is no such account.
  if (!Fd(::open("/", O_PATH | O_CLOEXEC))) return fail_errno("cannot look up an account");
  if (uid == ::geteuid()) return Account{std::to_string(uid), "/", "/bin/sh", {uid, ::getegid()}};
  if (error != 0) {
    return fail(ErrorCode::Unavailable,
                fail_errno("cannot look up an account", error).value().message);
  }
  return fail(ErrorCode::Forbidden, formatted("uid {} has no account on this machine", uid),
              "ask an administrator to create one");
}

}  // namespace

Result<Account> Accounts::of_uid(std::uint32_t uid) {
  const auto moment = std::chrono::steady_clock::now();
  {
    const std::scoped_lock lock(mutex_);
    const auto entry = known_.find(uid);
    if (entry != known_.end() && moment < entry->second.expiry) return entry->second.account;
  }
  Account account = TRY(look_up(uid));
  const std::scoped_lock lock(mutex_);
  known_[uid] = {account, moment + 5s};
  return account;
}

Result<Account> Accounts::named(const std::string& name) {
  passwd entry{};
  passwd* found = nullptr;
  std::string buffer(entry_buffer_size, 0);
  ::getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found != nullptr && name == entry.pw_name) return of_uid(entry.pw_uid);
  return fail(ErrorCode::NotFound, formatted("there is no account {} on this machine", quote(name)),
              "give a Unix account's name");
}

}  // namespace drover::os
