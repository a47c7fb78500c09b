#pragma once

// HTTP's vocabulary, shared by the server and the client.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace drover::net {

/// Headers, or the parameters of a query, in order.
using Fields = std::vector<std::pair<std::string, std::string>>;

bool is_same_in_any_case(std::string_view one, std::string_view other);

/// The first header of that name, in any letter case.
std::optional<std::string> find_header(const Fields& headers, std::string_view name);

/// Fills the buffer with a body's next bytes and returns how many; 0 at its end.
using BodySource = std::function<Result<std::size_t>(std::span<char> buffer)>;

/// Escapes all but letters, digits and "-._~", for a path's segment or a query's value.
std::string percent_encode(std::string_view text);

Result<std::string> percent_decode(std::string_view text, char plus_means = '+');

/// "a=1&b=2", encoded.
std::string encode_query(const Fields& parameters);

/// A request's target, decoded. It is split before it is decoded, so %2F stays in its segment.
struct Target {
  std::vector<std::string> segments;
  Fields query;
};
Result<Target> parse_target(std::string_view target);

struct HostPort {
  std::string host;
  std::uint16_t port = 0;

  bool operator==(const HostPort&) const = default;

  /// "127.0.0.1:7420" or "[::1]:7420".
  [[nodiscard]] std::string text() const;
};
Result<HostPort> parse_host_port(std::string_view text);

}  // namespace drover::net
