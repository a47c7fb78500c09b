#include "api/passes.h"

#include "base/random.h"
#include "base/text.h"

namespace drover::api {
namespace {

constexpr std::size_t most_for_one_user = 100;

}  // namespace

std::string Passes::issue(Pass pass, TimePoint at) {
  std::string secret = to_hex(random_bytes(24));
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_digest_, [&](const auto& entry) { return entry.second.expires_at <= at; });
  std::size_t count = 0;
  auto oldest = by_digest_.end();
  for (auto entry = by_digest_.begin(); entry != by_digest_.end(); ++entry) {
    if (entry->second.user != pass.user) continue;
    if (count++ == 0 || entry->second.expires_at < oldest->second.expires_at) oldest = entry;
  }
  if (count >= most_for_one_user) by_digest_.erase(oldest);
  by_digest_[store::digest(secret)] = std::move(pass);
  return secret;
}

std::optional<Pass> Passes::redeem(std::string_view secret, TimePoint at) {
  const std::scoped_lock lock(mutex_);
  auto taken = by_digest_.extract(store::digest(secret));
  if (!taken || taken.mapped().expires_at <= at) return std::nullopt;
  return std::move(taken.mapped());
}

}  // namespace drover::api
