#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace drover::store {

/// A value for a "?" in a statement. Users' text reaches SQL in no other way.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;
using Cells = std::vector<Cell>;

/// One row of a result, valid during the call that is given it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

/// A connection to SQLite, for one thread at a time. It keeps its statements prepared.
class Database {
 public:
  using RowReader = std::function<Result<>(const Row&)>;

  /// While any connection is open, no other process can use the file.
  static Result<std::unique_ptr<Database>> open(const std::string& path);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Runs one statement, and hands each row of its result to `read`.
  Result<> run(const std::string& sql, const Cells& cells = {}, const RowReader& read = {});

  /// Runs several statements that have no parameters.
  Result<> run_script(const char* sql);

  /// The first column of the first row, if there is one and it is not null.
  Result<std::optional<std::int64_t>> integer(const std::string& sql, const Cells& cells = {});
  Result<std::vector<std::int64_t>> integers(const std::string& sql, const Cells& cells = {});

  /// All or nothing. Reads within it see one moment.
  Result<> transaction(const std::function<Result<>()>& work);

 private:
  Database(sqlite3* connection, std::string path)
      : connection_(connection), path_(std::move(path)) {}
  Result<sqlite3_stmt*> prepare(const std::string& sql);
  [[nodiscard]] Failure failure() const;
  void forget_statements();

  sqlite3* connection_;
  std::string path_;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
};

/// What to tell someone whose database cannot be used.
Failure fail_damaged(std::string_view path, std::string_view how);

}  // namespace drover::store
