#include "store/database.h"

#include <sqlite3.h>

#include <cerrno>

namespace drover::store {
namespace {

constexpr int busy_milliseconds = 10'000;
constexpr std::size_t most_statements = 200;

void bind(sqlite3_stmt* statement, const Cells& cells) {
  int position = 0;
  for (const Cell& cell : cells) {
    ++position;
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
      sqlite3_bind_int64(statement, position, *number);
    } else if (const auto* real = std::get_if<double>(&cell)) {
      sqlite3_bind_double(statement, position, *real);
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
      sqlite3_bind_text64(statement, position, text->data(), text->size(), nullptr, SQLITE_UTF8);
    }
  }
}

}  // namespace

bool Row::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Row::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

double Row::real(int column) const {
  return sqlite3_column_double(statement_, column);
}

std::string_view Row::text(int column) const {
  const auto* characters = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return {characters, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Failure fail_damaged(std::string_view path, std::string_view how) {
  return fail(ErrorCode::Internal, formatted("the database {} is damaged: {}", path, how),
              "move the home's store directory aside, then run `drover restore` with a backup");
}

Result<std::unique_ptr<Database>> Database::open(const std::string& path) {
  // "unix-excl" keeps the write-ahead log's index in this process's memory rather than in a mapped
  // file. That mapping is what makes SQLite's WAL unsafe on a network file system.
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(
      path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
      "unix-excl");
  std::unique_ptr<Database> database(new Database(connection, path));
  if (status != SQLITE_OK) return database->failure();
  sqlite3_busy_timeout(connection, busy_milliseconds);
  return database;
}

Database::~Database() {
  forget_statements();
  sqlite3_close(connection_);
}

void Database::forget_statements() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  statements_.clear();
}

Result<sqlite3_stmt*> Database::prepare(const std::string& sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    return failure();
  }
  statements_.emplace(sql, statement);
  return statement;
}

Result<> Database::run(const std::string& sql, const Cells& cells, const RowReader& read) {
  sqlite3_stmt* statement = TRY(prepare(sql));
  bind(statement, cells);
  Result<> result;
  int status = SQLITE_ROW;
  while (result && (status = sqlite3_step(statement)) == SQLITE_ROW) {
    if (read) result = read(Row(statement));
  }
  if (result && status != SQLITE_DONE) result = failure();
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
  return result;
}

Result<> Database::run_script(const char* sql) {
  if (sqlite3_exec(connection_, sql, nullptr, nullptr, nullptr) != SQLITE_OK) return failure();
  return {};
}

Result<std::vector<std::int64_t>> Database::integers(const std::string& sql, const Cells& cells) {
  std::vector<std::int64_t> numbers;
  TRY(run(sql, cells, [&](const Row& row) -> Result<> {
    if (!row.is_null(0)) numbers.push_back(row.integer(0));
    return {};
  }));
  return numbers;
}

Result<std::optional<std::int64_t>> Database::integer(const std::string& sql, const Cells& cells) {
  const auto numbers = TRY(integers(sql, cells));
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

Result<> Database::transaction(const std::function<Result<>()>& work) {
  // Each distinct filter of a list is a statement, so they would pile up.
  if (statements_.size() > most_statements) forget_statements();
  TRY(run("BEGIN"));
  Result<> result = work().and_then([&] { return run("COMMIT"); });
  if (sqlite3_get_autocommit(connection_) == 0) (void)run("ROLLBACK");
  return result;
}

Failure Database::failure() const {
  const int code = sqlite3_errcode(connection_) & 0xff;
  const int system_code = code == SQLITE_IOERR ? sqlite3_system_errno(connection_) : 0;
  const char* words = sqlite3_errmsg(connection_);
  if (code == SQLITE_FULL || system_code == ENOSPC || system_code == EDQUOT) {
    return fail(ErrorCode::NoSpace,
                formatted("the disk of {} is full, so nothing was changed", path_),
                "free some space, then try again");
  }
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return fail_damaged(path_, words);
  return fail(ErrorCode::Unavailable, formatted("cannot use the database {}: {}", path_, words),
              "check the disk with `drover doctor`, then try again");
}

}  // namespace drover::store
