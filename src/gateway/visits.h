#pragma once

#include <map>
#include <mutex>

#include "gateway/directory.h"

namespace drover::gateway {

/// The requests under way, so that they can be counted and cut. Thread-safe.
class Visits {
 public:
  struct Claim {
    ApplicationId application;
    Presented presented;
  };

  /// Keeps a request in view for as long as this lives.
  class Visit {
   public:
    Visit(Visits& visits, net::Exchange& exchange, std::shared_ptr<const Claim> claim);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit();

    /// How many were under way with this one, when it began.
    [[nodiscard]] std::size_t company() const { return company_; }

   private:
    Visits& visits_;
    std::uint64_t number_;
    std::size_t company_;
  };

  /// Cuts those that would not be let in now. False if none is under way.
  bool review(Directory& directory);

 private:
  std::mutex mutex_;
  std::map<std::uint64_t, std::pair<net::Exchange*, std::shared_ptr<const Claim>>> open_;
  std::uint64_t count_ = 0;
};

}  // namespace drover::gateway
