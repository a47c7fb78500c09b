#include "mcp/views.h"

#include "base/fragment.h"
#include "base/text.h"

namespace drover::mcp {

Value only(const Value& record, std::string_view names) {
  Value chosen = Value::map();
  for (const std::string_view name : split(names, ' ')) chosen.add(name, value_at(record, name));
  return chosen;
}

std::int64_t total_of(const Value& list) {
  return parse_integer(value_at(list, "total").text).value_or(0);
}

Value status_view(Value report) {
  for (const char* const name : {"spec", "pods", "addedIds"}) report.erase(name);
  return report;
}

}  // namespace drover::mcp
