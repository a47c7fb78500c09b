#include "net/inner_request.h"

namespace drover::net {
namespace {

class InnerExchange final : public Exchange {
 public:
  InnerExchange(Exchange& outer, const ClientRequest& request, std::string_view body, Head& head,
                const BodySink& sink)
      : outer_(outer), request_(outer.request()), unread_(body), head_(head), sink_(sink) {
    request_.method = request.method;
    request_.target = request.target;
    request_.headers = request.headers;
    request_.content_length = body.size();
    request_.has_body = !body.empty();
    request_.wants_websocket = request_.wants_upgrade = false;
    for (const char* const name : {"Host", "Authorization"}) {
      if (auto value = find_header(outer.request().headers, name)) {
        request_.headers.emplace_back(name, std::move(*value));
      }
    }
  }

  [[nodiscard]] const Request& request() const override { return request_; }

  Result<std::size_t> read_body(std::span<char> buffer) override {
    const std::size_t count = unread_.copy(buffer.data(), buffer.size());
    unread_.remove_prefix(count);
    return count;
  }

  Result<> respond(int status, const Fields& headers, std::string_view body) override {
    TRY(begin_with(status, headers, body.size(), body));
    return finish();
  }

  Result<> begin(int status, const Fields& headers) override {
    return begin_with(status, headers, std::nullopt, {});
  }

  Result<> begin_with(int status, const Fields& headers, std::optional<std::uint64_t> length,
                      std::string_view first) override {
    head_ = {.status = status, .headers = headers, .content_length = length};
    return write(first);
  }

  Result<> write(std::string_view bytes) override {
    Result<> taken = sink_(bytes);
    if (!taken) outcome_ = taken;
    return taken;
  }

  Result<> finish() override {
    outcome_ = Result<>();
    return {};
  }

  [[nodiscard]] bool abandoned() override { return outer_.abandoned(); }
  void cut() override { outer_.cut(); }

  Result<> relay_websocket(
      Fd /*frames*/, const std::function<Result<>(std::string_view)>& /*admit_first*/) override {
    return needs_connection();
  }
  Result<Step> read_body_some(std::span<char> /*buffer*/) override { return needs_connection(); }
  Result<short> await(short /*events*/, int /*other*/, short /*other_events*/,
                      std::optional<Duration> /*patience*/) override {
    return needs_connection();
  }
  Result<> switch_protocols(const Fields& /*headers*/, Stream& /*other*/,
                            std::string_view /*unread*/) override {
    return needs_connection();
  }

  [[nodiscard]] const Result<>& outcome() const { return outcome_; }

 private:
  static Failure needs_connection() {
    return fail(ErrorCode::Unsupported, "this route needs a connection of its own");
  }

  Exchange& outer_;
  Request request_;
  std::string_view unread_;
  Head& head_;
  const BodySink& sink_;
  Result<> outcome_ = fail(ErrorCode::Unavailable, "the reply was cut short", "try again");
};

}  // namespace

Result<> ask_within(Exchange& outer, const Server::Handler& handler, const ClientRequest& request,
                    Head& head, const BodySink& sink) {
  std::string produced;
  if (request.streamed != nullptr) {
    TRY(request.streamed->produce([&](std::string_view bytes) -> Result<> {
      produced += bytes;
      return {};
    }));
  }
  const std::string_view body = request.streamed != nullptr ? produced : request.body;
  InnerExchange exchange(outer, request, body, head, sink);
  handler(exchange);
  return exchange.outcome();
}

}  // namespace drover::net
