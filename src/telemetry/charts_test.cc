#include "telemetry/charts.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <tuple>

#include "base/testing.h"
#include "telemetry/buckets.h"
#include "telemetry/series_names.h"
#include "telemetry/series_store.h"

namespace drover::telemetry {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr double endless = INFINITY;
constexpr TimePoint origin_of_time{1000h};

TEST(Quantile, InterpolatesWithinItsBucket) {
  const Buckets buckets{{1, 10}, {2, 10}, {4, 30}, {endless, 40}};
  EXPECT_THAT(quantile(0.125, buckets), Optional(0.5));
  EXPECT_THAT(quantile(0.25, buckets), Optional(1));
  EXPECT_THAT(quantile(0.5, buckets), Optional(3));
}

TEST(Quantile, HasPrometheusEdgeCases) {
  EXPECT_THAT(quantile(0.99, {{1, 1}, {4, 1}, {endless, 9}}), Optional(4));
  EXPECT_THAT(quantile(0.5, {{-1, 9}, {endless, 9}}), Optional(-1));
  EXPECT_THAT(quantile(0.75, {{1, 4}, {2, 3}, {3, 8}, {endless, 8}}), Optional(2.5));
  EXPECT_THAT(quantile(1, {{1, 5}, {2, 5 + 1e-13}, {endless, 5 + 1e-13}}), Optional(1));
  EXPECT_EQ(quantile(0.5, {{1, 0}, {endless, 0}}), std::nullopt);
  EXPECT_EQ(quantile(0.5, {{endless, 3}}), std::nullopt);
  EXPECT_EQ(quantile(0.5, {{1, 3}, {2, 3}}), std::nullopt);
}

TEST(Merge, SpreadsABucketOverTheBoundsOfOthers) {
  const std::vector<Buckets> all{
      {{2, 4}, {endless, 6}}, {{1, 1}, {4, 4}, {endless, 4}}, {{3, 0}, {endless, 0}}};
  EXPECT_EQ(merge(all), (Buckets{{1, 3}, {2, 6}, {4, 8}, {endless, 10}}));
}

/// A workload whose pods are sampled every 5 s. Times are in seconds.
struct Scene {
  Charted charted{.life = {origin_of_time, origin_of_time + 1000s}, .interval = 5s};
  std::map<std::tuple<Source, std::string, std::string>, std::vector<std::array<double, 3>>> stored;
  MetricsReport report;

  static TimePoint at(double seconds) {
    return origin_of_time + Duration(std::lround(seconds * 1000));
  }

  Source pod(double from, double until, ChartedPod pod = {}) {
    const Source source{1, std::ssize(charted.pods), 1};
    pod.name = formatted("pod-{}", source.position);
    pod.started_at = pod.placed_at = at(from);
    pod.until = at(until);
    charted.has_gpus |= pod.held.gpus.count > 0;
    charted.pods[source] = std::move(pod);
    return source;
  }

  /// Every other sample is `jitter` early, and the rest as late.
  void sample(Source source, std::string_view name, double value, double from, double until,
              const std::string& label = "", double jitter = 0) {
    for (double count = 1, last = from; last < until; ++count, jitter = -jitter) {
      const double next = std::min(until, from + 5 * count + jitter);
      stored[{source, std::string(name), label}].push_back(
          {next, next - last, value * (next - last)});
      last = next;
    }
  }

  void grow(Source source, std::string_view name, double when, double amount,
            const std::string& label = "") {
    stored[{source, std::string(name), label}].push_back({when, 5, amount});
  }

  /// The values of the first line, with -1 for a gap.
  std::vector<double> draw(const std::string& type, double step, std::size_t count) {
    const Steps steps{origin_of_time, at(step) - origin_of_time, count};
    const auto read = [&](auto names, const auto& is_wanted, const Steps& over, const auto& take) {
      for (const auto& [key, readings] : stored) {
        const auto& [source, name, label] = key;
        if (std::ranges::count(names, name) == 0 || !is_wanted(source)) continue;
        Track track{source, name, label, std::vector<Cell>(over.count)};
        for (const auto& [when, span, total] : readings) {
          const auto index = static_cast<std::size_t>((at(when) - 1ms - over.start) / over.step);
          if (index >= over.count) continue;
          track.cells[index].total += total;
          track.cells[index].seconds += span;
        }
        take(track);
      }
      return Result<>();
    };
    return draw(type, steps, read);
  }

  std::vector<double> draw(const std::string& type, const Steps& steps, const SeriesReader& read) {
    report = {.start = steps.start, .end = period_of(steps, steps.count - 1).until};
    must(make_charts(charted, must(choose_charts({}, {&type, 1})), steps, read, report));
    std::vector<double> values(steps.count, -1);
    if (report.measurements.empty()) return values;
    for (const auto& [time, value] : report.measurements[0].values) {
      values[static_cast<std::size_t>((time - steps.start) / steps.step) - 1] = value;
    }
    return values;
  }

  std::string why_not(const std::string& type) {
    draw(type, 50, 2);
    return report.charts[0].available ? "available" : report.charts[0].reason.value_or("");
  }
};

TEST(Charts, APodCountsForThePartOfAStepInWhichItRan) {
  Scene s;
  s.sample(s.pod(0, 200), series::cpus, 1, 0, 200);
  s.sample(s.pod(75, 100), series::cpus, 2, 75, 100);

  EXPECT_THAT(s.draw("CPU_USAGE_CORES", 100, 3), ElementsAre(1.5, 1, -1));
  EXPECT_THAT(s.draw("POD_COUNT", 100, 3), ElementsAre(1.25, 1, 0));
}

TEST(Charts, AttemptsThatFollowOneAnotherAreNotAddedUp) {
  Scene s;
  for (const double from : {0, 30, 60})
    s.sample(s.pod(from, from + 20), series::cpus, 1, from, from + 20);

  EXPECT_THAT(s.draw("CPU_USAGE_CORES", 100, 1), ElementsAre(1));
  EXPECT_THAT(s.draw("CPU_USAGE_CORES", 10, 8), ElementsAre(1, 1, -1, 1, 1, -1, 1, 1));
}

TEST(Charts, JitterMakesNoHoleAndNoDoubleCount) {
  Scene s;
  s.sample(s.pod(0, 100), series::cpus, 1, 0, 100, "", 0.2);
  s.sample(s.pod(0, 100), series::cpus, 1, 0, 100, "", -0.2);
  s.sample(s.pod(0, 100), series::cpus, 1, 0, 100);

  for (const double step : {5.0, 5.1, 7.0, 9.0, 11.0}) {
    EXPECT_THAT(s.draw("CPU_USAGE_CORES", step, static_cast<std::size_t>(100 / step)), Each(3))
        << step;
  }
}

TEST(Charts, APodWhoseLatestSampleIsDueMakesNoDip) {
  Scene s;
  s.sample(s.pod(0, 64), series::cpus, 1, 0, 51);
  s.sample(s.pod(0, 64), series::cpus, 1, 0, 48);

  EXPECT_THAT(s.draw("CPU_USAGE_CORES", 10, 7), ElementsAre(2, 2, 2, 2, 2, 2, -1));
}

TEST(Charts, AGapStaysAGap) {
  Scene s;
  const Source pod = s.pod(0, 300);
  s.sample(pod, series::cpus, 1, 0, 100);
  s.sample(pod, series::cpus, 1, 200, 300);

  EXPECT_THAT(s.draw("CPU_USAGE_CORES", 100, 3), ElementsAre(1, -1, 1));
  EXPECT_EQ(std::ranges::count(s.draw("CPU_USAGE_CORES", 5, 60), -1), 20);
}

TEST(Charts, UtilisationIsOfTheRequestOrElseOfEachNodeOnce) {
  Scene s;
  for (int i = 0; i < 2; ++i) {
    const Source pod = s.pod(0, 50, {.node = "a"});
    s.sample(pod, series::cpus, 1, 0, 50);
    s.sample(pod, series::node_cpus, 8, 0, 50);
  }
  s.sample(s.pod(50, 100, {.held = {.cpus = whole(2)}}), series::cpus, 1, 50, 100);

  EXPECT_THAT(s.draw("CPU_UTILIZATION", 50, 2), ElementsAre(25, 50));
}

TEST(Charts, ThousandsOfGpusAreAveragedAndFewGetLines) {
  Scene s;
  for (int i = 0; i < 500; ++i) {
    const Source pod = s.pod(0, 10, {.held = {.gpus = whole(4)}});
    for (int gpu = 0; gpu < 4; ++gpu) {
      s.sample(pod, series::gpu_utilization, 20 * gpu, 0, 10, std::to_string(gpu));
    }
  }

  EXPECT_THAT(s.draw("GPU_UTILIZATION", 10, 1), ElementsAre(30));
  s.draw("GPU_UTILIZATION_PER_GPU", 10, 1);
  EXPECT_EQ(s.report.measurements.size(), 128);
  EXPECT_THAT(s.report.warnings, ElementsAre(HasSubstr("only 128 GPUs")));
}

TEST(Charts, APartOfACardHasItsPartOfThePowerAndTheMemory) {
  Scene s;
  const Source pod = s.pod(0, 10, {.held = {.gpus = {250}}, .card_share = 0.25});
  s.sample(pod, series::gpu_watts, 200, 0, 10, "3");
  s.sample(pod, series::gpu_memory_used, 100, 0, 10, "3");
  s.sample(pod, series::gpu_memory_total, 1000, 0, 10, "3");

  EXPECT_THAT(s.draw("GPU_POWER_WATTS", 10, 1), ElementsAre(50));
  EXPECT_THAT(s.draw("GPU_MEMORY_REQUEST_BYTES", 10, 1), ElementsAre(250));
  EXPECT_THAT(s.draw("GPU_MEMORY_UTILIZATION", 10, 1), ElementsAre(10));
}

TEST(Charts, BucketsAreMergedBeforePercentilesAreTaken) {
  Scene s;
  s.charted.is_inference = true;
  const auto replica = [&](const char* server, const Buckets& buckets) {
    const Source pod = s.pod(0, 100, {.notes = {{"server", server}}});
    for (const auto& [bound, count] : buckets) {
      s.grow(pod, series::server_latency, 10, count, label_of(bound));
    }
  };
  replica("vllm", {{1, 90}, {2, 90}, {endless, 90}});
  replica("vllm", {{1, 0}, {2, 5}, {endless, 5}});
  replica("vllm", {{1.5, 0}, {2, 5}, {endless, 5}});
  replica("nim", {{1, 0}, {2, 0}, {endless, 1000}});

  EXPECT_THAT(s.draw("VLLM_E2E_REQUEST_LATENCY_SECONDS_PERCENTILES", 50, 2),
              ElementsAre(testing::DoubleNear(50.0 / 90, 1e-9), -1));
  EXPECT_NEAR(s.report.measurements[1].values[0].value, 1.5 + 0.5 * 2.5 / 7.5, 1e-9);
  s.draw("VLLM_E2E_REQUEST_LATENCY_SECONDS", 50, 2);
  std::vector<double> counts;
  counts.reserve(s.report.measurements.size());
  for (const Measurement& bucket : s.report.measurements) counts.push_back(bucket.values[0].value);
  EXPECT_THAT(counts, ElementsAre(90, 92.5, 100, 100));
}

TEST(Charts, TheGatewaysCountsBecomeRatesMeansAndTotals) {
  Scene s;
  s.charted.is_inference = true;
  const Source gateway{1};
  for (const auto& [when, good, bad] : {std::array{5, 9, 1}, {10, 0, 0}, {15, 5, 0}}) {
    s.grow(gateway, series::requests_succeeded, when, good);
    s.grow(gateway, series::requests_failed, when, bad);
  }
  s.grow(gateway, series::request_latency, 5, 10, "+Inf");
  s.grow(gateway, series::request_latency, 5, 2, "sum");

  EXPECT_THAT(s.draw("THROUGHPUT", 5, 4), ElementsAre(2, 0, 1, -1));
  EXPECT_THAT(s.draw("SUCCESS_RATE", 5, 3), ElementsAre(90, -1, 100));
  EXPECT_THAT(s.draw("REQUEST_SUCCESS_TOTAL", 5, 3), ElementsAre(9, 9, 14));
  EXPECT_THAT(s.draw("LATENCY", 5, 2), ElementsAre(200, -1));
  s.charted.is_whole = false;
  EXPECT_THAT(s.why_not("THROUGHPUT"), HasSubstr("whole workload"));
}

TEST(Charts, RolledUpReadingsGiveTheSameChartsInLongerSteps) {
  Scene s;
  s.charted.is_inference = true;
  const Source first = s.pod(102, 7002);
  const Source second = s.pod(1798, 3603);  // Both its ends are just across a roll-up's edge.
  std::atomic<TimePoint> time = Scene::at(7002);
  ScratchDirectory directory;
  SeriesStore store(directory / "metrics", {std::chrono::days(90), mebibytes(64), 5s},
                    [&] { return time.load(); });
  constexpr auto growth = Reading::Kind::growth;
  const std::vector<Reading> requests{{series::requests_succeeded, "", 2, growth},
                                      {series::request_latency, "1", 1, growth},
                                      {series::request_latency, "2", 2, growth},
                                      {series::request_latency, "+Inf", 2, growth}};
  for (int when = 107; when <= 7002; when += 5) {
    store.add(first, Scene::at(when), 5s, std::vector<Reading>{{series::cpus, "", 1}});
    store.add({1}, Scene::at(when), 5s, requests);
  }
  for (int when = 1803; when <= 3603; when += 5) {
    store.add(second, Scene::at(when), 5s, std::vector<Reading>{{series::cpus, "", 2}});
  }
  const SeriesReader read = [&](auto names, const auto& is_wanted, const Steps& over,
                                const auto& take) {
    return store.read(1, names, is_wanted, over, take);
  };
  const auto seconds_in = [&](Period step, const Source& pod) {
    const Period life = s.charted.pods.at(pod).life();
    const Duration both = std::min(step.until, life.until) - std::max(step.from, life.from);
    return std::chrono::duration<double>(std::max(both, 0ms)).count();
  };

  for (const auto& [days, step] :
       {std::pair<int, Duration>{0, 6900ms}, {2, 1min}, {9, 10min}, {40, 1h}}) {
    SCOPED_TRACE(days);
    time = Scene::at(7002) + std::chrono::days(days);
    store.flush();
    const Steps steps = store.steps_for(Scene::at(102), Scene::at(7002), 1000);
    ASSERT_EQ(steps.step, step);

    const std::vector<double> cores = s.draw("CPU_USAGE_CORES", steps, read);
    for (std::size_t i = 0; i < steps.count; ++i) {
      const Period period = period_of(steps, i);
      EXPECT_NEAR(cores[i], 1 + 2 * seconds_in(period, second) / seconds_in(period, first), 1e-9);
    }
    EXPECT_THAT(s.draw("THROUGHPUT", steps, read), Each(0.4));
    EXPECT_THAT(s.draw("LATENCY_PERCENTILES", steps, read), Each(1000));
    EXPECT_EQ(s.draw("REQUEST_SUCCESS_TOTAL", steps, read).back(), 2760);

    const Steps whole_life = store.steps_for(Scene::at(102), Scene::at(7002), 1);
    EXPECT_NEAR(s.draw("CPU_USAGE_CORES", whole_life, read).at(0), 1 + 2 * 1805.0 / 6900, 1e-9);
  }
}

TEST(Charts, WhatHasNoSourceHasAReason) {
  Scene s;
  EXPECT_EQ(s.why_not("CPU_USAGE_CORES"), "It has not started.");
  ChartedPod& pod = s.charted.pods[s.pod(0, 1)];
  EXPECT_EQ(s.why_not("CPU_USAGE_CORES"), "No sample of it has come yet.");
  EXPECT_EQ(s.why_not("GPU_UTILIZATION"), "It has no GPUs.");
  EXPECT_EQ(s.why_not("CPU_LIMIT_CORES"), "It has no such limit.");
  EXPECT_EQ(s.why_not("NIM_NUM_REQUEST_MAX"), "It is no inference workload.");
  pod.has_ended = true;
  EXPECT_THAT(s.why_not("CPU_USAGE_CORES"), HasSubstr("too soon"));
  pod.notes["network"] = "It shares the node's network.";
  EXPECT_EQ(s.why_not("NETWORK_RECEIVED_BANDWIDTH"), "It shares the node's network.");
  s.charted.is_inference = true;
  EXPECT_THAT(s.why_not("NIM_NUM_REQUEST_MAX"), HasSubstr("No model server"));
  pod.notes["server"] = "vllm";
  EXPECT_EQ(s.why_not("NIM_NUM_REQUEST_MAX"), "Its server is vLLM.");
  s.charted.is_external = true;
  EXPECT_THAT(s.why_not("CPU_USAGE_CORES"), HasSubstr("straight to Slurm"));
  EXPECT_EQ(s.why_not("POD_COUNT"), "available");
}

TEST(Charts, ASumThatLacksAPodSaysSo) {
  Scene s;
  s.sample(s.pod(0, 50), series::cpus, 1, 0, 50);
  s.pod(0, 50, {.notes = {{"cpu", "It has no runner."}}});

  EXPECT_EQ(s.why_not("CPU_USAGE_CORES"), "available");
  EXPECT_EQ(s.report.charts[0].reason, "Pod pod-1: It has no runner.");
}

}  // namespace
}  // namespace drover::telemetry
