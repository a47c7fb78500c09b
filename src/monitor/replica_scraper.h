#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "engines/port_links.h"
#include "monitor/counter_memory.h"
#include "net/stream.h"
#include "telemetry/series_store.h"

namespace drover::monitor {

/// What the scrapers of one workload's replicas share. Only a few of them fetch at once, which
/// bounds the memory that their pages take.
struct ScrapeGroup {
  engines::PortLinks& port_links;
  telemetry::SeriesStore& series;
  std::function<Duration()> interval;

  std::mutex mutex;
  std::condition_variable changed;
  int fetching = 0;
};

struct ScrapeTarget {
  telemetry::Source source;
  engines::PodAddress address;
  std::string path;  ///< Empty to look in the usual places.

  /// An earlier server may have stored some of its counts, so those of its first page are skipped.
  bool was_counted = false;
};

/// Scrapes one replica on a thread of its own, so that a page that hangs holds up no other.
/// Thread-safe.
class ReplicaScraper {
 public:
  ReplicaScraper(std::shared_ptr<ScrapeGroup> group, ScrapeTarget target);
  ReplicaScraper(const ReplicaScraper&) = delete;
  ReplicaScraper& operator=(const ReplicaScraper&) = delete;
  ~ReplicaScraper();

  /// Makes it end within a moment, and does not wait.
  void stop();

  /// Has it take one last scrape. Says whether that is done, or is not worth waiting for.
  bool finish();

 private:
  /// How a scrape went, which says how soon the next is worth while.
  enum class Outcome : std::uint8_t { read, failed, absent };

  void run();
  bool await_turn(net::Deadline due);
  Outcome scrape(Duration interval);
  Result<ServerPage> fetch(const std::string& path, Duration interval);
  void store(const ServerPage& page, Duration interval);
  void note_problem(std::string problem);

  const std::shared_ptr<ScrapeGroup> group_;
  const ScrapeTarget target_;
  net::StopSignal stop_;

  // Under the group's mutex.
  bool is_unknown_ = false;  ///< It has been tried, and has never had a page to read.
  std::optional<net::Deadline> finish_by_;
  bool has_finished_ = false;

  // The thread's own.
  std::string path_;
  std::string_view server_;
  std::optional<std::string> problem_;
  int failures_ = 0;
  CounterMemory counters_;
  net::Deadline counted_at_ = net::Clock::now();

  std::thread thread_;
};

}  // namespace drover::monitor
