#include "notices/webhook.h"

#include "base/version.h"
#include "net/client.h"
#include "net/tcp.h"

namespace drover::notices {
namespace {

/// The reply's status. The configuration has checked the URL's form.
Result<int> post(const std::string& url, std::string_view json, Duration patience) {
  const bool is_secure = url.starts_with("https://");
  const std::string rest = url.substr(url.find("//") + 2);
  const std::string authority = rest.substr(0, rest.find('/'));
  const bool has_port = !authority.ends_with(']') && authority.find(':') != std::string::npos;
  const net::HostPort address = TRY(net::parse_host_port(
      has_port ? authority : formatted("{}:{}", authority, is_secure ? 443 : 80)));

  const net::Deadline deadline = net::Clock::now() + patience;
  Fd socket = TRY(net::connect_tcp(address, patience));
  Result<net::Stream> stream = is_secure ? net::secure(std::move(socket), address.host, deadline)
                                         : Result<net::Stream>(net::Stream(std::move(socket)));
  if (!stream) return fail(stream.error());
  net::ClientConnection connection(std::move(*stream));
  const net::ClientRequest request{
      .method = "POST",
      .target = rest == authority ? "/" : rest.substr(authority.size()),
      .headers = {{"Host", authority},
                  {"User-Agent", formatted("Drover/{}", version())},
                  {"Content-Type", "application/json"},
                  {"Connection", "close"}},
      .body = json};
  return TRY(connection.request(request, deadline)).status;
}

}  // namespace

Result<> post_to_webhook(const std::string& url, std::string_view json, Duration patience) {
  const Result<int> status = post(url, json, patience);
  if (!status) {
    return fail(ErrorCode::Unavailable, "the webhook gave no answer", status.error().message);
  }
  if (*status / 100 == 2) return {};
  return fail(ErrorCode::Unavailable, formatted("the webhook answered with status {}", *status),
              "check notices.webhook");
}

}  // namespace drover::notices
