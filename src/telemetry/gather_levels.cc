// The lines of what pods use and hold.

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "telemetry/gathering.h"
#include "telemetry/series_names.h"

namespace drover::telemetry {
namespace {

/// How far the samples of a pod on a cluster may be behind, besides some intervals.
constexpr Duration transport_lag = 10s;

double amount_held(Basis basis, const ChartedPod& pod) {
  const auto whole_units = [](Milli amount) { return static_cast<double>(amount.count) / 1000; };
  switch (basis) {
    case Basis::cpus: return whole_units(pod.held.cpus);
    case Basis::cpu_limit: return whole_units(pod.limits.cpus);
    case Basis::memory: return static_cast<double>(pod.held.memory.count);
    case Basis::memory_limit: return static_cast<double>(pod.limits.memory.count);
    case Basis::gpus: return whole_units(pod.held.gpus);
    case Basis::running_pods: return pod.started_at ? 1 : 0;
    default: return 1;
  }
}

class Levels : public Gathering {
 public:
  Levels(const Metric& metric, const Canvas& canvas) : metric_(metric), canvas_(canvas) {}

 protected:
  [[nodiscard]] Tally new_tally() const { return {canvas_.steps, canvas_.charted.interval}; }

  /// The mean of a series of the same source and label; 0 if there is none.
  [[nodiscard]] double size_of(const Track& track, std::string_view name) const {
    const auto found = canvas_.outline.find({track.source, std::string(name)});
    if (found == canvas_.outline.end()) return 0;
    const auto cell = found->second.find(track.label);
    return cell == found->second.end() ? 0 : cell->second.mean();
  }

  [[nodiscard]] Curve line_for(const Track& track, const ChartedPod* pod) const {
    double factor = metric_.scale;
    if (metric_.basis == Basis::card_memory) {
      const double size = size_of(track, series::gpu_memory_total);
      if (size <= 0) return Curve(canvas_.steps.count);
      factor = 100 / size;
    }
    const bool is_request = metric_.basis == Basis::card_request;
    if (pod != nullptr && (is_request || metric_.basis == Basis::card_share)) {
      factor = pod->card_share;
    }
    const Bytes given = is_request && pod != nullptr ? pod->card_memory : Bytes{};
    Curve line = line_of(track, canvas_.steps, canvas_.charted.interval);
    for (std::optional<double>& value : line) {
      if (value) value = given.count > 0 ? static_cast<double>(given.count) : *value * factor;
    }
    return line;
  }

  void add(Tally& tally, const Curve& line, const ChartedPod* pod) const {
    const Duration interval = canvas_.charted.interval;
    if (pod == nullptr) {
      tally.add(line, {TimePoint::min(), TimePoint::max()}, interval);
    } else {
      tally.add(line, pod->life(), pod->has_ended ? interval : 3 * interval + transport_lag);
    }
  }

  const Metric& metric_;
  const Canvas& canvas_;
};

class Combined final : public Levels {
 public:
  using Levels::Levels;

  void take(const Track& track, const ChartedPod* pod) override {
    add(tally_, line_for(track, pod), pod);
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    const bool is_sum = metric_.formula == Formula::sum;
    return {{{}, std::string(metric_.title), is_sum ? tally_.sums() : tally_.means()}};
  }

 private:
  Tally tally_ = new_tally();
};

class EachGpu final : public Levels {
 public:
  using Levels::Levels;

  void take(const Track& track, const ChartedPod* pod) override {
    if (pod == nullptr) return;
    ++seen_;
    const Key key{TimePoint::max() - pod->until, track.source,
                  parse_integer(track.label).value_or(0)};
    const bool is_alone = canvas_.charted.pods.size() == 1;
    lines_[key] = {{{"gpu", track.label}, {"pod", pod->name}},
                   formatted("{}GPU {}", is_alone ? "" : pod->name + ' ', track.label),
                   line_for(track, pod)};
    if (lines_.size() > canvas_.most_gpus) lines_.erase(std::prev(lines_.end()));
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    std::vector<Drawn> drawn;
    drawn.reserve(lines_.size());
    for (const auto& [key, line] : lines_) drawn.push_back(line);
    return drawn;
  }

  [[nodiscard]] std::string warning() const override {
    if (seen_ == lines_.size()) return {};
    return formatted(
        "only {} GPUs have lines of their own, though totals and averages are of all; ask for one "
        "element to see the others",
        lines_.size());
  }

 private:
  /// The pods that ran last come first.
  using Key = std::tuple<Duration, Source, std::int64_t>;

  std::map<Key, Drawn> lines_;
  std::size_t seen_ = 0;
};

class Fullness final : public Levels {
 public:
  using Levels::Levels;

  void take(const Track& track, const ChartedPod* pod) override {
    if (pod == nullptr) return;
    const double request = amount_held(metric_.basis, *pod);
    const double room = request > 0 ? request : size_of(track, metric_.other);
    if (room <= 0) return;
    Curve line = line_for(track, pod);
    add(used_, line, pod);
    for (std::optional<double>& value : line) {
      if (value) value = room;
    }
    has_request_ |= request > 0;
    add(request > 0 ? requested_ : nodes_.try_emplace(pod->node, new_tally()).first->second, line,
        pod);
  }

  [[nodiscard]] std::vector<Drawn> finish() const override {
    std::vector<double> room(canvas_.steps.count);
    // A node counts once, however many pods share it.
    for (const auto& [name, node] : nodes_) {
      for (std::size_t step = 0; step < room.size(); ++step) {
        room[step] += node.mean_at(step) * node.covered(step);
      }
    }
    Curve line = used_.sums();
    for (std::size_t step = 0; step < room.size(); ++step) {
      if (!line[step]) continue;
      line[step] = 100 * used_.integral(step) / (room[step] + requested_.integral(step));
    }
    const char* base = !has_request_ ? "node" : nodes_.empty() ? "request" : "request or node";
    return {{{}, formatted("Of the {}", base), std::move(line)}};
  }

 private:
  Tally used_ = new_tally();
  Tally requested_ = new_tally();
  std::map<std::string, Tally> nodes_;
  bool has_request_ = false;
};

class Held final : public Levels {
 public:
  using Levels::Levels;

  void take(const Track& /*track*/, const ChartedPod* /*pod*/) override {}

  [[nodiscard]] std::vector<Drawn> finish() const override {
    const bool is_running = metric_.basis == Basis::running_pods;
    const bool is_count = is_running || metric_.basis == Basis::pods;
    const bool is_limit = metric_.basis == Basis::cpu_limit || metric_.basis == Basis::memory_limit;
    Tally tally = new_tally();
    bool has_any = false;
    for (const auto& [source, pod] : canvas_.charted.pods) {
      const double amount = amount_held(metric_.basis, pod);
      // Together they have no limit if one of them has none.
      if (is_limit && amount == 0) return {};
      has_any |= amount > 0 || is_count;
      if (is_running && amount == 0) continue;
      tally.add_constant(amount, is_running ? pod.life() : Period{pod.placed_at, pod.until});
    }
    if (!has_any) return {};
    Curve line = tally.sums();
    const Period life = canvas_.charted.life;
    for (std::size_t step = 0; step < line.size() && !is_limit; ++step) {
      const Period period = period_of(canvas_.steps, step);
      if (!line[step] && period.until > life.from && period.from < life.until) line[step] = 0;
    }
    return {{{}, std::string(metric_.title), std::move(line)}};
  }
};

}  // namespace

std::unique_ptr<Gathering> gather_levels(const Metric& metric, const Canvas& canvas) {
  switch (metric.formula) {
    case Formula::each_gpu: return std::make_unique<EachGpu>(metric, canvas);
    case Formula::fullness: return std::make_unique<Fullness>(metric, canvas);
    case Formula::held: return std::make_unique<Held>(metric, canvas);
    default: return std::make_unique<Combined>(metric, canvas);
  }
}

}  // namespace drover::telemetry
