#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/random.h"
#include "base/text.h"
#include "store/changes.h"

namespace drover::auth {

/// Grants that are each given back once, for a random secret. A Grant has a `user` and an
/// `expires_at`. They end with the server. Thread-safe.
template <class Grant>
class OneTimeSecrets {
 public:
  /// Gives its secret. A user who has many unused ones loses the oldest.
  std::string issue(Grant grant, TimePoint at) {
    std::string secret = to_hex(random_bytes(24));
    const std::scoped_lock lock(mutex_);
    std::erase_if(by_digest_, [&](const auto& entry) { return entry.second.expires_at <= at; });
    std::size_t count = 0;
    auto oldest = by_digest_.end();
    for (auto entry = by_digest_.begin(); entry != by_digest_.end(); ++entry) {
      if (entry->second.user != grant.user) continue;
      if (count++ == 0 || entry->second.expires_at < oldest->second.expires_at) oldest = entry;
    }
    if (count >= most_for_one_user) by_digest_.erase(oldest);
    by_digest_[store::digest(secret)] = std::move(grant);
    return secret;
  }

  std::optional<Grant> redeem(std::string_view secret, TimePoint at) {
    const std::scoped_lock lock(mutex_);
    auto taken = by_digest_.extract(store::digest(secret));
    if (!taken || taken.mapped().expires_at <= at) return std::nullopt;
    return std::move(taken.mapped());
  }

 private:
  static constexpr std::size_t most_for_one_user = 100;

  std::mutex mutex_;
  std::map<std::string, Grant> by_digest_;
};

}  // namespace drover::auth
