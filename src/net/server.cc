#include "net/server.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "net/connection.h"

namespace drover::net {
namespace {

constexpr Duration thread_lifetime_when_idle = 30s;
constexpr Duration time_for_first_request = 1s;
constexpr Duration pause_when_short = 50ms;

}  // namespace

class Server::Implementation {
 public:
  Implementation(Handler handler, std::size_t most_connections)
      : handler_(std::move(handler)),
        most_connections_(most_connections),
        acceptor_([this] { accept_connections(); }) {}

  ~Implementation() {
    Lock lock(mutex_);
    stop_.raise();
    changed_.notify_all();
    work_arrived_.notify_all();
    lock.unlock();
    acceptor_.join();
    lock.lock();
    listeners_.clear();
    changed_.wait(lock, [&] { return workers_.empty(); });
    lock.unlock();
    if (retired_.joinable()) retired_.join();
  }

  void listen(const std::string& name, Fd listener, std::optional<TlsContext> tls) {
    ::fcntl(listener.get(), F_SETFL, O_NONBLOCK);
    const Lock lock(mutex_);
    listeners_[name] = {std::make_shared<Fd>(std::move(listener)), std::move(tls)};
    ::eventfd_write(listeners_changed_.get(), 1);
  }

  void stop_listening(const std::string& name) {
    const Lock lock(mutex_);
    const auto removed = listeners_.extract(name);
    // The acceptor keeps the descriptor open until it wakes.
    if (removed) ::shutdown(removed.mapped().socket->get(), SHUT_RDWR);
    ::eventfd_write(listeners_changed_.get(), 1);
  }

  void set_tls(const std::string& name, std::optional<TlsContext> tls) {
    const Lock lock(mutex_);
    listeners_.at(name).tls = std::move(tls);
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Workers = std::list<std::thread>;

  struct Listener {
    std::shared_ptr<Fd> socket;
    std::optional<TlsContext> tls;
  };

  struct Accepted {
    Fd socket;
    std::optional<TlsContext> tls;
  };

  /// A connection that a worker is serving.
  struct Served {
    int socket = -1;
    Deadline closable_from = never;
    bool closed = false;
  };

  void accept_connections() {
    while (!stop_.raised()) {
      std::vector<std::shared_ptr<Fd>> kept_open;
      std::vector<pollfd> watched{{stop_.descriptor(), POLLIN}, {listeners_changed_.get(), POLLIN}};
      {
        const Lock lock(mutex_);
        for (const auto& [name, listener] : listeners_) {
          kept_open.push_back(listener.socket);
          watched.push_back({listener.socket->get(), POLLIN});
        }
      }
      if (::poll(watched.data(), watched.size(), -1) <= 0) continue;
      eventfd_t changes = 0;
      if (watched[1].revents != 0) ::eventfd_read(listeners_changed_.get(), &changes);
      for (const pollfd& listener : std::span(watched).subspan(2)) {
        if (listener.revents != 0) accept_from(listener.fd);
      }
    }
  }

  void accept_from(int listener) {
    Lock lock(mutex_);
    const auto current = std::ranges::find(
        listeners_, listener, [](const auto& named) { return named.second.socket->get(); });
    if (current == listeners_.end()) return;
    if (served_.size() + waiting_.size() >= most_connections_) return make_room(lock);
    Fd socket(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) make_room(lock);
      return;
    }
    waiting_.push_back({std::move(socket), current->second.tls});
    work_arrived_.notify_one();
    while (!stop_.raised() && served_.size() + waiting_.size() > workers_.size()) {
      if (!start_worker()) make_room(lock);
    }
  }

  /// For when connections, descriptors or threads have run out: closes the connection that has
  /// been idle or too slow the longest, and waits a little for any to end.
  void make_room(Lock& lock) {
    Served* idlest = nullptr;
    for (Served& each : served_) {
      if (each.closed || each.closable_from > Clock::now()) continue;
      if (idlest == nullptr || each.closable_from < idlest->closable_from) idlest = &each;
    }
    if (idlest != nullptr) {
      idlest->closed = true;
      ::shutdown(idlest->socket, SHUT_RDWR);
    }
    changed_.wait_for(lock, pause_when_short);
  }

  bool start_worker() {
    const auto self = workers_.emplace(workers_.end());
    try {
      *self = std::thread([this, self] { work(self); });
      return true;
    } catch (const std::system_error&) {
      workers_.erase(self);
      return false;
    }
  }

  void work(Workers::iterator self) {
    Lock lock(mutex_);
    const auto wanted = [&] { return stop_.raised() || !waiting_.empty(); };
    while (work_arrived_.wait_for(lock, thread_lifetime_when_idle, wanted) && !stop_.raised()) {
      Stream stream(std::move(waiting_.front().socket), &stop_);
      const std::optional<TlsContext> tls = std::move(waiting_.front().tls);
      waiting_.pop_front();
      const auto served = served_.insert(
          served_.end(), {stream.descriptor(), Clock::now() + time_for_first_request});
      lock.unlock();
      serve(stream, tls, *served);
      lock.lock();
      served_.erase(served);
      changed_.notify_all();
    }
    // Each thread that ends joins the one before it, and the destructor joins the last.
    std::thread earlier = std::exchange(retired_, std::move(*self));
    workers_.erase(self);
    changed_.notify_all();
    lock.unlock();
    if (earlier.joinable()) earlier.join();
  }

  void serve(Stream& stream, const std::optional<TlsContext>& tls, Served& served) {
    const SetClosable set_closable = [&](Deadline moment) {
      const Lock lock(mutex_);
      served.closable_from = moment;
      return !served.closed;
    };
    try {
      serve_connection(stream, tls, stop_, handler_, set_closable);
    } catch (const std::exception& error) {
      log_warning(formatted("a connection failed: {}", error.what()));
    }
  }

  const Handler handler_;
  const std::size_t most_connections_;
  StopSignal stop_;
  const Fd listeners_changed_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable changed_;  ///< A connection or a worker has ended.
  std::map<std::string, Listener> listeners_;
  std::deque<Accepted> waiting_;
  std::list<Served> served_;
  Workers workers_;
  std::thread retired_;
  std::thread acceptor_;
};

Server::Server(Handler handler, std::size_t most_connections)
    : implementation_(std::make_unique<Implementation>(std::move(handler), most_connections)) {}

Server::~Server() = default;

void Server::listen(const std::string& name, Fd listener, std::optional<TlsContext> tls) {
  implementation_->listen(name, std::move(listener), std::move(tls));
}

void Server::stop_listening(const std::string& name) {
  implementation_->stop_listening(name);
}

void Server::set_tls(const std::string& name, std::optional<TlsContext> tls) {
  implementation_->set_tls(name, std::move(tls));
}

}  // namespace drover::net
