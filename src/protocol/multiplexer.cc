#include "protocol/multiplexer.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/descriptor_passing.h"

namespace drover::protocol::ports {
namespace {

constexpr std::size_t number_size = 4;
constexpr std::size_t frame_overhead = 5;
constexpr std::size_t longest_frame = frame_overhead + number_size + largest_piece;

/// No socket is read while this much waits for the stream, so a newcomer's bytes queue behind
/// little.
constexpr std::size_t full_outbox = 128U << 10U;

/// Only answers to a peer that sends and never reads can add up to this.
constexpr std::size_t largest_outbox = 4U << 20U;

std::string encode_number(std::uint32_t number) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::uint32_t decode_number(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char c : bytes.substr(0, number_size)) {
    number = number << 8U | static_cast<unsigned char>(c);
  }
  return number;
}

bool would_block(ssize_t count) {
  return count < 0 && (errno == EAGAIN || errno == EINTR);
}

Failure breach(std::string_view what) {
  return fail(ErrorCode::Unavailable, formatted("the other end of the link to the pod {}", what));
}

}  // namespace

void Multiplexer::attach(Fd stream) {
  detach();
  stream_ = std::move(stream);
}

void Multiplexer::detach() {
  flush();
  stream_.reset();
  reader_ = {};
  unparsed_ = 0;
  outbox_.clear();
  to_enclose_.clear();
  enclosed_.clear();
  for (auto& [id, connection] : connections_) connection.is_orphaned = true;
  std::erase_if(connections_, [](const auto& entry) { return entry.second.unwritten.empty(); });
}

void Multiplexer::send(char channel, std::string_view payload) {
  if (stream_) outbox_ += encode_frame(channel, payload);
}

void Multiplexer::send(char channel, ConnectionId id, std::string_view rest) {
  send(channel, encode_number(id).append(rest));
}

void Multiplexer::carry(ConnectionId id, Fd socket) {
  connections_.emplace(id, Connection{.socket = std::move(socket), .is_orphaned = !stream_});
}

void Multiplexer::enclose(Fd descriptor) {
  if (stream_) to_enclose_.push_back(std::move(descriptor));
}

bool Multiplexer::can_enclose() const {
  return to_enclose_.size() < most_passed_descriptors;
}

Fd Multiplexer::take_enclosed() {
  if (enclosed_.empty()) return {};
  Fd first = std::move(enclosed_.front());
  enclosed_.erase(enclosed_.begin());
  return first;
}

pollfd Multiplexer::watch(const Connection& connection) const {
  const bool has_room = connection.credit > 0 && outbox_.size() < full_outbox;
  const bool reads = !connection.has_read_all && (has_room || connection.is_orphaned);
  const int events = (reads ? POLLIN : 0) | (connection.unwritten.empty() ? 0 : POLLOUT);
  // A hang-up cannot be masked, and counts only once all that came before it has been read.
  const bool is_watched = events != 0 || connection.has_read_all;
  return {is_watched ? connection.socket.get() : -1, static_cast<short>(events), 0};
}

Result<> Multiplexer::step(std::vector<pollfd>& others, int milliseconds) {
  flush();
  // Those after the one that was read last come first, so each has its turn at the stream.
  std::vector<ConnectionId> order;
  order.reserve(connections_.size());
  for (const auto& [id, connection] : connections_) order.push_back(id);
  std::ranges::rotate(order, std::ranges::upper_bound(order, last_read_));

  std::vector<pollfd> watched;
  watched.reserve(order.size() + others.size() + 1);
  for (const ConnectionId id : order) watched.push_back(watch(connections_.at(id)));
  watched.insert(watched.end(), others.begin(), others.end());
  watched.push_back(
      {stream_.get(), static_cast<short>(outbox_.empty() ? POLLIN : POLLIN | POLLOUT), 0});
  ::poll(watched.data(), watched.size(), milliseconds);
  std::copy_n(watched.begin() + std::ssize(order), others.size(), others.begin());

  for (std::size_t i = 0; i < order.size(); ++i) {
    if (watched[i].revents == 0) continue;
    Connection& connection = connections_.at(order[i]);
    write_to(order[i], connection);
    if ((watched[i].revents & ~POLLOUT) != 0) read_from(order[i], connection);
  }
  Result<> outcome;
  if ((watched.back().revents & ~POLLOUT) != 0) outcome = receive();
  if (outcome && outbox_.size() > largest_outbox) outcome = breach("does not read");
  std::erase_if(connections_,
                [&](const auto& each) { return is_finished(each.first, each.second); });
  if (!outcome) detach();
  flush();
  return outcome;
}

void Multiplexer::flush() {
  if (outbox_.empty()) return;
  const auto sent = send_with(stream_.get(), outbox_, to_enclose_, MSG_DONTWAIT | MSG_NOSIGNAL);
  // If the other end has gone, reading finds that out, after its last frames.
  if (would_block(sent)) return;
  // Where descriptors cannot be sent the frames still go, and their reader misses the descriptors.
  if (!std::exchange(to_enclose_, {}).empty() && sent < 0) return;
  outbox_.erase(0, sent < 0 ? outbox_.size() : static_cast<std::size_t>(sent));
}

Result<> Multiplexer::receive() {
  std::array<char, 2 * largest_piece> buffer;
  const auto count = receive_with(stream_.get(), buffer, enclosed_, MSG_DONTWAIT);
  if (would_block(count)) return {};
  if (count <= 0) return fail(ErrorCode::Unavailable, "the link to the pod has closed");
  reader_.feed({buffer.data(), static_cast<std::size_t>(count)});
  unparsed_ += static_cast<std::size_t>(count);
  for (;;) {
    const auto frame = reader_.next();
    if (!frame) return breach("sends something other than frames");
    if (!*frame) break;
    unparsed_ -= frame_overhead + (*frame)->payload.size();
    TRY(take(**frame));
  }
  if (enclosed_.size() > most_connections) return breach("sends descriptors out of turn");
  if (unparsed_ > longest_frame) return breach("sends too long a frame");
  return {};
}

Result<> Multiplexer::take(const Frame& frame) {
  const std::string_view payload = frame.payload;
  if (frame.channel < open || frame.channel > handed) return listener_(frame.channel, 0, payload);
  if (payload.size() < number_size) return breach("sends too short a frame");
  const ConnectionId id = decode_number(payload);
  const std::string_view rest = payload.substr(number_size);
  const auto found = connections_.find(id);
  if (found != connections_.end()) return take_for(id, found->second, frame.channel, rest);
  // These were on their way when this end closed the connection.
  if (frame.channel == data || frame.channel == credit) return {};
  return listener_(frame.channel, id, rest);
}

Result<> Multiplexer::take_for(ConnectionId id, Connection& connection, char channel,
                               std::string_view rest) {
  if (connection.is_orphaned) return breach("uses a connection that it has closed");
  if (channel == close) {
    connection.is_orphaned = true;
  } else if (channel == credit) {
    connection.credit += decode_number(rest);
    if (connection.credit > window) return breach("gives more credit than was used");
  } else if (channel != data || connection.has_received_all) {
    return breach("sends a frame out of turn");
  } else if (connection.unwritten.size() + connection.owed + rest.size() > window) {
    return breach("sends more than it may");
  } else {
    connection.has_received_all = rest.empty();
    if (!connection.is_deaf) connection.unwritten += rest;
    write_to(id, connection);
  }
  return {};
}

void Multiplexer::read_from(ConnectionId id, Connection& connection) {
  // As in TCP, whoever sends to a peer that has closed is cut off.
  const bool is_heard = !connection.is_orphaned;
  if (connection.has_read_all) {
    connection.is_over = true;
    return;
  }
  if (is_heard && (connection.credit == 0 || outbox_.size() >= full_outbox)) return;
  std::array<char, largest_piece> buffer;
  const std::size_t most = is_heard ? std::min(buffer.size(), connection.credit) : 1;
  const auto count = ::recv(connection.socket.get(), buffer.data(), most, MSG_DONTWAIT);
  if (would_block(count)) return;
  connection.has_read_all = count == 0;
  connection.is_over = count < 0 || (count > 0 && !is_heard);
  if (connection.is_over || !is_heard) return;
  connection.credit -= static_cast<std::size_t>(count);
  send(data, id, {buffer.data(), static_cast<std::size_t>(count)});
  last_read_ = id;
}

void Multiplexer::write_to(ConnectionId id, Connection& connection) {
  std::string& unwritten = connection.unwritten;
  if (!unwritten.empty()) {
    const auto count = ::send(connection.socket.get(), unwritten.data(), unwritten.size(),
                              MSG_DONTWAIT | MSG_NOSIGNAL);
    if (would_block(count)) return;
    connection.is_deaf = count < 0;
    unwritten.erase(0, connection.is_deaf ? unwritten.size() : static_cast<std::size_t>(count));
    if (!connection.is_deaf) connection.owed += static_cast<std::size_t>(count);
  }
  if (connection.owed >= window / 4 && !connection.is_orphaned) {
    send(credit, id, encode_number(static_cast<std::uint32_t>(std::exchange(connection.owed, 0))));
  }
  if (unwritten.empty() && connection.has_received_all && !connection.has_written_all) {
    ::shutdown(connection.socket.get(), SHUT_WR);
    connection.has_written_all = true;
  }
}

bool Multiplexer::is_finished(ConnectionId id, const Connection& connection) {
  if (connection.is_orphaned) return connection.is_over || connection.unwritten.empty();
  if (connection.has_read_all && connection.has_written_all) return true;
  // The last words of a socket that takes no more are passed on, as far as the credit goes. To wait
  // for more could be for ever, since their reader may be waiting to write.
  const bool is_spent = connection.is_deaf && (connection.has_read_all || connection.credit == 0);
  if (!connection.is_over && !is_spent) return false;
  send(close, id, "");
  return true;
}

}  // namespace drover::protocol::ports
