#include "telemetry/series_store.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>

#include "base/log.h"
#include "os/file.h"
#include "os/machine.h"
#include "telemetry/series_steps.h"

namespace drover::telemetry {
namespace {

/// A few readings of a series are written together.
Duration write_delay(Duration interval) {
  return std::clamp<Duration>(4 * interval, 2s, 20s);
}

/// The last of a disk is left to the workloads and their database.
Result<> check_room_in(const std::string& directory) {
  const Result<os::DiskSpace> disk = os::disk_space(directory);
  if (!disk || disk->free >= std::min(mebibytes(256), Bytes{disk->total.count / 20})) return {};
  return fail(ErrorCode::NoSpace, formatted("the disk of {} is full", directory));
}

}  // namespace

/// A reading is in the buffer or in the file for whoever holds `file_mutex_`, which is taken first.
class SeriesStore::Implementation {
 public:
  Implementation(const std::string& directory, Bounds bounds, std::function<TimePoint()> clock)
      : directory_(directory),
        path_(directory + "/series.db"),
        clock_(std::move(clock)),
        bounds_(bounds) {
    if (os::exists(path_)) {
      report(open().and_then([&] { return file_->latest(); }).map([&](auto latest) {
        buffer_.remember(std::move(latest));
      }));
      write_within(0s);
    }
    thread_ = std::thread([this] { run(); });
  }

  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;

  ~Implementation() {
    change(Write::at_once, [&] { is_stopping_ = true; });
    thread_.join();
    flush();
  }

  void configure(Bounds bounds) {
    change(Write::at_once, [&] { bounds_ = bounds; });
  }

  void add(const Source& source, TimePoint at, Duration span, std::span<const Reading> readings) {
    change(Write::later, [&] { buffer_.add(source, at, span, readings, clock_()); });
  }

  void note(const Source& source, std::string_view topic, std::string_view text) {
    change(Write::later, [&] { buffer_.note(source, topic, text); });
  }

  void forget(Workloads workloads) {
    change(Write::at_once, [&] { buffer_.forget(workloads); });
  }

  void flush() {
    std::unique_lock file_lock(file_mutex_);
    std::unique_lock lock(mutex_);
    const Bounds bounds = bounds_;
    const SeriesChanges changes =
        buffer_.take(clock_() - std::max<Duration>(3 * bounds.interval, 1min));
    due_.reset();
    lock.unlock();

    forgotten_.insert(forgotten_.end(), changes.forgotten.begin(), changes.forgotten.end());
    Result<> written = write(changes, bounds.size);
    while (written && file_ && !is_stopping_) {
      const Result<bool> did_any = file_->tidy(clock_(), bounds.retention);
      if (!did_any) written = fail(did_any.error());
      if (!did_any.value_or(false)) break;
      report({});
      // Readers have their turn.
      file_lock.unlock();
      std::this_thread::yield();
      file_lock.lock();
    }
    if (written && file_) written = file_->keep_within(bounds.size);
    if (!written || file_) report(written);
  }

  Reach reach() const {
    const std::scoped_lock lock(mutex_);
    return {horizons_, clock_() - bounds_.retention, bounds_.interval};
  }

  Result<> read(std::int64_t workload, const std::vector<std::string_view>& names,
                const std::function<bool(const Source&)>& is_wanted, const Steps& steps,
                const std::function<void(Track)>& take) {
    if (names.empty() || steps.count == 0 || steps.step <= 0ms) return {};
    std::set<Source> sources;
    {
      const std::scoped_lock file_lock(file_mutex_);
      if (is_in_file(workload)) {
        const auto stored = TRY(reported(file_->sources_of(workload, reach().window_of(steps))));
        sources.insert(stored.begin(), stored.end());
      }
      const std::scoped_lock lock(mutex_);
      for (const Source& source : buffer_.sources_of(workload)) sources.insert(source);
    }
    for (const Source& source : sources) {
      if (!is_wanted || is_wanted(source))
        TRY(tracks_of(source, names, steps)).hand_over(source, take);
    }
    return {};
  }

  Result<std::map<Source, std::map<std::string, std::string>>> notes(std::int64_t workload) {
    const std::scoped_lock file_lock(file_mutex_);
    NoteChanges stored;
    if (is_in_file(workload)) stored = TRY(reported(file_->notes_of(workload, reach().oldest)));
    std::unique_lock lock(mutex_);
    NoteChanges all = buffer_.notes_of(workload);
    lock.unlock();
    all.merge(stored);
    std::map<Source, std::map<std::string, std::string>> by_source;
    for (auto& [subject, text] : all) {
      if (!text.empty()) by_source[subject.first][subject.second] = std::move(text);
    }
    return by_source;
  }

  Bytes size() const {
    Bytes total;
    for (const std::string& path : {path_, path_ + "-journal"}) {
      if (struct stat status{}; ::stat(path.c_str(), &status) == 0) total += {status.st_size};
    }
    return total;
  }

  std::string problem() const {
    const std::scoped_lock lock(mutex_);
    if (!trouble_.empty()) return trouble_;
    if (!loss_.empty() && os::exists(aside())) return loss_;
    if (buffer_.dropped_at() < clock_() - 10min) return "";
    return "some metrics are dropped, since workloads have more series or readings than are kept";
  }

 private:
  using Clock = std::chrono::steady_clock;
  enum class Write : std::uint8_t { at_once, later };

  [[nodiscard]] std::string aside() const { return path_ + ".unusable"; }

  template <class Edit>
  void change(Write when, const Edit& edit) {
    const std::scoped_lock lock(mutex_);
    edit();
    const bool may_wait = when == Write::later && !buffer_.is_filling_up();
    write_within(may_wait ? write_delay(bounds_.interval) : 0ms);
  }

  void write_within(Duration delay) {
    const Clock::time_point due = Clock::now() + delay;
    if (due_ && *due_ <= due) return;
    due_ = due;
    changed_.notify_one();
  }

  void run() {
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
      if (!due_) {
        changed_.wait(lock);
      } else if (const Clock::time_point due = *due_; due > Clock::now()) {
        changed_.wait_until(lock, due);
      } else {
        lock.unlock();
        flush();
        lock.lock();
      }
    }
  }

  Result<> open() {
    if (const Result<> made = os::make_directory(directory_, 0700); !made) {
      return fail(ErrorCode::Unavailable, made.error().message);
    }
    file_ = TRY(SeriesFile::open(path_, bounds_now().size));
    return {};
  }

  Bounds bounds_now() const {
    const std::scoped_lock lock(mutex_);
    return bounds_;
  }

  /// What cannot be written is lost. A home has no file until there is something to put in it.
  Result<> write(const SeriesChanges& changes, Bytes size) {
    const bool has_news = !changes.readings.empty() || !changes.notes.empty();
    if (!file_ && (has_news || os::exists(path_))) TRY(open());
    if (file_) TRY(file_->forget(forgotten_));
    forgotten_.clear();
    if (!file_) return {};
    TRY(file_->keep_within(size));
    if (has_news) TRY(check_room_in(directory_));
    TRY(file_->append(changes.readings));
    return file_->write_notes(changes.notes, clock_());
  }

  /// Takes note of how a use of the file went. One that cannot be used again is set aside.
  void report(const Result<>& outcome) {
    std::string trouble = outcome ? "" : "metrics are not being kept: " + outcome.error().message;
    std::string loss;
    if (!outcome && (outcome.error().code == ErrorCode::Internal ||
                     outcome.error().code == ErrorCode::Unsupported)) {
      file_.reset();
      if (::rename(path_.c_str(), aside().c_str()) == 0) {
        ::unlink((path_ + "-journal").c_str());
        trouble.clear();
        loss = formatted("earlier metrics are lost: {}. It is now {}, which you may remove",
                         outcome.error().message, aside());
        log_warning(loss);
      }
    }
    const std::scoped_lock lock(mutex_);
    if (!trouble.empty() && trouble != trouble_) log_warning(trouble);
    trouble_ = std::move(trouble);
    if (!loss.empty()) loss_ = std::move(loss);
    horizons_ = file_ ? file_->horizons() : Horizons{};
  }

  template <class T>
  Result<T> reported(Result<T> outcome) {
    if (outcome) return outcome;
    report(fail(outcome.error()));
    return fail(ErrorCode::Unavailable, "the stored metrics cannot be read",
                "try again; `drover status` tells an administrator why");
  }

  bool is_in_file(std::int64_t workload) const {
    const std::scoped_lock lock(mutex_);
    return file_ && !buffer_.has_forgotten(workload) &&
           std::ranges::none_of(forgotten_, [&](Workloads gone) { return gone.has(workload); });
  }

  Result<Tracks> tracks_of(const Source& source, const std::vector<std::string_view>& names,
                           const Steps& steps) {
    const std::scoped_lock file_lock(file_mutex_);
    const Window window = reach().window_of(steps);
    Tracks tracks(steps, window);
    if (is_in_file(source.workload)) {
      TRY(reported(file_->read(source, window,
                               [&](std::string_view chunk) { tracks.add(unpack(chunk, names)); })));
    }
    std::unique_lock lock(mutex_);
    const std::vector<Line> lines = buffer_.lines_of(source, names);
    lock.unlock();
    tracks.add(lines);
    return tracks;
  }

  const std::string directory_;
  const std::string path_;
  const std::function<TimePoint()> clock_;

  std::mutex file_mutex_;
  std::unique_ptr<SeriesFile> file_;
  std::vector<Workloads> forgotten_;  ///< But still in the file.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Bounds bounds_;
  SeriesBuffer buffer_;
  Horizons horizons_{};
  std::optional<Clock::time_point> due_;
  std::string trouble_;
  std::string loss_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

SeriesStore::SeriesStore(const std::string& directory, Bounds bounds,
                         std::function<TimePoint()> clock)
    : implementation_(std::make_unique<Implementation>(directory, bounds, std::move(clock))) {}

SeriesStore::~SeriesStore() = default;

void SeriesStore::configure(Bounds bounds) {
  implementation_->configure(bounds);
}

void SeriesStore::add(const Source& source, TimePoint at, Duration span,
                      std::span<const Reading> readings) {
  implementation_->add(source, at, span, readings);
}

void SeriesStore::note(const Source& source, std::string_view topic, std::string_view text) {
  implementation_->note(source, topic, text);
}

Steps SeriesStore::steps_for(TimePoint start, TimePoint end, std::size_t most) const {
  return implementation_->reach().steps_for(start, end, most);
}

Result<> SeriesStore::read(std::int64_t workload, std::span<const std::string_view> names,
                           const std::function<bool(const Source&)>& is_wanted, const Steps& steps,
                           const std::function<void(Track)>& take) const {
  return implementation_->read(workload, {names.begin(), names.end()}, is_wanted, steps, take);
}

Result<std::map<Source, std::map<std::string, std::string>>> SeriesStore::notes(
    std::int64_t workload) const {
  return implementation_->notes(workload);
}

void SeriesStore::forget(std::int64_t workload) {
  implementation_->forget({workload, workload});
}

void SeriesStore::forget_from(std::int64_t workload) {
  implementation_->forget({workload, INT64_MAX});
}

void SeriesStore::flush() {
  implementation_->flush();
}

Bytes SeriesStore::size() const {
  return implementation_->size();
}

std::string SeriesStore::problem() const {
  return implementation_->problem();
}

}  // namespace drover::telemetry
