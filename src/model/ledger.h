#pragma once

// The ledger, and what is summed up beside it. docs/credit.md has the rules.

#include <optional>
#include <string>

#include "model/money.h"

namespace drover {

/// A `transfer` is between a project's wallet and a member's sub-wallet.
BOOST_DEFINE_ENUM_CLASS(EntryKind, grant, withdrawal, transfer, charge, refund)

/// The two accounts that are no wallets: where credit comes from, and where it is spent.
inline constexpr std::string_view issued_account = "issued";
inline constexpr std::string_view spent_account = "spent";

/// "project:vision", or with a user "project:vision/ann".
inline std::string wallet_account(std::string_view project, std::string_view user = {}) {
  return formatted("project:{}{}{}", project, user.empty() ? "" : "/", user);
}

/// Moves `amount`, which is positive, from one account to another. So all balances add up to zero.
struct LedgerEntry {
  std::int64_t id = 0;
  TimePoint at;  ///< Of a charge, the start of what it is for. That lies within one month, in UTC.
  EntryKind kind = EntryKind::grant;
  std::string from;
  std::string to;
  Money amount;
  std::string project;
  std::optional<std::string> user;    ///< Whose work or sub-wallet it concerns.
  std::optional<std::string> author;  ///< Who made it, unless it is a charge.
  std::string note;

  // Of a charge, and of a refund:
  std::optional<std::int64_t> workload;

  // Of a charge:
  std::optional<std::int64_t> index;
  std::optional<int> attempt;
  std::optional<std::string> pool;
  std::optional<TimePoint> until;
  std::optional<Money> rate;  ///< For an hour.
};
DROVER_RECORD(LedgerEntry, (), id, at, kind, from, to, amount, project, user, author, note,
              workload, index, attempt, pool, until, rate)

/// What attempts that have ended held, priced or not. The store adds up those with the same first
/// four members.
struct UsageRow {
  std::string month;  ///< "2026-03", in UTC.
  std::string project;
  std::string user;
  std::string pool;
  std::int64_t attempts = 0;  ///< That ended in the month.
  double gpu_hours = 0;
  double cpu_hours = 0;
  double memory_hours = 0;  ///< Of 1Gi.
  Money cost;               ///< Before refunds.
};
DROVER_RECORD(UsageRow, (), month, project, user, pool, attempts, gpu_hours, cpu_hours,
              memory_hours, cost)

/// What a server needs of the ledger in order to go on.
struct Accounting {
  std::int64_t next_entry = 1;
  std::map<std::string, Money> balances;  ///< By account.
  std::vector<UsageRow> recent_usage;     ///< Of the latest month that has any.
};

}  // namespace drover
