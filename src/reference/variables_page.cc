#include "reference/pages.h"
#include "reference/schema_parts.h"

namespace drover::reference {

Result<std::string> variables_page() {
  const Value groups = TRY(parse_data_file(variable_file()));
  std::string text = page_head("Variables reference", "variables") +
                     "The environment variables that Drover reads and sets. Slurm's are under "
                     "[job scripts](../job-scripts.md), and\nthose of PyTorch and its like under "
                     "[distributed workloads](../distributed.md).\n";
  for (const Value& group : groups.items) {
    text += formatted("\n## {}\n", group.key);
    if (const Value* note = group.find("note")) {
      text += formatted("\n{}\n", with_links_from_below(note->text));
    }
    const bool is_read = group.find("reads") != nullptr;
    text += is_read ? table_head({"Variable", "Type", "Default", "Meaning"})
                    : table_head({"Variable", "Type", "Value"});
    for (const Value& variable : part_of(group, is_read ? "reads" : "sets").items) {
      if (variable.items.size() != 2 || variable.items[1].text.empty()) {
        return fail(ErrorCode::Internal, variable.key + " needs a type and a description",
                    "mend src/reference/variables.yaml");
      }
      const Description description = Description::of(variable.items[1].text);
      std::vector<std::string> cells{formatted("`{}`", variable.key), variable.items[0].text};
      if (is_read) cells.push_back(with_links_from_below(description.by_default));
      cells.push_back(with_links_from_below(description.text));
      text += table_row(cells);
    }
  }
  return text;
}

}  // namespace drover::reference
