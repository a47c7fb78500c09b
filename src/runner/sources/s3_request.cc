#include "runner/sources/s3_request.h"

#include <sodium/crypto_auth_hmacsha256.h>
#include <sodium/crypto_hash_sha256.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>

#include "base/text.h"

namespace drover::runner::sources {
namespace {

const unsigned char* bytes_of(const std::string& text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string sha256_in_hex(const std::string& text) {
  std::string digest(crypto_hash_sha256_BYTES, 0);
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()), bytes_of(text), text.size());
  return to_hex(digest);
}

std::string hmac(const std::string& key, const std::string& text) {
  std::string digest(crypto_auth_hmacsha256_BYTES, 0);
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes_of(key), key.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(text), text.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

/// The endpoint, and the bucket's own path there. Amazon's certificate covers no name with a dot.
std::pair<std::string, std::string> place_of(const protocol::Bucket& bucket) {
  if (!bucket.endpoint.empty()) return {bucket.endpoint, "/" + bucket.name};
  const std::string host = formatted("s3.{}.amazonaws.com", bucket.region);
  if (bucket.name.find('.') != std::string::npos) return {"https://" + host, "/" + bucket.name};
  return {formatted("https://{}.{}", bucket.name, host), ""};
}

/// Servers differ on whether a default port counts in a signature, so none is ever sent.
std::string host_of(std::string_view endpoint) {
  const std::string_view usual = endpoint.starts_with("https") ? ":443" : ":80";
  if (endpoint.ends_with(usual)) endpoint.remove_suffix(usual.size());
  return to_lower(endpoint.substr(endpoint.find("://") + 3));
}

std::optional<char> byte_in(std::string_view digits, int base) {
  const std::string text(digits);
  unsigned char value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return static_cast<char>(value);
}

std::optional<char> character_named(std::string_view entity) {
  if (entity == "amp") return '&';
  if (entity == "lt") return '<';
  if (entity == "gt") return '>';
  if (entity == "quot") return '"';
  if (entity == "apos") return '\'';
  if (entity.starts_with("#x")) return byte_in(entity.substr(2), 16);
  return entity.starts_with('#') ? byte_in(entity.substr(1), 10) : std::nullopt;
}

std::string form_decode(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' ? byte_in(text.substr(i + 1, 2), 16) : std::nullopt;
    plain += byte.value_or(text[i] == '+' ? ' ' : text[i]);
    if (byte) i += 2;
  }
  return plain;
}

/// What the next such element holds. `xml` is left after it.
std::optional<std::string_view> take_element(std::string_view& xml, std::string_view name) {
  const std::size_t start = xml.find(formatted("<{}>", name));
  const std::size_t end = xml.find(formatted("</{}>", name), start);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inner = xml.substr(0, end).substr(start + name.size() + 2);
  xml.remove_prefix(end);
  return inner;
}

}  // namespace

std::string uri_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += c;
    } else {
      encoded += formatted("%{:02X}", byte);
    }
  }
  return encoded;
}

S3Request s3_request(const protocol::Bucket& bucket, std::string_view key,
                     const std::map<std::string, std::string>& query, TimePoint time) {
  auto [endpoint, path] = place_of(bucket);
  if (!key.empty() || path.empty()) {
    for (const std::string_view part : split(key, '/')) path += formatted("/{}", uri_encode(part));
  }
  std::string pairs;
  for (const auto& [name, value] : query) {
    pairs += formatted("{}{}={}", pairs.empty() ? "" : "&", uri_encode(name), uri_encode(value));
  }
  const std::string host = host_of(endpoint);
  S3Request request{formatted("{}{}{}{}", endpoint, path, pairs.empty() ? "" : "?", pairs),
                    {"Host: " + host}};
  if (bucket.access_key.empty()) return request;

  std::string stamp = format_time(time).substr(0, std::size("2026-03-01T09:30:00") - 1) + 'Z';
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  const std::string scope = formatted("{}/{}/s3/aws4_request", stamp.substr(0, 8), bucket.region);
  constexpr std::string_view signed_headers = "host;x-amz-content-sha256;x-amz-date";
  const std::string no_body = sha256_in_hex("");
  const std::string canonical =
      formatted("GET\n{}\n{}\nhost:{}\nx-amz-content-sha256:{}\nx-amz-date:{}\n\n{}\n{}", path,
                pairs, host, no_body, stamp, signed_headers, no_body);
  std::string signing_key = "AWS4" + bucket.secret_key;
  for (const std::string_view part : split(scope, '/')) {
    signing_key = hmac(signing_key, std::string(part));
  }
  const std::string signature =
      to_hex(hmac(signing_key, formatted("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp, scope,
                                         sha256_in_hex(canonical))));
  request.headers.insert(
      request.headers.end(),
      {"x-amz-content-sha256: " + no_body, "x-amz-date: " + stamp,
       formatted("Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                 bucket.access_key, scope, signed_headers, signature)});
  return request;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  const std::string_view inner = take_element(xml, name).value_or("");
  std::string text;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const std::size_t end = inner[i] == '&' ? inner.find(';', i) : std::string_view::npos;
    const auto named = end == std::string_view::npos
                           ? std::nullopt
                           : character_named(inner.substr(i + 1, end - i - 1));
    text += named.value_or(inner[i]);
    if (named) i = end;
  }
  return text;
}

Result<S3Page> read_s3_page(std::string_view xml) {
  const auto unreadable = [] {
    return fail(ErrorCode::Unavailable, "the server's reply is not a list of a bucket",
                "check that s3.endpoint is that of the S3 API, and not of a web page");
  };
  if (xml.find("</ListBucketResult>") == std::string_view::npos) return unreadable();
  S3Page page;
  if (xml_text(xml, "IsTruncated") == "true") {
    page.next = xml_text(xml, "NextContinuationToken");
    if (page.next.empty()) return unreadable();
  }
  const bool is_encoded = xml_text(xml, "EncodingType") == "url";
  while (const auto entry = take_element(xml, "Contents")) {
    const std::string key = xml_text(*entry, "Key");
    const auto size = parse_integer(xml_text(*entry, "Size"));
    if (!size || *size < 0) return unreadable();
    page.objects.push_back({is_encoded ? form_decode(key) : key, *size});
  }
  return page;
}

std::optional<std::string> path_for_key(std::string_view key) {
  std::vector<std::string> parts;
  for (const std::string_view part : split(key, '/')) {
    if (part == "." || part == ".." || part.size() > NAME_MAX ||
        part.find('\0') != std::string_view::npos) {
      return std::nullopt;
    }
    if (!part.empty()) parts.emplace_back(part);
  }
  return join(parts, "/");
}

}  // namespace drover::runner::sources
