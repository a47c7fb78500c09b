#pragma once

#include <condition_variable>
#include <mutex>

#include "base/fd.h"
#include "store/changes.h"

namespace drover::store {

/// The database of one home. There is one writer at a time, so nobody ever meets a lock error, and
/// readers never wait for it. Thread-safe.
class Store {
 public:
  using Work = std::function<Result<>(Database&)>;

  /// Creates or migrates the database at `path`, and checks that it is whole. `may_write`, if
  /// given, is asked before each write.
  static Result<std::unique_ptr<Store>> open(const std::string& path,
                                             std::function<Result<>()> may_write = {});

  /// Whether the database at `path` is whole, and one that this version can open.
  static Result<> examine(const std::string& path);

  /// Moves the closed database `source` to `path`, in place of all that belonged to one there.
  static Result<> replace(const std::string& path, const std::string& source);

  /// One transaction, on disk before it returns.
  Result<> write(const Work& work);

  /// As `write`, without waiting for the disk. It outlasts the server's death, but a power cut only
  /// once a later write has returned.
  Result<> write_unsynced(const Work& work);

  /// As `write`, for the control loop's changes. `next_id` is the first id not yet given out.
  Result<> commit(const std::vector<const Changes*>& changes, std::int64_t next_id);

  /// Runs `work(Database&)`, which returns a Result, on a view of one moment. Keep it short.
  template <class Function>
  auto read(const Function& work) {
    std::invoke_result_t<Function, Database&> result;
    Result<> done = read_with([&](Database& database) -> Result<> {
      result = work(database);
      return {};
    });
    if (!done) result = fail(std::move(done.error()));
    return result;
  }

  /// Writes a consistent copy to a new file.
  Result<> copy_to(const std::string& path);

  /// Records that workloads may have gone further than the database says.
  Result<> mark_behind();

  /// Sets some disk space aside, if it is not already. A write that finds the disk full uses it.
  void keep_reserve() const;

  /// What had been acknowledged and was found missing on opening; empty if nothing was.
  [[nodiscard]] const std::string& loss() const { return loss_; }

 private:
  explicit Store(std::string path) : path_(std::move(path)) {}
  Result<> set_up();
  Result<> compare_with_watermark();
  Result<> write_locked(const Work& work);
  Result<> read_with(const Work& work);

  const std::string path_;
  std::function<Result<>()> may_write_;
  std::string loss_;

  std::mutex write_mutex_;
  std::unique_ptr<Database> writer_;
  Fd watermark_;
  std::int64_t commits_ = 0;

  std::mutex readers_mutex_;
  std::condition_variable reader_returned_;
  std::vector<std::unique_ptr<Database>> readers_;
};

}  // namespace drover::store
