#include "model/sweep_spec.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "model/limits.h"

namespace drover {
namespace {

using Cells = std::vector<std::string>;

/// A larger table is written with one text for each row, since a document has only so many parts.
constexpr std::size_t most_cells_apart = 1000;

/// A template's long form.
struct TemplateFile {
  std::string path;
  std::string to;
  std::optional<std::string> content;
  bool executable = false;

  static constexpr bool sparse = true;
};
DROVER_RECORD(TemplateFile, (), path, to, content, executable)

/// A table's long form.
struct TableContent {
  std::string path;
  Cells columns;
  std::vector<Value> rows;  ///< Each is a list of cells, or one text with tabs between them.

  static constexpr bool sparse = true;
};
DROVER_RECORD(TableContent, (), path, columns, rows)

Value text_or(Value schema) {
  Value choices = Value::list();
  choices.items = {schema_of_type("string"), std::move(schema)};
  return Value::map().add("anyOf", std::move(choices));
}

}  // namespace

SweepMethod method_of(const SweepSpec& sweep) {
  if (sweep.method) return *sweep.method;
  if (sweep.table) return SweepMethod::table;
  return sweep.samples ? SweepMethod::monte_carlo : SweepMethod::grid;
}

bool is_variable_name(std::string_view name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && name.size() <= limits::name_length && (name[0] < '0' || name[0] > '9') &&
         std::ranges::all_of(name, is_allowed);
}

Value Codec<SweepParameters>::write(const SweepParameters& source) {
  Value map = Value::map();
  for (const SweepParameter& parameter : source) map.add(parameter.name, to_value(parameter));
  return map;
}

Result<> Codec<SweepParameters>::read(const Value& value, SweepParameters& target,
                                      const Place& place) {
  if (value.kind != Value::Kind::map) {
    return place.expected(value, "a map by name, such as {solver: {values: [cg, gmres]}}");
  }
  target.clear();
  for (const Value& item : value.items) {
    SweepParameter& parameter = target.emplace_back();
    parameter.name = item.key;
    if (item.is_scalar()) {
      parameter.values = {item.text};
    } else if (item.kind == Value::Kind::list) {
      TRY(Codec<Cells>::read(item, parameter.values, place.under(item.key)));
    } else {
      TRY(Codec<SweepParameter>::read(item, parameter, place.under(item.key)));
    }
  }
  return {};
}

Value Codec<SweepParameters>::schema(Value& definitions) {
  return schema_of_type("object")
      .add("x-kind", Value::of("parameters"))
      .add("additionalProperties", Codec<SweepParameter>::schema(definitions));
}

Value Codec<SweepTable>::write(const SweepTable& source) {
  if (source.columns.empty() && !source.path.empty()) return Value::of(source.path);
  const bool is_large = source.rows.size() * source.columns.size() > most_cells_apart;
  const auto has_tab = [](const std::string& cell) { return cell.find('\t') != std::string::npos; };
  TableContent content{source.path, source.columns};
  content.rows.reserve(source.rows.size());
  for (const Cells& row : source.rows) {
    const bool is_joined = is_large && std::ranges::none_of(row, has_tab);
    content.rows.push_back(is_joined ? Value::of(join(row, "\t")) : to_value(row));
  }
  return to_value(content);
}

Result<> Codec<SweepTable>::read(const Value& value, SweepTable& target, const Place& place) {
  if (value.is_scalar()) return Codec<std::string>::read(value, target.path, place);
  TableContent content;
  TRY(Codec<TableContent>::read(value, content, place));
  target = {std::move(content.path), std::move(content.columns)};
  target.rows.resize(content.rows.size());
  const Place rows = place.under("rows");
  std::size_t cells = 0;
  for (std::size_t i = 0; i < content.rows.size(); ++i) {
    const Value& row = content.rows[i];
    cells += row.items.size() + static_cast<std::size_t>(std::ranges::count(row.text, '\t')) +
             (row.is_scalar() ? 1 : 0);
    if (cells > limits::table_cells) {
      return place.blame(value, {.code = ErrorCode::TooLarge,
                                 .message = formatted("it has over {} cells", limits::table_cells),
                                 .hint = "split it into several sweeps"});
    }
    if (row.is_scalar()) {
      for (const std::string_view cell : split(row.text, '\t')) target.rows[i].emplace_back(cell);
    } else {
      TRY(Codec<Cells>::read(row, target.rows[i], rows.at(i)));
    }
  }
  return {};
}

Value Codec<SweepTable>::schema(Value& definitions) {
  return text_or(Codec<TableContent>::schema(definitions));
}

Value Codec<SweepTemplate>::write(const SweepTemplate& source) {
  Value map = to_value(TemplateFile{source.path, source.to, source.content, source.executable});
  if (source.content && source.content->empty()) map.set("content", Value::of(""));
  return map;
}

Result<> Codec<SweepTemplate>::read(const Value& value, SweepTemplate& target, const Place& place) {
  if (value.is_scalar()) return Codec<std::string>::read(value, target.path, place);
  TemplateFile file;
  TRY(Codec<TemplateFile>::read(value, file, place));
  target = {std::move(file.path), std::move(file.to), std::move(file.content), file.executable};
  return {};
}

Value Codec<SweepTemplate>::schema(Value& definitions) {
  return text_or(Codec<TemplateFile>::schema(definitions));
}

}  // namespace drover
