#pragma once

#include <memory>

#include "net/http.h"
#include "net/stream.h"

namespace drover::net {

/// The first line and the headers of a request or a response.
struct Head {
  std::string method;
  std::string target;
  int status = 0;
  Fields headers;
  std::optional<std::uint64_t> content_length;
  bool is_http_1_0 = false;
  bool keep_alive = false;
  bool upgrade = false;
};

inline constexpr std::uint32_t largest_head = 64 * 1024;

/// Reads one HTTP message after another from a stream. What is not HTTP is Invalid, a head over
/// `largest_head` is TooLarge, and a stream that fails or ends midway is Unavailable.
class MessageReader {
 public:
  explicit MessageReader(Stream& stream);
  ~MessageReader();

  /// Waits for the first byte of the next message; false if the peer has finished instead.
  Result<bool> await_message(Deadline deadline);

  Result<Head> read_request(Deadline deadline);
  Result<Head> read_response(Deadline deadline);

  /// It has no body, whatever its headers say.
  Result<Head> read_response_to_head(Deadline deadline);

  /// The next bytes of the body, without any chunk framing; 0 at its end.
  Result<std::size_t> read_body(std::span<char> buffer, Deadline deadline);

  /// The same without blocking: all of the body that has arrived and fits.
  Result<Step> read_body_some(std::span<char> buffer);

  /// What has been taken from the stream and not yet parsed, until the next call.
  [[nodiscard]] std::string_view unread() const;

  /// Whether the latest message has been read to its end.
  [[nodiscard]] bool at_end() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::net
