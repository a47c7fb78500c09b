// The lines of what is counted: totals, quotients, histograms and their percentiles.

#include <algorithm>
#include <cmath>

#include "telemetry/buckets.h"
#include "telemetry/gathering.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

using IsWanted = std::function<bool(const Source&)>;

/// Of different sets of bounds in one chart. A workload chooses its own.
constexpr std::size_t most_layouts = 8;

void add_growth(const Track& track, std::vector<double>& growth) {
  for (std::size_t step = 0; step < std::min(growth.size(), track.cells.size()); ++step) {
    growth[step] += track.cells[step].total;
  }
}

class Total final : public Gathering {
 public:
  Total(const Metric& metric, const Canvas& canvas)
      : metric_(metric), canvas_(canvas), growth_(canvas.steps.count), line_(canvas.steps.count) {}

  void take(const Track& track, const ChartedPod* /*pod*/) override {
    add_growth(track, growth_);
    const Curve own = line_of(track, canvas_.steps, canvas_.charted.interval);
    for (std::size_t step = 0; step < own.size(); ++step) {
      if (own[step]) line_[step] = 0;
    }
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    Curve line = line_;
    double total = 0;
    for (std::size_t step = 0; step < line.size(); ++step) {
      total += growth_[step];
      if (line[step]) line[step] = total;
    }
    return {{{}, std::string(metric_.title), std::move(line)}};
  }

 private:
  const Metric& metric_;
  const Canvas& canvas_;
  std::vector<double> growth_;
  Curve line_;  ///< Where it has values.
};

class Quotient final : public Gathering {
 public:
  Quotient(const Metric& metric, const Canvas& canvas)
      : metric_(metric), above_(canvas.steps.count), below_(canvas.steps.count) {}

  void take(const Track& track, const ChartedPod* /*pod*/) override {
    if (metric_.formula == Formula::average) {
      if (track.label == series::sum_of_all) add_growth(track, above_);
      if (track.label == series::last_bucket) add_growth(track, below_);
      return;
    }
    const bool is_above = track.name == metric_.series;
    if (is_above) add_growth(track, above_);
    if (!is_above || metric_.formula == Formula::success) add_growth(track, below_);
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    const double scale = metric_.formula == Formula::success ? 100 : metric_.scale;
    Curve line(above_.size());
    for (std::size_t step = 0; step < line.size(); ++step) {
      if (below_[step] > 0) line[step] = scale * above_[step] / below_[step];
    }
    return {{{}, std::string(metric_.title), std::move(line)}};
  }

 private:
  const Metric& metric_;
  std::vector<double> above_;
  std::vector<double> below_;
};

/// Pods whose bounds are the same are added up as they come, and the few sums then merged.
class Distribution final : public Gathering {
 public:
  Distribution(const Metric& metric, const Canvas& canvas, const IsWanted& is_wanted)
      : metric_(metric), count_(canvas.steps.count) {
    for (const auto& [key, cells] : canvas.outline) {
      if (key.second == metric.series && is_wanted(key.first)) enrol(key.first, cells);
    }
  }

  void take(const Track& track, const ChartedPod* /*pod*/) override {
    const auto own = layout_of_.find(track.source);
    const auto bound = bound_of(track.label);
    if (own == layout_of_.end() || !bound) return;
    const Buckets& layout = totals_[own->second];
    const auto bucket = std::ranges::find(layout, *bound, &Bucket::bound);
    if (bucket == layout.end()) return;
    add_growth(track, growth_[own->second][static_cast<std::size_t>(bucket - layout.begin())]);
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    return metric_.formula == Formula::histogram ? buckets() : percentiles();
  }

  [[nodiscard]] std::string warning() const override {
    if (left_out_ == 0) return {};
    return formatted("pods whose buckets have other bounds than the first {} kinds are left out",
                     most_layouts);
  }

 private:
  void enrol(const Source& source, const std::map<std::string, Cell>& cells) {
    Buckets own;
    for (const auto& [label, cell] : cells) {
      if (const auto bound = bound_of(label)) own.push_back({*bound, cell.total});
    }
    std::ranges::sort(own, {}, &Bucket::bound);
    if (own.empty() || !std::isinf(own.back().bound) || own.back().count <= 0) return;
    const auto same = std::ranges::find_if(totals_, [&](const Buckets& layout) {
      return std::ranges::equal(layout, own, {}, &Bucket::bound, &Bucket::bound);
    });
    const auto index = static_cast<std::size_t>(same - totals_.begin());
    if (index == most_layouts) {
      ++left_out_;
      return;
    }
    layout_of_[source] = index;
    if (same == totals_.end()) {
      growth_.emplace_back(own.size(), std::vector<double>(count_));
      totals_.push_back(std::move(own));
    } else {
      for (std::size_t i = 0; i < own.size(); ++i) (*same)[i].count += own[i].count;
    }
  }

  [[nodiscard]] std::vector<Drawn> buckets() const {
    const Buckets merged = merge(totals_);
    std::vector<Drawn> drawn;
    drawn.reserve(merged.size());
    for (const auto& [bound, count] : merged) {
      Curve line(count_);
      line.back() = count;
      drawn.push_back({{{"le", label_of(bound)}},
                       std::isinf(bound) ? "All" : formatted("Up to {} s", bound),
                       std::move(line)});
    }
    return drawn;
  }

  [[nodiscard]] std::vector<Drawn> percentiles() const {
    std::vector<Drawn> drawn;
    drawn.reserve(metric_.quantiles.size());
    for (const double share : metric_.quantiles) {
      drawn.push_back({{{"quantile", formatted("{}", share)}},
                       formatted("p{:.0f}", 100 * share),
                       Curve(count_)});
    }
    std::vector<Buckets> layouts = totals_;
    for (std::size_t step = 0; step < count_; ++step) {
      for (std::size_t layout = 0; layout < layouts.size(); ++layout) {
        for (std::size_t i = 0; i < layouts[layout].size(); ++i) {
          layouts[layout][i].count = growth_[layout][i][step];
        }
      }
      const Buckets merged = merge(layouts);
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        const auto value = quantile(metric_.quantiles[i], merged);
        if (value) drawn[i].line[step] = *value * metric_.scale;
      }
    }
    return drawn;
  }

  const Metric& metric_;
  std::size_t count_;
  std::map<Source, std::size_t> layout_of_;
  std::vector<Buckets> totals_;                           ///< By layout, of the whole range.
  std::vector<std::vector<std::vector<double>>> growth_;  ///< By layout, bucket and step.
  std::size_t left_out_ = 0;
};

}  // namespace

std::unique_ptr<Gathering> gather_growth(const Metric& metric, const Canvas& canvas,
                                         const IsWanted& is_wanted) {
  switch (metric.formula) {
    case Formula::total: return std::make_unique<Total>(metric, canvas);
    case Formula::percentiles:
    case Formula::histogram: return std::make_unique<Distribution>(metric, canvas, is_wanted);
    default: return std::make_unique<Quotient>(metric, canvas);
  }
}

}  // namespace drover::telemetry
