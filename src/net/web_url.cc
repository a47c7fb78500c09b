#include "net/web_url.h"

#include <algorithm>

#include "net/server.h"
#include "net/tcp.h"

namespace drover::net {

bool WebUrl::is_on_loopback() const {
  const std::string& host = address.host;
  const bool is_numeric = host.find_first_not_of("0123456789.") == std::string::npos ||
                          host.find(':') != std::string::npos;
  return host == "localhost" || (is_numeric && is_loopback(address));
}

Result<Stream> WebUrl::connect(Deadline deadline, const std::string& ca_file) const {
  const auto left = std::chrono::ceil<Duration>(deadline - Clock::now());
  Fd socket = TRY(connect_tcp(address, std::max<Duration>(left, 1ms)));
  if (is_secure) return secure(std::move(socket), address.host, deadline, ca_file);
  return Stream(std::move(socket));
}

Result<WebUrl> parse_web_url(std::string_view text) {
  const auto refusal = [] {
    return fail(ErrorCode::Invalid, "it is not a URL that can be called",
                "write it as https://host/path, percent-encoded and with no user name");
  };
  WebUrl url{.is_secure = text.starts_with("https://")};
  if ((!url.is_secure && !text.starts_with("http://")) ||
      !std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~' && c != '#'; })) {
    return refusal();
  }
  text.remove_prefix(text.find("//") + 2);
  url.authority = text.substr(0, text.find_first_of("/?"));
  url.target = text.substr(url.authority.size());
  if (!url.target.starts_with('/')) url.target.insert(0, "/");
  const bool has_port =
      !url.authority.ends_with(']') && url.authority.find(':') != std::string::npos;
  const auto address = parse_host_port(
      has_port ? url.authority : formatted("{}:{}", url.authority, url.is_secure ? 443 : 80));
  if (!address) return refusal();
  url.address = *address;
  return url;
}

}  // namespace drover::net
