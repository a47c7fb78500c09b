#include "store/listing.h"

#include <algorithm>
#include <array>

#include "store/columns.h"

namespace drover::store {
namespace {

constexpr std::size_t most_conditions = 100;
constexpr std::string_view label_prefix = "labels.";
constexpr std::string_view of_its_spec =
    "FROM specs WHERE workload = workloads.id AND specs.revision = workloads.revision";

template <class T>
Result<Cell> read_as(std::string_view text) {
  return to_cell(TRY(from_value<T>(Value::of(text))));
}

Result<Cell> read_seconds(std::string_view text) {
  if (const auto milliseconds = scale_decimal(text, 1000)) return *milliseconds;
  return read_as<Duration>(text);
}

Result<Cell> read_reason(std::string_view text) {
  const Reason reason = TRY(parse_enum<Reason>(text));
  if (reason > Reason::NeverFits) return to_cell(reason);
  return fail(ErrorCode::Unsupported,
              "why a workload is pending is worked out for each reply, so it cannot be filtered by",
              "filter by phase==Pending");
}

/// A field that lists can filter and sort by. In `sql`, ?1 is the present time.
struct Field {
  std::string_view name;
  std::string_view sql;
  Result<Cell> (*read)(std::string_view);
};

constexpr std::array fields{
    Field{"id", "id", read_as<std::int64_t>},
    Field{"uuid", "uuid", read_as<std::string>},
    Field{"name", "name", read_as<std::string>},
    Field{"type", "type", read_as<WorkloadType>},
    Field{"project", "project", read_as<std::string>},
    Field{"user", "user", read_as<std::string>},
    Field{"pool", "pool", read_as<std::string>},
    Field{"queue", "queue", read_as<std::string>},
    Field{"priority", "priority", read_as<Priority>},
    Field{"preemptible", "preemptible", read_as<bool>},
    Field{"external", "external", read_as<bool>},
    Field{"engineId",
          "(SELECT nullif(engine_id, '') FROM runs WHERE workload = workloads.id AND "
          "workloads.array IS NULL ORDER BY runs.attempt DESC LIMIT 1)",
          read_as<std::string>},
    Field{"phase", "phase", read_as<Phase>},
    Field{"reason", "reason", read_reason},
    Field{"exitCode", "exit_code", read_as<int>},
    Field{"attempt", "attempt", read_as<int>},
    Field{"createdAt", "created_at", read_as<TimePoint>},
    Field{"startedAt", "started_at", read_as<TimePoint>},
    Field{"finishedAt", "finished_at", read_as<TimePoint>},
    Field{"deletedAt", "deleted_at", read_as<TimePoint>},
    Field{"runSeconds", "(run_time + iif(finished_at IS NULL, ifnull(?1 - started_at, 0), 0))",
          read_seconds},
    Field{"pendingSeconds", "(pending_time + iif(phase = 'Pending', ?1 - since, 0))", read_seconds},
    // A rate is credits an hour, which is millionths in 3.6 ms.
    Field{"cost",
          "(cost + iif(finished_at IS NULL, (SELECT CAST(total(json_extract(terms, '$.rate') * "
          "(?1 - runs.started_at)) / 3.6 AS INTEGER) FROM runs WHERE workload = workloads.id AND "
          "runs.finished_at IS NULL), 0))",
          read_as<Money>},
    Field{"gpus", "gpus", read_as<Milli>},
    Field{"idleGpus", "idle_gpus", read_as<int>},
    Field{"cpus", "cpus", read_as<Milli>},
    Field{"memory", "memory", read_as<Bytes>},
};

/// In `sql`, {0} is the field and {1} the value.
struct Operator {
  std::string_view sign;
  std::string_view sql;
  bool is_on_text = false;
  bool is_negation = false;
};

// The longer signs come first.
constexpr std::array operators{
    Operator{"==", "{0} = {1}"},
    Operator{"!=", "{0} IS NOT {1}", false, true},
    Operator{"<=", "{0} <= {1}"},
    Operator{">=", "{0} >= {1}"},
    Operator{"=@", "instr(lower({0}), lower({1}))", true},
    Operator{"!@", "NOT instr(lower(ifnull({0}, '')), lower({1}))", true, true},
    Operator{"=^", "substr({0}, 1, length({1})) = {1}", true},
    Operator{"=$", "substr({0}, length({0}) - length({1}) + 1) = {1}", true},
    Operator{"<", "{0} < {1}"},
    Operator{">", "{0} > {1}"},
    Operator{"=", "{0} = {1}"},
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

/// Builds SQL from fixed fragments; every value becomes a numbered parameter.
class Builder {
 public:
  explicit Builder(TimePoint now) : cells{to_cell(now)} {}

  std::string parameter(Cell cell) {
    cells.push_back(std::move(cell));
    return formatted("?{}", cells.size());
  }

  /// The local engine's ids are those of processes, which nobody looks a workload up by.
  std::string search(const std::string& text) {
    return formatted(
        "(CAST(id AS TEXT) = {0} OR instr(lower(name || char(10) || user || char(10) || project), "
        "lower({0})) OR (SELECT instr(lower(search_text), lower({0})) {1}) OR "
        "((external OR handover != '{{}}') AND "
        "EXISTS (SELECT 1 FROM runs WHERE workload = workloads.id AND engine_id = {0})))",
        parameter(text), of_its_spec);
  }

  Result<std::string> filter(std::string_view text) {
    const auto [name, comparison] = split_at_operator(text);
    if (comparison == nullptr) {
      return fail_field(
          "filterBy", quote(text) + " has no operator",
          "write it as phase==Running; the operators are == != < <= > >= =@ !@ =^ =$");
    }
    const auto [sql, read] = TRY(field("filterBy", trim(name)));
    std::vector<std::string> choices;
    for (const auto value : split(text.substr(name.size() + comparison->sign.size()), '|')) {
      Result<Cell> cell = (comparison->is_on_text ? read_as<std::string> : read)(trim(value));
      if (!cell) {
        return fail_field("filterBy", formatted("{}: {}", trim(name), cell.error().message),
                          cell.error().hint);
      }
      if (cells.size() > most_conditions) {
        return fail_field("filterBy", formatted("there are over {} conditions", most_conditions),
                          "give fewer", ErrorCode::TooLarge);
      }
      choices.push_back(formatted(fmt::runtime(comparison->sql), sql, parameter(std::move(*cell))));
    }
    return formatted("({})", join(choices, comparison->is_negation ? " AND " : " OR "));
  }

  Result<std::string> order(const WorkloadQuery& query) {
    const std::string by = query.sort_by.empty() ? "id" : query.sort_by;
    std::string direction = to_lower(query.sort_order);
    if (direction.empty()) direction = query.sort_by.empty() ? "desc" : "asc";
    if (direction != "asc" && direction != "desc") {
      return fail_field("sortOrder", quote(query.sort_order) + " is no order", "use asc or desc");
    }
    if (by == "id" || by == "createdAt") return "id " + direction;
    return formatted("{0} {1} NULLS LAST, id {1}", TRY(field("sortBy", by)).first, direction);
  }

  Cells cells;

 private:
  Result<std::pair<std::string, decltype(Field::read)>> field(std::string_view where,
                                                              std::string_view name) {
    if (name.starts_with(label_prefix)) {
      return std::pair{
          formatted("(SELECT value FROM json_each((SELECT json {}), '$.labels') WHERE key = {})",
                    of_its_spec, parameter(std::string(name.substr(label_prefix.size())))),
          &read_as<std::string>};
    }
    std::vector<std::string> names;
    for (const Field& known : fields) {
      if (to_lower(known.name) == to_lower(name))
        return std::pair{std::string(known.sql), known.read};
      names.emplace_back(known.name);
    }
    return fail_field(where, formatted("there is no field {}", quote(name)),
                      to_lower(name) == "status" ? "did you mean phase?" : suggest(name, names));
  }
};

}  // namespace

Result<Page<std::int64_t>> list_workloads(Database& database, const WorkloadQuery& query,
                                          Window window, TimePoint now, const Scope& scope) {
  Builder builder(now);
  std::string from = query.deleted ? "FROM workloads WHERE deleted_at IS NOT NULL"
                                   : "FROM workloads WHERE deleted_at IS NULL";
  if (!query.search.empty()) from += " AND " + builder.search(query.search);
  for (const std::string& joined : query.filters) {
    for (const std::string& filter : split_filters(joined)) {
      if (!filter.empty()) from += " AND " + TRY(builder.filter(filter));
    }
  }
  from += " AND " + scope.condition(builder.cells);
  const std::string order = TRY(builder.order(query));
  const std::string limit = builder.parameter(window.limit);
  const std::string offset = builder.parameter(window.offset);

  Page<std::int64_t> page;
  page.items = TRY(database.integers(
      formatted("SELECT id {} ORDER BY {} LIMIT {} OFFSET {}", from, order, limit, offset),
      builder.cells));
  const bool is_all = window.offset == 0 && std::ssize(page.items) < window.limit;
  page.total = is_all ? std::ssize(page.items)
                      : TRY(database.integer("SELECT count(*) " + from, builder.cells)).value_or(0);
  return page;
}

}  // namespace drover::store
