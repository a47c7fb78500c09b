#include "mcp/bounds.h"

#include <algorithm>
#include <set>

#include "base/json.h"

namespace drover::mcp {
namespace {

/// For the few fields that are added after the fitting.
constexpr std::size_t margin = 512;
constexpr std::size_t smallest_to_cut = 32;

std::size_t json_size(const Value& value) {
  return write_json(value).size();
}

/// Where the character that has the byte at `position` begins.
std::size_t character_start(std::string_view text, std::size_t position) {
  for (std::size_t back = 0; back <= std::min<std::size_t>(3, position); ++back) {
    const std::size_t at = position - back;
    if (at >= text.size() || (text[at] & 0xc0) != 0x80) return at;
  }
  return position;
}

std::pair<Value*, std::size_t> largest_item(Value& parent) {
  std::pair<Value*, std::size_t> largest{nullptr, 0};
  for (Value& item : parent.items) {
    if (const std::size_t size = json_size(item); size > largest.second) largest = {&item, size};
  }
  return largest;
}

/// Halves the one part that makes up most of `value`, or else `value` itself.
void halve(Value& value, std::size_t size) {
  if (value.is_scalar()) {
    value.kind = Value::Kind::text;
    value.text.resize(character_start(value.text, value.text.size() / 2));
    return;
  }
  const auto [item, its_size] = largest_item(value);
  if (its_size >= std::max(size / 2, smallest_to_cut)) return halve(*item, its_size);
  value.items.resize(value.items.size() / 2);
}

}  // namespace

std::string_view head_of(std::string_view text, std::size_t most) {
  for (std::size_t length = std::min(text.size(), most);; length = length * 7 / 8) {
    const std::string_view head = text.substr(0, character_start(text, length));
    if (head.empty() || json_size(Value::of(head)) <= most) return head;
  }
}

std::string_view tail_of(std::string_view text, std::size_t most) {
  for (std::size_t length = std::min(text.size(), most);; length = length * 7 / 8) {
    const std::string_view tail = text.substr(character_start(text, text.size() - length));
    if (tail.empty() || json_size(Value::of(tail)) <= most) return tail;
  }
}

Value fitted(Value record, std::size_t most) {
  if (json_size(record) <= most) return record;
  std::set<std::string> cut;
  while (json_size(record) > most - margin) {
    const auto [field, size] = largest_item(record);
    if (size < smallest_to_cut) break;
    cut.insert(field->key);
    halve(*field, size);
  }
  Value names = Value::list();
  for (const std::string& name : cut) names.items.push_back(Value::of(name));
  return std::move(record).add("truncated", std::move(names));
}

std::size_t fit_records(std::vector<Value>& records, std::size_t room) {
  std::size_t used = 0;
  for (std::size_t count = 0; count < records.size(); ++count) {
    records[count] = fitted(std::move(records[count]), largest_reply / 2);
    used += json_size(records[count]) + 1;
    if (used > room) return count;
  }
  return records.size();
}

Value page_reply(Value heading, std::string_view name, std::vector<Value> records,
                 std::int64_t offset, std::int64_t total) {
  Value reply = fitted(std::move(heading), largest_reply / 4);
  records.resize(fit_records(records, largest_reply - margin - json_size(reply)));
  const std::int64_t end = offset + std::ssize(records);
  return std::move(reply)
      .add(name, {.kind = Value::Kind::list, .items = std::move(records)})
      .add("total", Value::integer(total))
      .add("nextOffset", next_offset(end, total));
}

Value next_offset(std::int64_t end, std::int64_t total) {
  return end < total ? Value::integer(end) : Value{};
}

}  // namespace drover::mcp
