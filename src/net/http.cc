#include "net/http.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace drover::net {
namespace {

constexpr char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

}  // namespace

Result<std::string> percent_decode(std::string_view text, char plus_means) {
  std::string decoded;
  decoded.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at] == '+' ? plus_means : text[at];
      continue;
    }
    const char* digits = text.data() + at + 1;
    unsigned char byte = 0;
    if (text.size() - at < 3 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
      return fail(ErrorCode::Invalid, quote(text) + " has a % without two hexadecimal digits",
                  "write a % itself as %25");
    }
    if (byte == 0) return fail(ErrorCode::Invalid, quote(text) + " holds a NUL byte", "remove it");
    decoded += static_cast<char>(byte);
    at += 2;
  }
  return decoded;
}

bool is_same_in_any_case(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, lower, lower);
}

std::optional<std::string> find_header(const Fields& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (is_same_in_any_case(key, name)) return value;
  }
  return std::nullopt;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const bool plain = (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '-' ||
                       c == '.' || c == '_' || c == '~';
    if (plain) {
      encoded += c;
    } else {
      encoded += formatted("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string encode_query(const Fields& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (!query.empty()) query += '&';
    query += formatted("{}={}", percent_encode(name), percent_encode(value));
  }
  return query;
}

Result<Target> parse_target(std::string_view target) {
  if (!target.starts_with('/')) {
    return fail(ErrorCode::Invalid, quote(target) + " is not a path", "begin it with /");
  }
  const auto mark = target.find('?');
  Target parsed;
  for (const auto segment : split(target.substr(0, mark), '/')) {
    if (!segment.empty()) parsed.segments.push_back(TRY(percent_decode(segment, '+')));
  }
  if (mark == std::string_view::npos) return parsed;
  for (const auto parameter : split(target.substr(mark + 1), '&')) {
    if (parameter.empty()) continue;
    const auto equals = parameter.find('=');
    std::string name = TRY(percent_decode(parameter.substr(0, equals), ' '));
    std::string value;
    if (equals != std::string_view::npos) {
      value = TRY(percent_decode(parameter.substr(equals + 1), ' '));
    }
    parsed.query.emplace_back(std::move(name), std::move(value));
  }
  return parsed;
}

std::string HostPort::text() const {
  const bool bracketed = host.find(':') != std::string::npos;
  return bracketed ? formatted("[{}]:{}", host, port) : formatted("{}:{}", host, port);
}

Result<HostPort> parse_host_port(std::string_view text) {
  const auto colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto port =
      colon == std::string_view::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (host.empty() || host.find_first_of(bracketed ? "[]/@ " : "[]/@ :") != std::string::npos ||
      !port || *port < 0 || *port > UINT16_MAX) {
    return fail(ErrorCode::Invalid, quote(text) + " is not a host and a port",
                "write it as 127.0.0.1:7420 or [::1]:7420");
  }
  return HostPort{std::string(host), static_cast<std::uint16_t>(*port)};
}

}  // namespace drover::net
