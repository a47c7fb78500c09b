#include "telemetry/page_fetch.h"

#include <array>

#include "base/quantity.h"
#include "base/text.h"
#include "base/time.h"
#include "net/message_reader.h"
#include "net/message_text.h"

namespace drover::telemetry {

Result<FetchedPage> fetch_page(net::Stream stream, const std::string& host,
                               const std::string& target, PageBounds bounds) {
  const net::Deadline deadline = net::Clock::now() + bounds.time;
  const auto too_slow = [&] {
    return fail(ErrorCode::Unavailable,
                "took longer than " + format_duration(std::chrono::ceil<Duration>(bounds.time)));
  };
  const auto too_large = [&] {
    return fail(ErrorCode::TooLarge,
                "is larger than " + format_bytes(Bytes{static_cast<std::int64_t>(bounds.size)}));
  };
  const auto broken = [&](const Error& error) {
    if (net::Clock::now() >= deadline) return too_slow();
    if (error.code != ErrorCode::Unavailable) {
      return fail(ErrorCode::Invalid, "is not served as well-formed HTTP");
    }
    return fail(ErrorCode::Unavailable, "was cut short");
  };

  const net::Fields headers{{"Host", host},
                            {"User-Agent", "drover"},
                            {"Accept", "text/plain; version=0.0.4, */*; q=0.1"},
                            {"Accept-Encoding", "identity"},
                            {"Connection", "close"}};
  const std::string request =
      net::request_line("GET", target) + net::header_lines(headers) + "\r\n";
  if (const Result<> sent = stream.send(request, deadline); !sent) return broken(sent.error());

  // Not by a ClientConnection, which would skip interim replies for as long as they come.
  net::MessageReader reader(stream);
  const Result<net::Head> head = reader.read_response(deadline);
  if (!head) return broken(head.error());
  FetchedPage page{.status = head->status};
  if (page.status != 200) return page;
  const std::string encoding = net::find_header(head->headers, "Content-Encoding").value_or("");
  if (!encoding.empty() && !net::is_same_in_any_case(encoding, "identity")) {
    return fail(ErrorCode::Unsupported,
                formatted("is compressed as {}, which was not asked for", quote(encoding)));
  }
  if (head->content_length.value_or(0) > bounds.size) return too_large();

  std::array<char, 65536> buffer;
  for (;;) {
    const Result<std::size_t> count = reader.read_body(buffer, deadline);
    if (!count) return broken(count.error());
    if (*count == 0) return page;
    if (page.text.size() + *count > bounds.size) return too_large();
    if (net::Clock::now() >= deadline) return too_slow();
    page.text.append(buffer.data(), *count);
  }
}

}  // namespace drover::telemetry
