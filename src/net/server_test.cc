#include "net/server.h"

#include <sys/socket.h>

#include <array>
#include <latch>
#include <thread>

#include "base/frame.h"
#include "base/testing.h"
#include "base/unix_socket.h"
#include "net/client.h"
#include "net/tcp.h"
#include "net/websocket.h"

namespace drover::net {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

const std::string megabyte(1 << 20, 'x');

void echo(Exchange& exchange) {
  std::string body;
  std::array<char, 1000> buffer{};
  while (const auto count = exchange.read_body(buffer).value_or(0)) {
    body.append(buffer.data(), count);
  }
  must(exchange.respond(200, {}, body));
}

std::string body_of(ClientConnection& connection) {
  std::string body;
  must(connection.read_body([&](std::string_view bytes) -> Result<> {
    body += bytes;
    return {};
  }));
  return body;
}

std::string read_all(Stream& stream) {
  std::string all;
  std::array<char, 65536> buffer{};
  while (const auto count = must(stream.receive(buffer, Clock::now() + 20s))) {
    all.append(buffer.data(), count);
  }
  return all;
}

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  return {Fd(ends[0]), Fd(ends[1])};
}

class Http : public testing::Test {
 protected:
  void serve(Server::Handler handler, std::size_t most_connections = 8) {
    server.emplace(std::move(handler), most_connections);
    Fd listener = must(listen_tcp({"127.0.0.1", 0}));
    address = must(local_address(listener.get()));
    server->listen("tcp", std::move(listener));
  }

  Fd connect() { return must(connect_tcp(address, 5s)); }

  std::string reply_to(std::string_view bytes) {
    Stream stream(connect());
    must(stream.send(bytes));
    return read_all(stream);
  }

  std::variant<WebSocket, Refusal> open_websocket() {
    return must(WebSocket::connect(Stream(connect()), "test", "/", {}));
  }

  HostPort address;
  std::optional<Server> server;
};

TEST_F(Http, KeepsAConnectionForManyRequests) {
  serve(echo);
  ClientConnection connection(connect());
  const StreamedBody chunks{[](const BodySink& sink) -> Result<> {
    for (const char* piece : {"a", "", "bc"}) TRY(sink(piece));
    return {};
  }};

  must(connection.request({.method = "POST", .target = "/", .body = megabyte}));
  EXPECT_EQ(body_of(connection), megabyte);
  ASSERT_TRUE(connection.is_reusable());
  must(connection.request({.method = "POST", .target = "/", .streamed = &chunks}));
  EXPECT_EQ(body_of(connection), "abc");
}

TEST_F(Http, AnswersPipelinedRequestsAndExpectations) {
  serve(echo);

  const std::string replies = reply_to(
      "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\none"
      "POST / HTTP/1.0\r\nContent-Length: 3\r\n\r\ntwo");

  EXPECT_THAT(replies, StartsWith("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK"));
  EXPECT_THAT(replies, HasSubstr("\r\n\r\noneHTTP/1.1 200 OK"));
  EXPECT_THAT(replies, EndsWith("Connection: close\r\n\r\ntwo"));
}

TEST_F(Http, RefusesWhatIsNotHttpInTheShapeOfTheApi) {
  serve(echo);
  for (const char* bytes :
       {"hello\r\n\r\n", "\x16\x03\x01", "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"}) {
    const std::string reply = reply_to(bytes);
    EXPECT_THAT(reply, StartsWith("HTTP/1.1 400"));
    EXPECT_THAT(reply, HasSubstr(R"({"error":{"code":"Invalid")"));
  }
  EXPECT_THAT(reply_to("GET / HTTP/1.1\r\nA: " + megabyte), HasSubstr("TooLarge"));
}

TEST_F(Http, AHeaderCannotBeginAnother) {
  serve([](Exchange& exchange) { must(exchange.respond(200, {{"A", "b\r\nC: d"}}, "")); });

  EXPECT_THAT(reply_to("GET / HTTP/1.0\r\n\r\n"), Not(HasSubstr("\nC:")));
}

TEST_F(Http, AHandlerThatThrowsAnswers500) {
  serve([](Exchange&) { throw std::runtime_error("on purpose"); });

  EXPECT_THAT(reply_to("GET / HTTP/1.1\r\n\r\n"), StartsWith("HTTP/1.1 500"));
}

TEST_F(Http, KnowsTheCallerOnlyOnAUnixSocket) {
  serve([](Exchange& exchange) {
    const auto uid = exchange.request().peer_uid;
    must(exchange.respond(200, {}, uid ? std::to_string(*uid) : "unknown"));
  });
  const ScratchDirectory directory;
  server->listen("unix", must(listen_unix(directory / "socket")));
  ClientConnection local(must(connect_unix(directory / "socket")));

  must(local.request({.target = "/"}));

  EXPECT_EQ(body_of(local), std::to_string(::geteuid()));
  EXPECT_THAT(reply_to("GET / HTTP/1.0\r\n\r\n"), EndsWith("unknown"));
}

TEST_F(Http, AnEarlyRefusalEndsAnEndlessUpload) {
  serve([](Exchange& exchange) { must(exchange.respond(413, {}, "too much")); });
  ClientConnection connection(connect());
  const StreamedBody endless{[](const BodySink& sink) -> Result<> {
    for (;;) TRY(sink(megabyte));
  }};

  EXPECT_EQ(must(connection.request({"PUT", "/", {}, {}, &endless})).status, 413);
  EXPECT_EQ(body_of(connection), "too much");
  EXPECT_FALSE(connection.is_reusable());
}

TEST_F(Http, AnUnfinishedReplyIsNotTakenForAWholeOne) {
  serve([](Exchange& exchange) {
    must(exchange.begin(200, {}));
    must(exchange.write("part"));
  });
  ClientConnection connection(connect());
  must(connection.request({.target = "/"}));

  EXPECT_FALSE(connection.read_body([](std::string_view) { return Result<>(); }));
  EXPECT_TRUE(connection.was_lost());
}

TEST_F(Http, ClosesAnIdleConnectionToMakeRoom) {
  serve(echo, 1);
  ClientConnection idle(connect());
  must(idle.request({.target = "/"}));

  EXPECT_THAT(reply_to("GET / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 200"));
  EXPECT_FALSE(idle.is_reusable());
}

TEST_F(Http, StoppingLetsAReplyOutButWaitsForNoStalledPeer) {
  std::latch handling(2);
  serve([&](Exchange& exchange) {
    handling.count_down();
    if (exchange.request().target == "/stalled") {
      for (auto sent = exchange.begin(200, {}); sent;) sent = exchange.write(megabyte);
      return;
    }
    while (!exchange.abandoned()) std::this_thread::yield();
    must(exchange.respond(200, {}, "goodbye"));
  });
  const Stream silent(connect());
  Stream stalled(connect());
  Stream asking(connect());
  must(stalled.send("GET /stalled HTTP/1.1\r\n\r\n"));
  must(asking.send("POST /shutdown HTTP/1.1\r\n\r\n"));
  handling.wait();

  server.reset();

  EXPECT_THAT(read_all(asking), EndsWith("goodbye"));
}

TEST_F(Http, APortInUseIsAConflict) {
  serve(echo);

  EXPECT_TRUE(is_loopback(address));
  EXPECT_EQ(listen_tcp(address).error().code, ErrorCode::Conflict);
}

TEST_F(Http, ARefusedWebSocketKeepsTheReply) {
  serve([](Exchange& exchange) { must(exchange.respond(409, {}, "not running")); });

  const auto refusal = std::get<Refusal>(open_websocket());

  EXPECT_EQ(refusal.status, 409);
  EXPECT_EQ(refusal.body, "not running");
}

TEST_F(Http, TheRelayDeliversAllOutputWhileInputIsStuck) {
  auto pod = socket_pair();
  auto user = socket_pair();
  serve([&](Exchange& exchange) { must(exchange.relay_websocket(std::move(pod.first))); });
  auto websocket = std::get<WebSocket>(open_websocket());
  const StopSignal stop;
  const std::jthread relay([&] { must(websocket.relay(std::move(user.first), stop)); });
  Stream user_end(std::move(user.second));
  while (user_end.send(encode_frame(0, megabyte), Clock::now() + 300ms)) {
  }
  std::string output;
  for (int i = 0; i < 20; ++i) output += encode_frame(1, megabyte) + encode_frame(2, "");
  const std::jthread command([&] { must(Stream(std::move(pod.second)).send(output)); });

  std::string received;
  std::array<char, 65536> buffer{};
  while (const auto count = user_end.receive(buffer, Clock::now() + 20s).value_or(0)) {
    received.append(buffer.data(), count);
  }

  EXPECT_TRUE(received == output);
}

TEST_F(Http, TheRelayNoticesAPeerThatLeavesWhileInputIsStuck) {
  auto pod = socket_pair();
  auto user = socket_pair();
  std::latch ended(1);
  serve([&](Exchange& exchange) {
    EXPECT_FALSE(exchange.relay_websocket(std::move(pod.first)));
    ended.count_down();
  });
  auto websocket = std::get<WebSocket>(open_websocket());
  StopSignal stop;
  const std::jthread relay([&] { must(websocket.relay(std::move(user.first), stop)); });
  Stream user_end(std::move(user.second));
  while (user_end.send(encode_frame(0, megabyte), Clock::now() + 300ms)) {
  }

  stop.raise();

  ended.wait();
}

}  // namespace
}  // namespace drover::net
