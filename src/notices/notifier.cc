#include "notices/notifier.h"

#include <algorithm>

#include "notices/mail.h"
#include "notices/webhook.h"
#include "store/efficiency.h"
#include "store/queries.h"

namespace drover::notices {
namespace {

using store::Database;

constexpr std::size_t most_waiting = 1000;
constexpr std::size_t most_unsorted = 100'000;
constexpr Duration patience = 10s;
constexpr Duration reminder_interval = 1h;

std::vector<Duration> retry_delays() {
  return {1s, 10s, 1min, 10min};
}

/// A notice, and who wants it.
struct Sorted {
  Notice notice;
  bool is_mailed = false;  ///< Every time, and not only as a reminder.
  std::string address;     ///< Empty if neither the spec nor the user has one.
};

/// Nothing if nobody wants it.
Result<std::optional<Sorted>> look_up(Database& database, const Occasion& occasion) {
  const auto workload = TRY(store::find_workload(database, occasion.event.workload));
  if (!workload || workload->external) return std::nullopt;
  const WorkloadSpec spec = TRY(store::load_spec(database, workload->id, workload->revision));
  const Notify notify = spec.notify.value_or(Notify{});
  const NoticeKind kind = occasion.kind;
  const bool is_asked_for = std::ranges::count(notify.on, kind) > 0;
  const bool is_urgent = kind == NoticeKind::debugging || kind == NoticeKind::idle;
  if (!is_asked_for && !is_urgent && kind != NoticeKind::credit_low) return std::nullopt;
  const bool may_repeat = kind == NoticeKind::began || kind == NoticeKind::preempted || is_urgent;
  if (workload->array && may_repeat && TRY(store::is_repeat(database, occasion.event))) {
    return std::nullopt;
  }
  if (kind == NoticeKind::began && TRY(store::ends_a_suspension(database, occasion.event))) {
    return std::nullopt;
  }
  std::string address = notify.email;
  if (address.empty() || !is_asked_for) {
    address = TRY(store::find_email(database, workload->user)).value_or(address);
  }
  Notice notice = notice_of(occasion, *workload);
  if (kind == NoticeKind::ended || kind == NoticeKind::failed) {
    const EfficiencyReport efficiency = TRY(store::load_efficiency(database, *workload, {}));
    notice.used = summary_of_use(efficiency);
    notice.advice = summary_of_advice(efficiency);
  }
  return Sorted{std::move(notice), is_asked_for || is_urgent, std::move(address)};
}

}  // namespace

Notifier::Notifier(store::Store& store, const os::Spawner& spawner)
    : store_(store),
      spawner_(spawner),
      mails_("mail", most_waiting, retry_delays()),
      webhook_calls_("webhook call", most_waiting, retry_delays()),
      unsorted_("workload event", most_unsorted, retry_delays()) {}

void Notifier::configure(const NoticeConfig& config) {
  const std::scoped_lock lock(mutex_);
  if (config.sendmail != config_.sendmail) mails_.forget_problem();
  if (config.webhook != config_.webhook) webhook_calls_.forget_problem();
  config_ = config;
  is_on_ = !config.sendmail.empty() || !config.webhook.empty();
}

NoticeConfig Notifier::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

Result<> Notifier::resume() {
  for (const store::WaitingNotice& waiting : TRY(store_.read(store::load_notices))) send(waiting);
  return {};
}

void Notifier::take(const std::vector<store::EventRow>& events) {
  if (!is_on_) return;
  for (Occasion& found : occasions_in(events)) {
    unsorted_.add([this, occasion = std::move(found)] { return sort(occasion); });
  }
}

std::vector<std::string> Notifier::problems() const {
  std::vector<std::string> all;
  for (const Outbox* outbox : {&unsorted_, &mails_, &webhook_calls_}) {
    if (auto problem = outbox->problem()) all.push_back(std::move(*problem));
  }
  return all;
}

Result<> Notifier::sort(const Occasion& occasion) {
  const std::optional<Sorted> sorted =
      TRY(store_.read([&](Database& database) { return look_up(database, occasion); }));
  if (!sorted) return {};
  const Notice& notice = sorted->notice;
  const NoticeConfig ways = config();
  if (!ways.webhook.empty()) keep_and_send(notice, std::nullopt);
  if (!ways.sendmail.empty() && (sorted->is_mailed || is_reminder_due(notice))) {
    const std::string by_name = ways.domain.empty() ? notice.user : notice.user + '@' + ways.domain;
    keep_and_send(notice, sorted->address.empty() ? by_name : sorted->address);
  }
  return {};
}

/// Every workload on a low wallet is warned, and their owner needs only one mail.
bool Notifier::is_reminder_due(const Notice& notice) {
  std::erase_if(reminded_, [&](const auto& entry) {
    return entry.second + reminder_interval <= notice.created_at;
  });
  return reminded_.try_emplace({notice.user, notice.project}, notice.created_at).second;
}

void Notifier::keep_and_send(const Notice& notice, std::optional<std::string> address) {
  store::WaitingNotice waiting{.address = std::move(address), .json = to_json(notice)};
  // One that cannot be stored is still worth sending.
  if (!store_.write_unsynced(
          [&](Database& database) { return store::add_notice(database, waiting); })) {
    waiting.id = 0;
  }
  send(waiting);
}

void Notifier::send(const store::WaitingNotice& waiting) {
  const auto forget = [this, id = waiting.id] {
    (void)store_.write_unsynced(
        [&](Database& database) { return store::remove_notice(database, id); });
  };
  Outbox& outbox = waiting.address ? mails_ : webhook_calls_;
  outbox.add([this, waiting] { return deliver(waiting); }, forget);
}

/// Each try reads the configuration afresh, so that mending it saves what is waiting.
Result<> Notifier::deliver(const store::WaitingNotice& waiting) const {
  const NoticeConfig ways = config();
  if ((waiting.address ? ways.sendmail : ways.webhook).empty()) return {};
  if (!waiting.address) return post_to_webhook(ways.webhook, waiting.json, patience);
  const auto notice = TRY(from_own_json<Notice>(waiting.json));
  return send_mail(spawner_, ways, *waiting.address, notice, patience);
}

}  // namespace drover::notices
