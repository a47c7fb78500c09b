#include "net/client.h"

#include <algorithm>
#include <array>

#include "net/message_text.h"

namespace drover::net {

Result<Stream> secure(Fd socket, const std::string& host, Deadline deadline,
                      const std::string& ca_file, const StopSignal* stop) {
  const TlsContext context = TRY(TlsContext::for_client(ca_file));
  Stream stream(std::move(socket), stop);
  TRY(stream.connect_tls(context, host, deadline));
  return stream;
}

Result<bool> ClientConnection::send(const ClientRequest& request, Deadline deadline) {
  bool cut_short = false;
  const auto put = [&](std::string_view bytes) -> Result<> {
    cut_short = cut_short || !stream_.send_unless_answered(bytes, deadline).value_or(false);
    if (cut_short) return fail(ErrorCode::Unavailable, "the server takes no more");
    return {};
  };
  std::string message =
      request_line(request.method, request.target) + header_lines(request.headers);
  if (request.streamed == nullptr) {
    if (request.method != "GET") message += framing_line(request.body.size());
    message += "\r\n";
    message += request.body;
    return put(message).has_value();
  }

  const auto length = request.streamed->length;
  if (!put(message + framing_line(length) + "\r\n")) return false;
  const Result<> produced = request.streamed->produce([&](std::string_view bytes) {
    return length || bytes.empty() ? put(bytes) : put(chunk(bytes));
  });
  if (cut_short) return false;
  TRY(produced);
  return length || put(chunk({}));
}

Result<Head> ClientConnection::request(const ClientRequest& request, Deadline deadline) {
  keep_alive_ = false;
  const bool whole = TRY(send(request, request.streamed == nullptr ? deadline : never));
  Result<Head> head;
  do {
    head = reader_.read_response(deadline);
  } while (head && head->status < 200);
  lost_ = !head && head.error().code == ErrorCode::Unavailable;
  keep_alive_ = whole && head && head->keep_alive;
  return head;
}

Result<> ClientConnection::read_body(const BodySink& sink, Deadline deadline,
                                     std::optional<Duration> silence) {
  std::array<char, 65536> buffer;
  for (;;) {
    const auto count =
        reader_.read_body(buffer, silence ? std::min(deadline, Clock::now() + *silence) : deadline);
    lost_ = !count && count.error().code == ErrorCode::Unavailable;
    if (TRY(count) == 0) return {};
    TRY(sink({buffer.data(), *count}));
  }
}

bool ClientConnection::is_reusable() const {
  return keep_alive_ && reader_.at_end() && !stream_.peer_has_closed();
}

}  // namespace drover::net
