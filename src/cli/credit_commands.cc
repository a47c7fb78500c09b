// The commands that show, move and limit credit.

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"
#include "cli/wait_display.h"

namespace drover::cli {
namespace {

using client::Client;

std::string money_text(std::optional<Money> amount) {
  return amount ? format_money_briefly(*amount) : "";
}

std::string unless_zero(Money amount) {
  return amount == Money{} ? "" : format_money_briefly(amount);
}

Cell lasts_cell(const Outlook& outlook) {
  if (!outlook.can_spend) return {"run out", Style::red};
  return local_time(outlook.lasts_until);
}

/// `first`, followed by what outlook_headers names.
std::vector<Cell> outlook_row(std::vector<Cell> first, const Outlook& outlook) {
  first.insert(first.end(),
               {money_text(outlook.spent_this_month), money_text(outlook.monthly_budget),
                unless_zero(outlook.hourly_cost), lasts_cell(outlook)});
  return first;
}

std::vector<std::string> outlook_headers(std::vector<std::string> first) {
  first.insert(first.end(), {"THIS_MONTH", "BUDGET", "PER_HOUR", "LASTS_UNTIL"});
  return first;
}

Result<int> print_credit(const Invocation& invocation, const client::Reply<CreditReport>& credit) {
  if (invocation.json()) return done(print_line(credit.json));
  TRY(print_facts({
      {"Project", credit->project},
      {"Balance", money_text(credit->balance)},
      {"Overdraft", unless_zero(credit->overdraft)},
      {"In sub-wallets", unless_zero(credit->in_sub_wallets)},
      {"Spent this month", money_text(credit->spent_this_month)},
      {"Monthly budget", money_text(credit->monthly_budget)},
      {"Spending an hour", unless_zero(credit->hourly_cost)},
      {"Ends", local_time(credit->ends_at)},
      {"Lasts until", future_time(credit->lasts_until)},
      {"Cannot spend", credit->can_spend ? "" : credit->message},
  }));
  if (credit->members.empty()) return 0;
  Table table(outlook_headers({"USER", "SUB_WALLET"}));
  for (const MemberCredit& member : credit->members) {
    table.add(outlook_row({member.user, money_text(member.balance)}, member));
  }
  TRY(print("\n"));
  return done(table.print());
}

Result<int> balance(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return print_credit(invocation, TRY(client.credit(invocation.operands[0])));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.credits(page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table(outlook_headers({"PROJECT", "BALANCE", "IN_SUB_WALLETS"}));
  for (const CreditReport& credit : reply->projects) {
    table.add(outlook_row(
        {credit.project, money_text(credit.balance), unless_zero(credit.in_sub_wallets)}, credit));
  }
  return done(print_page(invocation, std::move(table), page, reply->projects.size(), reply->total));
}

Result<CreditRequest> request_of(Invocation& invocation) {
  CreditRequest request{.note = invocation.value("--note")};
  if (invocation.operands.size() < 2) return request;
  const Result<Money> amount = parse_money(invocation.operands[1]);
  if (!amount) return invocation.misuse_of("AMOUNT", amount.error());
  request.amount = *amount;
  return request;
}

Result<int> print_entry(const Invocation& invocation, const client::Reply<EntryReport>& entry,
                        std::string_view verb, std::string_view rest = {}) {
  if (invocation.json()) return done(print_line(entry.json));
  return done(print_line(formatted("{} {}{}. The balance of project {} is {}.", verb,
                                   money_text(entry->amount), rest, entry->project,
                                   money_text(entry->balance))));
}

std::string key_of(const Invocation& invocation) {
  return invocation.value("--idempotency-key");
}

Result<int> grant(Invocation& invocation) {
  const CreditRequest request = TRY(request_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.grant(invocation.operands[0], request, key_of(invocation)));
  return print_entry(invocation, reply, "Granted");
}

Result<int> withdraw(Invocation& invocation) {
  const CreditRequest request = TRY(request_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.withdraw(invocation.operands[0], request, key_of(invocation)));
  return print_entry(invocation, reply, "Withdrew");
}

Result<int> refund(Invocation& invocation) {
  const CreditRequest request = TRY(request_of(invocation));
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.refund(invocation.operands[0], request, key_of(invocation)));
  const bool is_of_project = reply->to == wallet_account(reply->project);
  return print_entry(invocation, reply, "Refunded",
                     is_of_project ? "" : " to the sub-wallet of " + reply->user.value_or(""));
}

Result<int> transfer(Invocation& invocation) {
  TRY(invocation.not_both("--to", "--from"));
  TransferRequest request{TRY(request_of(invocation))};
  if (invocation.has("--to")) request.to = invocation.value("--to");
  if (invocation.has("--from")) request.from = invocation.value("--from");
  if (!request.to && !request.from) {
    return invocation.misuse("a transfer needs a member", "give --to USER or --from USER");
  }
  auto client = TRY(Client::connect());
  const auto reply = TRY(client.transfer(invocation.operands[0], request, key_of(invocation)));
  return print_entry(
      invocation, reply, "Moved",
      formatted(" {} the sub-wallet of {}", request.to ? "to" : "from", reply->user.value_or("")));
}

Result<int> close_sub_wallet(Invocation& invocation) {
  auto client = TRY(Client::connect());
  return print_credit(invocation,
                      TRY(client.close_sub_wallet(invocation.operands[0], invocation.operands[1])));
}

Result<Value> read_amount(std::string_view text) {
  return to_value(TRY(parse_money(text)));
}

Result<Value> read_end(std::string_view text) {
  if (const auto delay = parse_duration(text)) return to_value(now() + *delay);
  if (const auto time = parse_time(text)) return to_value(*time);
  return fail(ErrorCode::Invalid, quote(text) + " is not a time",
              "write it as 30d, 2026-03-01 or 2026-03-01T09:30:00+08:00");
}

Result<Value> patch_of(Invocation& invocation) {
  TRY(invocation.not_both("--user", "--overdraft"));
  TRY(invocation.not_both("--user", "--ends-at"));
  Value patch = Value::map();
  const auto fill = [&](std::string_view flag, std::string_view key,
                        Result<Value> (*read)(std::string_view)) -> Result<> {
    if (!invocation.has(flag)) return {};
    const std::string text = invocation.value(flag);
    Result<Value> value = text == "none" ? Result<Value>(Value{}) : read(text);
    if (!value) return invocation.misuse_of(flag, value.error());
    patch.add(key, std::move(*value));
    return {};
  };
  const bool is_of_member = invocation.has("--user");
  TRY(fill("--monthly-budget", is_of_member ? invocation.value("--user") : "monthlyBudget",
           read_amount));
  TRY(fill("--overdraft", "overdraft", read_amount));
  TRY(fill("--ends-at", "endsAt", read_end));
  if (patch.items.empty()) {
    return invocation.misuse("there is nothing to change",
                             "give --monthly-budget, --overdraft or --ends-at");
  }
  if (!is_of_member) return patch;
  return Value::map().add("memberBudgets", std::move(patch));
}

Result<int> update(Invocation& invocation) {
  const Value patch = TRY(patch_of(invocation));
  auto client = TRY(Client::connect());
  return print_credit(invocation, TRY(client.update_credit(invocation.operands[0], patch)));
}

}  // namespace

std::vector<Command> credit_commands() {
  const Flag note{"--note", "TEXT", "A line for the statement"};
  const Flag key{"--idempotency-key", "KEY", "Makes a repeat of this command change nothing"};
  return {
      {.name = "credit balance",
       .usage = "PROJECT",
       .summary = "Show a project's credit and budgets, and how long they last",
       .details = "What running work has cost so far is already taken off.",
       .examples = {"drover credit balance vision"},
       .least_operands = 1,
       .most_operands = 1,
       .run = balance},
      {.name = "credit list",
       .usage = "[flags]",
       .summary = "List your projects' credit; for an administrator, all",
       .details = "`drover pool list` shows the prices.",
       .examples = {"drover credit list"},
       .flags = with_page_flags({}),
       .run = list},
      {.name = "credit grant",
       .usage = "PROJECT AMOUNT [flags]",
       .summary = "Add credit to a project",
       .details = "Work that waits for credit starts; what was stopped needs `drover resume`.",
       .examples = {"drover credit grant vision 5000 --note invoice-114"},
       .flags = {note, key},
       .least_operands = 2,
       .most_operands = 2,
       .run = grant},
      {.name = "credit withdraw",
       .usage = "PROJECT AMOUNT [flags]",
       .summary = "Take credit away from a project, up to its balance",
       .examples = {"drover credit withdraw vision 500"},
       .flags = {note, key},
       .least_operands = 2,
       .most_operands = 2,
       .run = withdraw},
      {.name = "credit refund",
       .usage = "W [AMOUNT] [flags]",
       .summary = "Give back what a workload was charged",
       .details = "Without an amount, all that has not been refunded yet.",
       .examples = {"drover credit refund 41 --note faulty-gpu"},
       .flags = {note, key},
       .least_operands = 1,
       .most_operands = 2,
       .run = refund},
      {.name = "credit transfer",
       .usage = "PROJECT AMOUNT --to USER | --from USER",
       .summary = "Move credit between a project and a member's sub-wallet",
       .details = "The first transfer opens the sub-wallet. From then on, the member's work in the "
                  "project draws on nothing else, and what is running is charged to it in full, so "
                  "give enough to cover that.",
       .examples = {"drover credit transfer vision 200 --to ada"},
       .flags = {{"--to", "USER", "From the project's wallet to this member's"},
                 {"--from", "USER", "From this member's back to the project's"},
                 note,
                 key},
       .least_operands = 2,
       .most_operands = 2,
       .run = transfer},
      {.name = "credit close",
       .usage = "PROJECT USER",
       .summary = "Close a member's sub-wallet",
       .details = "Its balance, above or below zero, returns to the project's wallet, which the "
                  "member draws on again.",
       .examples = {"drover credit close vision ada"},
       .least_operands = 2,
       .most_operands = 2,
       .run = close_sub_wallet},
      {.name = "credit update",
       .usage = "PROJECT [flags]",
       .summary = "Set a project's monthly budgets, overdraft or end",
       .details = "The value `none` clears one.",
       .examples = {"drover credit update vision --monthly-budget 2000 --ends-at 2027-01-01",
                    "drover credit update vision --user ada --monthly-budget 300"},
       .flags = {{"--monthly-budget", "AMOUNT", "The most that may be spent in a month, in UTC"},
                 {"--user", "USER", "The budget is this member's"},
                 {"--overdraft", "AMOUNT", "How far below zero the project's wallet may go"},
                 {"--ends-at", "WHEN",
                  "It spends nothing from then on: 30d from now, or a date's start in UTC"}},
       .least_operands = 1,
       .most_operands = 1,
       .run = update},
  };
}

}  // namespace drover::cli
