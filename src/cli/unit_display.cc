#include "cli/unit_display.h"

#include "model/measure.h"

namespace drover::cli {
namespace {

std::string bound_text(const Measure& measure, const Amounts& amounts) {
  const auto amount = measure.in(amounts);
  return amount ? measure.number(*amount) : "";
}

std::string weight_text(const Unit& unit) {
  return formatted("{}", unit.weight);
}

}  // namespace

Table unit_table(std::vector<std::string> first) {
  first.insert(first.end(),
               {"POOL", "GPUS", "GPU_QUOTA", "GPU_LIMIT", "GPUS_PENDING", "WEIGHT", "RANK"});
  return Table(std::move(first));
}

void add_unit_rows(Table& table, const std::vector<Cell>& first, const Unit& unit,
                   const std::vector<Share>& shares) {
  const Measure& gpus = measures[0];
  for (const Share& share : shares.empty() ? std::vector<Share>(1) : shares) {
    const Allowance allowance = unit.allowance_in(share.pool);
    std::vector<Cell> row = first;
    row.insert(row.end(),
               {share.pool, format_milli(share.allocated.gpus), bound_text(gpus, allowance.quota),
                bound_text(gpus, allowance.limit), format_milli(share.pending.gpus),
                weight_text(unit), name_of(unit.rank)});
    table.add(std::move(row));
  }
}

Result<> print_unit(const Unit& unit, Facts facts, const std::vector<Share>& shares) {
  facts.insert(facts.begin(), {"Name", unit.name});
  facts.insert(facts.end(), {{"Weight", weight_text(unit)}, {"Rank", name_of(unit.rank)}});
  TRY(print_facts(facts));
  Table table({"POOL", "RESOURCE", "QUOTA", "LIMIT", "ALLOCATED", "NON_PREEMPTIBLE", "PENDING",
               "FAIR_SHARE"});
  for (const Share& share : shares) {
    const Allowance allowance = unit.allowance_in(share.pool);
    for (const Measure& measure : measures) {
      const auto text = [&](const Resources& some) { return measure.number(measure.in(some)); };
      table.add({share.pool, std::string(measure.key), bound_text(measure, allowance.quota),
                 bound_text(measure, allowance.limit), text(share.allocated),
                 text(share.non_preemptible), text(share.pending), text(share.fair_share)});
    }
  }
  TRY(print("\n"));
  return table.print();
}

}  // namespace drover::cli
