#include "protocol/dialer.h"

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <future>
#include <list>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "base/random.h"
#include "base/testing.h"

namespace drover::protocol::ports {
namespace {

using testing::HasSubstr;

constexpr int refused_port = 1;

std::pair<Fd, Fd> socket_pair() {
  std::array<int, 2> ends{};
  EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  return {Fd(ends[0]), Fd(ends[1])};
}

bool put(const Fd& socket, std::string_view bytes) {
  return ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

/// Fewer than `size` bytes only at the end.
std::string take(const Fd& socket, std::size_t size) {
  std::string bytes(size, 0);
  const auto count = ::recv(socket.get(), bytes.data(), size, MSG_WAITALL);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

/// Writes until nothing more is taken, and returns how much was.
std::size_t fill(const Fd& socket) {
  const std::string piece(largest_piece, 'x');
  std::size_t total = 0;
  for (pollfd watched{socket.get(), POLLOUT, 0}; total < 100 * window;) {
    if (::poll(&watched, 1, 200) == 0) break;
    const auto count = ::send(socket.get(), piece.data(), piece.size(), MSG_DONTWAIT);
    total += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  return total;
}

/// A dialer, and a pod that hands the test its end of each connection.
class Link {
 public:
  explicit Link(Duration idle_time = 1h) {
    dialer_.emplace([this] { return open_stream(); }, idle_time);
  }
  ~Link() {
    dialer_.reset();
    for (std::thread& pod : pods_) pod.join();
  }

  /// The caller's end and the application's.
  Result<std::pair<Fd, Fd>> connect(int port = 80) {
    auto [near, far] = socket_pair();
    const auto answer = std::make_shared<std::promise<Result<>>>();
    dialer_->dial(std::move(far), {port}, [answer](const Result<>& it) { answer->set_value(it); });
    TRY(answer->get_future().get());
    const std::lock_guard lock(mutex_);
    return std::pair(std::move(near), std::move(accepted_));
  }

  void await_rest() const {
    while (!dialer_->is_at_rest()) std::this_thread::yield();
  }

  /// Writes to the latest stream behind the pod's back.
  void inject(std::string_view bytes) const { put(latest_, bytes); }
  [[nodiscard]] int streams() const { return streams_; }

 private:
  Result<Fd> open_stream() {
    auto [near, far] = socket_pair();
    latest_.reset(::dup(far.get()));
    pods_.emplace_back(&Link::serve, this, std::move(far));
    ++streams_;
    return std::move(near);
  }

  void serve(Fd stream) {
    Multiplexer pod([&](char channel, ConnectionId id, std::string_view rest) -> Result<> {
      if (channel == exec_stream::start) pod.send(ready, "");
      if (channel != open) return {};
      if (must(from_own_json<Destination>(rest)).port == refused_port) {
        pod.send(close, id, "nothing\x1b listens");
        return {};
      }
      auto [own, applications] = socket_pair();
      const std::lock_guard lock(mutex_);
      accepted_ = std::move(applications);
      pod.send(opened, id, "");
      pod.carry(id, std::move(own));
      return {};
    });
    pod.attach(std::move(stream));
    for (std::vector<pollfd> none; pod.step(none, -1);) {
    }
  }

  std::mutex mutex_;
  Fd accepted_;
  Fd latest_;
  std::atomic<int> streams_ = 0;
  std::list<std::thread> pods_;
  std::optional<Dialer> dialer_;
};

TEST(Dialer, TakesTheConnectionItselfOnlyFromAPodThatCanHandItOver) {
  for (const bool is_offered : {false, true}) {
    auto ends = socket_pair();
    Fd stream = std::move(ends.first);
    Fd application;
    Multiplexer pod([&](char channel, ConnectionId id, std::string_view rest) -> Result<> {
      if (channel == exec_stream::start) {
        if (is_offered) pod.enclose(socket_pair().first);
        pod.send(ready, "");
        return {};
      }
      EXPECT_EQ(must(from_own_json<Destination>(rest)).may_be_handed, is_offered);
      auto [own, applications] = socket_pair();
      application = std::move(applications);
      if (is_offered) pod.enclose(std::move(own));
      pod.send(is_offered ? handed : opened, id, "");
      return {};
    });
    pod.attach(std::move(ends.second));
    std::promise<Result<>> answer;
    Fd connection;
    Dialer dialer([&]() -> Result<Fd> { return std::move(stream); }, 1h);
    dialer.dial(
        socket_pair().first, {80}, [&](const Result<>& it) { answer.set_value(it); },
        [&](Fd own) { connection = std::move(own); });
    for (std::vector<pollfd> none; !application;) ASSERT_TRUE(pod.step(none, -1));

    ASSERT_TRUE(answer.get_future().get());
    ASSERT_EQ(static_cast<bool>(connection), is_offered);
    if (!is_offered) continue;
    pod.detach();
    put(connection, "straight");
    EXPECT_EQ(take(application, 8), "straight");
  }
}

TEST(Dialer, CarriesManyWindowsEachWayAndEndsEachWayByItself) {
  Link link;
  const auto [caller, application] = must(link.connect());
  const std::string bytes = random_bytes((8 * window) + 7);

  for (const auto& ends : {std::pair(&caller, &application), std::pair(&application, &caller)}) {
    const std::jthread writer([&] {
      put(*ends.first, bytes);
      ::shutdown(ends.first->get(), SHUT_WR);
    });
    EXPECT_TRUE(take(*ends.second, bytes.size() + 1) == bytes);
  }
}

TEST(Dialer, AStalledReaderHoldsUpOnlyItsOwnWriter) {
  Link link;
  const auto [stalled, flooding] = must(link.connect());
  const std::size_t written = fill(flooding);
  const auto [caller, application] = must(link.connect());
  put(application, "hello");

  EXPECT_EQ(take(caller, 5), "hello");
  EXPECT_LT(written, 4 * window);
  EXPECT_EQ(take(stalled, written).size(), written);
  EXPECT_EQ(link.streams(), 1);
}

TEST(Dialer, ACallerThatLeavesFreesAWriterThatNeverReads) {
  Link link;
  auto [caller, application] = must(link.connect());
  fill(caller);
  fill(application);
  caller.reset();

  while (put(application, "more")) {
  }
  EXPECT_EQ(error_of(link.connect()), "no error");
  EXPECT_EQ(link.streams(), 1);
}

TEST(Dialer, ARefusalIsPrintableAndKeepsTheStream) {
  Link link;

  EXPECT_THAT(error_of(link.connect(refused_port)), testing::MatchesRegex("nothing[ -~]+listens"));
  EXPECT_EQ(error_of(link.connect()), "no error");
  EXPECT_EQ(link.streams(), 1);
}

TEST(Dialer, AnIdleStreamIsClosedAndAnotherOpened) {
  Link link(1ms);
  must(link.connect());
  link.await_rest();

  EXPECT_EQ(error_of(link.connect()), "no error");
  EXPECT_EQ(link.streams(), 2);
}

TEST(Dialer, APodThatBreaksTheRulesLosesItsStream) {
  const std::string first("\0\0\0\1", 4);
  std::string flood;
  while (flood.size() < 4 * window) flood += encode_frame(data, first + std::string(50'000, 'x'));
  for (const std::string& nonsense :
       {flood, encode_frame(credit, first + first), encode_frame(open, "more{}"),
        encode_frame(data, "1"), encode_frame(ready, ""), std::string(8, 0),
        encode_frame(data, std::string(window, 0)).substr(0, window / 2)}) {
    Link link;
    const auto [caller, application] = must(link.connect());
    link.inject(nonsense);

    EXPECT_LT(take(caller, 4 * window).size(), 3 * window);
    EXPECT_EQ(error_of(link.connect()), "no error");
    EXPECT_EQ(link.streams(), 2);
  }
}

TEST(Dialer, TellsWhyThePodCannotBeEntered) {
  auto [near, far] = socket_pair();
  put(far, encode_frame(exec_stream::end, to_json(exec_stream::ExecEnd{1, "it is not running"})));
  Fd stream = std::move(near);
  std::promise<Result<>> answer;
  Dialer dialer([&]() -> Result<Fd> { return std::move(stream); }, 1h);
  dialer.dial(socket_pair().first, {80}, [&](const Result<>& it) { answer.set_value(it); });

  EXPECT_THAT(error_of(answer.get_future().get()), HasSubstr("it is not running"));
}

}  // namespace
}  // namespace drover::protocol::ports
