#include "sweep/analysis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <random>
#include <span>

#include "base/text.h"
#include "sweep/interval.h"
#include "sweep/statistics.h"

namespace drover::sweep {
namespace {

constexpr std::array percents{1, 5, 25, 50, 75, 95, 99};
constexpr std::size_t extremes_listed = 5;
constexpr std::size_t most_categories_listed = 20;

/// Correlations need each run's values worked out and held, and gain little from more than these.
constexpr std::size_t most_correlated_runs = 100'000;
constexpr std::size_t most_correlated_values = 1'000'000;

bool is_non_finite(std::string_view text) {
  const std::string whole(text);
  char* end = nullptr;
  return !std::isfinite(std::strtod(whole.c_str(), &end)) && *end == '\0';
}

/// At random, since every nth run of a grid can have the same value. The same ones each time.
void thin_out(std::vector<std::size_t>& places, std::size_t most) {
  if (places.size() <= most) return;
  std::mt19937_64 random(places.size());
  for (std::size_t i = 0; i < most; ++i) {
    std::swap(places[i], places[i + random() % (places.size() - i)]);
  }
  places.resize(most);
}

std::vector<CategoryMean> means_of(const std::vector<std::string>& names,
                                   std::span<const double> categories,
                                   std::span<const double> results) {
  if (names.size() > most_categories_listed) return {};
  std::vector<std::vector<double>> groups(names.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (std::isnan(results[i])) continue;
    groups[static_cast<std::size_t>(categories[i])].push_back(results[i]);
  }
  std::vector<CategoryMean> means;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::optional<Estimate> mean = moments_of(groups[i]).mean;
    if (mean) means.push_back({names[i], std::ssize(groups[i]), mean->value});
  }
  std::ranges::sort(means, {}, &CategoryMean::value);
  return means;
}

double strength_of(const Influence& influence) {
  if (influence.total_order) return influence.total_order->value;
  if (influence.rank_correlation) return std::abs(*influence.rank_correlation);
  return influence.correlation_ratio.value_or(-1);
}

bool is_stronger(const Influence& left, const Influence& right) {
  const double lead = strength_of(left) - strength_of(right);
  return lead == 0 ? left.parameter < right.parameter : lead > 0;
}

}  // namespace

ResultSeries::ResultSeries(std::string its_name, std::size_t runs)
    : name(std::move(its_name)), numbers(runs, std::numeric_limits<double>::quiet_NaN()) {}

void ResultSeries::add_run() {
  numbers.push_back(std::numeric_limits<double>::quiet_NaN());
}

void ResultSeries::set(std::size_t place, std::string_view text) {
  if (const auto number = result_number(text)) {
    numbers[place] = *number;
  } else if (!trim(text).empty()) {
    ++(is_non_finite(trim(text)) ? non_finite : non_numeric);
  }
}

Analysis::Analysis(const SweepSpec& sweep, std::vector<std::int64_t> runs)
    : runs_(std::move(runs)), layout_(saltelli_layout(sweep)) {
  for (std::string& name : parameter_names(sweep)) inputs_.push_back({std::move(name)});
  for (std::size_t place = 0; place < runs_.size(); ++place) {
    if (is_independent(runs_[place])) correlated_.push_back(place);
  }
  const std::size_t width = std::max<std::size_t>(inputs_.size(), 1);
  thin_out(correlated_, std::min(most_correlated_runs, most_correlated_values / width));
  read_inputs(sweep);
}

bool Analysis::is_independent(std::int64_t run) const {
  if (!layout_) return true;
  const std::int64_t sample = (run - layout_->a(0)) / layout_->block();
  return run == layout_->a(sample) || run == layout_->b(sample);
}

void Analysis::read_inputs(const SweepSpec& sweep) {
  // A text may be long, so each is kept once, in a second pass, for the inputs that have any.
  std::map<std::size_t, std::map<std::string, std::size_t>> texts;
  for (const std::size_t place : correlated_) {
    const std::vector<std::string> values = values_of(sweep, runs_[place]);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const auto number = result_number(values[i]);
      if (!number) texts.try_emplace(i);
      inputs_[i].numbers.push_back(number.value_or(0));
    }
  }
  for (std::size_t row = 0; !texts.empty() && row < correlated_.size(); ++row) {
    const std::vector<std::string> values = values_of(sweep, runs_[correlated_[row]]);
    for (auto& [i, known] : texts) {
      const auto [entry, is_new] = known.try_emplace(values[i], known.size());
      if (is_new) inputs_[i].categories.push_back(values[i]);
      inputs_[i].numbers[row] = static_cast<double>(entry->second);
    }
  }
  for (Input& input : inputs_) {
    if (input.categories.empty()) input.order = order_of(input.numbers);
  }
}

ResultStatistics Analysis::describe(const ResultSeries& series) const {
  const std::vector<double>& numbers = series.numbers;
  const std::vector<std::uint32_t> order = order_of(numbers);
  ResultStatistics statistics{.name = series.name,
                              .count = std::ssize(order),
                              .non_numeric = series.non_numeric,
                              .non_finite = series.non_finite,
                              .nominal = series.nominal};
  statistics.missing =
      std::ssize(numbers) - statistics.count - series.non_numeric - series.non_finite;
  if (order.empty()) return statistics;

  for (std::size_t i = 0; i < std::min(extremes_listed, order.size()); ++i) {
    const std::uint32_t high = order[order.size() - 1 - i];
    statistics.lowest.push_back({runs_[order[i]], numbers[order[i]]});
    statistics.highest.push_back({runs_[high], numbers[high]});
  }
  statistics.min = numbers[order.front()];
  statistics.max = numbers[order.back()];

  std::vector<double> sample;
  for (const std::uint32_t place : order) {
    if (is_independent(runs_[place])) sample.push_back(numbers[place]);
  }
  const Moments moments = moments_of(sample);
  statistics.sample_size = std::ssize(sample);
  statistics.mean = moments.mean;
  statistics.stddev = moments.stddev;
  statistics.variance = moments.variance;
  for (const int percent : percents) {
    if (sample.empty()) break;
    statistics.percentiles.push_back({percent, percentile_of(sample, percent)});
  }
  statistics.histogram = histogram_of(sample, numbers[order.front()], numbers[order.back()]);

  add_correlations(series, statistics);
  if (layout_) add_indices(*layout_, series, statistics);
  std::ranges::sort(statistics.influences, is_stronger);
  return statistics;
}

std::vector<RunningMean> Analysis::convergence_of(const ResultSeries& series) const {
  std::vector<double> sample;
  for (std::size_t place = 0; place < runs_.size(); ++place) {
    const double number = series.numbers[place];
    if (!std::isnan(number) && is_independent(runs_[place])) sample.push_back(number);
  }
  return running_means_of(sample);
}

void Analysis::add_correlations(const ResultSeries& series, ResultStatistics& statistics) const {
  std::vector<double> results;
  results.reserve(correlated_.size());
  for (const std::size_t place : correlated_) results.push_back(series.numbers[place]);
  const std::vector<std::uint32_t> result_order = order_of(results);
  const std::vector<double> ranks = ranks_of(results, result_order);
  statistics.correlated_runs = std::ssize(result_order);
  statistics.chance_correlation = chance_correlation(statistics.correlated_runs);

  for (const Input& input : inputs_) {
    Influence influence{input.name};
    if (input.categories.empty()) {
      std::vector<std::uint32_t> order = input.order;
      std::erase_if(order, [&](std::uint32_t place) { return std::isnan(results[place]); });
      influence.rank_correlation = rank_correlation(ranks_of(input.numbers, order), ranks);
    } else {
      influence.correlation_ratio = correlation_ratio(input.numbers, ranks);
      influence.categories = means_of(input.categories, input.numbers, results);
    }
    statistics.influences.push_back(std::move(influence));
  }
}

void Analysis::add_indices(const SaltelliLayout& layout, const ResultSeries& series,
                           ResultStatistics& statistics) const {
  const auto block = static_cast<std::size_t>(layout.block());
  std::vector<std::size_t> starts;
  for (std::size_t first = 0; first + block <= runs_.size(); ++first) {
    const bool is_whole = (runs_[first] - layout.a(0)) % layout.block() == 0 &&
                          runs_[first + block - 1] - runs_[first] == layout.block() - 1;
    if (is_whole && std::ranges::none_of(std::span(series.numbers).subspan(first, block),
                                         [](double number) { return std::isnan(number); })) {
      starts.push_back(first);
    }
  }
  statistics.groups = SampleGroups{std::ssize(starts), layout.samples - std::ssize(starts)};

  // In every complete block, the run that stands where `run` does in the first block.
  const auto like = [&](std::int64_t run) {
    std::vector<double> numbers;
    numbers.reserve(starts.size());
    for (const std::size_t first : starts) {
      numbers.push_back(series.numbers[first + static_cast<std::size_t>(run - layout.a(0))]);
    }
    return numbers;
  };
  const std::vector<double> a = like(layout.a(0));
  const std::vector<double> b = like(layout.b(0));
  for (std::size_t factor = 0; factor < layout.factors.size(); ++factor) {
    const SobolIndices indices = sobol_indices(a, b, like(layout.ab(0, factor)));
    Influence& influence = statistics.influences[layout.factors[factor]];
    influence.first_order = indices.first_order;
    influence.total_order = indices.total_order;
  }
}

SamplingKind sampling_of(SweepMethod method) {
  if (method == SweepMethod::grid || method == SweepMethod::table) return SamplingKind::fixed;
  return method == SweepMethod::monte_carlo ? SamplingKind::random : SamplingKind::stratified;
}

std::vector<std::string> caveats_of(const ResultSummary& summary, std::int64_t not_needed) {
  const RunCounts& counts = summary.counts;
  std::vector<std::string> notes;
  if (counts.failed > 0) {
    notes.push_back(
        formatted("The statistics leave out {}. They are biased if failure depends on the values.",
                  count_of(counts.failed, "failed run")));
  }
  if (const auto left = counts.pending + counts.running + counts.stopped - not_needed; left > 0) {
    notes.push_back(
        formatted("With {} of {} runs unfinished, quick and early ones may weigh too much.", left,
                  counts.total));
  }
  if (not_needed > 0) {
    notes.push_back(formatted(
        "The stop rule spared {}. An interval that decided when to stop is a little too narrow.",
        count_of(not_needed, "run")));
  }
  if (summary.sampling == SamplingKind::fixed) {
    notes.push_back(formatted(
        "A {} is no random sample: an interval holds only if its runs act as independent draws, "
        "as with a list of seeds.",
        name_of(summary.method)));
  } else if (summary.sampling == SamplingKind::stratified) {
    notes.emplace_back(
        "The intervals are conservative: they assume independent draws, and this method spreads "
        "its runs more evenly.");
  }
  if (summary.method == SweepMethod::saltelli) {
    notes.emplace_back(
        "Means, spreads and correlations use the first two runs of each sample, since the others "
        "repeat their values.");
  }
  return notes;
}

}  // namespace drover::sweep
