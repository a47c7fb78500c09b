#pragma once

#include "billing/meters.h"
#include "model/organization.h"

namespace drover::billing {

/// A wallet or a budget, and what running work does to it.
struct Purse {
  Money posted;    ///< A wallet's balance in the ledger; what is charged to a budget this month.
  Money accruing;  ///< What running work has cost so far, and is not yet in `posted`.
  Money rate;      ///< For an hour.
};

/// The first thing that will keep a payer from spending, if nothing else changes.
struct Horizon {
  enum class Cause : std::uint8_t { wallet, sub_wallet, budget, member_budget, end };

  TimePoint at = TimePoint::max();  ///< No later than now, if there is nothing left.
  Cause cause = Cause::wallet;
  Money amount;  ///< The wallet's balance after what is accruing, or the budget.
};

/// "project a has no credit left: its balance is -0.5", or for what is ahead "... runs out at ...".
std::string describe(const Horizon& horizon, const Payer& payer, TimePoint now);

/// What the store must add for the calls so far.
struct Postings {
  std::vector<LedgerEntry> ledger;
  std::vector<UsageRow> usage;
};

/// Keeps the balances, and knows who may spend. It does no I/O and reads no clock.
class Accountant {
 public:
  explicit Accountant(Accounting stored);

  void set_funding(const std::vector<Funding>& funding);

  Meters& meters() { return meters_; }
  [[nodiscard]] const Meters& meters() const { return meters_; }

  /// Never refused, since the work has been done.
  void charge(const Spell& spell);

  /// Any entry but a charge. It is given its id, which is returned.
  Result<std::int64_t> post(LedgerEntry entry, TimePoint now);

  /// Moves its balance, of either sign, to the project's wallet.
  void clear_sub_wallet(const Payer& payer, const std::string& author, TimePoint now);

  /// The id of the latest refund that this accountant entered, or 0.
  [[nodiscard]] std::int64_t latest_refund() const { return latest_refund_; }

  Postings take_postings() { return std::exchange(postings_, {}); }

  /// The payer's sub-wallet if there is one, or else the project's wallet.
  [[nodiscard]] std::string account_of(const Payer& payer) const;

  /// The project's own, or with a user that sub-wallet.
  [[nodiscard]] Purse wallet(const std::string& project, const std::string& user,
                             TimePoint now) const;

  /// This month's, of the whole project or of one user in it.
  [[nodiscard]] Purse spending(const std::string& project, const std::string& user,
                               TimePoint now) const;

  [[nodiscard]] Horizon horizon(const Payer& payer, TimePoint now) const;

  /// Whether any wallet of the project is above or below zero.
  [[nodiscard]] bool has_balance(const std::string& project) const;

  [[nodiscard]] const Funding& funding_of(const std::string& project) const;
  [[nodiscard]] bool has_sub_wallet(const Payer& payer) const;

 private:
  [[nodiscard]] Money balance(const std::string& account) const;
  void count_spending(const UsageRow& usage);
  std::int64_t enter(LedgerEntry entry);

  std::int64_t next_entry_;
  std::int64_t latest_refund_ = 0;
  std::map<std::string, Money> balances_;
  std::map<std::string, Funding> funding_;
  Meters meters_;
  Postings postings_;

  std::string month_;
  std::map<Payer, Money> spent_;  ///< In `month_`. With no user, by the whole project.
};

}  // namespace drover::billing
