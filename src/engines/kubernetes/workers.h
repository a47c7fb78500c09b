#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "net/stream.h"

namespace drover::engines::kubernetes {

/// Threads for the calls that wait. Its own calls are for one thread.
class Workers {
 public:
  using Work = std::function<void()>;

  /// Drops the work that has not begun, and waits for the rest.
  ~Workers();

  /// On one of a few threads, which are started when they are needed.
  void run(Work work);

  /// On a thread of its own, for what lasts until `stop` is raised.
  void run_apart(std::shared_ptr<net::StopSignal> stop, Work work);

 private:
  struct Apart {
    std::shared_ptr<net::StopSignal> stop;
    std::atomic<bool> is_done = false;
    std::thread thread;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Work> waiting_;
  std::size_t idle_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
  std::list<Apart> apart_;
};

}  // namespace drover::engines::kubernetes
