#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/time.h"
#include "os/identity.h"

namespace drover::os {

struct Account {
  std::string name;
  std::string home;
  std::string shell;
  Identity identity;
};

/// Looks up Unix accounts, and remembers each for a few seconds since the directory may be
/// remote. Thread-safe.
class Accounts {
 public:
  /// This process's own uid always has an account, even where the system lists none.
  Result<Account> of_uid(std::uint32_t uid);
  Result<Account> named(const std::string& name);

 private:
  struct Entry {
    Account account;
    std::chrono::steady_clock::time_point expiry;
  };
  std::mutex mutex_;
  std::map<std::uint32_t, Entry> known_;
};

}  // namespace drover::os
