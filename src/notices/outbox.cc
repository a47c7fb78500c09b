#include "notices/outbox.h"

#include "base/log.h"
#include "base/text.h"

namespace drover::notices {
namespace {

constexpr Duration closing_time = 1s;

}  // namespace

Outbox::~Outbox() {
  {
    const std::scoped_lock lock(mutex_);
    closes_at_ = Clock::now() + closing_time;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
  if (due_.empty()) return;
  log_warning(formatted("notices: the server stops with {} undelivered",
                        count_of(std::ssize(due_), noun_)));
}

void Outbox::add(Job job, std::function<void()> on_end) {
  std::unique_lock lock(mutex_);
  if (due_.size() >= capacity_) {
    if (cause_.empty()) cause_ = formatted("{} are waiting already", capacity_);
    if (dropped_++ == 0) log_warning(formatted("notices: {}s are dropped: {}", noun_, cause_));
    lock.unlock();
    if (on_end) on_end();
    return;
  }
  due_.emplace(Clock::now(), Entry{std::move(job), std::move(on_end)});
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  changed_.notify_one();
}

std::optional<std::string> Outbox::problem() const {
  const std::scoped_lock lock(mutex_);
  if (cause_.empty()) return std::nullopt;
  return formatted("notices: {}s are not getting through: {} ({} dropped; see the server's log)",
                   noun_, cause_, dropped_);
}

void Outbox::forget_problem() {
  const std::scoped_lock lock(mutex_);
  cause_.clear();
  dropped_ = 0;
}

void Outbox::run() {
  std::unique_lock lock(mutex_);
  for (;;) {
    const Clock::time_point moment = Clock::now();
    const Clock::time_point next = due_.empty() ? moment + 24h : due_.begin()->first;
    if (closes_at_ && (next > moment || moment > *closes_at_)) return;
    if (next > moment) {
      changed_.wait_until(lock, next);
      continue;
    }
    Entry entry = std::move(due_.extract(due_.begin()).mapped());
    lock.unlock();
    const Result<> done = entry.job();
    if (entry.on_end && (done || entry.failures == delays_.size())) entry.on_end();
    lock.lock();
    if (!done) {
      on_failure(std::move(entry), done.error());
    } else if (due_.empty()) {
      if (dropped_ > 0) log_warning(formatted("notices: dropped {}", count_of(dropped_, noun_)));
      cause_.clear();
      dropped_ = 0;
    }
  }
}

void Outbox::on_failure(Entry entry, const Error& error) {
  cause_ = error.message;
  const bool is_last = entry.failures == delays_.size();
  if (is_last || entry.failures == 0) {
    log_warning(formatted("notices: a {} {}: {}; {}", noun_,
                          is_last ? "is dropped" : "will be tried again", cause_, error.hint));
  }
  if (is_last) {
    ++dropped_;
    return;
  }
  const Duration delay = delays_[entry.failures++];
  due_.emplace(Clock::now() + delay, std::move(entry));
}

}  // namespace drover::notices
