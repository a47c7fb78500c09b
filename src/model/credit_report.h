#pragma once

// What the API takes and answers about credit and usage.

#include <map>
#include <vector>

#include "model/ledger.h"

namespace drover {

/// The part of a project's Funding that an administrator sets directly.
struct CreditTerms {
  Money overdraft;
  std::optional<Money> monthly_budget;
  std::map<std::string, Money> member_budgets;
  std::optional<TimePoint> ends_at;
};
DROVER_RECORD(CreditTerms, (), overdraft, monthly_budget, member_budgets, ends_at)

/// How a project, or one member of it, stands. Running work is counted in.
struct Outlook {
  std::optional<Money> monthly_budget;
  Money spent_this_month;
  Money hourly_cost;  ///< Of what is running.
  bool can_spend = true;
  std::optional<TimePoint> lasts_until;  ///< If it can spend, and not for ever as things are.
  std::string message;                   ///< What ends its spending, or has.
};
DROVER_RECORD(Outlook, (), monthly_budget, spent_this_month, hourly_cost, can_spend, lasts_until,
              message)

struct MemberCredit : Outlook {
  std::string user;
  std::optional<Money> balance;  ///< Of their sub-wallet.
};
DROVER_RECORD(MemberCredit, (Outlook), user, balance)

struct CreditReport : Outlook {
  std::string project;
  Money balance;   ///< Of the project's own wallet, less `accruing`.
  Money accruing;  ///< What the running work that draws on that wallet has cost so far.
  Money in_sub_wallets;
  Money overdraft;
  std::optional<TimePoint> ends_at;
  std::vector<MemberCredit>
      members;  ///< Those with a sub-wallet or budget that the caller may see.
};
DROVER_RECORD(CreditReport, (Outlook), project, balance, accruing, in_sub_wallets, overdraft,
              ends_at, members)

struct CreditList {
  std::vector<CreditReport> projects;
  std::int64_t total = 0;
};
DROVER_RECORD(CreditList, (), projects, total)

struct CreditRequest {
  std::optional<Money> amount;  ///< Only a refund may leave it out, for all that is left.
  std::string note;
};
DROVER_RECORD(CreditRequest, (), amount, note)

/// Names a member in one of `to` and `from`. The other side is the project's wallet.
struct TransferRequest : CreditRequest {
  std::optional<std::string> to;
  std::optional<std::string> from;
};
DROVER_RECORD(TransferRequest, (CreditRequest), to, from)

struct EntryReport : LedgerEntry {
  Money balance;  ///< As CreditReport has it, at the time of the reply.
};
DROVER_RECORD(EntryReport, (LedgerEntry), balance)

/// What an entry adds to a project's wallets together.
inline Money change_by(const LedgerEntry& entry) {
  if (entry.kind == EntryKind::transfer) return {};
  const bool is_gain = entry.kind == EntryKind::grant || entry.kind == EntryKind::refund;
  return is_gain ? entry.amount : Money{} - entry.amount;
}

struct StatementQuery {
  std::string project;
  std::optional<std::string> user;
  std::optional<std::string> month;
};
DROVER_RECORD(StatementQuery, (), project, user, month)

struct Statement : StatementQuery {
  // Of the project's wallets together. With a user, of their sub-wallet, if they ever had one.
  std::optional<Money> opening_balance;
  std::optional<Money> closing_balance;

  // Of all its entries, not only those of this page.
  Money granted;
  Money withdrawn;
  Money charged;
  Money refunded;

  std::vector<LedgerEntry> entries;
  std::int64_t total = 0;
};
DROVER_RECORD(Statement, (StatementQuery), opening_balance, closing_balance, granted, withdrawn,
              charged, refunded, entries, total)

BOOST_DEFINE_ENUM_CLASS(UsageKey, month, project, user, pool)

/// What is empty selects all.
struct UsageQuery {
  std::vector<UsageKey> group_by;
  std::string project;
  std::string user;
  std::string pool;
  std::string first_month;
  std::string last_month;
};

/// Sums of UsageRows. It has the keys by which they were grouped.
struct UsageReport {
  std::optional<std::string> month;
  std::optional<std::string> project;
  std::optional<std::string> user;
  std::optional<std::string> pool;
  std::int64_t attempts = 0;
  double gpu_hours = 0;
  double cpu_hours = 0;
  double memory_hours = 0;
  Money cost;
};
DROVER_RECORD(UsageReport, (), month, project, user, pool, attempts, gpu_hours, cpu_hours,
              memory_hours, cost)

struct UsageList {
  std::vector<UsageKey> group_by;
  std::vector<UsageReport> usage;
  std::int64_t total = 0;
};
DROVER_RECORD(UsageList, (), group_by, usage, total)

}  // namespace drover
