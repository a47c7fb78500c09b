#include "assets/shipped_software.h"

#include "base/yaml.h"

asm(".pushsection .rodata.drover_software, \"a\"\n"
    "drover_software_begin:\n"
    ".incbin \"" DROVER_SOFTWARE_FILE
    "\"\n"
    "drover_software_end:\n"
    ".popsection\n");

extern "C" {
__attribute__((visibility("hidden"))) extern const char drover_software_begin[];
__attribute__((visibility("hidden"))) extern const char drover_software_end[];
}

namespace drover::assets {
namespace {

Result<std::vector<Software>> read_shipped() {
  const Value document = TRY(parse_yaml({drover_software_begin, drover_software_end}));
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
