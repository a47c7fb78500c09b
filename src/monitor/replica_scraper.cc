#include "monitor/replica_scraper.h"

#include <algorithm>
#include <system_error>

#include "base/text.h"
#include "telemetry/page_fetch.h"
#include "telemetry/series_names.h"

namespace drover::monitor {
namespace {

namespace series = telemetry::series;
using net::Clock;

constexpr std::size_t largest_page = 4U << 20U;
constexpr int most_fetching = 16;
constexpr Duration time_for_last_scrape = 10s;

/// The longest pauses, in intervals: after trouble, and for a server that has no page.
constexpr int pause_after_failures = 12;
constexpr int pause_for_absence = 120;

constexpr std::string_view nims_path = "/v1/metrics";

Failure refusal_of(int status) {
  const std::string answer = formatted("answers with the status {}", status);
  if (status == 401 || status == 403) {
    return fail(ErrorCode::NotFound, answer + ", and Drover has no key for it");
  }
  if (status == 501) return fail(ErrorCode::NotFound, answer + "; llama-server needs --metrics");
  if (status >= 500 || status == 429) return fail(ErrorCode::Unavailable, answer);
  const bool redirects = status >= 300 && status < 400;
  return fail(ErrorCode::NotFound,
              redirects ? answer + ", and no redirection is followed" : answer);
}

}  // namespace

ReplicaScraper::ReplicaScraper(std::shared_ptr<ScrapeGroup> group, ScrapeTarget target)
    : group_(std::move(group)), target_(std::move(target)), path_(target_.path) {
  try {
    thread_ = std::thread([this] { run(); });
  } catch (const std::system_error& error) {
    note_problem(formatted("Drover has no thread to read its metrics: {}.", error.what()));
  }
}

ReplicaScraper::~ReplicaScraper() {
  stop();
  if (thread_.joinable()) thread_.join();
}

void ReplicaScraper::stop() {
  const std::scoped_lock lock(group_->mutex);
  if (stop_.raised()) return;
  stop_.raise();
  group_->changed.notify_all();
}

bool ReplicaScraper::finish() {
  const std::scoped_lock lock(group_->mutex);
  if (!finish_by_) {
    finish_by_ = Clock::now() + time_for_last_scrape;
    group_->changed.notify_all();
  }
  return has_finished_ || is_unknown_ || Clock::now() >= *finish_by_;
}

/// False if it is to end instead. Otherwise it counts as fetching.
bool ReplicaScraper::await_turn(net::Deadline due) {
  std::unique_lock lock(group_->mutex);
  group_->changed.wait_until(lock, due, [&] { return stop_.raised() || finish_by_; });
  group_->changed.wait(lock, [&] { return stop_.raised() || group_->fetching < most_fetching; });
  if (stop_.raised()) return false;
  ++group_->fetching;
  return true;
}

void ReplicaScraper::run() {
  for (net::Deadline due = Clock::now(); await_turn(due);) {
    const Duration interval = group_->interval();
    const net::Deadline began = Clock::now();
    std::unique_lock lock(group_->mutex);
    const bool is_last = finish_by_.has_value();
    lock.unlock();

    const Outcome outcome = scrape(interval);
    failures_ = outcome == Outcome::read ? 0 : std::min(failures_ + 1, 16);
    const int longest = outcome == Outcome::absent ? pause_for_absence : pause_after_failures;
    // After a restart a replica may be out of reach, and nothing counts until it has been read.
    const bool is_eager = outcome == Outcome::failed && server_.empty();
    const Duration shortest = is_eager ? std::min<Duration>(interval, 1s) : interval;
    due = outcome == Outcome::read
              ? began + interval
              : Clock::now() + std::min(shortest * (1 << (failures_ - 1)), interval * longest);

    lock.lock();
    if (group_->fetching == most_fetching) group_->changed.notify_all();
    --group_->fetching;
    is_unknown_ = server_.empty();
    has_finished_ = is_last;
    if (is_last) return;
  }
}

ReplicaScraper::Outcome ReplicaScraper::scrape(Duration interval) {
  std::vector<std::string> paths{path_};
  if (path_.empty()) paths = {"/metrics", std::string(nims_path)};
  std::vector<std::string> problems;
  bool is_absent = server_.empty();
  bool may_pass = false;
  for (const std::string& path : paths) {
    Result<ServerPage> page = fetch(path, interval);
    if (stop_.raised()) return Outcome::failed;
    if (page) {
      path_ = path;
      store(*page, interval);
      return Outcome::read;
    }
    problems.push_back(formatted("{} {}", printable(path), page.error().message));
    is_absent = is_absent && page.error().code == ErrorCode::NotFound;
    may_pass = may_pass || page.error().code == ErrorCode::Unavailable;
  }
  // A replica that has just ended has no problem worth keeping.
  if (failures_ > 0 || !may_pass || server_.empty()) {
    note_problem(formatted("The replica's {}.", join(problems, ", and its ")));
  }
  return is_absent ? Outcome::absent : Outcome::failed;
}

/// NotFound means that there is no such page, rather than one that may yet become readable.
Result<ServerPage> ReplicaScraper::fetch(const std::string& path, Duration interval) {
  Result<Fd> socket = group_->port_links.dial(target_.address, [this] { return stop_.raised(); });
  if (!socket) {
    return fail(ErrorCode::Unavailable, "cannot be reached: " + socket.error().message);
  }
  const Duration patience = std::clamp<Duration>(2 * interval, 5s, 30s);
  const auto fetched = TRY(telemetry::fetch_page(net::Stream(std::move(*socket), &stop_),
                                                 "localhost", path, {largest_page, patience}));
  if (fetched.status != 200) return refusal_of(fetched.status);
  ServerPage page = read_server_page(fetched.text);
  if (!page.server.empty()) return page;
  if (!page.has_figures) return fail(ErrorCode::NotFound, "is no page of Prometheus metrics");
  return fail(ErrorCode::Unsupported, "has no metrics of vLLM, NIM or llama.cpp");
}

void ReplicaScraper::store(const ServerPage& page, Duration interval) {
  const bool is_first = server_.empty();
  // Since version 2, NIM passes on the page of the vLLM inside it.
  const bool is_nim = page.server == server_name::vllm && path_ == nims_path;
  server_ = is_nim ? server_name::nim : page.server;
  // Each time: its charts depend on this note, which the store drops with age or on a full disk.
  group_->series.note(target_.source, series::server_kind, server_);

  const TimePoint moment = now();
  const net::Deadline before = std::exchange(counted_at_, Clock::now());
  const Duration span =
      std::max(std::chrono::round<Duration>(counted_at_ - before), is_first ? interval : 1ms);
  const std::vector<telemetry::Reading> growth = counters_.growth_to(page.counts);
  if (!is_first || !target_.was_counted) group_->series.add(target_.source, moment, span, growth);

  std::vector<telemetry::Reading> levels;
  levels.reserve(page.levels.size());
  for (const auto& [name, value] : page.levels) levels.push_back({name, "", value});
  group_->series.add(target_.source, moment, std::min(span, 2 * interval), levels);

  std::string problem = page.problem;
  if (problem.empty() && counters_.has_too_many_bounds()) {
    problem = "keeps changing the bounds of its buckets";
  }
  note_problem(problem.empty() ? ""
                               : formatted("The replica's {} {}, so some of it is left out.",
                                           printable(path_), problem));
}

void ReplicaScraper::note_problem(std::string problem) {
  if (problem.empty() && problem_ == problem) return;
  group_->series.note(target_.source, series::server_problem, problem);
  problem_ = std::move(problem);
}

}  // namespace drover::monitor
