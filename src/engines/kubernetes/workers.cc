#include "engines/kubernetes/workers.h"

namespace drover::engines::kubernetes {
namespace {

constexpr std::size_t most_threads = 8;

}  // namespace

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  for (const Apart& each : apart_) each.stop->raise();
  for (Apart& each : apart_) each.thread.join();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(Work work) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(work));
  if (idle_ < waiting_.size() && threads_.size() < most_threads) {
    threads_.emplace_back([this] { serve(); });
  }
  changed_.notify_one();
}

void Workers::run_apart(std::shared_ptr<net::StopSignal> stop, Work work) {
  apart_.remove_if([](Apart& each) {
    if (!each.is_done) return false;
    each.thread.join();
    return true;
  });
  Apart& added = apart_.emplace_back();
  added.stop = std::move(stop);
  added.thread = std::thread([&added, work = std::move(work)] {
    work();
    added.is_done = true;
  });
}

void Workers::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    ++idle_;
    changed_.wait(lock, [this] { return is_ending_ || !waiting_.empty(); });
    --idle_;
    if (is_ending_) return;
    const Work work = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    work();
  }
}

}  // namespace drover::engines::kubernetes
