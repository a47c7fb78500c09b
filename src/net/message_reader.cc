#include "net/message_reader.h"

#include <algorithm>
#include <array>
#include <boost/beast/http/basic_parser.hpp>
#include <cstring>
#include <variant>

namespace drover::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

/// Where the parser puts what it finds.
struct Findings {
  Head head;
  std::span<char> room;
};

template <bool is_request>
class Parser final : public http::basic_parser<is_request> {
 public:
  explicit Parser(Findings& findings) : findings_(findings) {
    this->header_limit(largest_head);
    this->body_limit(boost::none);
  }

 private:
  void on_request_impl(http::verb /*verb*/, string_view method, string_view target, int version,
                       error_code& /*error*/) override {
    findings_.head = {.method = method, .target = target, .is_http_1_0 = version < 11};
  }

  void on_response_impl(int status, string_view /*reason*/, int version,
                        error_code& /*error*/) override {
    findings_.head = {.status = status, .is_http_1_0 = version < 11};
  }

  void on_field_impl(http::field /*field*/, string_view name, string_view value,
                     error_code& /*error*/) override {
    const bool is_trailer = this->is_header_done();
    if (!is_trailer) findings_.head.headers.emplace_back(name, value);
  }

  void on_header_impl(error_code& error) override {
    Head& head = findings_.head;
    if (const auto length = this->content_length()) head.content_length = *length;
    head.keep_alive = this->keep_alive();
    head.upgrade = this->upgrade();
    // Such a body has no known end, and would be taken for the next request.
    if (is_request && !this->chunked() && find_header(head.headers, "Transfer-Encoding")) {
      error = http::error::bad_transfer_encoding;
    }
  }

  std::size_t on_body_impl(string_view body, error_code& /*error*/) override {
    const std::size_t count = std::min(body.size(), findings_.room.size());
    std::memcpy(findings_.room.data(), body.data(), count);
    findings_.room = findings_.room.subspan(count);
    return count;
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, string_view body,
                                 error_code& error) override {
    return on_body_impl(body, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, string_view /*extensions*/,
                            error_code& /*error*/) override {}
  void on_finish_impl(error_code& /*error*/) override {}

  Findings& findings_;
};

Failure head_too_large() {
  return fail(ErrorCode::TooLarge,
              formatted("the HTTP headers are over the limit of {}Ki", largest_head / 1024),
              "send fewer or shorter ones");
}

Failure malformed(std::string_view why) {
  return fail(ErrorCode::Invalid, formatted("the message is not well-formed HTTP: {}", why),
              "use plain HTTP/1.1");
}

}  // namespace

class MessageReader::Implementation {
 public:
  explicit Implementation(Stream& stream) : stream_(stream) {}

  Result<bool> await_message(Deadline deadline) {
    for (;;) {
      while (start_ < end_ && (buffer_[start_] == '\r' || buffer_[start_] == '\n')) ++start_;
      if (start_ < end_) return true;
      if (!TRY(fill(deadline))) return false;
    }
  }

  template <bool is_request>
  Result<Head> read_head(Deadline deadline, bool is_bodiless = false) {
    auto& parser = parser_.emplace<Parser<is_request>>(findings_);
    parser.skip(is_bodiless);
    if (!TRY(await_message(deadline))) return cut_short();
    // The parser judges nothing before a blank line, which a TLS greeting never sends.
    if (buffer_[start_] < 'A' || buffer_[start_] > 'z')
      return malformed("it does not begin as text");
    while (!parser.is_header_done()) TRY(advance(parser, deadline));
    return std::move(findings_.head);
  }

  Result<std::size_t> read_body(std::span<char> buffer, Deadline deadline) {
    findings_.room = buffer;
    while (!buffer.empty() && findings_.room.size() == buffer.size() && !at_end()) {
      TRY(std::visit([&](auto& parser) { return advance(parser, deadline); }, parser_));
    }
    return buffer.size() - findings_.room.size();
  }

  Result<Step> read_body_some(std::span<char> buffer) {
    findings_.room = buffer;
    while (!findings_.room.empty() && !at_end()) {
      if (TRY(std::visit([&](auto& parser) { return parse(parser); }, parser_))) continue;
      if (findings_.room.size() < buffer.size()) break;
      const Step step = TRY(stream_.receive_some(TRY(make_room())));
      if (step.awaits != 0) return step;
      end_ += step.bytes;
      if (step.bytes == 0) TRY(std::visit([](auto& parser) { return end(parser); }, parser_));
    }
    return Step{.bytes = buffer.size() - findings_.room.size()};
  }

  [[nodiscard]] std::string_view unread() const { return {buffer_.data() + start_, end_ - start_}; }

  [[nodiscard]] bool at_end() const {
    return std::visit([](const auto& parser) { return parser.is_done(); }, parser_);
  }

 private:
  static Failure cut_short() { return fail(ErrorCode::Unavailable, "the connection was cut"); }

  /// One step of the parser, or one read if it needs more.
  template <class AnyParser>
  Result<> advance(AnyParser& parser, Deadline deadline) {
    if (TRY(parse(parser)) || TRY(fill(deadline))) return {};
    return end(parser);
  }

  /// False if the parser needs more.
  template <class AnyParser>
  Result<bool> parse(AnyParser& parser) {
    error_code error = http::error::need_more;
    if (start_ < end_) {
      start_ += parser.put(boost::asio::const_buffer(&buffer_[start_], end_ - start_), error);
    }
    if (!error) return true;
    if (error == http::error::header_limit) return head_too_large();
    if (error != http::error::need_more) return malformed(error.message());
    return false;
  }

  template <class AnyParser>
  static Result<> end(AnyParser& parser) {
    if (!parser.is_header_done() || !parser.need_eof()) return cut_short();
    error_code error;
    parser.put_eof(error);
    return {};
  }

  Result<std::span<char>> make_room() {
    std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    if (end_ == buffer_.size()) return head_too_large();
    return std::span(buffer_).subspan(end_);
  }

  /// False if the peer has finished.
  Result<bool> fill(Deadline deadline) {
    const std::size_t count = TRY(stream_.receive(TRY(make_room()), deadline));
    end_ += count;
    return count > 0;
  }

  Stream& stream_;
  Findings findings_;
  std::variant<Parser<true>, Parser<false>> parser_{std::in_place_index<0>, findings_};
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::array<char, largest_head + 4096> buffer_;
};

MessageReader::MessageReader(Stream& stream)
    : implementation_(std::make_unique<Implementation>(stream)) {}

MessageReader::~MessageReader() = default;

Result<bool> MessageReader::await_message(Deadline deadline) {
  return implementation_->await_message(deadline);
}

Result<Head> MessageReader::read_request(Deadline deadline) {
  return implementation_->read_head<true>(deadline);
}

Result<Head> MessageReader::read_response(Deadline deadline) {
  return implementation_->read_head<false>(deadline);
}

Result<std::size_t> MessageReader::read_body(std::span<char> buffer, Deadline deadline) {
  return implementation_->read_body(buffer, deadline);
}

Result<Head> MessageReader::read_response_to_head(Deadline deadline) {
  return implementation_->read_head<false>(deadline, true);
}

Result<Step> MessageReader::read_body_some(std::span<char> buffer) {
  return implementation_->read_body_some(buffer);
}

std::string_view MessageReader::unread() const {
  return implementation_->unread();
}

bool MessageReader::at_end() const {
  return implementation_->at_end();
}

}  // namespace drover::net
