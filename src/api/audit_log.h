#pragma once

#include <mutex>

#include "api/audit_ration.h"
#include "store/store.h"

namespace drover::api {

/// Writes the entries that are not committed with a change of the control loop's. One that cannot
/// be stored goes to the server's log. Thread-safe.
class AuditLog {
 public:
  enum class Sync : bool { later, now };

  explicit AuditLog(store::Store& store) : store_(store) {}
  AuditLog(const AuditLog&) = delete;
  AuditLog& operator=(const AuditLog&) = delete;
  ~AuditLog() { enter_omissions(); }

  Result<> enter(const AuditEntry& entry, Sync sync);

  /// Beyond its sender's ration it is only counted.
  void enter_refusal(const AuditEntry& entry, const std::string& network);

  /// For what the server does with no request. `cause` is the entry's source.
  void enter_own(std::string action, std::string cause, const Result<>& outcome);

  /// Enters how many have been left out since this was last done, if any have.
  void enter_omissions();

 private:
  store::Store& store_;

  std::mutex mutex_;
  AuditRation ration_;
};

/// Fills in the outcome. An error's message is left out, since it may quote anything.
void note_error(AuditEntry& entry, const Error& error);

}  // namespace drover::api
