#include "assets/hardware_catalogue.h"

#include <algorithm>

#include "base/embed.h"
#include "base/text.h"
#include "base/yaml.h"
#include "store/hardware.h"

DROVER_EMBED(hardware, DROVER_HARDWARE_FILE)

namespace drover::assets {
namespace {

Result<std::vector<HardwareSet>> read_shipped() {
  const Value document = TRY(parse_yaml(embedded_hardware_file()));
  auto sets = TRY(from_value<std::vector<HardwareSet>>(document));
  for (HardwareSet& set : sets) set.figures = set.size();
  return sets;
}

/// The shipped sets whose names none of `imported` has.
Result<std::vector<HardwareSet>> shipped_beside(const std::vector<HardwareSetSummary>& imported) {
  static const Result<std::vector<HardwareSet>> shipped = read_shipped();
  std::vector<HardwareSet> sets = TRY(shipped);
  std::erase_if(sets, [&](const HardwareSet& set) {
    return std::ranges::count(imported, set.name, &HardwareSetSummary::name) > 0;
  });
  return sets;
}

}  // namespace

Result<std::vector<HardwareSetSummary>> HardwareCatalogue::list() const {
  auto sets =
      TRY(store_.read([](store::Database& database) { return store::list_hardware(database); }));
  const std::vector<HardwareSet> shipped = TRY(shipped_beside(sets));
  sets.insert(sets.end(), shipped.begin(), shipped.end());
  return sets;
}

Result<std::vector<HardwareSet>> HardwareCatalogue::load(bool with_prices) const {
  return store_.read([&](store::Database& database) -> Result<std::vector<HardwareSet>> {
    auto sets = TRY(store::load_hardware(database, with_prices));
    const auto imported = TRY(store::list_hardware(database));
    std::vector<HardwareSet> shipped = TRY(shipped_beside(imported));
    std::ranges::move(shipped, std::back_inserter(sets));
    return sets;
  });
}

Result<> HardwareCatalogue::put(const HardwareSet& set) const {
  return store_.write(
      [&](store::Database& database) { return store::put_hardware(database, set); });
}

Result<> HardwareCatalogue::remove(const std::string& name) const {
  const std::vector<HardwareSetSummary> sets = TRY(list());
  const auto set = std::ranges::find(sets, name, &HardwareSetSummary::name);
  if (set == sets.end()) {
    std::vector<std::string> names(sets.size());
    std::ranges::transform(sets, names.begin(), &HardwareSetSummary::name);
    return fail(ErrorCode::NotFound, "there is no set of hardware figures " + quote(name),
                suggest(name, names));
  }
  if (!set->imported_at) {
    return fail(ErrorCode::Conflict, formatted("{} is shipped with Drover, and stays", name),
                "to replace it, import a file under the same name");
  }
  return store_.write(
      [&](store::Database& database) { return store::remove_hardware(database, name); });
}

}  // namespace drover::assets
