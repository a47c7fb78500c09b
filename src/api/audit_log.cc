#include "api/audit_log.h"

#include "base/log.h"
#include "store/audit.h"

namespace drover::api {

Result<> AuditLog::enter(const AuditEntry& entry, Sync sync) {
  const auto append = [&](store::Database& database) {
    return store::append_audit(database, entry);
  };
  Result<> stored = sync == Sync::now ? store_.write(append) : store_.write_unsynced(append);
  if (!stored) {
    log_warning(formatted("the audit log lacks {}: {}", to_json(entry), stored.error().message));
  }
  return stored;
}

void AuditLog::enter_refusal(const AuditEntry& entry, const std::string& network) {
  std::unique_lock lock(mutex_);
  const bool is_new_period = ration_.renew(entry.at);
  lock.unlock();
  if (is_new_period) enter_omissions();
  lock.lock();
  const bool is_admitted = ration_.admit(entry.user.value_or(""), network);
  lock.unlock();
  if (is_admitted) (void)enter(entry, Sync::later);
}

void AuditLog::enter_own(std::string action, std::string cause, const Result<>& outcome) {
  AuditEntry entry{.at = now(),
                   .known_by = KnownBy::server,
                   .source = std::move(cause),
                   .action = std::move(action)};
  if (!outcome) note_error(entry, outcome.error());
  (void)enter(entry, Sync::now);
}

void AuditLog::enter_omissions() {
  std::unique_lock lock(mutex_);
  const auto omitted = ration_.take_omissions();
  lock.unlock();
  for (const auto& [user, count] : omitted) {
    (void)enter({.at = now(),
                 .user = user.empty() ? std::nullopt : std::optional(user),
                 .known_by = KnownBy::server,
                 .action = "omitEntries",
                 .summary = formatted("count={}", count),
                 .outcome = AuditOutcome::refused},
                Sync::later);
  }
}

void note_error(AuditEntry& entry, const Error& error) {
  const bool is_servers_fault = error.code == ErrorCode::NoSpace ||
                                error.code == ErrorCode::Unavailable ||
                                error.code == ErrorCode::Internal;
  entry.outcome = is_servers_fault ? AuditOutcome::failed : AuditOutcome::refused;
  entry.error = name_of(error.code);
}

}  // namespace drover::api
