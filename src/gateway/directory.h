#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "auth/auth.h"
#include "gateway/application.h"
#include "gateway/headers.h"
#include "gateway/parts.h"
#include "net/upstreams.h"

namespace drover::gateway {

/// Knows the applications that are in use and who has been let into each, so that a request costs
/// no query. It trusts what it knows for a second, or until `forget`. Thread-safe.
class Directory {
 public:
  class Entry {
   public:
    Application application;
    std::shared_ptr<net::IdleUpstreams> idle;
    std::shared_ptr<serving::Balancer> balancer;  ///< Of a service that has not ended.

   private:
    friend class Directory;
    std::uint64_t generation_ = 0;
    net::Deadline read_at_;
    std::mutex mutex_;
    std::map<std::string, auth::Caller, std::less<>> admitted_;  ///< By token or cookie.
  };

  explicit Directory(const Parts& parts) : parts_(parts) {}

  Result<std::shared_ptr<Entry>> find(const ApplicationId& id);
  Result<std::shared_ptr<Entry>> read_afresh(const ApplicationId& id);

  /// Who is let in: at a public application, a caller with no name.
  Result<auth::Caller> admit(Entry& entry, const Presented& presented);
  Result<auth::Caller> admit(const Application& application, const auth::Credentials& credentials);

  void forget() { ++generation_; }
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  /// Drops what has not been used lately. False if nothing is left.
  bool tidy();

 private:
  Result<auth::Caller> admit_by(Entry& entry, const std::string& secret, bool is_cookie);

  const Parts& parts_;
  std::atomic<std::uint64_t> generation_ = 1;
  std::mutex mutex_;
  std::map<ApplicationId, std::shared_ptr<Entry>> entries_;
};

}  // namespace drover::gateway
