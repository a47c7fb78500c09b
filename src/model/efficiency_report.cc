#include "model/efficiency_report.h"

#include <array>
#include <cmath>

#include "base/text.h"
#include "base/time.h"

namespace drover {

std::string format_use(Usable resource, double amount) {
  if (resource == Usable::cpus || resource == Usable::gpus) {
    return format_milli({std::llround(amount * 100) * 10});
  }
  if (resource != Usable::time) return format_bytes_roughly({std::llround(amount)});
  const double unit = amount >= 3600 ? 60 : amount >= 1 ? 1 : 0.001;
  return format_duration(Duration(std::llround(std::floor(amount / unit + 1e-6) * unit * 1000)));
}

std::string format_energy(double joules) {
  const double watt_hours = joules / 3600;
  if (watt_hours < 1) return formatted("{:.0f} J", joules);
  if (watt_hours < 1000) return formatted("{:.1f} Wh", watt_hours);
  return formatted("{:.1f} kWh", watt_hours / 1000);
}

std::string summary_of_use(const EfficiencyReport& report) {
  constexpr std::array nouns{"CPUs", "memory", "GPUs", "GPU memory"};
  std::vector<std::string> roles;
  const std::string* role = nullptr;
  for (const ResourceUse& use : report.resources) {
    const std::optional<double> used = use.mean ? use.mean : use.peak;
    if (!used || use.resource == Usable::time) continue;
    const bool is_first = role == nullptr || *role != use.role;
    if (is_first) roles.push_back(use.role.empty() ? "" : use.role + ": ");
    role = &use.role;
    roles.back() += formatted("{}{}{} {}", is_first ? "" : ", ", format_use(use.resource, *used),
                              use.asked ? " of " + format_use(use.resource, *use.asked) : "",
                              nouns.at(static_cast<std::size_t>(use.resource)));
  }
  return join(roles, "; ");
}

std::string summary_of_advice(const EfficiencyReport& report) {
  std::string text = report.flags;
  for (const Advice& advice : report.advice) {
    if (!advice.flag.empty()) continue;
    text += formatted("{}{}: {}", text.empty() ? "" : "; ", advice.field, advice.value);
  }
  return text;
}

}  // namespace drover
