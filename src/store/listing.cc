#include "store/listing.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "store/columns.h"
#include "store/list_fields.h"

namespace drover::store {
namespace {

constexpr std::size_t most_conditions = 100;
constexpr std::size_t longest_pattern = 2000;
constexpr std::string_view label_prefix = "labels.";
constexpr std::string_view departments =
    "SELECT json_extract(entry.value, '$.name') AS unit, "
    "json_extract(entry.value, '$.department') AS department "
    "FROM organization, json_each(organization.json, '$.projects') AS entry";

/// In `sql`, {0} is the field and {1} the value.
struct Operator {
  std::string_view sign;
  std::string_view sql;
  bool is_on_text = false;
  bool is_negation = false;
  std::string_view sql_on_names;  ///< Where it differs: it is about any one of them.
};

constexpr std::string_view has_name = "instr(' ' || {0} || ' ', ' ' || {1} || ' ')";

// The longer signs come first.
constexpr std::array operators{
    Operator{"==", "{0} = {1}", false, false, has_name},
    Operator{"!=", "{0} IS NOT {1}", false, true,
             "NOT instr(' ' || ifnull({0}, '') || ' ', ' ' || {1} || ' ')"},
    Operator{"<=", "{0} <= {1}"},
    Operator{">=", "{0} >= {1}"},
    Operator{"=@", "instr(lower({0}), lower({1}))", true},
    Operator{"!@", "NOT instr(lower(ifnull({0}, '')), lower({1}))", true, true},
    Operator{"=^", "substr({0}, 1, length({1})) = {1}", true, false,
             "instr(' ' || {0}, ' ' || {1})"},
    Operator{"=$", "substr({0}, length({0}) - length({1}) + 1) = {1}", true, false,
             "instr({0} || ' ', {1} || ' ')"},
    Operator{"<", "{0} < {1}"},
    Operator{">", "{0} > {1}"},
    Operator{"=", "{0} = {1}", false, false, has_name},
};

/// A field's name, and the operator after it if there is one.
std::pair<std::string_view, const Operator*> split_at_operator(std::string_view filter) {
  const std::string_view name = filter.substr(0, filter.find_first_of("=!<>"));
  const auto* found = std::ranges::find_if(operators, [&](const Operator& candidate) {
    return filter.substr(name.size()).starts_with(candidate.sign);
  });
  return {name, found == operators.end() ? nullptr : found};
}

/// Cuts at each comma that a new filter follows, so that a value may hold commas.
std::vector<std::string> split_filters(std::string_view text) {
  std::vector<std::string> filters;
  for (const std::string_view piece : split(text, ',')) {
    if (filters.empty() || split_at_operator(piece).second != nullptr) {
      filters.emplace_back(piece);
    } else {
      filters.back() += formatted(",{}", piece);
    }
  }
  return filters;
}

/// A field, as one statement has it.
struct Term {
  std::string sql;
  FieldKind kind = FieldKind::number;
  decltype(ListField::read) read = nullptr;
};

/// Builds SQL from fixed fragments; every value becomes a numbered parameter.
class Builder {
 public:
  Builder(TimePoint now, const Circumstances& circumstances)
      : cells{to_cell(now), to_json(circumstances.slurm_pools)},
        now_(now),
        circumstances_(circumstances) {}

  std::string parameter(Cell cell) {
    cells.push_back(std::move(cell));
    return formatted("?{}", cells.size());
  }

  /// The local engine's ids are those of processes, which nobody looks a workload up by.
  std::string search(const std::string& text) {
    // LIKE ignores case without copying each name, but refuses a very long pattern.
    std::string pattern = "%";
    for (const char letter : std::string_view(text).substr(0, longest_pattern)) {
      if (letter == '%' || letter == '_' || letter == '^') pattern += '^';
      pattern += letter == '\0' ? '\n' : letter;
    }
    const std::string like = formatted("LIKE {} ESCAPE '^'", parameter(pattern + "%"));
    const std::string id = parameter(to_cell(parse_integer(text)));
    return formatted(
        "(id = {0} OR name {1} OR user {1} OR project {1} OR instr(search_text, lower({2})) OR "
        "((external OR handover != '{{}}') AND "
        "EXISTS (SELECT 1 FROM runs WHERE workload = workloads.id AND engine_id = {2})))",
        id, like, parameter(text));
  }

  Result<std::string> filter(std::string_view text) {
    const auto [name, comparison] = split_at_operator(text);
    if (comparison == nullptr) {
      return fail_field(
          "filterBy", quote(text) + " has no operator",
          "write it as phase==Running; the operators are == != < <= > >= =@ !@ =^ =$");
    }
    const Term term = TRY(field("filterBy", trim(name)));
    const std::string_view sql = term.kind == FieldKind::names && !comparison->sql_on_names.empty()
                                     ? comparison->sql_on_names
                                     : comparison->sql;
    std::vector<std::string> choices;
    for (const auto value : split(text.substr(name.size() + comparison->sign.size()), '|')) {
      Result<Cell> cell =
          comparison->is_on_text ? Cell(std::string(trim(value))) : term.read(trim(value));
      if (!cell) {
        return fail_field("filterBy", formatted("{}: {}", trim(name), cell.error().message),
                          cell.error().hint);
      }
      if (++conditions_ > most_conditions) {
        return fail_field("filterBy", formatted("there are over {} conditions", most_conditions),
                          "give fewer", ErrorCode::TooLarge);
      }
      choices.push_back(formatted(fmt::runtime(sql), term.sql, parameter(std::move(*cell))));
    }
    return formatted("({})", join(choices, comparison->is_negation ? " AND " : " OR "));
  }

  Result<Term> field(std::string_view where, std::string_view name) {
    if (name.starts_with(label_prefix)) {
      return Term{
          formatted(
              "iif(labels IS NULL, NULL, (SELECT value FROM json_each(labels) WHERE key = {}))",
              parameter(std::string(name.substr(label_prefix.size())))),
          FieldKind::text, [](std::string_view text) -> Result<Cell> { return std::string(text); }};
    }
    std::vector<std::string> names;
    for (const ListField& known : list_fields()) {
      if (to_lower(known.name) == to_lower(name))
        return Term{sql_of(known), known.kind, known.read};
      names.emplace_back(known.name);
    }
    return fail_field(where, formatted("there is no field {}", quote(name)),
                      to_lower(name) == "status" ? "did you mean phase?" : suggest(name, names));
  }

  /// SQLite leaves out a join with `outlines` that nothing reads.
  [[nodiscard]] std::string select(std::string_view columns, std::string_view condition) const {
    std::vector<std::string> tables;
    std::string joins;
    tables.reserve(joined_.size());
    for (const auto& [name, table] : joined_) {
      tables.push_back(formatted("of_{} AS MATERIALIZED ({})", name, table.sql));
      joins += formatted(" LEFT JOIN of_{} ON {}", name, table.condition);
    }
    return formatted(
        "{}{} SELECT {} FROM workloads LEFT JOIN outlines ON outlines.workload = id{} WHERE {}",
        tables.empty() ? "" : "WITH ", join(tables, ", "), columns, joins, condition);
  }

  Cells cells;

 private:
  struct Joined {
    std::string sql;
    std::string condition;
  };

  std::string sql_of(const ListField& known) {
    if (known.name == "department")
      joined_[known.name] = {std::string(departments), "unit = project"};
    if (known.of_allotment == nullptr) return std::string(known.sql);
    if (!joined_.contains(known.name)) {
      joined_[known.name] = {
          formatted("SELECT CAST(key AS INTEGER) AS holder, value AS amount FROM json_each({})",
                    parameter(amounts_of(known))),
          formatted("of_{}.holder = id", known.name)};
    }
    return formatted(fmt::runtime(known.sql), formatted("of_{}.amount", known.name));
  }

  /// As a JSON object, by workload.
  [[nodiscard]] std::string amounts_of(const ListField& known) const {
    std::vector<std::string> members;
    for (const auto& [id, allotment] : circumstances_.allotments) {
      const Cell cell = known.of_allotment(allotment, now_);
      if (const auto* amount = std::get_if<std::int64_t>(&cell)) {
        members.push_back(formatted("\"{}\":{}", id, *amount));
      }
    }
    return "{" + join(members, ",") + "}";
  }

  TimePoint now_;
  const Circumstances& circumstances_;
  std::size_t conditions_ = 0;
  std::map<std::string_view, Joined> joined_;
};

Result<bool> is_descending(const WorkloadQuery& query) {
  const std::string direction = to_lower(query.sort_order);
  if (direction.empty()) return query.sort_by.empty();
  if (direction == "asc" || direction == "desc") return direction == "desc";
  return fail_field("sortOrder", quote(query.sort_order) + " is no order", "use asc or desc");
}

/// Reads rows of a key and an id, and puts in order only those that the window shows. SQLite would
/// sort all that come before them too, and read everything a second time to count it. It holds
/// about twice as many rows as reach to the window's end, however many match.
template <class Key>
Result<Page<std::int64_t>> sorted_page(Database& database, const std::string& sql,
                                       const Cells& cells, bool descending, Window window) {
  struct Entry {
    bool is_null = false;
    Key key{};
    std::int64_t id = 0;
  };
  const auto precedes = [descending](const Entry& a, const Entry& b) {
    if (a.is_null != b.is_null) return b.is_null;
    const auto order = std::tie(a.key, a.id) <=> std::tie(b.key, b.id);
    return descending ? order > 0 : order < 0;
  };
  const std::int64_t wanted = window.offset + std::min(window.limit, INT64_MAX - window.offset);
  std::vector<Entry> entries;
  const auto drop_the_rest = [&] {
    if (std::ssize(entries) <= wanted) return;
    std::nth_element(entries.begin(), entries.begin() + wanted, entries.end(), precedes);
    entries.erase(entries.begin() + wanted, entries.end());
  };
  Page<std::int64_t> page;
  TRY(database.run(sql, cells, [&](const Row& row) -> Result<> {
    ++page.total;
    if (std::ssize(entries) / 2 > wanted) drop_the_rest();
    Entry& entry = entries.emplace_back(Entry{.is_null = row.is_null(0), .id = row.integer(1)});
    return entry.is_null ? Result<>() : from_cell(row, 0, entry.key);
  }));
  drop_the_rest();
  const auto first = entries.begin() + std::min<std::int64_t>(window.offset, std::ssize(entries));
  const auto last = entries.end();
  std::nth_element(entries.begin(), first, last, precedes);
  std::sort(first, last, precedes);
  page.items.reserve(static_cast<std::size_t>(last - first));
  for (auto entry = first; entry != last; ++entry) page.items.push_back(entry->id);
  return page;
}

}  // namespace

bool needs_allotments(const WorkloadQuery& query) {
  const std::string words = to_lower(query.sort_by + " " + join(query.filters, " "));
  return std::ranges::any_of(list_fields(), [&](const ListField& field) {
    return field.of_allotment != nullptr && words.find(to_lower(field.name)) != std::string::npos;
  });
}

Result<Page<std::int64_t>> list_workloads(Database& database, const WorkloadQuery& query,
                                          Window window, TimePoint now, const Scope& scope,
                                          const Circumstances& circumstances) {
  Builder builder(now, circumstances);
  std::string condition = query.deleted ? "deleted_at IS NOT NULL" : "deleted_at IS NULL";
  if (!query.search.empty()) condition += " AND " + builder.search(query.search);
  for (const std::string& joined : query.filters) {
    for (const std::string& filter : split_filters(joined)) {
      if (!filter.empty()) condition += " AND " + TRY(builder.filter(filter));
    }
  }
  condition += " AND " + scope.condition(builder.cells);

  const bool descending = TRY(is_descending(query));
  const bool is_by_age = query.sort_by.empty() || query.sort_by == "createdAt";
  const Term key = TRY(builder.field("sortBy", is_by_age ? "id" : query.sort_by));
  const std::string sql = builder.select(key.sql + ", id", condition);
  return key.kind == FieldKind::number
             ? sorted_page<std::int64_t>(database, sql, builder.cells, descending, window)
             : sorted_page<std::string>(database, sql, builder.cells, descending, window);
}

}  // namespace drover::store
