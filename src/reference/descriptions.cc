#include "reference/descriptions.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "base/yaml.h"
#include "reference/markdown.h"
#include "reference/schema_parts.h"
#include "reference/struct_defaults.h"

namespace drover::reference {
namespace {

constexpr std::string_view bases_key = "_with";
constexpr std::string_view default_mark = ". By default ";

std::string as_written(const Value& value) {
  if (value.kind != Value::Kind::list) return value.text;
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) items.push_back(item.text);
  return formatted("[{}]", join(items, ", "));
}

Result<Descriptions> read_descriptions() {
  Value records = Value::map();
  for (const DataFile file : field_files()) {
    const Value document = TRY(parse_data_file(file));
    for (const Value& record : document.items) records.add(record.key, record);
  }
  Value routes = TRY(parse_data_file(route_file()));
  Value defaults = TRY(struct_defaults());
  return Descriptions(std::move(records), std::move(routes), std::move(defaults));
}

}  // namespace

Description Description::of(std::string_view written) {
  const std::size_t mark = written.rfind(default_mark);
  if (mark == std::string_view::npos) return {std::string(written)};
  return {std::string(written.substr(0, mark)),
          std::string(written.substr(mark + default_mark.size()))};
}

std::string Description::plain() const {
  return without_links(by_default.empty() ? text + '.'
                                          : formatted("{}{}{}.", text, default_mark, by_default));
}

std::optional<Description> Descriptions::of(std::string_view record, std::string_view key) const {
  if (const Value& written = part_of(part_of(records_, record), key); !written.text.empty()) {
    Description description = Description::of(written.text);
    description.owner = record;
    if (const Value& held = default_of(record, key); held.kind != Value::Kind::null) {
      description.by_default = formatted("`{}`", as_written(held));
    }
    return description;
  }
  for (const std::string& base : bases_of(record)) {
    if (auto description = of(base, key)) return description;
  }
  return std::nullopt;
}

const Value& Descriptions::default_of(std::string_view record, std::string_view key) const {
  return part_of(part_of(defaults_, record), key);
}

std::vector<std::string> Descriptions::bases_of(std::string_view record) const {
  std::vector<std::string> bases;
  for (const Value& base : part_of(part_of(records_, record), bases_key).items) {
    bases.push_back(base.text);
  }
  return bases;
}

std::string Descriptions::details_of(std::string_view operation) const {
  return part_of(routes_, operation).text;
}

void Descriptions::add_to(Value& definitions) const {
  for (Value& record : definitions.items) {
    for (Value& field : record.at("properties").items) {
      if (const auto description = of(record.key, field.key)) {
        field.set("description", Value::of(description->plain()));
      }
    }
  }
}

std::vector<std::string> Descriptions::mismatches(
    const Value& definitions, const std::vector<std::string>& operations) const {
  std::vector<std::string> found;
  std::set<std::pair<std::string, std::string>> used;
  for (const Value& record : definitions.items) {
    for (const Value& field : part_of(record, "properties").items) {
      if (const auto description = of(record.key, field.key)) {
        used.emplace(description->owner, field.key);
      } else {
        found.push_back(formatted("{}.{} has no description", record.key, field.key));
      }
    }
  }
  for (const Value& record : records_.items) {
    for (const Value& entry : record.items) {
      if (entry.key == bases_key) continue;
      if (!used.contains({record.key, entry.key})) {
        found.push_back(formatted("{}.{} is described, but is no field", record.key, entry.key));
      } else if (default_of(record.key, entry.key).kind != Value::Kind::null &&
                 !Description::of(entry.text).by_default.empty()) {
        found.push_back(formatted("{}.{} has its default from the struct", record.key, entry.key));
      }
    }
  }
  for (const Value& route : routes_.items) {
    if (std::ranges::count(operations, route.key) > 0) continue;
    found.push_back(formatted("{} is described, but is no route", route.key));
  }
  return found;
}

const Result<Descriptions>& descriptions() {
  static const Result<Descriptions> all = read_descriptions();
  return all;
}

Result<Value> parse_data_file(DataFile file) {
  Result<Value> document = parse_yaml(file.text);
  if (!document) document.error().file = formatted("src/reference/{}", file.name);
  return document;
}

}  // namespace drover::reference
