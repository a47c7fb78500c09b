#include "client/ssh/multiplexer.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "base/text.h"
#include "os/file.h"

namespace drover::client::ssh {
namespace {

// A frame's payload is a stream's id, a space, and the rest.
constexpr char open_frame = 'o';
constexpr char data_frame = 'd';
constexpr char end_frame = 'e';     ///< No more data follows.
constexpr char credit_frame = 'c';  ///< That many more bytes may be sent.
constexpr char deaf_frame = 'x';    ///< Nobody reads this stream any more.

constexpr std::int64_t window = 2 << 20;
constexpr std::size_t piece = 64U << 10U;

/// Writes what `descriptor` takes now, and removes that from `bytes`. Nothing if it never will.
std::optional<std::int64_t> write_some(int descriptor, std::string& bytes) {
  if (bytes.empty()) return 0;
  const auto count = ::write(descriptor, bytes.data(), bytes.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) return std::nullopt;
  if (count < 0) return 0;
  bytes.erase(0, static_cast<std::size_t>(count));
  return count;
}

/// Leaves out a descriptor of which nothing is awaited, since poll() would report its hang-up.
pollfd awaiting(int descriptor, bool input, bool room) {
  return {input || room ? descriptor : -1,
          static_cast<short>((input ? POLLIN : 0) | (room ? POLLOUT : 0))};
}

}  // namespace

Multiplexer::Multiplexer(int input, int output, Acceptor acceptor)
    : input_(input), output_(output), acceptor_(std::move(acceptor)) {
  os::set_nonblocking(input_);
  os::set_nonblocking(output_);
}

void Multiplexer::post(char kind, std::int64_t id, std::string_view bytes) {
  outbox_ += encode_frame(kind, formatted("{} ", id).append(bytes));
}

void Multiplexer::open(Fd socket, std::string_view request) {
  os::set_nonblocking(socket.get());
  streams_[++last_id_] = {.socket = std::move(socket), .credit = window};
  post(open_frame, last_id_, request);
}

void Multiplexer::accept(std::int64_t id, std::string_view request) {
  Accepted accepted = acceptor_(request);
  post(data_frame, id, accepted.first_bytes);
  if (!accepted.socket) {
    post(deaf_frame, id);
    post(end_frame, id);
    return;
  }
  os::set_nonblocking(accepted.socket.get());
  streams_[id] = {.socket = std::move(accepted.socket),
                  .credit = window - std::ssize(accepted.first_bytes)};
}

Multiplexer::Event Multiplexer::turn(int other, std::optional<Duration> patience) {
  std::vector<pollfd> watched{awaiting(input_, true, false),
                              awaiting(output_, false, !outbox_.empty()),
                              awaiting(other, true, false)};
  watched.reserve(watched.size() + streams_.size());
  const bool wire_has_room = outbox_.size() < 2 * piece;
  for (const auto& [id, stream] : streams_) {
    watched.push_back(awaiting(stream.socket.get(),
                               wire_has_room && !stream.is_read_out && stream.credit > 0,
                               !stream.undelivered.empty()));
  }
  const int milliseconds = patience ? static_cast<int>(patience->count()) : -1;
  const int ready = ::poll(watched.data(), watched.size(), milliseconds);
  if (ready == 0) return Event::timed_out;
  if (ready < 0) return errno == EINTR ? Event::none : Event::closed;

  std::size_t index = 3;
  for (auto& [id, stream] : streams_) {
    const pollfd& seen = watched[index++];
    if ((seen.events & POLLIN) != 0 && (seen.revents & ~POLLOUT) != 0) collect(id, stream);
  }
  const bool is_open = watched[0].revents == 0 || receive();
  for (auto& [id, stream] : streams_) deliver(id, stream);
  std::erase_if(streams_, [](const auto& entry) {
    return entry.second.is_read_out && entry.second.is_written_out;
  });
  if (!is_open || !write_some(output_, outbox_)) return Event::closed;
  return watched[2].revents != 0 ? Event::readable : Event::none;
}

bool Multiplexer::receive() {
  std::array<char, 2 * piece> buffer;
  const auto bytes = os::read_some(input_, buffer);
  if (!bytes) return true;
  reader_.feed(*bytes);
  for (;;) {
    const auto frame = reader_.next();
    if (frame && !*frame) return !bytes->empty();
    if (!frame || !apply(**frame)) return false;
  }
}

bool Multiplexer::apply(const Frame& frame) {
  const std::string_view payload = frame.payload;
  const auto space = payload.find(' ');
  const auto id = parse_integer(payload.substr(0, space));
  if (!id || space == std::string_view::npos) return false;
  const std::string_view rest = payload.substr(space + 1);
  if (frame.channel == open_frame) {
    if (!acceptor_) return false;
    accept(*id, rest);
    return true;
  }
  const auto found = streams_.find(*id);
  if (found == streams_.end()) return true;
  Stream& stream = found->second;
  switch (frame.channel) {
    case data_frame:
      if (!stream.is_written_out) stream.undelivered += rest;
      return std::ssize(stream.undelivered) <= window;
    case end_frame: stream.has_last_byte = true; return true;
    case credit_frame:
      stream.credit += std::clamp<std::int64_t>(parse_integer(rest).value_or(0), 0, window);
      return true;
    case deaf_frame:
      ::shutdown(stream.socket.get(), SHUT_RD);
      stop_collecting(*id, stream);
      return true;
    default: return false;
  }
}

void Multiplexer::collect(std::int64_t id, Stream& stream) {
  std::array<char, piece> buffer;
  const std::size_t most = std::min(piece, static_cast<std::size_t>(stream.credit));
  const auto bytes = os::read_some(stream.socket.get(), {buffer.data(), most});
  if (!bytes) return;
  if (bytes->empty()) return stop_collecting(id, stream);
  stream.credit -= std::ssize(*bytes);
  post(data_frame, id, *bytes);
}

void Multiplexer::stop_collecting(std::int64_t id, Stream& stream) {
  if (!std::exchange(stream.is_read_out, true)) post(end_frame, id);
}

void Multiplexer::deliver(std::int64_t id, Stream& stream) {
  if (stream.is_written_out) return;
  const auto written = write_some(stream.socket.get(), stream.undelivered);
  if (!written) {
    stream.undelivered.clear();
    stream.is_written_out = true;
    return post(deaf_frame, id);
  }
  stream.uncredited += *written;
  if (stream.uncredited >= window / 8) {
    post(credit_frame, id, std::to_string(std::exchange(stream.uncredited, 0)));
  }
  if (stream.has_last_byte && stream.undelivered.empty()) {
    ::shutdown(stream.socket.get(), SHUT_WR);
    stream.is_written_out = true;
  }
}

}  // namespace drover::client::ssh
