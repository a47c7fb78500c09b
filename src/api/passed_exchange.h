#pragma once

#include "api/passes.h"
#include "net/server.h"

namespace drover::api {

/// Shows the request for a pass as its maker's request for its target, so that it is checked,
/// audited and cut like any other.
class PassedExchange final : public net::Exchange {
 public:
  PassedExchange(net::Exchange& real, Pass pass);

  [[nodiscard]] const net::Request& request() const override { return request_; }

  Result<> respond(int status, const net::Fields& headers, std::string_view body) override {
    return real_.respond(status, with_file_name(status, headers), body);
  }
  Result<> begin(int status, const net::Fields& headers) override {
    return real_.begin(status, with_file_name(status, headers));
  }
  Result<> begin_with(int status, const net::Fields& headers, std::optional<std::uint64_t> length,
                      std::string_view first) override {
    return real_.begin_with(status, with_file_name(status, headers), length, first);
  }

  Result<std::size_t> read_body(std::span<char> buffer) override { return real_.read_body(buffer); }
  Result<net::Step> read_body_some(std::span<char> buffer) override;
  Result<> write(std::string_view bytes) override { return real_.write(bytes); }
  Result<> finish() override { return real_.finish(); }
  [[nodiscard]] bool abandoned() override { return real_.abandoned(); }
  void cut() override { real_.cut(); }
  Result<> relay_websocket(Fd frames,
                           const std::function<Result<>(std::string_view)>& admit_first) override {
    return real_.relay_websocket(std::move(frames), admit_first);
  }
  Result<short> await(short events, int other, short other_events,
                      std::optional<Duration> patience) override {
    return real_.await(events, other, other_events, patience);
  }
  Result<> switch_protocols(const net::Fields& headers, net::Stream& other,
                            std::string_view unread) override {
    return real_.switch_protocols(headers, other, unread);
  }

 private:
  [[nodiscard]] net::Fields with_file_name(int status, net::Fields headers) const;

  net::Exchange& real_;
  net::Request request_;
  std::string file_name_;
};

}  // namespace drover::api
