#pragma once

#include "kube/client.h"

namespace drover::kube {

/// Called on the watch's own thread, one at a time.
struct WatchHandlers {
  /// The object is new or has changed. It has no managed fields. It may be told again unchanged.
  std::function<void(Value object)> on_change;

  /// With its last state. If it went unseen, that has only its name, namespace, uid and labels.
  std::function<void(Value object)> on_removal;

  /// All has been told up to now: after each listing, and when trouble is over.
  std::function<void()> on_synced;

  /// What has been told may be stale until the next `on_synced`. The watch keeps trying.
  std::function<void(Error)> on_trouble;
};

struct WatchTiming {
  Duration renewal = 1min;  ///< The server is asked to end each watch within it.
  Duration silence = 75s;   ///< After which a connection is taken for dead.
  Duration first_pause = 200ms;
  Duration longest_pause = 5s;
};

/// Follows a collection, by a paged list and then a watch with bookmarks, through expired versions
/// and restarts of the API server.
class Watch {
 public:
  Watch(const Client& client, std::string path, Selection selection, WatchHandlers handlers,
        WatchTiming timing = {});

  /// No handler is called after it.
  ~Watch();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace drover::kube
