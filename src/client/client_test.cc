#include "client/client.h"

#include <fstream>
#include <mutex>

#include "base/testing.h"
#include "base/unix_socket.h"
#include "net/server.h"

namespace drover::client {
namespace {

using testing::HasSubstr;

/// A server that answers its Nth request with the Nth step.
class ClientOfMock : public testing::Test {
 protected:
  Client serve(std::vector<net::Server::Handler> steps) {
    server_.emplace(
        [this, steps = std::move(steps)](net::Exchange& exchange) {
          std::unique_lock lock(mutex_);
          const auto& step = steps.at(requests_.size());
          requests_.push_back(exchange.request());
          lock.unlock();
          step(exchange);
        },
        8);
    server_->listen("unix", must(listen_unix(home / "drover.sock")));
    return Client({.socket = home / "drover.sock"});
  }

  net::Request request(std::size_t number) {
    const std::lock_guard lock(mutex_);
    return requests_.at(number);
  }

  static net::Server::Handler answer(int status, const std::string& body) {
    return [=](net::Exchange& exchange) { must(exchange.respond(status, {}, body)); };
  }

  static net::Server::Handler cut_after(const std::string& bytes, const net::Fields& headers = {}) {
    return [=](net::Exchange& exchange) {
      must(exchange.begin(200, headers));
      must(exchange.write(bytes));
    };
  }

  net::BodySink collect() {
    return [this](std::string_view bytes) -> Result<> {
      collected += bytes;
      return {};
    };
  }

  ScratchDirectory home;
  std::string collected;

 private:
  std::mutex mutex_;
  std::vector<net::Request> requests_;
  std::optional<net::Server> server_;
};

TEST_F(ClientOfMock, RepeatsALostSubmissionWithTheSameKey) {
  Client client = serve({cut_after("{"), answer(503, "starting"), answer(201, R"({"id": 7})")});

  EXPECT_EQ(must(client.submit({}, ""))->id, 7);

  const auto key = net::find_header(request(0).headers, "Idempotency-Key");
  ASSERT_TRUE(key);
  EXPECT_EQ(net::find_header(request(2).headers, "Idempotency-Key"), key);
}

TEST_F(ClientOfMock, KeepsAllThatARefusalSays) {
  Client client = serve({answer(
      422,
      R"({"error": {"code": "Unsupported", "message": "no", "hint": "h", "field": "image"}})")});

  const Error error = client.submit({}, "").error();

  EXPECT_EQ(error.code, ErrorCode::Unsupported);
  EXPECT_EQ(error.field, "image");
  EXPECT_EQ(describe(error), "no\n  hint: h");
}

TEST_F(ClientOfMock, FollowsALogFromWhereItWasCut) {
  Client client = serve(
      {cut_after("abc", {{"Drover-Offset", "10"}, {"Drover-Attempt", "2"}}), answer(200, "def")});
  client.outlast_restarts([] {});

  must(client.read_log("a/b", {.extent = {.last_lines = 1, .follow = true}}, collect()));

  EXPECT_EQ(collected, "abcdef");
  EXPECT_EQ(request(1).target, "/api/v1/workloads/a%2Fb/logs?follow=true&attempt=2&offset=13");
}

TEST_F(ClientOfMock, ACutDownloadIsAnError) {
  Client client = serve({cut_after("abc", {{"Drover-Offset", "0"}})});

  EXPECT_THAT(error_of(client.read_file("1", "a", {}, collect())), HasSubstr("stopped answering"));
}

TEST(FindServer, SaysWhereItLookedAndWhoHoldsTheHome) {
  const ScratchDirectory home;
  ::unsetenv("DROVER_URL");
  ::setenv("DROVER_HOME", home.path().c_str(), 1);
  EXPECT_THAT(error_of(find_server()), HasSubstr(home / "drover.sock\n  hint: start one"));

  std::ofstream(home / "server.lock") << R"({"host": "login2.invalid", "pid": 5})";

  EXPECT_THAT(error_of(find_server()), HasSubstr("runs on login2.invalid"));
}

TEST(Url, HasAHostAndPerhapsAPortAndAPrefix) {
  EXPECT_EQ(must(parse_url("http://[::1]:7420/")).tcp.text(), "[::1]:7420");
  EXPECT_EQ(must(parse_url("http://gpu")).tcp.text(), "gpu:80");
  EXPECT_EQ(must(parse_url("https://gpu")).tcp.text(), "gpu:443");
  EXPECT_EQ(must(parse_url("http://gpu:1/drover/")).path_prefix, "/drover");
  EXPECT_THAT(error_of(parse_url("gpu:7420")), HasSubstr("is not a URL"));
}

}  // namespace
}  // namespace drover::client
