#pragma once

#include <atomic>

#include "notices/notice.h"
#include "notices/outbox.h"
#include "os/spawner.h"
#include "store/notices.h"
#include "store/store.h"

namespace drover::notices {

/// Turns committed events into mail and webhook calls, on threads of its own. Thread-safe.
class Notifier {
 public:
  Notifier(store::Store& store, const os::Spawner& spawner);

  void configure(const NoticeConfig& config);

  /// Takes up the notices that an earlier server left undelivered. Call it once, after `configure`.
  Result<> resume();

  /// Takes one step's events. It never waits.
  void take(const std::vector<store::EventRow>& events);

  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  [[nodiscard]] NoticeConfig config() const;
  Result<> sort(const Occasion& occasion);
  bool is_reminder_due(const Notice& notice);
  void keep_and_send(const Notice& notice, std::optional<std::string> address);
  void send(const store::WaitingNotice& waiting);
  [[nodiscard]] Result<> deliver(const store::WaitingNotice& waiting) const;

  store::Store& store_;
  const os::Spawner& spawner_;

  mutable std::mutex mutex_;
  NoticeConfig config_;
  std::atomic<bool> is_on_ = false;

  /// When each user was last mailed unasked of each project's credit. Only for `sort`.
  std::map<std::pair<std::string, std::string>, TimePoint> reminded_;

  // Apart, so that a slow one holds up no other. `unsorted_` feeds the others, so it ends first.
  Outbox mails_;
  Outbox webhook_calls_;
  Outbox unsorted_;
};

}  // namespace drover::notices
