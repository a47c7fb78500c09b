#include "advisor/caveats.h"

#include <algorithm>

#include "advisor/wording.h"
#include "base/text.h"

namespace drover::advisor {

void note_lone_speed(const std::vector<HardwareOption>& options, std::vector<std::string>& notes) {
  const auto has_speed = [](const HardwareOption& option) {
    return option.speed.value.has_value();
  };
  const auto first = std::ranges::find_if(options, has_speed);
  if (first == options.end() || std::ranges::all_of(options, has_speed)) return;
  const bool is_alone = std::ranges::all_of(options, [&](const HardwareOption& option) {
    return !has_speed(option) || option.speed.value == first->speed.value;
  });
  if (!is_alone) return;
  notes.push_back(formatted(
      "Only {} has both a price and a known speed here, so performance compares nothing. `drover "
      "profile` measures pools, and `drover hardware import` adds prices and benchmarks.",
      first->architecture.empty() ? place_text(*first) : first->architecture));
}

void add_caveats(HardwareAdvice& advice) {
  std::int64_t unranked = 0;
  for (const OptionRanking& ranking : advice.rankings) unranked += ranking.unranked;
  if (unranked > 0) {
    advice.notes.push_back(
        formatted("With no data for the ranking, and so after the ranked ones: {}.",
                  count_of(unranked, "option")));
  }
  const auto note_if = [&](bool (*applies)(const HardwareOption&), const char* text) {
    const auto has_one = [&](const auto& ranking) {
      return std::ranges::any_of(ranking.options, applies);
    };
    if (std::ranges::any_of(advice.rankings, has_one)) advice.notes.emplace_back(text);
  };
  if (advice.request.job.time && advice.request.job.time_on.empty()) {
    advice.notes.emplace_back("The time is taken to be the same on all hardware.");
  }
  note_if([](const HardwareOption& option) { return option.other_scale; },
          "~ Its speed, and any time scaled by it, was compared at a size other than the job's.");
  note_if([](const HardwareOption& option) { return option.tier == Tier::spot; },
          "A spot machine can be taken back at any time, and its price changes.");
  note_if([](const HardwareOption& option) { return !option.term.empty(); },
          "A reserved machine is paid for its whole term; its price here assumes full use.");
  note_if([](const HardwareOption& option) { return option.pool.empty(); },
          "A listed price is no promise that the machine is available.");
}

}  // namespace drover::advisor
