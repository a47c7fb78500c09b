#include "notices/webhook.h"

#include "base/version.h"
#include "net/web_url.h"

namespace drover::notices {
namespace {

/// The reply's status. The configuration has checked the URL's form.
Result<int> post(const std::string& url, std::string_view json, Duration patience) {
  const net::WebUrl parsed = TRY(net::parse_web_url(url));
  const net::Deadline deadline = net::Clock::now() + patience;
  net::ClientConnection connection(TRY(parsed.connect(deadline)));
  const net::ClientRequest request{.method = "POST",
                                   .target = parsed.target,
                                   .headers = {{"Host", parsed.authority},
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
