#include "engines/kubernetes/log_collector.h"

#include <map>
#include <thread>

#include "engines/kubernetes/log_follower.h"

namespace drover::engines::kubernetes {
namespace {

using Done = std::function<void(std::int64_t)>;

constexpr Duration tick = 500ms;

}  // namespace

/// Each log has a thread. One more starts and joins those, and calls back.
class LogCollector::Implementation {
 public:
  explicit Implementation(std::shared_ptr<kube::Client> client)
      : client_(std::move(client)), keeper_([this] { keep(); }) {}
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;

  ~Implementation() {
    {
      const std::scoped_lock lock(mutex_);
      is_closing_ = true;
    }
    changed_.notify_all();
    keeper_.join();
    for (auto& [path, log] : logs_) log.follower.abandon();
    for (auto& [path, log] : logs_) {
      if (log.thread.joinable()) log.thread.join();
    }
  }

  void follow(const LogSource& source) {
    const std::scoped_lock lock(mutex_);
    if (logs_.try_emplace(source.path, *client_, source).second) changed_.notify_all();
  }

  void finish(const LogSource& source, bool is_reachable, Done done) {
    const std::scoped_lock lock(mutex_);
    Log& log = logs_.try_emplace(source.path, *client_, source).first->second;
    log.follower.finish(is_reachable);
    log.waiting.push_back(std::move(done));
    changed_.notify_all();
  }

 private:
  struct Log {
    Log(const kube::Client& client, const LogSource& source) : follower(client, source) {}

    LogFollower follower;
    std::thread thread;
    std::optional<std::int64_t> lost;  ///< Set once its thread has nothing more to do.
    std::vector<Done> waiting;
  };

  void start(Log& log) {
    try {
      log.thread = std::thread([this, &log] {
        const std::optional<std::int64_t> lost = log.follower.run();
        const std::scoped_lock lock(mutex_);
        log.lost = lost;
        changed_.notify_all();
      });
    } catch (const std::system_error&) {
      return;  // The next tick tries again.
    }
  }

  void keep() {
    std::unique_lock lock(mutex_);
    while (!is_closing_) {
      std::vector<std::pair<Done, std::int64_t>> due;
      bool needs_tick = false;
      for (auto each = logs_.begin(); each != logs_.end();) {
        Log& log = each->second;
        if (!log.lost) {
          if (!log.thread.joinable()) start(log);
          if (!log.waiting.empty()) log.follower.check_on();
          needs_tick = needs_tick || !log.waiting.empty() || !log.thread.joinable();
          ++each;
          continue;
        }
        if (log.thread.joinable()) log.thread.join();
        for (Done& done : log.waiting) due.emplace_back(std::move(done), *log.lost);
        each = log.waiting.empty() ? std::next(each) : logs_.erase(each);
      }
      if (!due.empty()) {
        lock.unlock();
        for (const auto& [done, lost] : due) {
          if (done) done(lost);
        }
        lock.lock();
      } else if (needs_tick) {
        changed_.wait_for(lock, tick);
      } else {
        changed_.wait(lock);
      }
    }
  }

  const std::shared_ptr<kube::Client> client_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Log> logs_;  ///< By path.
  bool is_closing_ = false;
  std::thread keeper_;
};

LogCollector::LogCollector(std::shared_ptr<kube::Client> client)
    : implementation_(std::make_unique<Implementation>(std::move(client))) {}

LogCollector::~LogCollector() = default;

void LogCollector::follow(const LogSource& source) {
  implementation_->follow(source);
}

void LogCollector::finish(const LogSource& source, bool is_reachable,
                          std::function<void(std::int64_t)> done) {
  implementation_->finish(source, is_reachable, std::move(done));
}

}  // namespace drover::engines::kubernetes
