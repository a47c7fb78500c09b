#pragma once

// For unit tests only.

#include <condition_variable>
#include <deque>
#include <fstream>

#include "base/testing.h"
#include "kube/client.h"
#include "net/server.h"

namespace drover::kube {

/// What other threads hand to a test, in order.
template <class T>
class Inbox {
 public:
  void put(T item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    arrived_.notify_all();
  }

  T take() {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait_for(lock, 1min, [&] { return !items_.empty(); })) {
      throw std::runtime_error("nothing came");
    }
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<T> items_;
};

/// An API server on loopback that gives its replies in order, and leaves later requests waiting.
class FakeApi {
 public:
  enum class End : std::uint8_t { whole, cut, never };
  struct Reply {
    std::string body;
    int status = 200;
    End end = End::whole;
  };

  /// `user` is that entry of its kubeconfig.
  explicit FakeApi(std::vector<Reply> replies, std::string_view user = "{token: t0}")
      : replies_(replies.begin(), replies.end()) {
    Fd listener = must(net::listen_tcp({"127.0.0.1", 0}));
    address = must(net::local_address(listener.get())).text();
    std::ofstream(directory / "config")
        << "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n"
        << "clusters: [{name: k, cluster: {server: 'http://" << address << "/prefix'}}]\n"
        << "users: [{name: u, user: " << user << "}]\n";
    server_.listen("api", std::move(listener));
  }

  static Reply refusal(int status, std::string_view message) {
    return {formatted(R"({{"kind":"Status","code":{},"message":"{}"}})", status, message), status};
  }

  [[nodiscard]] Source source() const { return {directory / "config"}; }

  ScratchDirectory directory;
  std::string address;
  Inbox<net::Request> requests;

 private:
  void answer(net::Exchange& exchange) {
    std::unique_lock lock(mutex_);
    const Reply reply = replies_.empty() ? Reply{.end = End::never} : replies_.front();
    if (!replies_.empty()) replies_.pop_front();
    requests.put(exchange.request());
    lock.unlock();
    if (reply.end == End::whole) {
      (void)exchange.respond(reply.status, {{"Retry-After", "0"}}, reply.body);
      return;
    }
    (void)exchange.begin_with(reply.status, {}, std::nullopt, reply.body);
    if (reply.end == End::never) (void)exchange.await(0, -1, 0);
  }

  std::mutex mutex_;
  std::deque<Reply> replies_;
  net::Server server_{[this](net::Exchange& exchange) { answer(exchange); }, 100};
};

}  // namespace drover::kube
