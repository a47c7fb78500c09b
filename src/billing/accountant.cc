#include "billing/accountant.h"

#include <algorithm>

#include "billing/months.h"

namespace drover::billing {
namespace {

/// The first moment at which all of `left` has been spent.
TimePoint spent_by(Money left, Money rate, TimePoint now) {
  if (left <= Money{}) return now;
  if (rate == Money{}) return TimePoint::max();
  const __int128 length =
      (__int128{left.count} * Duration(1h).count() + rate.count - 1) / rate.count;
  if (length > longest_duration.count()) return TimePoint::max();
  return now + Duration(static_cast<std::int64_t>(length));
}

}  // namespace

std::string describe(const Horizon& horizon, const Payer& payer, TimePoint now) {
  using enum Horizon::Cause;
  const bool is_own = horizon.cause == sub_wallet || horizon.cause == member_budget;
  const std::string who = is_own ? formatted("{} in project {}", payer.user, payer.project)
                                 : "project " + payer.project;
  const bool is_ahead = horizon.at > now;
  const std::string when = format_time(horizon.at);
  const std::string amount = format_money_briefly(horizon.amount);
  if (horizon.cause == end) return formatted("{} {} at {}", who, is_ahead ? "ends" : "ended", when);
  if (horizon.cause == budget || horizon.cause == member_budget) {
    return is_ahead
               ? formatted("{} will have spent the monthly budget of {} at {}", who, amount, when)
               : formatted("{} has spent the monthly budget of {}", who, amount);
  }
  return is_ahead ? formatted("the credit of {} is {}, which lasts until {}", who, amount, when)
                  : formatted("{} has no credit left: the balance is {}", who, amount);
}

Accountant::Accountant(Accounting stored)
    : next_entry_(stored.next_entry), balances_(std::move(stored.balances)) {
  for (const UsageRow& usage : stored.recent_usage) count_spending(usage);
}

void Accountant::set_funding(const std::vector<Funding>& funding) {
  funding_.clear();
  for (const Funding& own : funding) funding_.emplace(own.project, own);
}

const Funding& Accountant::funding_of(const std::string& project) const {
  static const Funding none;
  const auto found = funding_.find(project);
  return found == funding_.end() ? none : found->second;
}

bool Accountant::has_sub_wallet(const Payer& payer) const {
  return std::ranges::count(funding_of(payer.project).sub_wallets, payer.user) > 0;
}

std::string Accountant::account_of(const Payer& payer) const {
  return wallet_account(payer.project, has_sub_wallet(payer) ? payer.user : "");
}

Money Accountant::balance(const std::string& account) const {
  const auto found = balances_.find(account);
  return found == balances_.end() ? Money{} : found->second;
}

bool Accountant::has_balance(const std::string& project) const {
  return balance(wallet_account(project)) != Money{} ||
         std::ranges::any_of(funding_of(project).sub_wallets, [&](const std::string& user) {
           return balance(wallet_account(project, user)) != Money{};
         });
}

void Accountant::count_spending(const UsageRow& usage) {
  if (usage.month < month_ || usage.cost == Money{}) return;
  if (std::exchange(month_, usage.month) != usage.month) spent_.clear();
  spent_[{usage.project, usage.user}] += usage.cost;
  spent_[{usage.project, ""}] += usage.cost;
}

std::int64_t Accountant::enter(LedgerEntry entry) {
  entry.id = next_entry_++;
  balances_[entry.from] -= entry.amount;
  balances_[entry.to] += entry.amount;
  return postings_.ledger.emplace_back(std::move(entry)).id;
}

void Accountant::charge(const Spell& spell) {
  for (Instalment& instalment : instalments_of(spell)) {
    // Far beyond all credit that can be issued, and short of an overflow.
    const Money room = Money{4 * most_money.count} - balance(std::string(spent_account));
    const Money cost = instalment.usage.cost = std::min(instalment.usage.cost, room);
    count_spending(instalment.usage);
    postings_.usage.push_back(std::move(instalment.usage));
    if (cost == Money{}) continue;
    enter({.at = instalment.start,
           .kind = EntryKind::charge,
           .from = account_of(spell.payer),
           .to = std::string(spent_account),
           .amount = cost,
           .project = spell.payer.project,
           .user = spell.payer.user,
           .workload = spell.workload,
           .index = spell.index,
           .attempt = spell.attempt,
           .pool = spell.pool,
           .until = instalment.end,
           .rate = spell.rate});
  }
}

Result<std::int64_t> Accountant::post(LedgerEntry entry, TimePoint now) {
  if (entry.amount <= Money{})
    return fail_field("amount", "it must be more than zero", "give more");
  if (entry.kind == EntryKind::withdrawal || entry.kind == EntryKind::transfer) {
    const bool is_of_project = entry.from == wallet_account(entry.project);
    const Purse source = wallet(entry.project, is_of_project ? "" : entry.user.value_or(""), now);
    if (entry.amount > source.posted - source.accruing) {
      return fail_field("amount",
                        formatted("{} is more than the {} that the wallet holds",
                                  format_money_briefly(entry.amount),
                                  format_money_briefly(source.posted - source.accruing)),
                        "take less, or grant more first", ErrorCode::Conflict);
    }
  }
  if (entry.amount > most_money ||
      (entry.kind == EntryKind::grant && entry.amount - balance(entry.from) > most_money)) {
    return fail_field(
        "amount", formatted("all grants together may come to {}", format_money_briefly(most_money)),
        "give less");
  }
  entry.at = now;
  if (entry.kind == EntryKind::refund) latest_refund_ = next_entry_;
  return enter(std::move(entry));
}

void Accountant::clear_sub_wallet(const Payer& payer, const std::string& author, TimePoint now) {
  LedgerEntry entry{.at = now,
                    .kind = EntryKind::transfer,
                    .from = wallet_account(payer.project, payer.user),
                    .to = wallet_account(payer.project),
                    .project = payer.project,
                    .user = payer.user,
                    .note = "The sub-wallet was closed"};
  const Money left = balance(entry.from);
  if (left == Money{}) return;
  if (left < Money{}) std::swap(entry.from, entry.to);
  entry.amount = {std::abs(left.count)};
  if (!author.empty()) entry.author = author;
  enter(std::move(entry));
}

Purse Accountant::wallet(const std::string& project, const std::string& user, TimePoint now) const {
  Accrual sum;
  for (const auto& [spender, accrual] : meters_.accruals_in(project, now)) {
    if (user.empty() ? !has_sub_wallet({project, spender}) : spender == user) sum += accrual;
  }
  return {balance(wallet_account(project, user)), sum.so_far, sum.rate};
}

Purse Accountant::spending(const std::string& project, const std::string& user,
                           TimePoint now) const {
  Accrual sum;
  for (const auto& [spender, accrual] : meters_.accruals_in(project, now)) {
    if (user.empty() || spender == user) sum += accrual;
  }
  const auto spent = month_ == month_name(now) ? spent_.find({project, user}) : spent_.end();
  return {spent == spent_.end() ? Money{} : spent->second, sum.this_month, sum.rate};
}

Horizon Accountant::horizon(const Payer& payer, TimePoint now) const {
  using Cause = Horizon::Cause;
  const Funding& funding = funding_of(payer.project);
  Horizon first{funding.ends_at.value_or(TimePoint::max()), Cause::end};

  const bool is_own = has_sub_wallet(payer);
  const Purse purse = wallet(payer.project, is_own ? payer.user : "", now);
  const Money held = purse.posted - purse.accruing;
  const TimePoint empty_at =
      spent_by(held + (is_own ? Money{} : funding.overdraft), purse.rate, now);
  if (empty_at < first.at) first = {empty_at, is_own ? Cause::sub_wallet : Cause::wallet, held};

  const auto keep_to = [&](Money budget, const std::string& user, Cause cause) {
    const Purse spent = spending(payer.project, user, now);
    const TimePoint at = spent_by(budget - spent.posted - spent.accruing, spent.rate, now);
    if (at < first.at && at < month_start(now, 1)) first = {at, cause, budget};
  };
  if (funding.monthly_budget) keep_to(*funding.monthly_budget, "", Cause::budget);
  if (const auto own = funding.member_budgets.find(payer.user);
      own != funding.member_budgets.end()) {
    keep_to(own->second, payer.user, Cause::member_budget);
  }
  return first;
}

}  // namespace drover::billing
