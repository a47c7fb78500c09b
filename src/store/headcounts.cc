#include "store/headcounts.h"

#include <algorithm>

#include "base/mapping.h"

namespace drover::store {

void add_times(Resources& sum, const Resources& each, std::int64_t times) {
  if (times <= 0) return;
  const auto add = [times](std::int64_t& total, std::int64_t amount) {
    constexpr std::int64_t vast = INT64_MAX / 4;
    total = std::min(vast, total + std::min(amount, vast / times) * times);
  };
  add(sum.gpus.count, each.gpus.count);
  add(sum.cpus.count, each.cpus.count);
  add(sum.memory.count, each.memory.count);
}

Result<Headcounts> count_workloads(Database& database) {
  Headcounts counts;
  std::map<std::string, Phase, std::less<>> phases;
  TRY(database.run(
      "SELECT project, user, phase, gpus, cpus, memory, "
      "iif(array IS NULL, phase = 'Pending', json_extract(runs, '$.pending')) "
      "FROM workloads WHERE deleted_at IS NULL",
      {}, [&](const Row& row) -> Result<> {
        auto phase = phases.find(row.text(2));
        if (phase == phases.end()) {
          const Phase parsed = TRY(parse_enum<Phase>(row.text(2)));
          phase = phases.emplace(row.text(2), parsed).first;
        }
        Headcount& count = counts[{std::string(row.text(0)), std::string(row.text(1))}];
        ++count.phases[phase->second];
        count.pending_runs += row.integer(6);
        add_times(count.pending, {{row.integer(3)}, {row.integer(4)}, {row.integer(5)}},
                  row.integer(6));
        return {};
      }));
  return counts;
}

}  // namespace drover::store
