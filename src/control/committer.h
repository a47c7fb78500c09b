#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "control/journal.h"
#include "store/queries.h"
#include "store/store.h"

namespace drover::control {

/// One step's journal, and who is waiting for it.
struct Batch {
  Journal journal;
  std::int64_t next_id = 1;
  int epoch = 0;  ///< Of the state that it came from.

  /// Called on the committer's thread once the journal, and all before it, is on disk or cannot be.
  std::vector<std::function<void(const Result<>&)>> waiters;
};

/// The thread that waits for the disk, so that the control loop never does. It commits all the
/// batches that have gathered in one transaction, and only then acts on them.
///
/// When a commit fails, the state in memory is ahead of the store. So every batch of that epoch is
/// refused, and the loop is handed what the store holds, to begin a new epoch from.
class Committer {
 public:
  struct Hooks {
    std::function<void(const Journal&)> act;
    std::function<void(store::LiveState, int epoch)> start_over;
  };

  Committer(store::Store& store, Hooks hooks);

  /// Commits what it has been given first.
  ~Committer();

  void add(Batch batch);

 private:
  void run();
  std::vector<Batch> take();
  void commit(const std::vector<Batch>& batches);
  void reload();

  store::Store& store_;
  Hooks hooks_;

  std::mutex mutex_;
  std::condition_variable added_;
  std::vector<Batch> batches_;
  bool is_awaited_ = false;
  bool is_stopping_ = false;

  int epoch_ = 0;
  bool needs_reload_ = false;
  Error last_failure_;
  std::thread thread_;
};

}  // namespace drover::control
