#include "kube/client.h"

#include <sys/socket.h>

#include <future>

#include "base/frame.h"
#include "kube/fake_api.h"
#include "kube/watch.h"
#include "os/file.h"

namespace drover::kube {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using End = FakeApi::End;

const std::string pods = path_of("v1", "pods");

std::string pod(std::string_view name, int version = 1, std::string_view uid = "u") {
  return formatted(R"({{"metadata":{{"name":"{}","uid":"{}","resourceVersion":"{}",)"
                   R"("labels":{{"l":"v"}},"managedFields":[1]}}}})",
                   name, uid, version);
}

FakeApi::Reply page(std::string_view items, int version, std::string_view next = "") {
  return {formatted(R"({{"kind":"PodList","apiVersion":"v1","items":[{}],)"
                    R"("metadata":{{"resourceVersion":"{}","continue":"{}"}}}})",
                    items, version, next)};
}

std::string event(std::string_view type, std::string_view object) {
  return formatted("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

std::string token_of(const net::Request& request) {
  return net::find_header(request.headers, "Authorization").value_or("");
}

TEST(Client, WaitsOutA429AndKeepsThePathsPrefix) {
  FakeApi api({FakeApi::refusal(429, "later"), FakeApi::refusal(429, "later"), {pod("a")}});
  const Client client(api.source(), {});

  EXPECT_EQ(value_at(must(client.create(pods + "?x=1", Value::map(), true)), "metadata.name").text,
            "a");
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(api.requests.take().target, "/prefix/api/v1/pods?x=1&dryRun=All");
  }
}

TEST(Client, TellsRefusalsFromWhatNobodyKnows) {
  FakeApi api(
      {{R"({"kind":"Status","message":"bad","details":{"causes":[{"field":"spec.x"}]}})", 422},
       FakeApi::refusal(404, "no such pod"),
       {"<html>Authorization: Bearer t0</html>", 404},
       FakeApi::refusal(500, "etcd"),
       {"{", 200, End::cut}});
  const Client client(api.source(), {});

  const Error invalid = client.get(pods).error();
  EXPECT_EQ(std::tie(invalid.code, invalid.message, invalid.field),
            std::tuple(ErrorCode::Invalid, "bad", "spec.x"));
  EXPECT_EQ(error_of(client.remove(pods)), "no error");
  EXPECT_THAT(error_of(client.remove(pods)), AllOf(HasSubstr("HTTP 404"), Not(HasSubstr("t0"))));
  EXPECT_EQ(client.get(pods).error().code, ErrorCode::Unavailable);
  EXPECT_EQ(client.create(pods, Value::map()).error().code, ErrorCode::Unavailable);
}

TEST(Client, ListsAgainFromTheStartWhenAContinueTokenHasExpired) {
  FakeApi api({page(pod("old"), 1, "x/1"), FakeApi::refusal(410, "expired"), page(pod("a"), 2, "y"),
               page(pod("b"), 2)});
  const std::vector<Value> items = must(Client(api.source(), {}).list(pods, {"l=v"}));

  ASSERT_EQ(items.size(), 2);
  EXPECT_EQ(value_at(items[0], "metadata.name").text, "a");
  EXPECT_EQ(value_at(items[1], "kind").text, "Pod");
  api.requests.take();
  EXPECT_THAT(api.requests.take().target, HasSubstr("continue=x%2F1&labelSelector=l%3Dv"));
  EXPECT_THAT(api.requests.take().target, Not(HasSubstr("continue")));
}

TEST(Client, RenewsItsCredentialsOnceAfterA401) {
  const auto refused = FakeApi::refusal(401, "Unauthorized");
  FakeApi api({{"{}"}, refused, {"{}"}, refused, refused}, "{tokenFile: token}");
  std::ofstream(api.directory / "token") << "first\n";
  const Client client(api.source(), {});
  must(client.get(pods));
  std::ofstream(api.directory / "token") << "second\n";
  must(client.get(pods));

  for (const char* token : {"Bearer first", "Bearer first", "Bearer second"}) {
    EXPECT_EQ(token_of(api.requests.take()), token);
  }
  const Error error = client.get(pods).error();
  EXPECT_EQ(error.code, ErrorCode::Unavailable);
  EXPECT_THAT(error.message,
              AllOf(HasSubstr("credentials of user \"u\""), Not(HasSubstr("second"))));
}

TEST(Client, ShuttingDownEndsCallsAndStreams) {
  FakeApi api({});
  Client client(api.source(), {});
  const net::StopSignal unraised;
  auto call = std::async([&] { return client.get(pods); });
  auto stream = std::async(
      [&] { return client.stream(pods, [](std::string_view) { return Result<>(); }, unraised); });
  api.requests.take();
  api.requests.take();
  client.shut_down();

  EXPECT_FALSE(call.get());
  EXPECT_FALSE(stream.get());
}

TEST(Client, ExecClosesTheInputByItsOwnSignal) {
  FakeApi api({});
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const Fd kubelet(ends[0]);
  net::Server server(
      [&](net::Exchange& exchange) {
        api.requests.put(exchange.request());
        (void)exchange.relay_websocket(Fd(ends[1]));
      },
      10);
  Fd listener = must(net::listen_tcp({"127.0.0.1", 0}));
  std::string config = must(os::read_file(api.source().kubeconfig));
  config.replace(config.find(api.address), api.address.size(),
                 must(net::local_address(listener.get())).text());
  must(os::replace_file(api.source().kubeconfig, config, 0600));
  server.listen("exec", std::move(listener));
  const auto receive = [](const Fd& socket, std::size_t size) {
    std::string bytes(size, 0);
    ::recv(socket.get(), bytes.data(), size, MSG_WAITALL);
    return bytes;
  };

  const Client client(api.source(), {});
  const Fd frames = must(client.exec({"n", "p", "main"}, {"sh", "a b"}));
  must(os::write_all(frames.get(), encode_frame(0, "in") + encode_frame(0, "")));
  must(os::write_all(kubelet.get(), encode_frame(1, "") + encode_frame(3, "{}")));

  const std::string sent = encode_frame(0, "in") + encode_frame('\xff', {"\0", 1});
  EXPECT_EQ(receive(kubelet, sent.size()), sent);
  EXPECT_EQ(receive(frames, 7), encode_frame(3, "{}"));
  const net::Request request = api.requests.take();
  EXPECT_THAT(request.target, HasSubstr("command=sh&command=a%20b"));
  EXPECT_EQ(net::find_header(request.headers, "Sec-WebSocket-Protocol"), "v5.channel.k8s.io");
}

/// Follows a FakeApi's pods.
struct Watcher {
  explicit Watcher(std::vector<FakeApi::Reply> replies, Duration silence = 1h)
      : api(std::move(replies)),
        watch(client, pods, {},
              {.on_change = [this](const Value& object) { note("changed", object); },
               .on_removal = [this](const Value& object) { note("removed", object); },
               .on_synced = [this] { told.put("synced"); },
               .on_trouble = [this](const Error&) { told.put("trouble"); }},
              {.silence = silence, .first_pause = 1ms, .longest_pause = 5ms}) {}

  void note(std::string_view what, const Value& object) {
    EXPECT_EQ(value_at(object, "metadata").find("managedFields"), nullptr);
    EXPECT_EQ(value_at(object, "metadata.labels.l").text, "v");
    told.put(formatted("{} {}/{}", what, value_at(object, "metadata.name").text,
                       value_at(object, "metadata.uid").text));
  }

  void expect(std::initializer_list<const char*> news) {
    for (const char* each : news) EXPECT_EQ(told.take(), each);
  }

  FakeApi api;
  Client client{api.source(), {}};
  Inbox<std::string> told;
  Watch watch;
};

TEST(Watch, GoesOnFromTheLatestEventOrBookmark) {
  Watcher watcher({page(pod("a"), 5, "more"),
                   page(pod("b"), 5),
                   {event("MODIFIED", pod("a", 6)) + R"({"type":"ADD)", 200, End::cut},
                   FakeApi::refusal(429, "later"),
                   {event("DELETED", pod("b", 7)) +
                    event("BOOKMARK", R"({"metadata":{"resourceVersion":"90"}})")}});

  watcher.expect({"changed a/u", "changed b/u", "synced", "changed a/u", "removed b/u"});
  for (const char* part : {"limit", "continue=more", "Bookmarks=true&resourceVersion=5&",
                           "Version=6&", "Version=6&", "Version=90&"}) {
    EXPECT_THAT(watcher.api.requests.take().target, HasSubstr(part));
  }
}

TEST(Watch, ListsAgainAfterA410AndTellsWhatWentUnseen) {
  const auto gone = FakeApi::refusal(410, "too old");
  Watcher watcher({page(pod("a") + ',' + pod("b"), 5),
                   {event("ERROR", gone.body)},
                   page(pod("a", 9, "new"), 9),
                   gone,
                   page("", 12)});

  watcher.expect({"changed a/u", "changed b/u", "synced", "removed a/u", "changed a/new",
                  "removed b/u", "synced", "removed a/new", "synced"});
}

TEST(Watch, TellsOfTroubleUntilItIsOver) {
  const auto down = FakeApi::refusal(503, "starting");
  Watcher watcher({page(pod("a"), 5), down, down, down, page("", 6)});

  watcher.expect({"changed a/u", "synced", "trouble", "trouble", "removed a/u", "synced"});
}

TEST(Watch, NoticesASilentConnection) {
  Watcher watcher({page("", 5)}, 2s);

  watcher.expect({"synced", "trouble"});
}

}  // namespace
}  // namespace drover::kube
