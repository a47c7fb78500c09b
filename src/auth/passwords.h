#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>

#include "base/result.h"

namespace drover::auth {

/// Refuses a password that is too weak to be chosen.
Result<> check_new_password(std::string_view password, std::string_view user);

/// Argon2id. Only two are worked out at once, since each takes 64Mi; when too many wait, the next
/// is Unavailable. Thread-safe.
class Passwords {
 public:
  Result<std::string> hash(std::string_view password);

  /// An empty `stored` matches nothing, and takes as long as any other.
  Result<bool> verify(const std::string& stored, std::string_view password);

 private:
  Result<int> in_turn(const std::function<int()>& work);

  std::mutex mutex_;
  std::condition_variable finished_;
  int working_ = 0;
  int waiting_ = 0;
};

}  // namespace drover::auth
