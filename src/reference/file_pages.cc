// The pages about the two files that people write: a spec, and the configuration.

#include <algorithm>

#include "base/text.h"
#include "reference/pages.h"
#include "reference/schema_parts.h"

namespace drover::reference {
namespace {

/// One record, with the paths at which a file has it. The root has none.
struct Section {
  std::string record;
  std::vector<std::string> paths;

  [[nodiscard]] std::string path_of(const std::string& key) const {
    return paths.empty() ? key : formatted("{}.{}", paths[0], key);
  }
};

/// Each record goes by its shortest path, and follows the one that it lies in.
std::vector<Section> sections_of(const RecordTree& tree) {
  std::vector<Section> sections{{tree.root}};
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Section outer = sections[i];
    for (const Value& field : fields_of(tree.definitions, outer.record).items) {
      const InnerRecord inner = record_within(field);
      if (inner.name.empty()) continue;
      auto section = std::ranges::find(sections, inner.name, &Section::record);
      if (section == sections.end()) section = sections.insert(section, Section{inner.name});
      section->paths.push_back(outer.path_of(field.key) + inner.steps);
    }
  }
  std::ranges::sort(sections, {}, &Section::paths);
  return sections;
}

std::string tables_of(const RecordTree& tree, const Descriptions& described,
                      const std::string& noun) {
  const std::vector<Section> sections = sections_of(tree);
  RecordLinks links;
  for (const Section& section : sections) {
    if (section.paths.empty()) continue;
    links[section.record] = formatted("[map]({})", anchor_of(section.paths[0]));
  }
  std::string text;
  for (const Section& section : sections) {
    if (!section.paths.empty()) text += formatted("\n## `{}`\n", section.paths[0]);
    if (section.paths.size() > 1) {
      const std::vector others(section.paths.begin() + 1, section.paths.end());
      text += formatted("\nThe same under `{}`.\n", join(others, "`, `"));
    }
    text += table_head({noun, "Type", "Default", "Meaning"});
    for (const Value& field : fields_of(tree.definitions, section.record).items) {
      const Description description = described.of(section.record, field.key).value();
      text += table_row({formatted("`{}`", section.path_of(field.key)), type_in_words(field, links),
                         with_links_from_below(description.by_default),
                         with_links_from_below(description.text)});
    }
  }
  return text;
}

}  // namespace

std::string spec_page(const Descriptions& described) {
  return page_head("Spec reference", "spec") +
         "Every field of a workload. [The spec](../spec.md) says how each type is written. A field "
         "with no default is\nunset until you give it.\n" +
         tables_of(spec_records(), described, "Field");
}

std::string configuration_page(const Descriptions& described) {
  return page_head("Configuration reference", "configuration") +
         "Every key of [the server's](../server.md) `config.yaml`. Types are written as in "
         "[a spec](../spec.md). A key with no\ndefault is unset until you give it.\n" +
         tables_of(config_records(), described, "Key");
}

RecordLinks links_to_spec_page() {
  RecordLinks links;
  for (const Section& section : sections_of(spec_records())) {
    const std::string anchor = section.paths.empty() ? "" : anchor_of(section.paths[0]);
    links[section.record] = formatted("[{}](spec.md{})", section.record, anchor);
  }
  return links;
}

}  // namespace drover::reference
