#pragma once

#include <memory>
#include <vector>

#include "model/audit.h"
#include "model/habit.h"
#include "model/ledger.h"
#include "model/workload.h"
#include "store/database.h"

namespace drover {
struct Profile;
}

namespace drover::store {

/// What lists are searched, filtered and sorted by, so that they need not read every spec.
/// The names in one member are joined by spaces.
struct SpecOutline {
  std::string search_text;
  std::optional<std::string> labels;  ///< As JSON.
  std::optional<std::string> images;
  std::optional<std::string> data_sources;
  std::optional<std::string> connections;
  std::int64_t pods = 1;  ///< Of one run, as is `gpu_memory`.
  std::optional<Bytes> gpu_memory;
};
DROVER_RECORD(SpecOutline, (), search_text, labels, images, data_sources, connections, pods,
              gpu_memory)

/// A spec, made ready for its rows.
struct StoredSpec {
  std::string json;  ///< Without the captured environment.
  SpecOutline outline;
  std::string environment;       ///< JSON, which must be sealed before it is written.
  std::string environment_hash;  ///< Set when it is sealed.
  std::vector<std::string> inputs;
  std::string host_uuid;  ///< Of the workload in whose directory it works, if any.

  static StoredSpec of(WorkloadSpec spec);
};

struct Revision {
  std::int64_t workload = 0;
  int number = 1;
  StoredSpec spec;

  /// In place of `spec`: that revision's, with the settings of the one before this one.
  std::optional<int> restores;
};

struct EventRow : Event {
  static constexpr std::int64_t whole_workload = -1;
  std::int64_t workload = 0;
  std::int64_t position = whole_workload;
};
DROVER_RECORD(EventRow, (Event), workload, position)

/// Shows that the request with this Idempotency-Key was carried out, and on what.
struct Receipt {
  std::string user;
  std::string key;
  std::string fingerprint;
  std::int64_t workload = 0;
  std::optional<std::int64_t> position;
  TimePoint created_at;
};
DROVER_RECORD(Receipt, (), user, key, fingerprint, workload, position, created_at)

/// Workloads that join a profile, in the commit that makes them.
struct ProfileChange {
  struct NewRun {
    std::int64_t workload = 0;
    std::size_t point = 0;
    std::optional<std::int64_t> replaces;  ///< An earlier one's workload.
  };
  std::int64_t id = 0;
  std::shared_ptr<const Profile> plan;  ///< Set if the profile is new.
  std::vector<NewRun> runs;
};

/// What one step of the control loop changed.
struct Changes {
  std::vector<Workload> workloads;  ///< New ones, and those whose header changed.
  std::vector<std::pair<std::int64_t, WorkloadState>> states;
  std::vector<Revision> revisions;
  std::vector<Run> runs;
  std::vector<EventRow> events;
  std::vector<Receipt> receipts;
  std::vector<ProfileChange> profiles;
  std::vector<Habit> habits;
  std::vector<LedgerEntry> ledger;
  std::vector<UsageRow> usage;  ///< To be added to what is there.
  std::shared_ptr<const Organization> organization;
  std::vector<AuditEntry> audit;

  [[nodiscard]] bool empty() const {
    return workloads.empty() && states.empty() && receipts.empty() && habits.empty() &&
           ledger.empty() && !organization && audit.empty();
  }
};

/// Inside a transaction.
Result<> write_changes(Database& database, const Changes& changes);

/// BLAKE2b, in hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace drover::store
