#include "sweep/result_table.h"

#include <algorithm>
#include <set>

#include "base/mapping.h"
#include "base/text.h"
#include "sweep/interval.h"

namespace drover::sweep {
namespace {

constexpr std::size_t most_text_sorted = 64U << 20U;

std::string_view prefix_of(ResultColumn::Kind kind) {
  return kind == ResultColumn::Kind::parameter ? "parameter." : "result.";
}

bool has_digit_at(std::string_view text, std::size_t place) {
  return place < text.size() && text[place] >= '0' && text[place] <= '9';
}

}  // namespace

std::vector<ResultColumn> columns_of(const std::vector<std::string>& parameters,
                                     const std::vector<std::string>& results) {
  using Kind = ResultColumn::Kind;
  std::vector<ResultColumn> columns{{Kind::run, "run"},
                                    {Kind::phase, "phase"},
                                    {Kind::reason, "reason"},
                                    {Kind::exit_code, "exitCode"},
                                    {Kind::run_seconds, "runSeconds"}};
  columns.reserve(columns.size() + parameters.size() + results.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    columns.push_back({Kind::parameter, parameters[i], parameters[i], i});
  }
  for (const std::string& name : results) columns.push_back({Kind::result, name, name});

  std::set<std::string> taken{std::string(other_results)};
  std::vector<ResultColumn*> clashing;
  for (ResultColumn& column : columns) {
    if (!taken.insert(column.heading).second) clashing.push_back(&column);
  }
  for (ResultColumn* column : clashing) {
    while (!taken.insert(column->heading).second) {
      column->heading.insert(0, prefix_of(column->kind));
    }
  }
  return columns;
}

Result<ResultColumn> find_column(const std::vector<ResultColumn>& columns, std::string_view name) {
  std::vector<std::string> headings;
  headings.reserve(columns.size());
  for (const ResultColumn& column : columns) {
    if (column.heading == name) return column;
    headings.push_back(column.heading);
  }
  for (const ResultColumn& column : columns) {
    if (column.name.empty()) continue;
    if (name == formatted("{}{}", prefix_of(column.kind), column.name)) return column;
  }
  return fail(ErrorCode::Invalid, "there is no column " + quote(name), suggest(name, headings));
}

std::string csv_value(std::string_view text) {
  return result_number(text) ? std::string(trim(text)) : csv_cell(text);
}

Value json_value(std::string_view text) {
  const auto number = result_number(text);
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (!number || (digits.starts_with('0') && has_digit_at(digits, 1))) return Value::of(text);
  const std::size_t point = digits.find('.');
  const bool is_json = has_digit_at(digits, 0) && has_digit_at(digits, digits.size() - 1) &&
                       (point == std::string_view::npos || has_digit_at(digits, point + 1));
  return is_json ? Value::number(std::string(text)) : to_value(*number);
}

Result<> RowOrder::add(std::int64_t row, std::string_view cell) {
  Key& key = keys_.emplace_back(Key{.row = static_cast<std::int32_t>(row)});
  if (const auto number = result_number(cell)) {
    key.kind = Kind::number;
    key.number = *number;
  } else if (!cell.empty()) {
    const auto [entry, is_new] = texts_.try_emplace(std::string(cell), texts_.size());
    key.kind = Kind::text;
    key.number = static_cast<double>(entry->second);
    if (is_new) text_bytes_ += cell.size() + sizeof(*entry);
  }
  if (text_bytes_ <= most_text_sorted) return {};
  return fail(ErrorCode::TooLarge, "that column has too many different texts to sort by",
              "export it unsorted, and sort the file");
}

std::vector<std::int64_t> RowOrder::sorted(bool descending) && {
  std::vector<double> rank_of_text(texts_.size());
  double rank = 0;
  for (const auto& [text, number] : texts_) rank_of_text[number] = rank++;
  for (Key& key : keys_) {
    if (key.kind == Kind::text) key.number = rank_of_text[static_cast<std::size_t>(key.number)];
    if (descending) key.number = -key.number;
  }
  std::ranges::sort(keys_, [](const Key& left, const Key& right) {
    if (left.kind != right.kind) return left.kind < right.kind;
    return left.number == right.number ? left.row < right.row : left.number < right.number;
  });
  std::vector<std::int64_t> rows;
  rows.reserve(keys_.size());
  for (const Key& key : keys_) rows.push_back(key.row);
  return rows;
}

}  // namespace drover::sweep
