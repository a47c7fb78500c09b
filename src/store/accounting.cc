#include "store/accounting.h"

#include <algorithm>

#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::string_view in_span =
    "FROM ledger WHERE project = ?1 AND (?2 IS NULL OR user = ?2) AND at >= ?3 AND at < ?4";

Cells cells_of(const LedgerSpan& span, const Cells& more = {}) {
  Cells cells{span.project, to_cell(span.user), to_cell(span.start), to_cell(span.end)};
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

/// Of the span's wallets. It is worked back from today's, so a recent month costs little.
Result<std::optional<Money>> balance_before(Database& database, LedgerSpan span, TimePoint moment) {
  const std::string account = wallet_account(span.project, span.user.value_or(""));
  const auto is_own = [](std::string_view column) {
    return formatted("({0} = ?5 OR (?2 IS NULL AND instr({0}, ?5 || '/') = 1))", column);
  };
  span.start = moment;
  span.end = TimePoint::max();
  const Cells cells = cells_of(span, {account});
  const auto today =
      TRY(database.integer("SELECT sum(amount) FROM balances WHERE " + is_own("account"), cells));
  if (!today && span.user) return std::nullopt;
  const auto since = TRY(database.integer(
      formatted("SELECT sum(amount * ({} - {})) {}", is_own("\"to\""), is_own("\"from\""), in_span),
      cells));
  return Money{today.value_or(0) - since.value_or(0)};
}

}  // namespace

Result<Accounting> load_accounting(Database& database) {
  Accounting accounting{
      .next_entry = TRY(last_entry_id(database)) + 1,
      .recent_usage = TRY(select<UsageRow>(
          database, "FROM usage WHERE month = (SELECT max(month) FROM usage)", {}))};
  TRY(database.run("SELECT account, amount FROM balances", {}, [&](const Row& row) -> Result<> {
    accounting.balances[std::string(row.text(0))] = {row.integer(1)};
    return {};
  }));
  return accounting;
}

Result<LedgerEntry> load_entry(Database& database, std::int64_t id) {
  auto entries = TRY(select<LedgerEntry>(database, "FROM ledger WHERE id = ?", {id}));
  if (entries.empty()) return fail(ErrorCode::NotFound, formatted("there is no entry {}", id));
  return std::move(entries[0]);
}

Result<std::int64_t> last_entry_id(Database& database) {
  return TRY(database.integer("SELECT max(id) FROM ledger")).value_or(0);
}

Result<bool> has_entries(Database& database, const std::string& project) {
  return TRY(database.integer("SELECT 1 FROM ledger WHERE project = ? LIMIT 1", {project}))
      .has_value();
}

Result<Statement> read_statement(Database& database, const LedgerSpan& span, Window window) {
  Statement statement;
  statement.opening_balance = TRY(balance_before(database, span, span.start));
  statement.closing_balance = TRY(balance_before(database, span, span.end));
  TRY(database.run(formatted("SELECT count(*), sum(amount * (kind = 'grant')), "
                             "sum(amount * (kind = 'withdrawal')), "
                             "sum(amount * (kind = 'charge')), sum(amount * (kind = 'refund')) {}",
                             in_span),
                   cells_of(span), [&](const Row& row) -> Result<> {
                     statement.total = row.integer(0);
                     statement.granted = {row.integer(1)};
                     statement.withdrawn = {row.integer(2)};
                     statement.charged = {row.integer(3)};
                     statement.refunded = {row.integer(4)};
                     return {};
                   }));
  statement.entries =
      TRY(select<LedgerEntry>(database, formatted("{} ORDER BY at, id LIMIT ?5 OFFSET ?6", in_span),
                              cells_of(span, {window.limit, window.offset})));
  return statement;
}

Result<std::vector<LedgerEntry>> entries_after(Database& database, const LedgerSpan& span,
                                               const LedgerEntry& previous, std::int64_t last_id,
                                               std::int64_t most) {
  LedgerSpan rest = span;
  rest.start = std::max(span.start, previous.at);
  return select<LedgerEntry>(
      database,
      formatted("{} AND (at > ?3 OR id > ?5) AND +id <= ?6 ORDER BY at, id LIMIT ?7", in_span),
      cells_of(rest, {previous.id, last_id, most}));
}

Result<Bill> read_bill(Database& database, std::int64_t workload,
                       std::optional<std::int64_t> index) {
  Bill bill;
  TRY(database.run(
      R"(SELECT kind = 'charge', sum(amount), iif(min("from") = max("from"), min("from"), NULL)
         FROM ledger WHERE workload = ?1 AND (?2 IS NULL OR "index" = ?2) GROUP BY kind)",
      {workload, to_cell(index)}, [&](const Row& row) -> Result<> {
        const bool is_of_charges = row.integer(0) != 0;
        (is_of_charges ? bill.charged : bill.refunded) = Money{row.integer(1)};
        return is_of_charges ? from_cell(row, 2, bill.wallet) : Result<>();
      }));
  return bill;
}

Result<std::vector<UsageReport>> sum_usage(Database& database, const UsageQuery& query,
                                           const Scope& scope) {
  std::vector<std::string> keys;
  keys.reserve(query.group_by.size());
  for (const UsageKey key : query.group_by) keys.push_back(name_of(key));
  std::string columns;
  for (const std::string& name : names_of<UsageKey>()) {
    columns += std::ranges::count(keys, name) > 0 ? name + ", " : "NULL, ";
  }
  Cells cells{query.project, query.user, query.pool, query.first_month, query.last_month};
  const std::string is_visible = scope.condition(cells);
  std::vector<UsageReport> reports;
  TRY(database.run(
      formatted("SELECT {0}sum(attempts), round(sum(gpu_hours), 6), round(sum(cpu_hours), 6), "
                "round(sum(memory_hours), 6), sum(cost) FROM usage "
                "WHERE ?1 IN ('', project) AND ?2 IN ('', user) AND ?3 IN ('', pool) "
                "AND month >= ?4 AND (?5 = '' OR month <= ?5) AND {2} GROUP BY {1} ORDER BY {1}",
                columns, join(keys, ", "), is_visible),
      cells, [&](const Row& row) { return read_columns(row, 0, reports.emplace_back()); }));
  return reports;
}

Result<> check_ledger(Database& database, const std::string& path) {
  return database.run(
      R"(SELECT account, sum(amount) FROM (
           SELECT "from" AS account, sum(amount) AS amount FROM ledger GROUP BY 1
           UNION ALL SELECT "to", -sum(amount) FROM ledger GROUP BY 1
           UNION ALL SELECT account, amount FROM balances)
         GROUP BY account HAVING sum(amount) != 0)",
      {}, [&](const Row& row) -> Result<> {
        return fail_damaged(path, formatted("the balance of {} differs from its ledger by {}",
                                            quote(row.text(0)), format_money({row.integer(1)})));
      });
}

}  // namespace drover::store
