// The routes that show, move and limit credit.

#include <algorithm>

#include "api/access.h"
#include "api/organization_change.h"
#include "api/route.h"
#include "base/text.h"
#include "billing/funding.h"
#include "store/accounting.h"

namespace drover::api {
namespace {

using billing::Accountant;
using billing::Payer;
using control::Accepted;
using control::State;

constexpr std::size_t longest_note = 1000;

/// With no user, of the project and its own wallet.
Outlook outlook_of(const State& state, const Payer& payer, std::optional<Money> budget) {
  const TimePoint moment = state.time();
  const billing::Purse spending = state.accountant().spending(payer.project, payer.user, moment);
  const billing::Horizon horizon = state.accountant().horizon(payer, moment);
  Outlook outlook{budget, spending.posted + spending.accruing, spending.rate, horizon.at > moment};
  if (horizon.at == TimePoint::max()) return outlook;
  if (outlook.can_spend) outlook.lasts_until = horizon.at;
  outlook.message = describe(horizon, payer, moment);
  return outlook;
}

Money balance_of(const State& state, const std::string& project, const std::string& user = {}) {
  const billing::Purse wallet = state.accountant().wallet(project, user, state.time());
  return wallet.posted - wallet.accruing;
}

CreditReport report_of(const State& state, const std::string& project, const Call& call) {
  const Accountant& accountant = state.accountant();
  const Funding& funding = accountant.funding_of(project);
  CreditReport report{outlook_of(state, {project, ""}, funding.monthly_budget), project,
                      balance_of(state, project),
                      accountant.wallet(project, "", state.time()).accruing};
  report.overdraft = funding.overdraft;
  report.ends_at = funding.ends_at;

  std::map<std::string, MemberCredit> members;
  for (const auto& [user, budget] : funding.member_budgets) members[user].monthly_budget = budget;
  for (const std::string& user : funding.sub_wallets) {
    report.in_sub_wallets += members[user].balance.emplace(balance_of(state, project, user));
  }
  for (const auto& [user, member] : members) {
    if (!call.rights.administers(project) && user != call.caller.name) continue;
    report.members.push_back(
        {outlook_of(state, {project, user}, member.monthly_budget), user, member.balance});
  }
  return report;
}

Result<> check_exists(const Call& call) {
  if (call.services.control.organization()->project(call.id) != nullptr) return {};
  return no_such_project(call, call.id);
}

Result<> list_credit(Call& call) {
  const auto page = page_of(known_projects(call), TRY(call.window()));
  return call.reply_json(to_value(call.services.control.ask([&](const State& state) {
    CreditList list{.total = page.total};
    for (const std::string& name : page.items) {
      list.projects.push_back(report_of(state, name, call));
    }
    return list;
  })));
}

Result<> get_credit(Call& call) {
  TRY(check_exists(call));
  return call.reply_json(to_value(call.services.control.ask(
      [&](const State& state) { return report_of(state, call.id, call); })));
}

/// A project's administrator shares out what it may spend, and has no say in how much that is.
Result<> check_may_set(const Call& call, const Value& patch) {
  if (call.caller.administrator) return {};
  const auto other = std::ranges::find_if(
      patch.items, [](const Value& item) { return item.key != "memberBudgets"; });
  if (other == patch.items.end() && patch.find("memberBudgets") != nullptr) return {};
  return fail(ErrorCode::Forbidden, "a project's administrator may set only its members' budgets",
              "ask the server's administrator");
}

Result<> patch_credit(Call& call) {
  const Value& patch = *TRY(call.document());
  TRY(check_may_set(call, patch));
  TRY(change_organization(call, [&](Organization& organization) {
    return billing::update_terms(organization, call.id, patch);
  }));
  return get_credit(call);
}

Result<> delete_sub_wallet(Call& call) {
  TRY(change_organization(call, [&](Organization& organization) {
    return billing::close_sub_wallet(organization, {call.id, call.item});
  }));
  return get_credit(call);
}

Result<> reply_with_entry(Call& call, std::int64_t id) {
  EntryReport report{TRY(call.services.store.read(
      [&](store::Database& database) { return store::load_entry(database, id); }))};
  report.balance = call.services.control.ask(
      [&](const State& state) { return balance_of(state, report.project); });
  return call.reply_json(to_value(report), 201);
}

/// All of it but its accounts.
Result<LedgerEntry> entry_for(const Call& call, EntryKind kind, const std::string& project,
                              const CreditRequest& request) {
  if (!request.amount && kind != EntryKind::refund) {
    return fail_field("amount", "it is missing", "give one, such as 1000 or 0.25");
  }
  if (request.note.size() > longest_note || printable(request.note) != request.note) {
    return fail_field("note", "it is too long, or not printable text",
                      formatted("give one line of at most {} bytes", longest_note));
  }
  return LedgerEntry{.kind = kind,
                     .amount = request.amount.value_or(Money{}),
                     .project = project,
                     .author = call.caller.name,
                     .note = request.note};
}

Result<> issue(Call& call, EntryKind kind) {
  TRY(check_exists(call));
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<CreditRequest>(document));
  LedgerEntry entry = TRY(entry_for(call, kind, call.id, request));
  entry.from = issued_account;
  entry.to = wallet_account(call.id);
  if (kind == EntryKind::withdrawal) std::swap(entry.from, entry.to);
  const Accepted posted = TRY(call.commit(
      {.apply = [&](State& state) { return state.post(entry); }, .receipt = call.receipt}));
  return reply_with_entry(call, posted.target.workload);
}

Result<> grant(Call& call) {
  return issue(call, EntryKind::grant);
}

Result<> withdraw(Call& call) {
  return issue(call, EntryKind::withdrawal);
}

Result<> transfer(Call& call) {
  TRY(check_exists(call));
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<TransferRequest>(document));
  if (request.to.has_value() == request.from.has_value()) {
    return fail(ErrorCode::Invalid, "a transfer needs exactly one of to and from",
                "name the member; the other side is the project's wallet");
  }
  const Payer payer{call.id, request.to ? *request.to : *request.from};
  LedgerEntry entry = TRY(entry_for(call, EntryKind::transfer, call.id, request));
  entry.user = payer.user;
  entry.from = wallet_account(call.id, request.from.value_or(""));
  entry.to = wallet_account(call.id, request.to.value_or(""));
  const auto open = [&](Organization& organization) -> Result<> {
    billing::open_sub_wallet(organization, payer);
    return {};
  };
  const auto apply = [&](State& state) -> Result<Accepted> {
    if (state.accountant().has_sub_wallet(payer)) return state.post(entry);
    if (request.from) return billing::no_sub_wallet(payer);
    TRY(billing::check_member(*state.organization(), payer, "to"));
    // The money goes first, so that a refusal leaves no empty sub-wallet to stop their work.
    Accepted accepted = TRY(state.post(entry));
    TRY(state.reorganize(open));
    return accepted;
  };
  const Accepted posted = TRY(call.commit({.apply = apply, .receipt = call.receipt}));
  return reply_with_entry(call, posted.target.workload);
}

/// What may be refunded, as the ledger had it up to `last_entry`.
struct Refundable {
  Money most;
  store::Bill bill;
  std::int64_t last_entry = 0;
};

Result<Refundable> read_refundable(store::Database& database, const LedgerEntry& entry) {
  const store::Bill whole = TRY(store::read_bill(database, *entry.workload, std::nullopt));
  const store::Bill own =
      entry.index ? TRY(store::read_bill(database, *entry.workload, entry.index)) : whole;
  return Refundable{std::min(whole.charged - whole.refunded, own.charged - own.refunded), own,
                    TRY(store::last_entry_id(database))};
}

Failure refuse_refund(const Subject& subject, const Refundable& refundable) {
  return fail(ErrorCode::Conflict,
              formatted("workload {} was charged {}, of which {} is left to refund",
                        subject.reference(), format_money_briefly(refundable.bill.charged),
                        format_money_briefly(refundable.most)),
              "an attempt is charged when it ends; `drover credit grant` gives other credit");
}

Result<> refund(Call& call) {
  const Workload& workload = call.subject.workload;
  const Value& document = *TRY(call.document());
  const auto request = TRY(from_value<CreditRequest>(document));
  LedgerEntry entry = TRY(entry_for(call, EntryKind::refund, workload.project, request));
  entry.from = spent_account;
  entry.user = workload.user;
  entry.workload = workload.id;
  if (call.subject.position) entry.index = workload.array->index_at(*call.subject.position);

  // The control thread cannot read the store. If another refund came in between, read again.
  for (;;) {
    const Refundable refundable = TRY(call.services.store.read(
        [&](store::Database& database) { return read_refundable(database, entry); }));
    entry.amount = request.amount.value_or(refundable.most);
    if (refundable.most == Money{} || entry.amount > refundable.most) {
      return refuse_refund(call.subject, refundable);
    }
    bool is_stale = false;
    const auto apply = [&](State& state) -> Result<Accepted> {
      is_stale = state.accountant().latest_refund() > refundable.last_entry;
      if (is_stale) return fail(ErrorCode::Conflict, "another refund came first");
      const std::string theirs = state.accountant().account_of({workload.project, workload.user});
      entry.to = refundable.bill.wallet == theirs ? theirs : wallet_account(workload.project);
      return state.post(entry);
    };
    const Result<Accepted> posted = call.commit({.apply = apply, .receipt = call.receipt});
    if (posted) return reply_with_entry(call, posted->target.workload);
    if (!is_stale) return fail(posted.error());
  }
}

}  // namespace

std::vector<Route> credit_routes() {
  using enum Permission;
  constexpr Content credit = json_of<CreditReport>;
  constexpr Content entry = json_of<EntryReport>;
  return {
      Route("GET", "/api/v1/credit", signed_in, list_credit, "listCredit",
            "List the credit of the caller's projects; to an administrator, of all")
          .paged()
          .gives(json_of<CreditList>),
      Route("GET", "/api/v1/projects/{name}/credit", project_viewer, get_credit, "getCredit",
            "Give a project's balance and budgets, and how long they last")
          .gives(credit),
      Route("PATCH", "/api/v1/projects/{name}/credit", project_administrator, patch_credit,
            "updateCredit",
            "Change members' budgets by a JSON merge patch; the server's administrator may also "
            "change the project's budget, overdraft and end")
          .takes(json_of<CreditTerms>)
          .gives(credit),
      Route("POST", "/api/v1/projects/{name}/credit/grant", administrator, grant, "grantCredit",
            "Add credit to a project's wallet")
          .takes(json_of<CreditRequest>)
          .gives(entry, 201)
          .replayed_by(reply_with_entry),
      Route("POST", "/api/v1/projects/{name}/credit/withdraw", administrator, withdraw,
            "withdrawCredit", "Take credit out of a project's wallet")
          .takes(json_of<CreditRequest>)
          .gives(entry, 201)
          .replayed_by(reply_with_entry),
      Route("POST", "/api/v1/projects/{name}/credit/transfer", project_administrator, transfer,
            "transferCredit", "Move credit to a member's sub-wallet, which opens it, or from it")
          .takes(json_of<TransferRequest>)
          .gives(entry, 201)
          .replayed_by(reply_with_entry),
      Route("DELETE", "/api/v1/projects/{name}/credit/sub-wallets/{user}", project_administrator,
            delete_sub_wallet, "closeSubWallet",
            "Close a sub-wallet; its balance returns to the project's wallet")
          .gives(credit),
      Route("POST", "/api/v1/workloads/{id}/refund", administrator, refund, "refundWorkload",
            "Give back some or all of what it was charged")
          .takes(json_of<CreditRequest>)
          .gives(entry, 201)
          .replayed_by(reply_with_entry),
  };
}

}  // namespace drover::api
