#include "assets/shipped_software.h"

#include "base/embed.h"
#include "base/yaml.h"

DROVER_EMBED(software, DROVER_SOFTWARE_FILE)

namespace drover::assets {
namespace {

Result<std::vector<Software>> read_shipped() {
  const Value document = TRY(parse_yaml(embedded_software_file()));
  std::vector<Software> entries;
  entries.reserve(document.items.size());
  for (const Value& item : document.items) {
    entries.push_back(TRY(read_software(item)));
    entries.back().source = SoftwareSource::shipped;
  }
  return entries;
}

}  // namespace

const Result<std::vector<Software>>& shipped_software() {
  static const Result<std::vector<Software>> entries = read_shipped();
  return entries;
}

}  // namespace drover::assets
