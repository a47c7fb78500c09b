#include "os/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <future>

namespace drover::os {

EventLoop::EventLoop()
    : epoll_(::epoll_create1(EPOLL_CLOEXEC)), wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  watch(wake_.get(), [this] {
    eventfd_t count = 0;
    ::eventfd_read(wake_.get(), &count);
    std::vector<Task> tasks;
    {
      const std::scoped_lock lock(mutex_);
      tasks.swap(posted_);
    }
    for (const Task& task : tasks) task();
  });
  thread_ = std::thread([this] { run(); });
}

void EventLoop::stop() {
  if (!thread_.joinable()) return;
  post([this] { is_stopped_ = true; });
  thread_.join();
}

void EventLoop::post(Task task) {
  std::unique_lock lock(mutex_);
  posted_.push_back(std::move(task));
  if (posted_.size() > 1) return;
  lock.unlock();
  ::eventfd_write(wake_.get(), 1);
}

void EventLoop::call(const Task& task) {
  const auto done = std::make_shared<std::promise<void>>();
  post([&task, done] {
    task();
    done->set_value();
  });
  done->get_future().wait();
}

void EventLoop::after(Duration delay, Task task) {
  timers_.emplace(Clock::now() + delay, std::move(task));
}

void EventLoop::watch(int fd, Task on_ready) {
  watches_[fd] = {std::move(on_ready)};
  subscribe(EPOLL_CTL_ADD, fd, false);
}

void EventLoop::want_to_write(int fd, bool wanted) {
  if (std::exchange(watches_.at(fd).wants_to_write, wanted) != wanted) {
    subscribe(EPOLL_CTL_MOD, fd, wanted);
  }
}

void EventLoop::forget(int fd) {
  watches_.erase(fd);
  subscribe(EPOLL_CTL_DEL, fd, false);
}

void EventLoop::subscribe(int operation, int fd, bool to_write) {
  epoll_event event{.events = EPOLLIN | (to_write ? EPOLLOUT : 0U), .data = {.fd = fd}};
  ::epoll_ctl(epoll_.get(), operation, fd, &event);
}

void EventLoop::run() {
  while (!is_stopped_) {
    wait_for_descriptors();
    for (const auto moment = Clock::now(); !timers_.empty() && timers_.begin()->first <= moment;) {
      timers_.extract(timers_.begin()).mapped()();
    }
  }
}

void EventLoop::wait_for_descriptors() {
  int timeout = -1;
  if (!timers_.empty()) {
    const auto left = std::chrono::ceil<Duration>(timers_.begin()->first - Clock::now());
    timeout = static_cast<int>(std::max(left, 0ms).count());
  }
  std::array<epoll_event, 64> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
  for (int i = 0; i < count; ++i) {
    const auto entry = watches_.find(events.at(static_cast<std::size_t>(i)).data.fd);
    if (entry == watches_.end()) continue;
    const Task handler = entry->second.on_ready;  // A copy, since it may forget its descriptor.
    handler();
  }
}

}  // namespace drover::os
