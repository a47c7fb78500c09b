// The commands that report what was charged and used.

#include <array>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/display.h"

namespace drover::cli {
namespace {

using client::Client;

Result<> check_csv_is_alone(Invocation& invocation) {
  for (const char* other : {"--json", "--limit", "--offset", "--no-headers"}) {
    TRY(invocation.not_both("--csv", other));
  }
  return {};
}

std::string workload_text(const LedgerEntry& entry) {
  return number_text(entry.workload) + (entry.index ? formatted("_{}", *entry.index) : "");
}

std::string detail_text(const LedgerEntry& entry) {
  std::vector<std::string> parts;
  if (entry.until && entry.rate) {
    parts.push_back(formatted("{} in pool {} at {} an hour",
                              format_duration(*entry.until - entry.at), entry.pool.value_or(""),
                              format_money_briefly(*entry.rate)));
  }
  const std::string wallet = wallet_account(entry.project);
  if (entry.to.starts_with(wallet + '/')) parts.emplace_back("to the sub-wallet");
  if (entry.from.starts_with(wallet + '/')) parts.emplace_back("from the sub-wallet");
  if (entry.author) parts.push_back("by " + *entry.author);
  if (!entry.note.empty()) parts.push_back(entry.note);
  return join(parts, ", ");
}

Result<> print_sums(const Statement& statement) {
  const auto balance = [](std::optional<Money> amount) {
    return amount ? format_money_briefly(*amount) : "";
  };
  const auto sum = [](Money amount) {
    return amount == Money{} ? "" : format_money_briefly(amount);
  };
  TRY(print("\n"));
  return print_facts({
      {"Only the entries of", statement.user.value_or("")},
      {statement.user ? "Sub-wallet at opening" : "Opening balance",
       balance(statement.opening_balance)},
      {"Granted", sum(statement.granted)},
      {"Withdrawn", sum(statement.withdrawn)},
      {"Charged", format_money_briefly(statement.charged)},
      {"Refunded", sum(statement.refunded)},
      {statement.user ? "Sub-wallet at closing" : "Closing balance",
       balance(statement.closing_balance)},
  });
}

Result<int> statement(Invocation& invocation) {
  TRY(check_csv_is_alone(invocation));
  const StatementQuery query{invocation.operands[0], invocation.value("--user"),
                             invocation.value("--month")};
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  if (invocation.is_on("--csv")) return done(client.statement_as_csv(query, print));
  const auto reply = TRY(client.statement(query, page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"ENTRY", "TIME", "KIND", "AMOUNT", "USER", "WORKLOAD", "DETAIL"});
  table.wrap_last_column();
  for (const LedgerEntry& entry : reply->entries) {
    table.add({std::to_string(entry.id), local_time(entry.at), name_of(entry.kind),
               format_money(entry.kind == EntryKind::transfer ? entry.amount : change_by(entry)),
               entry.user.value_or(""), workload_text(entry), detail_text(entry)});
  }
  TRY(print_page(invocation, std::move(table), page, reply->entries.size(), reply->total));
  return invocation.is_on("--no-headers") ? 0 : done(print_sums(reply.value));
}

Result<UsageQuery> usage_query_of(Invocation& invocation) {
  TRY(invocation.not_both("--month", "--since"));
  TRY(invocation.not_both("--month", "--until"));
  const bool is_one_month = invocation.has("--month");
  UsageQuery query{.project = invocation.value("--project"),
                   .user = invocation.value("--user"),
                   .pool = invocation.value("--pool"),
                   .first_month = invocation.value(is_one_month ? "--month" : "--since"),
                   .last_month = invocation.value(is_one_month ? "--month" : "--until")};
  for (const std::string& names : invocation.values("--by")) {
    for (const std::string_view name : split(names, ',')) {
      const Result<UsageKey> key = parse_enum<UsageKey>(trim(name));
      if (!key) {
        return invocation.misuse_of("--by", {.message = "usage has no key " + quote(name),
                                             .hint = suggest(name, names_of<UsageKey>())});
      }
      query.group_by.push_back(*key);
    }
  }
  return query;
}

Table usage_table(const UsageList& list) {
  struct Column {
    const char* header;
    std::optional<std::string> UsageReport::* key;
  };
  constexpr std::array columns{
      Column{"MONTH", &UsageReport::month}, Column{"PROJECT", &UsageReport::project},
      Column{"USER", &UsageReport::user}, Column{"POOL", &UsageReport::pool}};
  const auto column = [&](UsageKey key) { return columns.at(static_cast<std::size_t>(key)); };

  std::vector<std::string> headers;
  headers.reserve(list.group_by.size());
  for (const UsageKey key : list.group_by) headers.emplace_back(column(key).header);
  headers.insert(headers.end(), {"ATTEMPTS", "GPU_HOURS", "CPU_HOURS", "MEMORY_HOURS", "COST"});
  Table table(std::move(headers));
  for (const UsageReport& sum : list.usage) {
    std::vector<Cell> row;
    row.reserve(list.group_by.size());
    for (const UsageKey key : list.group_by) row.emplace_back((sum.*column(key).key).value_or(""));
    row.insert(row.end(), {std::to_string(sum.attempts), formatted("{:.3f}", sum.gpu_hours),
                           formatted("{:.3f}", sum.cpu_hours),
                           formatted("{:.3f}", sum.memory_hours), format_money(sum.cost)});
    table.add(std::move(row));
  }
  return table;
}

Result<int> usage(Invocation& invocation) {
  TRY(check_csv_is_alone(invocation));
  const UsageQuery query = TRY(usage_query_of(invocation));
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(Client::connect());
  if (invocation.is_on("--csv")) return done(client.usage_as_csv(query, print));
  const auto reply = TRY(client.usage(query, page));
  if (invocation.json()) return done(print_line(reply.json));
  return done(
      print_page(invocation, usage_table(reply.value), page, reply->usage.size(), reply->total));
}

}  // namespace

std::vector<Command> statement_commands() {
  const Flag month{"--month", "YYYY-MM", "Only this month, in UTC"};
  const Flag user{"--user", "USER", "Only this user's"};
  const Flag csv{"--csv", "", "Print every row as CSV"};
  return {
      {.name = "credit statement",
       .usage = "PROJECT [flags]",
       .summary = "List a project's grants, charges and refunds, oldest first",
       .details = "A member sees their own. An attempt is listed once it has ended.",
       .examples = {"drover credit statement vision --month 2026-03",
                    "drover credit statement vision --user ada --csv"},
       .flags = with_page_flags({month, user, csv}),
       .least_operands = 1,
       .most_operands = 1,
       .run = statement},
      {.name = "usage",
       .usage = "[flags]",
       .summary = "Sum up hours and cost by month, project, user and pool",
       .details = "A member sees their own. An attempt counts once it has ended.",
       .examples = {"drover usage --by project --month 2026-03",
                    "drover usage --project vision --by user,month --since 2026-01 --csv"},
       .flags = with_page_flags(
           {{"--by", "A,B", "Group by some of month, project, user and pool; all by default", 0,
             names_of<UsageKey>},
            {"--project", "NAME", "Only this project's", 'p'},
            user,
            {"--pool", "NAME", "Only in this pool"},
            month,
            {"--since", "YYYY-MM", "The first month"},
            {"--until", "YYYY-MM", "The last month"},
            csv}),
       .run = usage},
  };
}

}  // namespace drover::cli
