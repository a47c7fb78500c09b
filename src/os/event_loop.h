#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fd.h"
#include "base/time.h"

namespace drover::os {

/// A thread that runs tasks, timers and the handlers of ready descriptors, one at a time.
class EventLoop {
 public:
  using Task = std::function<void()>;
  using Clock = std::chrono::steady_clock;

  EventLoop();
  ~EventLoop() { stop(); }

  /// Runs the tasks already posted, then ends the thread. From another thread.
  void stop();

  /// From any thread. Tasks run in order.
  void post(Task task);

  /// Posts, and waits until the task has run. From another thread.
  void call(const Task& task);

  // The rest are for the loop's own thread.
  void after(Duration delay, Task task);
  void watch(int fd, Task on_ready);
  void want_to_write(int fd, bool wanted);
  void forget(int fd);

 private:
  struct Watch {
    Task on_ready;
    bool wants_to_write = false;
  };
  void run();
  void wait_for_descriptors();
  void subscribe(int operation, int fd, bool to_write);

  Fd epoll_;
  Fd wake_;
  std::mutex mutex_;
  std::vector<Task> posted_;
  std::map<int, Watch> watches_;
  std::multimap<Clock::time_point, Task> timers_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace drover::os
