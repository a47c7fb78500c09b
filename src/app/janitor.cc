#include "app/janitor.h"

#include <algorithm>

#include "base/log.h"
#include "files/disk.h"
#include "os/file.h"
#include "store/expiry.h"

namespace drover::app {
namespace {

/// How long idempotency keys, unused uploads and forgotten snapshots are kept.
constexpr Duration leftover_time = 24h;

constexpr Duration longest_cluster_pause = 8s;

/// An API server that has just started refuses everything, until it has read its roles.
constexpr int most_refusals = 4;

/// Often enough that nothing outstays its time by more than half.
Duration sweep_interval(const Retention& retention) {
  const Duration shortest = std::min({retention.deleted, retention.logs.value_or(longest_duration),
                                      retention.finished.value_or(longest_duration)});
  return std::clamp<Duration>(shortest / 2, 500ms, 5min);
}

}  // namespace

Janitor::Janitor(Home home, store::Store& store, const files::WorkDirs& work_dirs,
                 engines::Engine& engine, telemetry::SeriesStore& series)
    : home_(std::move(home)),
      store_(store),
      work_dirs_(work_dirs),
      engine_(engine),
      series_(series) {
  if (const Result<> cleared = clear_unfinished(); !cleared) log_warning(cleared.error().message);
  if (files::room_for_new_work(home_)) store_.keep_reserve();
}

Result<> Janitor::clear_unfinished() {
  for (const files::WorkPlace& place : TRY(work_dirs_.unfinished())) {
    if (TRY(store_.read([&](store::Database& database) {
          return store::is_uuid_known(database, place.uuid);
        }))) {
      work_dirs_.keep(place.uuid);
    } else if (place.is_shared()) {
      // A file system that does not answer must not keep the server from starting.
      loop_.post([this, place] { keep_removing(place, 1s); });
    } else {
      TRY(work_dirs_.remove(place));
    }
  }
  return {};
}

void Janitor::keep_removing(const files::WorkPlace& place, Duration pause) {
  if (is_stopping_) return;
  const Result<> removed = work_dirs_.remove(place);
  if (removed) return;
  log_warning("clearing an unfinished submission: " + removed.error().message);
  loop_.after(pause, [this, place, pause] {
    keep_removing(place, std::min<Duration>(pause * 4, leftover_time));
  });
}

void Janitor::start(control::Control& control) {
  loop_.post([this, &control] {
    control_ = &control;
    for (control::ClearFiles& files : std::exchange(early_, {})) clear(std::move(files));
  });
  sweep_soon();
}

void Janitor::stop() {
  is_stopping_ = true;
  cluster_loop_.stop();
  loop_.stop();
}

void Janitor::clear(control::ClearFiles files) {
  loop_.post([this, files = std::move(files)] {
    if (is_stopping_) return;  // The next server will ask again.
    if (control_ == nullptr) return early_.push_back(files);
    if (!files.handover.kubernetes) return clear_home(files, "");
    cluster_loop_.post(
        [this, files, place = *files.handover.kubernetes] { clear_cluster(files, place, 1s, 0); });
  });
}

/// The workload stays Deleting while its cluster is away.
void Janitor::clear_cluster(const control::ClearFiles& files, const KubernetesPlace& place,
                            Duration pause, int refusals) {
  if (is_stopping_) return;
  const Result<> cleared = engine_.clear({files.workload, files.uuid, place});
  if (!cleared && cleared.error().code != ErrorCode::Unavailable) ++refusals;
  if (cleared || refusals == most_refusals) {
    return loop_.post([this, files, problem = cleared ? "" : cleared.error().message] {
      if (!is_stopping_) clear_home(files, problem);
    });
  }
  cluster_loop_.after(pause, [this, files, place, pause, refusals] {
    clear_cluster(files, place, std::min(pause * 2, longest_cluster_pause), refusals);
  });
}

void Janitor::clear_home(const control::ClearFiles& files, const std::string& problem) {
  const Result<> removed = work_dirs_.remove({files.uuid, files.uid, files.handover.shared_dir});
  control_->finish_deletion(files.workload, removed ? problem : removed.error().message);
}

void Janitor::sweep_soon() {
  loop_.post([this] { sweep_and_repeat(++round_); });
}

void Janitor::sweep_and_repeat(int round) {
  if (round != round_ || is_stopping_) return;
  const Retention retention = control_->config()->retention;
  if (const Result<> swept = sweep(retention); !swept)
    log_warning("retention: " + swept.error().message);
  loop_.after(sweep_interval(retention), [this, round] { sweep_and_repeat(round); });
}

Result<> Janitor::sweep(const Retention& retention) {
  Result<> expired = retention.logs ? expire_logs(now() - *retention.logs) : Result<>();
  if (retention.finished) TRY(delete_finished(now() - *retention.finished));
  TRY(purge(now() - retention.deleted));
  TRY(expire_leftovers());
  if (files::room_for_new_work(home_)) store_.keep_reserve();
  return expired;
}

Result<> Janitor::expire_logs(TimePoint cutoff) {
  while (!is_stopping_) {
    const TimePoint asked_at = now();
    const auto workloads = TRY(store_.read(
        [&](store::Database& database) { return store::with_logs_before(database, cutoff); }));
    if (workloads.empty()) break;
    for (const Workload& workload : workloads) {
      if (is_stopping_) return {};
      const auto place = files::WorkPlace::of(workload);
      // A cluster's logs may be stamped later than their job's end, and by another clock.
      TRY(work_dirs_.expire_logs(place, place.is_shared() ? asked_at : cutoff));
    }
    TRY(store_.write([&](store::Database& database) -> Result<> {
      for (const Workload& workload : workloads)
        TRY(store::mark_logs_expired(database, workload.id, cutoff));
      return {};
    }));
  }
  return {};
}

Result<> Janitor::delete_finished(TimePoint cutoff) {
  while (!is_stopping_) {
    const auto ids = TRY(store_.read(
        [&](store::Database& database) { return store::finished_before(database, cutoff); }));
    if (ids.empty()) break;
    control::Change change{.apply = [&](control::State& state) {
      for (const std::int64_t id : ids) state.expire(id, cutoff);
      return control::Accepted{};
    }};
    for (const std::int64_t id : ids) change.needs.push_back({{id}});
    TRY(control_->change(std::move(change)));
  }
  return {};
}

Result<> Janitor::purge(TimePoint cutoff) {
  while (!is_stopping_) {
    std::vector<std::int64_t> purged;
    TRY(store_.write([&](store::Database& database) -> Result<> {
      purged = TRY(store::purge_deleted(database, cutoff));
      return {};
    }));
    if (purged.empty()) break;
    for (const std::int64_t id : purged) series_.forget(id);
  }
  return {};
}

Result<> Janitor::expire_leftovers() {
  const TimePoint cutoff = now() - leftover_time;
  TRY(store_.write(
      [&](store::Database& database) { return store::purge_receipts(database, cutoff); }));
  for (const std::string& name : TRY(os::list_directory(home_.staging()))) {
    const std::string path = formatted("{}/{}", home_.staging(), name);
    if (name.starts_with("snapshot-") && os::modified_at(path) < cutoff) ::unlink(path.c_str());
  }
  return files::Uploads(home_).expire(cutoff, [&](const std::string& input) {
    return store_.read(
        [&](store::Database& database) { return store::is_input_in_use(database, input); });
  });
}

}  // namespace drover::app
