#include "store/accounting.h"

#include "store/columns.h"

namespace drover::store {

Result<Accounting> load_accounting(Database& database) {
  Accounting accounting{
      .next_entry = TRY(database.integer("SELECT max(id) FROM ledger")).value_or(0) + 1,
      .recent_usage = TRY(select<UsageRow>(
          database, "FROM usage WHERE month = (SELECT max(month) FROM usage)", {}))};
  TRY(database.run("SELECT account, amount FROM balances", {}, [&](const Row& row) -> Result<> {
    accounting.balances[std::string(row.text(0))] = {row.integer(1)};
    return {};
  }));
  return accounting;
}

}  // namespace drover::store
