#include "auth/passwords.h"

#include <sodium.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <set>

#include "base/text.h"

namespace drover::auth {
namespace {

constexpr int most_working = 2;
constexpr int most_waiting = 32;
constexpr std::int64_t shortest_password = 12;
constexpr std::size_t longest_password = 1024;

/// NFKC, since keyboards differ in how they encode an accent or a wide letter. What is not UTF-8
/// stays as it is.
std::string normalized(std::string_view typed) {
  utf8proc_uint8_t* made = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(typed.data()), std::ssize(typed), &made,
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags.
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owned(made, &std::free);
  if (size < 0) return std::string(typed);
  return {reinterpret_cast<const char*>(made), static_cast<std::size_t>(size)};
}

}  // namespace

Result<> check_new_password(std::string_view password, std::string_view user) {
  const std::string plain = normalized(password);
  const auto begins_character = [](char c) { return (static_cast<unsigned>(c) & 0xC0U) != 0x80U; };
  if (std::ranges::count_if(plain, begins_character) < shortest_password) {
    return fail_field("password", formatted("it has fewer than {} characters", shortest_password),
                      "a few unrelated words make a good one");
  }
  if (plain.size() > longest_password) {
    return fail_field("password", formatted("it has more than {} bytes", longest_password),
                      "shorten it");
  }
  if (to_lower(plain) == to_lower(user) || std::set<char>(plain.begin(), plain.end()).size() < 4) {
    return fail_field("password", "it is too easy to guess",
                      "a few unrelated words make a good one");
  }
  return {};
}

Result<int> Passwords::in_turn(const std::function<int()>& work) {
  std::unique_lock lock(mutex_);
  if (waiting_ >= most_waiting) {
    return fail(ErrorCode::Unavailable, "the server is busy checking passwords",
                "try again in a few seconds");
  }
  ++waiting_;
  finished_.wait(lock, [&] { return working_ < most_working; });
  --waiting_;
  ++working_;
  lock.unlock();
  const int status = work();
  lock.lock();
  --working_;
  finished_.notify_one();
  return status;
}

Result<std::string> Passwords::hash(std::string_view password) {
  const std::string plain = normalized(password);
  std::array<char, crypto_pwhash_argon2id_STRBYTES> text{};
  const int status = TRY(in_turn([&] {
    return crypto_pwhash_argon2id_str(text.data(), plain.data(), plain.size(),
                                      crypto_pwhash_argon2id_OPSLIMIT_INTERACTIVE,
                                      crypto_pwhash_argon2id_MEMLIMIT_INTERACTIVE);
  }));
  if (status == 0) return std::string(text.data());
  return fail(ErrorCode::Unavailable, "the server is short of memory", "try again later");
}

Result<bool> Passwords::verify(const std::string& stored, std::string_view password) {
  if (stored.empty()) {
    TRY(hash(password));
    return false;
  }
  const std::string plain = normalized(password);
  const int status = TRY(in_turn([&] {
    return crypto_pwhash_argon2id_str_verify(stored.c_str(), plain.data(), plain.size());
  }));
  return status == 0;
}

}  // namespace drover::auth
