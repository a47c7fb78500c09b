#pragma once

// Reads of the ledger and of usage. Call these inside Store::read.

#include "model/credit_report.h"
#include "store/queries.h"

namespace drover::store {

Result<Accounting> load_accounting(Database& database);

Result<LedgerEntry> load_entry(Database& database, std::int64_t id);
Result<std::int64_t> last_entry_id(Database& database);
Result<bool> has_entries(Database& database, const std::string& project);

/// Some of one project's entries. They are listed by time, and then by id.
struct LedgerSpan {
  std::string project;
  std::optional<std::string> user;
  TimePoint start = TimePoint::min();
  TimePoint end = TimePoint::max();
};

/// All of it but the query.
Result<Statement> read_statement(Database& database, const LedgerSpan& span, Window window);

/// Up to `most` of those that are listed after `previous`, and have ids up to `last_id`.
Result<std::vector<LedgerEntry>> entries_after(Database& database, const LedgerSpan& span,
                                               const LedgerEntry& previous, std::int64_t last_id,
                                               std::int64_t most);

/// What a workload, or one run of an array, has been charged and refunded.
struct Bill {
  Money charged;
  Money refunded;
  std::optional<std::string> wallet;  ///< If one paid it all.
};
Result<Bill> read_bill(Database& database, std::int64_t workload,
                       std::optional<std::int64_t> index);

/// Sorted by its keys, in their order.
Result<std::vector<UsageReport>> sum_usage(Database& database, const UsageQuery& query,
                                           const Scope& scope = {});

/// Fails unless each balance is the sum of its entries. All balances then add up to zero.
Result<> check_ledger(Database& database, const std::string& path);

}  // namespace drover::store
