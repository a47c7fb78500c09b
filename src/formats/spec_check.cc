#include "formats/spec_check.h"

#include <algorithm>

#include "model/gang.h"
#include "sweep/preview.h"

namespace drover::formats {

SpecCheck report_on_spec(WorkloadSpec spec) {
  SpecCheck report{.totals = {.pods = spec.pod_count()}, .batch = spec.batch};
  for (const PodRole& role : roles_of(spec)) {
    // What part of a card some memory is depends on the card, so it counts as all of one here.
    const GpuSlice slice = role.resources->slice();
    const Milli share = slice.memory > Bytes{} ? whole(1) : slice.share;
    report.totals.gpus.count += slice.cards * share.count * role.replicas;
  }
  if (spec.sweep && !lacks_sweep_files(spec)) {
    report.sweep = sweep::preview_of(*spec.sweep, spec.sweep->seed.has_value());
  }
  report.spec = std::move(spec);
  return report;
}

bool lacks_sweep_files(const WorkloadSpec& spec) {
  if (!spec.sweep) return false;
  const std::optional<SweepTable>& table = spec.sweep->table;
  const auto is_unread = [](const SweepTemplate& each) {
    return !each.content && !each.path.empty();
  };
  return (table && !table->path.empty() && table->columns.empty()) ||
         std::ranges::any_of(spec.sweep->templates, is_unread);
}

}  // namespace drover::formats
