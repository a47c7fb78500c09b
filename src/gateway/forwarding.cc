#include "gateway/forwarding.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "net/message_text.h"

namespace drover::gateway {
namespace {

using End = Forwarded::End;

constexpr int most_interim_replies = 100;

/// For the rest of a reply's head, once that has begun.
constexpr Duration head_patience = 1min;

/// Servers close an idle connection after two seconds or more. What cannot be sent twice must not
/// meet that.
constexpr Duration longest_safe_rest = 1s;

/// One request on one connection to the application. The request is framed afresh, so the two
/// sides cannot disagree on where it ends.
class Passage {
 public:
  Passage(net::Exchange& client, net::Upstream& upstream, std::string_view head,
          net::Deadline deadline)
      : client_(client),
        request_(client.request()),
        upstream_(upstream),
        deadline_(deadline),
        unsent_(head),
        has_more_to_send_(request_.has_body) {}

  Forwarded run() {
    const Result<> carried = carry();
    if (carried) return std::move(outcome_);
    outcome_.error = carried.error();
    if (client_.abandoned()) {
      outcome_.end = End::client_left;
    } else if (stage_ != Stage::head) {
      outcome_.end = End::cut;
    } else {
      outcome_.end = net::Clock::now() < deadline_ ? End::unanswered : End::timed_out;
    }
    return std::move(outcome_);
  }

  /// Many servers leave the body of a GET unread, and would take it for the next caller's request.
  /// Some model servers close after a stream without saying so, which would cut the next request.
  [[nodiscard]] bool leaves_upstream_reusable() const {
    return keeps_alive_ && is_sent() && !was_cut_short_ &&
           (!request_.has_body ||
            (is_among(request_.method, "POST PUT PATCH") && !outcome_.is_streamed));
  }

 private:
  enum class Stage { head, body, finished };

  [[nodiscard]] bool is_sent() const { return unsent_.empty() && !has_more_to_send_; }

  Result<> carry() {
    // A small request then goes in one packet.
    if (has_more_to_send_) TRY(take_from_client());
    while (stage_ != Stage::finished) {
      if (deadline_ != net::never && net::Clock::now() >= deadline_) {
        return fail(ErrorCode::Unavailable, "it did not answer in time");
      }
      const bool went = TRY(move_request());
      // The reply to what has just been sent cannot be there yet.
      const bool is_too_soon = went && is_sent() && upstream_.reader.unread().empty();
      const bool came = !is_too_soon && TRY(move_reply());
      if (!came && (!went || is_sent())) TRY(await());
    }
    return {};
  }

  Result<> await() {
    std::optional<Duration> patience;
    if (deadline_ != net::never) {
      patience = std::chrono::ceil<Duration>(deadline_ - net::Clock::now());
    }
    const short events = TRY(client_.await(of_client_, upstream_.stream.descriptor(),
                                           static_cast<short>(of_upstream_ | POLLIN), patience));
    is_upstream_readable_ = (events & POLLIN) != 0;
    return {};
  }

  /// Adds what has come of the body to what is unsent.
  Result<> take_from_client() {
    const net::Step step = TRY(client_.read_body_some(outward_));
    of_client_ = step.awaits;
    if (of_client_ != 0) return {};
    const std::string_view piece(outward_.data(), step.bytes);
    taken_ += piece.size();
    has_more_to_send_ = !piece.empty() && taken_ != request_.content_length;
    if (request_.content_length && unsent_.empty()) {
      unsent_ = piece;
    } else {
      joined_ =
          std::string(unsent_) + (request_.content_length ? std::string(piece) : net::chunk(piece));
      unsent_ = joined_;
    }
    return {};
  }

  /// These are false if nothing could be moved.
  Result<bool> move_request() {
    of_client_ = of_upstream_ = 0;
    if (is_sent()) return false;
    if (unsent_.empty()) {
      TRY(take_from_client());
      if (of_client_ != 0) return false;
      if (unsent_.empty()) return true;
    }
    const Result<net::Step> step = upstream_.stream.send_some(unsent_);
    if (!step) {
      // It may have answered before it closed.
      unsent_ = {};
      has_more_to_send_ = false;
      was_cut_short_ = true;
      return true;
    }
    unsent_.remove_prefix(step->bytes);
    of_upstream_ = step->awaits;
    return of_upstream_ == 0;
  }

  Result<bool> move_reply() {
    if (stage_ == Stage::head) return move_head();
    const net::Step step = TRY(upstream_.reader.read_body_some(inward_));
    if (step.awaits != 0) return false;
    note_body(step.bytes);
    TRY(client_.write({inward_.data(), step.bytes}));
    TRY(finish_if_whole());
    return true;
  }

  Result<bool> move_head() {
    net::MessageReader& reader = upstream_.reader;
    pollfd watched{upstream_.stream.descriptor(), POLLIN, 0};
    const bool has_begun = std::exchange(is_upstream_readable_, false) || !reader.unread().empty();
    if (!has_begun && ::poll(&watched, 1, 0) <= 0) return false;
    const net::Deadline deadline = std::min(deadline_, net::Clock::now() + head_patience);
    net::Head head = TRY(request_.method == "HEAD" ? reader.read_response_to_head(deadline)
                                                   : reader.read_response(deadline));
    outcome_.status = head.status;
    if (head.status == 101) {
      TRY(switch_protocols(std::move(head.headers)));
      return true;
    }
    if (head.status < 200) {
      if (++interim_replies_ <= most_interim_replies) return true;
      return fail(ErrorCode::Unavailable, "it sends interim replies without end");
    }
    keeps_alive_ = head.keep_alive && !request_.wants_upgrade;
    const std::size_t first = TRY(reader.read_body_some(inward_)).bytes;
    outcome_.is_streamed = !head.content_length;
    note_body(first);
    stage_ = Stage::body;
    TRY(client_.begin_with(head.status, headers_for_client(std::move(head.headers), false),
                           head.content_length, {inward_.data(), first}));
    TRY(finish_if_whole());
    return true;
  }

  void note_body(std::size_t bytes) {
    if (bytes > 0 && !outcome_.first_byte_at) outcome_.first_byte_at = net::Clock::now();
  }

  Result<> switch_protocols(net::Fields headers) {
    if (!request_.wants_upgrade || !is_sent()) {
      return fail(ErrorCode::Unavailable, "it switched protocols without being asked to");
    }
    stage_ = Stage::finished;
    outcome_.end = End::switched;
    return client_.switch_protocols(headers_for_client(std::move(headers), true), upstream_.stream,
                                    upstream_.reader.unread());
  }

  Result<> finish_if_whole() {
    if (!upstream_.reader.at_end()) return {};
    stage_ = Stage::finished;
    return client_.finish();
  }

  net::Exchange& client_;
  const net::Request& request_;
  net::Upstream& upstream_;
  net::Deadline deadline_;
  Forwarded outcome_;
  Stage stage_ = Stage::head;
  std::string_view unsent_;
  std::string joined_;
  std::uint64_t taken_ = 0;
  bool has_more_to_send_;
  bool was_cut_short_ = false;
  bool keeps_alive_ = false;
  bool is_upstream_readable_ = false;
  int interim_replies_ = 0;
  short of_client_ = 0;
  short of_upstream_ = 0;
  std::array<char, 65536> outward_;
  std::array<char, 65536> inward_;
};

std::string head_for(const net::Request& request, const Site& site) {
  std::string head = net::request_line(request.method, request.target);
  head += net::header_lines(headers_for_application(request, site));
  if (request.has_body || request.content_length) head += net::framing_line(request.content_length);
  head += "\r\n";
  return head;
}

}  // namespace

Forwarded forward(net::Exchange& exchange, const Site& site, net::IdleUpstreams& idle,
                  const Dial& dial, net::Deadline deadline) {
  const net::Request& request = exchange.request();
  const std::string head = head_for(request, site);
  const bool is_repeatable = !request.has_body && is_among(request.method, "GET HEAD OPTIONS");
  std::unique_ptr<net::Upstream> upstream =
      idle.take(is_repeatable ? Duration(net::longest_upstream_rest) : longest_safe_rest);
  for (bool may_repeat = upstream && is_repeatable;; may_repeat = false) {
    if (!upstream) {
      auto dialled = dial();
      if (!dialled) return {End::undelivered, std::move(dialled.error())};
      upstream = std::move(*dialled);
    }
    Passage passage(exchange, *upstream, head, deadline);
    Forwarded outcome = passage.run();
    if (outcome.end == End::answered && passage.leaves_upstream_reusable()) {
      idle.keep(std::exchange(upstream, {}));
    }
    if (outcome.end != End::unanswered || !may_repeat) return outcome;
    upstream.reset();
  }
}

}  // namespace drover::gateway
