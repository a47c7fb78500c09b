#include "cli/connection_display.h"

#include "base/text.h"

namespace drover::cli {

Table connection_table(const std::vector<Connection>& connections) {
  Table table({"CONNECTION", "URL", "SHARED_WITH"});
  table.wrap_last_column();
  for (const Connection& connection : connections) {
    std::vector<std::string> others = connection.users;
    others.reserve(others.size() + connection.projects.size());
    for (const std::string& project : connection.projects) {
      others.push_back(formatted("project {}", project));
    }
    table.add({connection.name, connection.url,
               connection.public_ ? Cell("anybody", Style::yellow) : Cell(join(others, ", "))});
  }
  return table;
}

}  // namespace drover::cli
