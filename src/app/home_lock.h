#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "base/fd.h"
#include "model/home.h"

namespace drover::app {

/// Creates the home and its directories, and refuses one that is not safe to use.
Result<> prepare_home(const Home& home);

/// Keeps every other server out of a home.
///
/// A file lock does that on one host. On a network file system locks may not cross hosts, so the
/// holder also renews a lease in the same file, and ends its process if it finds the lease taken.
class HomeLock {
 public:
  static Result<std::unique_ptr<HomeLock>> take(const Home& home);
  ~HomeLock();

  /// Whether a server holds the home, as far as this host's locks show.
  static bool is_held(const Home& home);

  /// Notes the URL of the server's TCP listener, for `drover tunnel`.
  Result<> announce(std::string listener);

  /// Call before writing. If the lease may have lapsed, as after a long pause, it is renewed first.
  Result<> confirm();

 private:
  HomeLock(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}
  Result<> write_lease(bool synced = true);
  Result<> renew();
  void keep_renewing();

  const std::string path_;
  const Fd file_;
  std::string id_;

  std::mutex mutex_;
  std::condition_variable released_;
  std::string listener_;
  std::int64_t renewals_ = 0;
  std::chrono::steady_clock::time_point renewed_at_;
  bool is_released_ = false;
  std::thread renewer_;
};

}  // namespace drover::app
