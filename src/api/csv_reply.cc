#include "api/csv_reply.h"

#include "base/text.h"

namespace drover::api {

Result<> begin_csv(Call& call, std::string_view file, std::string_view header) {
  TRY(call.begin("text/csv; charset=utf-8",
                 {{"Content-Disposition", formatted("attachment; filename=\"{}\"", file)}}));
  return call.exchange.write(formatted("{}\r\n", header));
}

std::string csv_cells(const Value& record, const std::vector<std::string>& columns) {
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const std::string& column : columns) cells.push_back(csv_cell(record.find(column)->text));
  return join(cells, ",");
}

}  // namespace drover::api
