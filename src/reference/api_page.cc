// The API's reference is its OpenAPI document, laid out for people.

#include <algorithm>
#include <cctype>

#include "base/fragment.h"
#include "base/text.h"
#include "reference/pages.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

constexpr std::string_view api_prefix = "/api/v1";

class ApiPage {
 public:
  ApiPage(const Descriptions& described, const Value& openapi)
      : described_(described), openapi_(openapi), links_(links_to_spec_page()) {
    for (const Value& record : value_at(openapi, "components.schemas").items) {
      if (spec_records().definitions.find(record.key) == nullptr) gather(record);
    }
    for (const auto& [name, fields] : records_) {
      links_[name] = formatted("[{}]({})", name, anchor_of(name));
    }
  }

  [[nodiscard]] std::string text() const { return errors() + routes() + records(); }

 private:
  /// A field is shown once, under the record that describes it.
  void gather(const Value& record) {
    add_with_bases(record.key);
    for (const Value& field : part_of(record, "properties").items) {
      const auto owner = records_.find(described_.of(record.key, field.key).value().owner);
      if (owner != records_.end()) owner->second.set(field.key, field);
    }
  }

  void add_with_bases(const std::string& record) {
    if (spec_records().definitions.find(record) != nullptr) return;
    records_.try_emplace(record, Value::map());
    for (const std::string& base : described_.bases_of(record)) add_with_bases(base);
  }

  [[nodiscard]] std::string errors() const {
    std::string text =
        formatted("\n## Errors\n\nAny route may refuse, with an {}.\n", links_.at("ErrorReport")) +
        table_head({"`code`", "Status", "Meaning"});
    for (const Value& error : value_at(openapi_, "components.responses").items) {
      text += table_row({formatted("`{}`", error.key), part_of(error, "x-status").text,
                         part_of(error, "description").text});
    }
    return text;
  }

  [[nodiscard]] std::string routes() const {
    std::map<std::string, std::string> groups;
    for (const Value& path : part_of(openapi_, "paths").items) {
      std::string_view rest = path.key;
      if (rest.starts_with(api_prefix)) rest.remove_prefix(api_prefix.size());
      const std::string group(rest.substr(0, rest.find_first_of("/.", 1)));
      for (const Value& operation : path.items) groups[group] += route(path.key, operation);
    }
    std::string text;
    for (const auto& [group, its_routes] : groups) {
      text += formatted("\n## Routes of `{}`\n{}", group, its_routes);
    }
    return text;
  }

  [[nodiscard]] std::string route(const std::string& path, const Value& operation) const {
    std::string method = operation.key;
    for (char& c : method) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const std::string& name = part_of(operation, "operationId").text;
    std::string text =
        formatted("\n### `{} {}`\n\n{}.", method, path, part_of(operation, "summary").text);
    if (const std::string details = described_.details_of(name); !details.empty()) {
      text += formatted(" {}.", with_links_from_below(details));
    }
    const std::string_view description = part_of(operation, "description").text;
    const std::string_view rule = description.substr(description.rfind('\n') + 1);
    return formatted("{} {}\n\n`{}` {}.\n{}", text, rule, name, exchange_of(operation),
                     parameters_of(operation));
  }

  /// "takes X, and answers 201 with Y"
  [[nodiscard]] std::string exchange_of(const Value& operation) const {
    std::vector<std::string> replies;
    for (const Value& reply : part_of(operation, "responses").items) {
      if (reply.find("$ref") != nullptr) continue;
      const std::string body = body_of(reply);
      replies.push_back(body.empty() ? reply.key : formatted("{} with {}", reply.key, body));
    }
    const std::string taken = body_of(part_of(operation, "requestBody"));
    return formatted("{}answers {}", taken.empty() ? "" : formatted("takes {}, and ", taken),
                     join(replies, "; or "));
  }

  [[nodiscard]] std::string body_of(const Value& message) const {
    std::vector<std::string> choices;
    for (const Value& content : part_of(message, "content").items) {
      const auto link = links_.find(record_named_by(part_of(content, "schema")));
      choices.push_back(link == links_.end() ? formatted("`{}`", content.key) : link->second);
    }
    return join(choices, " or ");
  }

  [[nodiscard]] std::string parameters_of(const Value& operation) const {
    std::string rows;
    for (const Value& parameter : part_of(operation, "parameters").items) {
      const std::string& place = part_of(parameter, "in").text;
      if (place == "path") continue;
      rows += table_row(
          {formatted("`{}`", part_of(parameter, "name").text),
           place == "header" ? place : type_in_words(part_of(parameter, "schema"), links_),
           part_of(parameter, "description").text});
    }
    return rows.empty() ? "" : table_head({"Parameter", "Type", "Meaning"}) + rows;
  }

  [[nodiscard]] std::string records() const {
    std::string text = "\n## Records\n";
    for (const auto& [name, fields] : records_) {
      text += formatted("\n### {}\n", name);
      std::vector<std::string> bases = described_.bases_of(name);
      for (std::string& base : bases) base = links_.at(base);
      if (!bases.empty()) text += formatted("\nIt has the fields of {}.\n", join(bases, " and "));
      const Value* schema = value_at(openapi_, "components.schemas").find(name);
      if (schema != nullptr && schema->find("required") == nullptr) {
        text += "\nA field may be left out.\n";
      }
      if (!fields.items.empty()) text += table_head({"Field", "Type", "Meaning"});
      for (const Value& field : fields.items) text += row_of(name, field);
    }
    return text;
  }

  [[nodiscard]] std::string row_of(const std::string& record, const Value& field) const {
    Description description = described_.of(record, field.key).value();
    if (!description.by_default.empty()) {
      description.text += ". By default " + description.by_default;
    }
    return table_row({formatted("`{}`", field.key),
                      type_in_words(field, links_) + (allows_null(field) ? ", or null" : ""),
                      with_links_from_below(description.text)});
  }

  const Descriptions& described_;
  const Value& openapi_;
  RecordLinks links_;
  std::map<std::string, Value> records_;  ///< The schemas of each one's own fields.
};

}  // namespace

std::string api_page(const Descriptions& described, const Value& openapi) {
  return page_head("API reference", "api") +
         "Every route, and then [every record](#records). [The guide](../api.md) has tokens, "
         "paging, filters and streams.\nUnder `/workloads`, `{id}` is an id, a name, or `ID_INDEX` "
         "or `NAME_INDEX` for one run.\n"
         "`drover openapi` prints the same for programs.\n" +
         ApiPage(described, openapi).text();
}

}  // namespace drover::reference
