#pragma once

// Time-based one-time codes as in RFC 6238, with HMAC-SHA1, six digits and steps of 30 seconds:
// what every authenticator app takes.

#include <optional>
#include <string>

#include "base/time.h"

namespace drover::auth {

inline constexpr std::size_t totp_seed_size = 20;
inline constexpr std::size_t totp_digits = 6;

std::int64_t totp_step_at(TimePoint moment);
std::string totp_code(std::string_view seed, std::int64_t step, std::size_t digits = totp_digits);

/// The step that `code` belongs to, if it is later than `used` and within one of the present.
std::optional<std::int64_t> match_totp(std::string_view seed, std::string_view code,
                                       TimePoint moment, std::int64_t used);

/// RFC 4648, without padding.
std::string to_base32(std::string_view bytes);

}  // namespace drover::auth
