#pragma once

#include <boost/describe/enum.hpp>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

#include "base/format.h"

namespace drover {

/// The kinds of failure. The API reports the name, with the HTTP status that fits it.
BOOST_DEFINE_ENUM_CLASS(ErrorCode, Invalid, Unauthenticated, Forbidden, NotFound, Conflict,
                        WrongMethod, TooLarge, Unsupported, NoSpace, Unavailable, TooManyRequests,
                        Internal)

/// What went wrong, where, and what to do about it.
struct Error {
  ErrorCode code = ErrorCode::Invalid;
  std::string message;
  std::string hint;
  std::string field;  ///< The spec or configuration key at fault, such as "resources.memory".
  std::string file;
  int line = 0;  ///< From 1; 0 if unknown.
};

/// "file:line: message", and the hint on a line of its own.
std::string describe(const Error& error);

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

Failure fail(Error error);
Failure fail(ErrorCode code, std::string message, std::string hint = {});

/// A refusal of the value of one key. The message is shown after the key's name.
Failure fail_field(std::string_view field, std::string_view message, std::string hint = {},
                   ErrorCode code = ErrorCode::Invalid);

/// "`doing`: the system's words for errno", with the code that fits.
Failure fail_errno(std::string_view doing);
Failure fail_errno(std::string_view doing, int number);

namespace detail {
template <class T>
T take(Result<T>&& result) {
  return std::move(*result);
}
inline void take(Result<>&& /*result*/) {}
}  // namespace detail

}  // namespace drover

/// The value of a Result; on an error, returns it from the enclosing function.
#define TRY(...) DROVER_TRY_AS(DROVER_JOIN(tried_, __COUNTER__), __VA_ARGS__)
#define DROVER_JOIN(a, b) DROVER_JOIN_TOKENS(a, b)
#define DROVER_JOIN_TOKENS(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared, so it cannot be in parentheses.
#define DROVER_TRY_AS(name, ...)                               \
  ({                                                           \
    auto name = (__VA_ARGS__);                                 \
    if (!name) return ::drover::fail(std::move(name.error())); \
    ::drover::detail::take(std::move(name));                   \
  })
// NOLINTEND(bugprone-macro-parentheses)
