#pragma once

#include "net/client.h"

namespace drover::net {

/// An http or https URL that the server calls.
struct WebUrl {
  bool is_secure = false;
  std::string authority;  ///< As written, for the Host header.
  HostPort address;
  std::string target;

  /// Whether its host is `localhost` or a numeric loopback address. No name is looked up.
  [[nodiscard]] bool is_on_loopback() const;

  /// Over TLS for https. TlsContext::for_client says which authorities are trusted.
  [[nodiscard]] Result<Stream> connect(Deadline deadline, const std::string& ca_file = {}) const;
};

/// Refuses a user name, a fragment, and whatever is not percent-encoded. An error does not repeat
/// the URL, which may hold a password.
Result<WebUrl> parse_web_url(std::string_view text);

}  // namespace drover::net
