#pragma once

#include <map>
#include <set>

#include "engines/engine.h"
#include "model/home.h"
#include "os/event_loop.h"

namespace drover::engines::local {

/// The file that a pod touches to mark a checkpoint, in a directory that only its owner may enter.
std::string checkpoint_file(const Home& home, std::uint32_t uid, const std::string& key);

/// Reports when pods touch their checkpoint files, at most about once a second for each. It never
/// opens one of those files, nor follows a link. It lives on the thread of its event loop.
class Checkpoints {
 public:
  Checkpoints(os::EventLoop& loop, Home home, std::function<void(Observation)> report)
      : loop_(loop), home_(std::move(home)), report_(std::move(report)) {}

  /// Before the pod starts.
  void add(const std::string& key, std::uint32_t uid);

  /// Reports afresh on these pods, and removes the files of all others.
  void recover(const std::vector<KnownPod>& known);

  /// Reports at once a touch that is still held back.
  void flush(const std::string& key);

  void remove(const std::string& key);

 private:
  struct Pod {
    std::uint32_t uid = 0;
    std::optional<TimePoint> changed_at;  ///< Of its file, when it was last reported.
  };

  Result<> watch_directory(std::uint32_t uid);
  void remove_strays() const;
  void read_events();
  void look_around();
  void rest();
  void look_at(const std::string& key);

  os::EventLoop& loop_;
  Home home_;
  std::function<void(Observation)> report_;
  std::map<std::string, Pod> pods_;  ///< By key.
  std::set<std::string> touched_;

  Fd events_;
  std::map<std::uint32_t, int> watches_;  ///< By uid.
  std::set<std::uint32_t> unwatched_;     ///< Whose files have to be polled.
  bool is_listening_ = false;
  bool is_resting_ = false;
};

}  // namespace drover::engines::local
