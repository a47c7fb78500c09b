#include "store/store.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#include <array>

#include "base/text.h"
#include "store/accounting.h"
#include "store/schema.h"

namespace drover::store {
namespace {

constexpr int reader_count = 6;
constexpr Bytes reserve_size = mebibytes(2);

/// A larger database is checked only by `drover doctor`, so that start-up stays quick.
constexpr Bytes largest_checked_at_start = mebibytes(64);

/// How far the database had got when the server last acknowledged anything. SQLite takes a damaged
/// end of its log for a commit that never finished, so only this can show that one was lost.
struct Watermark {
  std::int64_t commits = 0;
  std::int64_t next_id = 1;

  static Watermark read(int file) {
    std::array<char, 64> buffer{};
    if (::pread(file, buffer.data(), buffer.size() - 1, 0) <= 0) return {};
    const auto words = split(trim(buffer.data()), ' ');
    return {parse_integer(words.front()).value_or(0), parse_integer(words.back()).value_or(1)};
  }

  /// Not synced: after a power cut it may be behind the database, which does no harm.
  void write(int file) const {
    const std::string text = formatted("{:019} {:019}\n", commits, next_id);
    [[maybe_unused]] const auto written = ::pwrite(file, text.data(), text.size(), 0);
  }
};

std::int64_t size_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

Result<> check_pages(Database& database, const std::string& path) {
  return database.run("PRAGMA quick_check(1)", {}, [&](const Row& row) -> Result<> {
    if (row.text(0) == "ok") return {};
    return fail_damaged(path, printable(row.text(0)));
  });
}

}  // namespace

Result<std::unique_ptr<Store>> Store::open(const std::string& path,
                                           std::function<Result<>()> may_write) {
  if (sodium_init() < 0) return fail(ErrorCode::Internal, "cannot start libsodium");
  std::unique_ptr<Store> store(new Store(path));
  store->may_write_ = std::move(may_write);
  TRY(store->set_up());
  return store;
}

Result<> Store::examine(const std::string& path) {
  const auto database = TRY(Database::open(path));
  const bool has_tables = TRY(format_of(*database)) > 0;
  TRY(check_pages(*database, path));
  return has_tables ? check_ledger(*database, path) : Result<>();
}

Result<> Store::replace(const std::string& path, const std::string& source) {
  for (const char* ending : {"-wal", "-journal", "-acknowledged"})
    ::unlink((path + ending).c_str());
  if (::rename(source.c_str(), path.c_str()) != 0) return fail_errno("cannot create " + path);
  return {};
}

Result<> Store::set_up() {
  watermark_.reset(::open((path_ + "-acknowledged").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!watermark_) return fail_errno("cannot open the database " + path_);
  if (size_of(path_) == 0 && Watermark::read(watermark_.get()).commits > 0) {
    return fail_damaged(path_, "it is missing or empty");
  }
  writer_ = TRY(Database::open(path_));
  TRY(writer_->run_script("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216"));
  TRY(migrate(*writer_));
  TRY(writer_->run_script("PRAGMA journal_mode = WAL"));
  for (int i = 0; i < reader_count; ++i) {
    readers_.push_back(TRY(Database::open(path_)));
    // Reading once opens its files now, while there are descriptors to be had.
    TRY(readers_.back()->run_script("PRAGMA cache_size = -1000; SELECT * FROM counters"));
  }
  if (size_of(path_) <= largest_checked_at_start.count) TRY(check_pages(*readers_[0], path_));
  return compare_with_watermark();
}

Result<> Store::compare_with_watermark() {
  const Watermark acknowledged = Watermark::read(watermark_.get());
  const Watermark stored{TRY(writer_->integer("SELECT commits FROM counters")).value_or(0),
                         TRY(writer_->integer("SELECT next_id FROM counters")).value_or(1)};
  commits_ = std::max(stored.commits, acknowledged.commits);
  if (acknowledged.commits <= stored.commits) {
    stored.write(watermark_.get());
    return {};
  }
  loss_ = formatted("the end of the database's journal was damaged, and it lost {}",
                    count_of(acknowledged.commits - stored.commits, "commit"));
  if (acknowledged.next_id > stored.next_id) {
    loss_ += formatted(", including workloads {} to {}", stored.next_id, acknowledged.next_id - 1);
  }
  loss_ += "; workloads that may have run meanwhile are Stopped as Restored";
  return write([&](Database& database) {
    return database.run("UPDATE counters SET commits = ?, next_id = max(next_id, ?), behind = 1",
                        {acknowledged.commits, acknowledged.next_id});
  });
}

Result<> Store::write(const Work& work) {
  const std::scoped_lock lock(write_mutex_);
  return write_locked(work);
}

Result<> Store::write_unsynced(const Work& work) {
  const std::scoped_lock lock(write_mutex_);
  if (may_write_) TRY(may_write_());
  TRY(writer_->run_script("PRAGMA synchronous = NORMAL"));
  // Not write_locked: the reserve is for what frees a full disk.
  Result<> written = writer_->transaction([&] { return work(*writer_); });
  TRY(writer_->run_script("PRAGMA synchronous = FULL"));
  return written;
}

Result<> Store::write_locked(const Work& work) {
  if (may_write_) TRY(may_write_());
  const auto attempt = [&] { return writer_->transaction([&] { return work(*writer_); }); };
  Result<> written = attempt();
  if (written || written.error().code != ErrorCode::NoSpace) return written;
  // Once the log is copied into the database, its space is used again from the start.
  ::unlink((path_ + "-reserve").c_str());
  (void)writer_->run("PRAGMA wal_checkpoint(RESTART)");
  return attempt();
}

Result<> Store::commit(const std::vector<const Changes*>& changes, std::int64_t next_id) {
  const std::scoped_lock lock(write_mutex_);
  TRY(write_locked([&](Database& database) -> Result<> {
    for (const Changes* step : changes) TRY(write_changes(database, *step));
    return database.run("UPDATE counters SET commits = ?, next_id = ?, behind = 0",
                        {commits_ + 1, next_id});
  }));
  Watermark{++commits_, next_id}.write(watermark_.get());
  return {};
}

Result<> Store::read_with(const Work& work) {
  std::unique_lock lock(readers_mutex_);
  reader_returned_.wait(lock, [&] { return !readers_.empty(); });
  std::unique_ptr<Database> reader = std::move(readers_.back());
  readers_.pop_back();
  lock.unlock();
  Result<> result = reader->transaction([&] { return work(*reader); });
  lock.lock();
  readers_.push_back(std::move(reader));
  reader_returned_.notify_one();
  return result;
}

Result<> Store::copy_to(const std::string& path) {
  return TRY(Database::open(path_))->run("VACUUM INTO ?", {path});
}

Result<> Store::mark_behind() {
  return write([](Database& database) { return database.run("UPDATE counters SET behind = 1"); });
}

void Store::keep_reserve() const {
  const std::string path = path_ + "-reserve";
  if (size_of(path) >= reserve_size.count) return;
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file && ::posix_fallocate(file.get(), 0, reserve_size.count) != 0) ::unlink(path.c_str());
}

}  // namespace drover::store
