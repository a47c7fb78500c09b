#include "advisor/wording.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "model/resources.h"

namespace drover::advisor {
namespace {

/// With commas between thousands.
std::string grouped(double number, int decimals) {
  std::string text = formatted("{:.{}f}", number, decimals);
  for (std::size_t at = std::min(text.find('.'), text.size()); at > 3; at -= 3) {
    text.insert(at - 3, 1, ',');
  }
  return text;
}

std::string marks_of(const HardwareOption& option) {
  std::vector<std::string> marks;
  if (option.pareto == true) marks.emplace_back("pareto");
  if (option.clean) marks.emplace_back("clean");
  return join(marks, " ");
}

}  // namespace

std::string number_text(std::optional<double> number) {
  if (!number) return std::string(no_data);
  if (*number >= 100) return grouped(*number, 0);
  return *number > 0 && *number < 0.001 ? "<0.001" : formatted("{:.3g}", *number);
}

std::string score_text(std::optional<double> score) {
  return score ? formatted("{:.0f}", *score) : std::string(no_data);
}

std::string money_text(std::optional<Money> amount) {
  if (!amount) return std::string(no_data);
  const double units = static_cast<double>(amount->count) / million;
  return units > 0 && units < 0.1 ? format_money_briefly(*amount) : grouped(units, 2);
}

std::string mass_text(std::optional<double> grams) {
  if (!grams) return std::string(no_data);
  return *grams < 1000 ? number_text(grams) + " g" : number_text(*grams / 1000) + " kg";
}

std::string time_text(std::optional<double> seconds) {
  if (!seconds) return std::string(no_data);
  const double step = *seconds >= 3600 ? 60'000 : *seconds >= 10 ? 1000 : 1;
  const double milliseconds = std::min(*seconds * 1000, 1e15);
  return format_duration(Duration(std::llround(std::round(milliseconds / step) * step)));
}

std::string job_text(const JobShape& job) {
  std::vector<std::string> parts;
  if (job.gpus > Milli{}) parts.push_back(amount_of(job.gpus, "GPU"));
  if (job.gpu_memory) parts.push_back(format_bytes(*job.gpu_memory) + " on each GPU");
  if (job.cpus || parts.empty()) parts.push_back(amount_of(job.cpus.value_or(whole(1)), "CPU"));
  if (job.memory) parts.push_back(format_bytes(*job.memory));
  std::string text = join(parts, ", ");
  if (job.nodes > 1) text = formatted("{} nodes of {}", job.nodes, text);
  if (job.time) text += ", for " + time_text(std::chrono::duration<double>(*job.time).count());
  if (!job.time_on.empty()) text += " on " + job.time_on;
  return job.runs > 1 ? formatted("{} runs of {}", job.runs, text) : text;
}

std::string place_text(const HardwareOption& option) {
  if (!option.pool.empty()) return "pool " + option.pool;
  return formatted("{} {}{}", option.provider, option.machine,
                   option.machines > 1 ? formatted(" x{}", option.machines) : "");
}

std::string label_of(const HardwareOption& option) {
  std::vector<std::string> parts{place_text(option), option.architecture, option.region,
                                 std::string(trim(name_of(option.tier) + ' ' + option.term))};
  std::erase(parts, "");
  return join(parts, ", ");
}

std::string conditions_text(const AdviceRequest& request) {
  std::vector<std::string> parts;
  const auto among = [&](std::string_view what, const std::vector<std::string>& names) {
    if (!names.empty()) parts.push_back(formatted("{} {}", what, join(names, " or ")));
  };
  std::vector<std::string> tiers;
  tiers.reserve(request.tiers.size());
  for (const Tier tier : request.tiers) tiers.push_back(name_of(tier));
  among("pool", request.pools);
  among("architecture", request.architectures);
  among("provider", request.providers);
  among("region", request.regions);
  among("tier", tiers);
  const auto bound = [&](std::string_view what, std::optional<double> number) {
    if (number) parts.push_back(formatted("{} {}", what, *number));
  };
  if (request.max_price) parts.push_back("at most " + money_text(request.max_price) + " an hour");
  bound("g/kWh at most", request.max_carbon_intensity);
  bound("performance at least", request.min_performance);
  bound("maturity at least", request.min_maturity);
  if (request.pools_only && request.pools.empty()) parts.emplace_back("only this site's pools");
  if (request.clean_only) parts.emplace_back("only clean regions");
  if (request.pareto_only) parts.emplace_back("only the Pareto front");
  if (!request.benchmark.empty()) parts.push_back("benchmark " + request.benchmark);
  const auto& [performance, maturity, value, sustainability] = request.weights;
  if (performance != 1 || maturity != 1 || value != 1 || sustainability != 1) {
    parts.push_back(formatted("weights: performance {}, maturity {}, value {}, sustainability {}",
                              performance, maturity, value, sustainability));
  }
  for (const auto& [name, rate] : request.rates) {
    parts.push_back(formatted("{} at {} {} each", name, rate, request.currency));
  }
  return join(parts, "; ");
}

std::string citation_text(const Citation& citation) {
  return formatted("{} ({})", citation.source, citation.date.empty() ? "undated" : citation.date);
}

std::string heading_text(const OptionRanking& ranking) {
  return formatted("Ranked by {}{}", ranking.ranked_by,
                   ranking.currency.empty() ? "" : ", in " + ranking.currency);
}

AdviceTable table_of(const OptionRanking& ranking) {
  const bool has_times = std::ranges::any_of(ranking.options, [](const HardwareOption& option) {
    return option.seconds.value.has_value();
  });
  const bool has_overall = std::ranges::any_of(ranking.options, [](const HardwareOption& option) {
    return option.scores.overall.has_value();
  });
  AdviceTable table{{"#", "Where", "Hardware", "Region", "Tier", "Price/h"}, {}, 5};
  const auto append = [](std::vector<std::string>& row, const std::vector<std::string>& more) {
    row.insert(row.end(), more.begin(), more.end());
  };
  if (has_times) append(table.headers, {"Time", "Cost"});
  append(table.headers, {has_times ? "CO2" : "CO2/h", "Perf", "Mature", "Value", "Sustain"});
  if (has_overall) table.headers.emplace_back("Overall");
  table.headers.emplace_back("Notes");
  for (const HardwareOption& option : ranking.options) {
    const std::string unit = ranking.currency.empty() ? ' ' + option.currency : "";
    const std::string rough = option.other_scale ? "~" : "";
    std::vector<std::string>& row = table.rows.emplace_back();
    append(row, {option.rank ? std::to_string(*option.rank) : "", place_text(option),
                 option.architecture, option.region,
                 name_of(option.tier) + (option.term.empty() ? "" : ' ' + option.term),
                 money_text(option.price.value) + unit});
    if (has_times) {
      append(row, {time_text(option.seconds.value),
                   money_text(option.cost) + (option.cost ? unit : "")});
    }
    const OptionScores& scores = option.scores;
    append(row, {mass_text(has_times ? option.co2_grams : option.co2_grams_per_hour),
                 rough + score_text(scores.performance), score_text(scores.maturity),
                 (scores.value ? rough : "") + score_text(scores.value),
                 score_text(scores.sustainability)});
    if (has_overall) row.push_back(score_text(scores.overall));
    row.push_back(marks_of(option));
  }
  return table;
}

std::vector<FigureLine> figures_of(const HardwareOption& option) {
  const auto with = [](const Figure& figure, std::string_view unit) {
    return number_text(figure.value) + std::string(figure.value ? unit : "");
  };
  std::vector<FigureLine> lines{
      {"price", formatted("{} {} an hour", money_text(option.price.value), option.currency),
       &option.price},
      {"speed", with(option.speed, ""), &option.speed},
      {"power", with(option.watts, " W"), &option.watts},
      {"grid", with(option.carbon_intensity, " g/kWh"), &option.carbon_intensity},
      {"maturity", score_text(option.maturity.value), &option.maturity}};
  if (option.seconds.value || !option.seconds.note.empty()) {
    lines.push_back({"time", time_text(option.seconds.value), &option.seconds});
  }
  return lines;
}

std::vector<std::pair<Citation, std::string>> sources_of(const HardwareAdvice& advice) {
  std::vector<std::pair<Citation, std::string>> sources;
  const auto add = [&](const Citation& citation, std::string_view figure) {
    const auto known =
        std::ranges::find_if(sources, [&](const auto& entry) { return entry.first == citation; });
    if (known == sources.end()) {
      sources.emplace_back(citation, figure);
    } else if (known->second.find(figure) == std::string::npos) {
      known->second += formatted(", {}", figure);
    }
  };
  for (const OptionRanking& ranking : advice.rankings) {
    for (const HardwareOption& option : ranking.options) {
      for (const FigureLine& line : figures_of(option)) {
        for (const Citation& citation : line.provenance->sources) add(citation, line.name);
      }
    }
  }
  return sources;
}

}  // namespace drover::advisor
