#include "auth/totp.h"

#include <nettle/hmac.h>
#include <sodium.h>

#include <array>

namespace drover::auth {

std::int64_t totp_step_at(TimePoint moment) {
  return moment.time_since_epoch() / 30s;
}

std::string totp_code(std::string_view seed, std::int64_t step, std::size_t digits) {
  std::array<std::uint8_t, 8> counter{};
  for (std::size_t i = 0; i < counter.size(); ++i) {
    counter[i] = static_cast<std::uint8_t>(static_cast<std::uint64_t>(step) >> (56 - 8 * i));
  }
  hmac_sha1_ctx context{};
  std::array<std::uint8_t, SHA1_DIGEST_SIZE> mac{};
  hmac_sha1_set_key(&context, seed.size(), reinterpret_cast<const std::uint8_t*>(seed.data()));
  hmac_sha1_update(&context, counter.size(), counter.data());
  hmac_sha1_digest(&context, mac.size(), mac.data());

  const std::size_t offset = mac.back() & 0xFU;
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < 4; ++i) number = (number << 8U) | mac[offset + i];
  const std::string all = formatted("{:010}", number & 0x7FFF'FFFFU);
  return all.substr(all.size() - digits);
}

std::optional<std::int64_t> match_totp(std::string_view seed, std::string_view code,
                                       TimePoint moment, std::int64_t used) {
  if (code.size() != totp_digits) return std::nullopt;
  const std::int64_t present = totp_step_at(moment);
  for (std::int64_t step = present + 1; step >= present - 1 && step > used; --step) {
    if (sodium_memcmp(totp_code(seed, step).data(), code.data(), totp_digits) == 0) return step;
  }
  return std::nullopt;
}

std::string to_base32(std::string_view bytes) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  std::string text;
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const char byte : bytes) {
    bits = (bits << 8U) | static_cast<std::uint8_t>(byte);
    for (count += 8; count >= 5; count -= 5) text += alphabet[(bits >> (count - 5)) & 31U];
  }
  if (count > 0) text += alphabet[(bits << (5 - count)) & 31U];
  return text;
}

}  // namespace drover::auth
