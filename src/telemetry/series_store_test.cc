#include "telemetry/series_store.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <random>

#include "base/testing.h"
#include "base/text.h"
#include "os/file.h"
#include "store/database.h"
#include "telemetry/series_buffer.h"

namespace drover::telemetry {
namespace {

using std::chrono::days;
using testing::HasSubstr;
using testing::IsEmpty;
using Key = std::tuple<Source, std::string, std::string>;

constexpr Source pod{1, 0, 1, 0};
constexpr auto growth = Reading::Kind::growth;

class Series : public testing::Test {
 protected:
  void reopen() {
    store.reset();
    store.emplace(directory / "metrics", bounds, [this] { return time.load(); });
  }
  void SetUp() override { reopen(); }

  TimePoint pass(Duration length) { return time = time.load() + length; }

  void add(const Source& source, const std::vector<Reading>& readings, Duration span = 5s) {
    store->add(source, time, span, readings);
  }

  std::map<Key, std::vector<Cell>> read(std::int64_t workload, const Steps& steps) {
    std::map<Key, std::vector<Cell>> tracks;
    const std::vector<std::string_view> names{"level", "count"};
    must(store->read(
        workload, names, [](const Source&) { return true; }, steps,
        [&](Track track) {
          EXPECT_TRUE(
              tracks.try_emplace({track.source, track.name, track.label}, track.cells).second);
        }));
    return tracks;
  }

  /// Of all a workload's series over all time.
  double total_of(std::int64_t workload) {
    double total = 0;
    for (const auto& [key, cells] : read(workload, store->steps_for(begin, time.load() + 1h, 1))) {
      total += cells.at(0).total;
    }
    return total;
  }

  const TimePoint begin = must(parse_time("2030-01-01"));
  std::atomic<TimePoint> time = begin + 1s;
  ScratchDirectory directory;
  const std::string file = directory / "metrics/series.db";
  SeriesStore::Bounds bounds{days(90), mebibytes(64)};
  std::optional<SeriesStore> store;
};

TEST(Chunks, KeepEveryBitAndSurviveAnyDamage) {
  std::mt19937_64 random(1);
  std::vector<Line> lines{{"a", ""}, {"a", "0.5"}, {"b", ""}};
  TimePoint at = must(parse_time("2030-01-01"));
  for (const double value : {0.0, 0.0, 1.0, -3.0, 0.125, 0.1, 1 / 3.0, 1e18, 1e-300, 7.0, 7.0}) {
    const Duration span(4990 + random() % 20);
    at += span;
    lines[0].points.push_back({at, span, integral_of(value, span), value});
    lines[1].points.push_back({at, span, value});
    lines[2].points.push_back({at + 1min, 1min, value * 60.5, -value});
  }
  const std::string bytes = pack(lines);
  EXPECT_EQ(unpack(bytes), lines);
  EXPECT_EQ(unpack(bytes, {"b"}), std::vector{lines[2]});

  for (int round = 0; round < 3000; ++round) {
    std::string damaged = bytes.substr(0, bytes.size() - random() % 8);
    damaged[random() % damaged.size()] = static_cast<char>(random());
    for (const Line& line : unpack(damaged)) EXPECT_LT(line.points.size(), bytes.size());
  }
}

TEST(Chunks, ABucketThatNeverGrowsCostsAFewBytes) {
  std::vector<Line> lines(1, {"server.latency", "0.25"});
  for (int tick = 1; tick <= 120; ++tick) lines[0].points.push_back({TimePoint(tick * 5s), 5s});
  const std::size_t one = pack(lines).size();
  lines.resize(101, lines[0]);
  EXPECT_LE(pack(lines).size() - one, 100 * 10);
}

TEST_F(Series, AgreesWithASimpleModelThroughRollUpsRestartsAndDeletions) {
  std::mt19937 random(7);
  const auto below = [&](int bound) {
    return static_cast<int>(random() % static_cast<unsigned>(bound));
  };
  std::map<Key, std::vector<Point>> model;

  const auto compare = [&] {
    const std::int64_t workload = 1 + below(2);
    const Duration back = std::vector<Duration>{10min, 3h, days(2), days(12), days(50)}.at(
        static_cast<std::size_t>(below(5)));
    const TimePoint start = time.load() - back;
    const TimePoint end = time.load() - back * below(2) / 2;
    const std::size_t most = 1 + static_cast<std::size_t>(below(300));
    const Steps steps = store->steps_for(start, end, most);
    ASSERT_LE(steps.count, most);
    ASSERT_LE(steps.start, start);
    ASSERT_GE(steps.start + steps.step * steps.count, end);

    std::map<Key, std::vector<Cell>> expected;
    for (const auto& [key, points] : model) {
      for (const Point& point : points) {
        if (std::get<0>(key).workload != workload || point.at <= steps.start) continue;
        const auto step = static_cast<std::size_t>((point.at - steps.start - 1ms) / steps.step);
        if (step >= steps.count) continue;
        Cell& cell = expected.try_emplace(key, steps.count).first->second[step];
        cell = {cell.total + point.total, cell.seconds + integral_of(1, point.span),
                cell.is_empty() ? point.peak : std::max(cell.peak, point.peak)};
      }
    }
    const auto found = read(workload, steps);
    // The store's own thread may have dropped a tier in between.
    const Steps again = store->steps_for(start, end, most);
    if (again.start != steps.start || again.step != steps.step) return;
    ASSERT_EQ(found.size(), expected.size());
    for (const auto& [key, cells] : expected) {
      // The values are such that their sums are exact in any order.
      ASSERT_TRUE(std::ranges::equal(found.at(key), cells, [](const Cell& a, const Cell& b) {
        return a.total == b.total && a.seconds == b.seconds && a.peak == b.peak;
      }));
    }
  };

  std::map<Source, TimePoint> latest;
  for (int round = 0; round < 2500 && !HasFatalFailure(); ++round) {
    pass(below(100) == 0 ? Duration(1h * below(100)) : Duration(1 + below(120'000)));
    const Source source{1 + below(2), below(2) - 1, 1, below(2)};
    // Some are from a backlog.
    const TimePoint at = std::max(latest[source] + 1ms, time.load() - 1min * below(30));
    const Duration span = 250ms * (1 + below(20));
    const double level = (below(2000) - 100) / 8.0;
    const double grown = below(3) == 0 ? below(50) : 0;
    const std::string label = std::to_string(below(2));
    store->add(source, latest[source] = at, span,
               std::vector<Reading>{{"level", "", level}, {"count", label, grown, growth}});
    model[{source, "level", ""}].push_back({at, span, integral_of(level, span), level});
    model[{source, "count", label}].push_back({at, span, grown});

    if (below(50) == 0) store->flush();
    if (below(400) == 0) reopen();
    if (below(15) == 0) compare();
    if (round == 300) {
      store->forget(2);
      std::erase_if(model,
                    [](const auto& entry) { return std::get<0>(entry.first).workload == 2; });
    }
  }
  EXPECT_GT(time.load() - begin, days(40));
  EXPECT_EQ(store->problem(), "");
}

TEST_F(Series, OlderTimesHaveCoarserStepsAndTheOldestAreGone) {
  bounds.interval = 5s;
  store->configure(bounds);
  add(pod, {{"count", "", 3, growth}});
  const auto step_after = [&](Duration age) {
    time = begin + age;
    store->flush();
    return store->steps_for(begin, begin + 30s, 1000).step;
  };
  EXPECT_EQ(step_after(23h), 5s);
  EXPECT_EQ(step_after(days(2)), 1min);
  EXPECT_EQ(step_after(days(9)), 10min);
  EXPECT_EQ(step_after(days(89)), 1h);
  EXPECT_EQ(total_of(1), 3);
  step_after(days(91));
  store->configure({days(365), bounds.size});
  EXPECT_EQ(total_of(1), 0);
}

TEST_F(Series, DropsWhatComesAgainEvenAfterARestartAndWhatIsNoNumber) {
  add(pod, {{"count", "", 1, growth}, {"count", "nan", NAN}, {"count", "inf", INFINITY}});
  add(pod, {{"count", "", 10, growth}});
  reopen();
  add(pod, {{"count", "", 100, growth}});
  pass(1ms);
  add(pod, {{"count", "", 1000, growth}});
  EXPECT_EQ(total_of(1), 1001);
}

TEST_F(Series, StaysWithinItsSizeByDroppingTheFinestFirst) {
  bounds.size = mebibytes(1);
  store->configure(bounds);
  std::mt19937 random(3);
  std::vector<Reading> readings;
  readings.reserve(10);
  for (int label = 0; label < 10; ++label)
    readings.push_back({"count", std::to_string(label), 0, growth});
  double total = 0;
  for (int tick = 1; tick <= 15'000; ++tick) {
    pass(1s);
    for (Reading& reading : readings) total += reading.value = static_cast<double>(random()) / 7;
    add(pod, readings, 1s);
    if (tick % 500 != 0) continue;
    store->flush();
    ASSERT_LE(store->size(), bounds.size);
  }
  EXPECT_EQ(store->problem(), "");
  EXPECT_NEAR(total_of(1) / total, 1, 1e-9);
  EXPECT_EQ(store->steps_for(begin, begin + 1min, 60).step, 1min);
  EXPECT_EQ(store->steps_for(time.load() - 1min, time, 60).step, 1s);

  bounds.size = {bounds.size.count / 2};
  store->configure(bounds);
  store->flush();
  EXPECT_LE(store->size(), bounds.size);
  EXPECT_NEAR(total_of(1) / total, 1, 1e-9);
}

TEST_F(Series, ManyShortPodsWithNotesPushOutTheOldest) {
  bounds.size = mebibytes(1);
  store->configure(bounds);
  std::vector<Reading> readings{{"count", "", 1, growth}};
  for (int label = 0; label < 50; ++label)
    readings.push_back({"level", formatted("{:060}", label)});
  for (std::int64_t workload = 1; workload <= 12; ++workload) {
    pass(4min);
    for (std::int64_t position = 0; position < 30; ++position) {
      add({workload, position}, readings);
      store->note({workload, position}, "cpu", std::string(400, 'x'));
    }
    store->flush();
    ASSERT_LE(store->size(), bounds.size);
  }
  EXPECT_EQ(store->problem(), "");
  EXPECT_EQ(total_of(12), 30);
  EXPECT_EQ(total_of(1), 0);
  EXPECT_EQ(must(store->notes(12)).size(), 30);
  EXPECT_THAT(must(store->notes(1)), IsEmpty());
}

TEST(SeriesBuffer, OneWorkloadCannotCrowdOutAnother) {
  SeriesBuffer buffer;
  const TimePoint time = must(parse_time("2030-01-01"));
  std::vector<Reading> flood;
  flood.reserve(1100);
  for (int label = 0; label < 70; ++label) flood.push_back({"count", std::to_string(label)});
  for (int rank = 0; rank < 1000; ++rank) buffer.add({1, 0, 1, rank}, time, 1s, flood, time);
  for (int label = 70; label < 1100; ++label) flood.push_back({"count", std::to_string(label)});
  buffer.add({2}, time, 1s, flood, time);

  std::map<std::int64_t, std::size_t> kept;
  for (const auto& [source, lines] : buffer.take(time).readings)
    kept[source.workload] += lines.size();
  EXPECT_EQ(kept[1], SeriesBuffer::most_series_of_workload);
  EXPECT_EQ(kept[2], SeriesBuffer::most_series_of_source);
  EXPECT_EQ(buffer.dropped_at(), time);

  buffer.take(time + 1s);
  buffer.add({1, 0, 2}, time + 1s, 1s, flood, time + 1s);
  EXPECT_EQ(buffer.sources_of(1).size(), 1);
}

TEST_F(Series, NotesAreShortPrintableAndCanBeRemoved) {
  std::string accents;
  for (int i = 0; i < 1000; ++i) accents += "é";
  store->note(pod, "cpu", "a\x1b[2Jb");
  store->note(pod, "gpu", "x" + accents);
  store->note(pod, "network", "none");
  reopen();
  store->note(pod, "network", "");
  const std::map<std::string, std::string> expected{{"cpu", printable("a\x1b[2Jb")},
                                                    {"gpu", "x" + accents.substr(0, 498) + "..."}};
  EXPECT_EQ(must(store->notes(1)).at(pod), expected);
  reopen();
  EXPECT_EQ(must(store->notes(1)).at(pod), expected);
}

TEST_F(Series, AnIdThatIsGivenOutAgainStartsWithNothing) {
  for (const std::int64_t id : {1, 2, 3}) {
    add({id}, {{"count", "", 1, growth}});
    store->note({id}, "cpu", "old");
  }
  reopen();
  store->forget_from(2);
  add({2}, {{"count", "", 10, growth}});
  for (int life = 0; life < 2; ++life, reopen()) {
    EXPECT_EQ((std::vector{total_of(1), total_of(2), total_of(3)}), (std::vector{1.0, 10.0, 0.0}));
    EXPECT_THAT(must(store->notes(2)), IsEmpty());
  }
}

TEST_F(Series, AFileThatIsDamagedOrNewerIsSetAside) {
  const auto expect_fresh_start = [&](const std::string& why) {
    reopen();
    pass(1s);
    add(pod, {{"count", "", 1, growth}});
    store->flush();
    EXPECT_THAT(store->problem(), HasSubstr(why));
    EXPECT_EQ(total_of(1), 1);
    EXPECT_TRUE(std::filesystem::remove(file + ".unusable"));
    EXPECT_EQ(store->problem(), "");
    store.reset();
  };
  store->flush();
  EXPECT_FALSE(os::exists(file));
  add(pod, {{"count", "", 5, growth}});
  store.reset();

  must(must(store::Database::open(file))->run_script("PRAGMA user_version = 2"));
  expect_fresh_start("a later version");
  must(os::replace_file(file, std::string(8192, 'x'), 0600));
  expect_fresh_start("damaged");
  std::string bytes = must(os::read_file(file));
  std::fill(bytes.begin() + 8192, bytes.end(), 'x');
  must(os::replace_file(file, bytes, 0600));
  expect_fresh_start("damaged");
}

}  // namespace
}  // namespace drover::telemetry
