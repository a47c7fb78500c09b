#include "billing/spell.h"

#include "billing/months.h"
#include "billing/prices.h"

namespace drover::billing {

std::vector<Instalment> instalments_of(const Spell& spell) {
  const TimePoint last = std::max(spell.start, spell.end);
  std::vector<Instalment> instalments;
  TimePoint start = spell.start;
  do {
    const TimePoint end = std::min(month_start(start, 1), last);
    const double hours = std::chrono::duration<double, std::ratio<3600>>(end - start).count();
    const auto hours_of = [&](std::int64_t held, std::int64_t unit) {
      return hours * static_cast<double>(held) / static_cast<double>(unit);
    };
    instalments.push_back(
        {start,
         end,
         {month_name(start), spell.payer.project, spell.payer.user, spell.pool, end == last ? 1 : 0,
          hours_of(spell.held.gpus.count, 1000), hours_of(spell.held.cpus.count, 1000),
          hours_of(spell.held.memory.count, mebibytes(1024).count),
          cost_of(spell.rate, end - spell.start) - cost_of(spell.rate, start - spell.start)}});
    start = end;
  } while (start < last);
  return instalments;
}

}  // namespace drover::billing
