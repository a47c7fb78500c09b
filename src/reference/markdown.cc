#include "reference/markdown.h"

#include <cctype>

#include "base/format.h"
#include "base/text.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

std::string one_of(std::vector<std::string> choices) {
  std::string last = std::move(choices.back());
  choices.pop_back();
  return choices.empty() ? last : formatted("{} or {}", join(choices, ", "), last);
}

}  // namespace

std::string page_head(std::string_view title, std::string_view name) {
  return formatted(
      "# {}\n\n<!-- Printed by `drover reference {}`. Change src/reference/, and run "
      "`./dev references`. -->\n\n",
      title, name);
}

std::string table_head(const std::vector<std::string>& titles) {
  std::string head = '\n' + table_row(titles);
  for (std::size_t i = 0; i < titles.size(); ++i) head += "|---";
  return head + "|\n";
}

std::string table_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += ' ';
    for (const char c : cell) {
      if (c == '|') row += '\\';
      row += c;
    }
    row += cell.empty() ? "|" : " |";
  }
  return row + '\n';
}

std::string anchor_of(std::string_view heading) {
  std::string anchor = "#";
  for (const char c : to_lower(heading)) {
    if (c == ' ') anchor += '-';
    if (c == '-' || c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0) anchor += c;
  }
  return anchor;
}

std::string with_links_from_below(std::string_view text) {
  std::string moved(text);
  for (auto at = moved.find("]("); at != std::string::npos; at = moved.find("](", at + 1)) {
    moved.insert(at + 2, "../");
  }
  return moved;
}

std::string without_links(std::string_view text) {
  std::string words(text);
  for (auto at = words.find("]("); at != std::string::npos; at = words.find("](", at)) {
    const std::size_t begin = words.rfind('[', at);
    const std::size_t end = words.find(')', at);
    if (begin == std::string::npos || end == std::string::npos) break;
    words.erase(at, end + 1 - at).erase(begin, 1);
  }
  return words;
}

std::string type_in_words(const Value& field, const RecordLinks& links) {
  const Value& schema = without_null(field);
  if (const auto link = links.find(record_named_by(schema)); link != links.end()) {
    return link->second;
  }
  std::vector<std::string> choices;
  for (const Value& choice : part_of(schema, "anyOf").items) {
    choices.push_back(type_in_words(choice, links));
  }
  for (const Value& name : part_of(schema, "enum").items)
    choices.push_back(formatted("`{}`", name.text));
  if (!choices.empty()) return one_of(std::move(choices));
  if (const Value* items = schema.find("items")) return "list of " + type_in_words(*items, links);
  if (const Value* items = schema.find("additionalProperties")) {
    return "map of " + type_in_words(*items, links);
  }
  if (const Value* kind = schema.find("x-kind")) return kind->text;
  const std::string& type = part_of(schema, "type").text;
  if (type == "string") return "text";
  if (type == "object") return "map";
  return type.empty() ? "any" : type;
}

}  // namespace drover::reference
