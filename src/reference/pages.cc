#include "reference/pages.h"

#include "base/fragment.h"
#include "base/text.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

Result<> check_descriptions(const Descriptions& described, const Value& openapi) {
  Value definitions = value_at(openapi, "components.schemas");
  for (const RecordTree* tree : {&spec_records(), &config_records()}) {
    for (const Value& record : tree->definitions.items) definitions.set(record.key, record);
  }
  std::vector<std::string> operations;
  for (const Value& path : part_of(openapi, "paths").items) {
    for (const Value& method : path.items)
      operations.push_back(part_of(method, "operationId").text);
  }
  const std::vector<std::string> mismatches = described.mismatches(definitions, operations);
  if (mismatches.empty()) return {};
  return fail(ErrorCode::Internal,
              "the descriptions and the code disagree: " + join(mismatches, "; "),
              "mend the YAML files in src/reference/");
}

}  // namespace

Result<std::string> page(std::string_view name, const Value& openapi) {
  const Result<Descriptions>& described = descriptions();
  if (!described) return fail(described.error());
  TRY(check_descriptions(*described, openapi));
  if (name == "spec") return spec_page(*described);
  if (name == "configuration") return configuration_page(*described);
  if (name == "api") return api_page(*described, openapi);
  if (name == "variables") return variables_page();
  return fail(ErrorCode::NotFound, formatted("there is no reference {}", quote(name)));
}

}  // namespace drover::reference
