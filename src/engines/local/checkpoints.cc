#include "engines/local/checkpoints.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "base/log.h"
#include "os/file.h"

namespace drover::engines::local {
namespace {

/// Between two looks, so that a pod which touches its file in a loop costs the server nothing.
constexpr Duration rest_time = 1s;

std::string directory_of(const Home& home, std::uint32_t uid) {
  return formatted("{}/{}", home.checkpoints(), uid);
}

}  // namespace

std::string checkpoint_file(const Home& home, std::uint32_t uid, const std::string& key) {
  return formatted("{}/{}", directory_of(home, uid), key);
}

void Checkpoints::add(const std::string& key, std::uint32_t uid) {
  pods_.try_emplace(key, Pod{uid});
  if (watches_.contains(uid)) return;
  if (const Result<> watched = watch_directory(uid); !watched && unwatched_.insert(uid).second) {
    log_warning("checkpoints may be noticed late, or not at all: " + watched.error().message);
  }
  if (!is_listening_ || !unwatched_.empty()) rest();
}

void Checkpoints::recover(const std::vector<KnownPod>& known) {
  pods_.clear();
  for (const KnownPod& pod : known) {
    add(pod.key, pod.uid);
    look_at(pod.key);
  }
  remove_strays();
}

void Checkpoints::flush(const std::string& key) {
  read_events();
  if (touched_.erase(key) > 0 || !unwatched_.empty()) look_at(key);
  if (!touched_.empty()) rest();
}

void Checkpoints::remove(const std::string& key) {
  const auto pod = pods_.extract(key);
  if (pod) (void)std::remove(checkpoint_file(home_, pod.mapped().uid, key).c_str());
}

/// Only the server may write the parent, so nobody can put a link in this directory's place.
Result<> Checkpoints::watch_directory(std::uint32_t uid) {
  const std::string path = directory_of(home_, uid);
  TRY(os::make_directory(home_.checkpoints(), 0711));
  TRY(os::make_directory(path, 0700));
  if (uid != ::geteuid() && ::lchown(path.c_str(), uid, static_cast<gid_t>(-1)) != 0) {
    return fail_errno("cannot hand over " + path);
  }
  if (!events_) events_ = Fd(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  constexpr auto kinds = IN_CREATE | IN_ATTRIB | IN_MODIFY | IN_MOVED_TO | IN_DONT_FOLLOW;
  const int watch = events_ ? ::inotify_add_watch(events_.get(), path.c_str(), kinds) : -1;
  if (watch < 0) return fail_errno("cannot watch " + path);
  watches_[uid] = watch;
  unwatched_.erase(uid);
  return {};
}

void Checkpoints::remove_strays() const {
  const std::vector<std::string> none;
  for (const std::string& owner : os::list_directory(home_.checkpoints()).value_or(none)) {
    const std::string directory = formatted("{}/{}", home_.checkpoints(), owner);
    for (const std::string& name : os::list_directory(directory).value_or(none)) {
      if (!pods_.contains(name)) (void)std::remove(formatted("{}/{}", directory, name).c_str());
    }
  }
}

void Checkpoints::read_events() {
  constexpr int most_reads = 256;  // A pod may make events as fast as they are read.
  std::array<char, 16384> buffer;
  for (int reads = 0; events_ && reads < most_reads; ++reads) {
    std::string_view events = os::read_some(events_.get(), buffer).value_or("");
    if (events.empty()) return;
    while (events.size() >= sizeof(inotify_event)) {
      inotify_event event;
      std::memcpy(&event, events.data(), sizeof event);
      const std::string_view padded = events.substr(sizeof event, event.len);
      events.remove_prefix(sizeof event + padded.size());

      std::string key(padded.substr(0, padded.find('\0')));
      if (pods_.contains(key)) touched_.insert(std::move(key));
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        for (const auto& pod : pods_) touched_.insert(pod.first);
      }
      if ((event.mask & IN_IGNORED) != 0) {
        std::erase_if(watches_,
                      [gone = event.wd](const auto& watch) { return watch.second == gone; });
      }
    }
  }
}

void Checkpoints::look_around() {
  read_events();
  if (!unwatched_.empty()) {
    for (const auto& [key, pod] : pods_) {
      if (unwatched_.contains(pod.uid)) touched_.insert(key);
    }
  }
  for (const std::string& key : std::exchange(touched_, {})) look_at(key);
  rest();
}

/// Then it waits for an event, unless there is already something to look at.
void Checkpoints::rest() {
  if (std::exchange(is_resting_, true)) return;
  if (std::exchange(is_listening_, false)) loop_.forget(events_.get());
  loop_.after(rest_time, [this] {
    is_resting_ = false;
    if (!touched_.empty() || !unwatched_.empty()) return look_around();
    is_listening_ = true;
    loop_.watch(events_.get(), [this] { look_around(); });
  });
}

/// By the time of the last change of status, which unlike the others no program can choose.
void Checkpoints::look_at(const std::string& key) {
  const auto entry = pods_.find(key);
  if (entry == pods_.end()) return;
  Pod& pod = entry->second;
  struct stat status{};
  if (::lstat(checkpoint_file(home_, pod.uid, key).c_str(), &status) != 0) return;
  const TimePoint changed_at(
      Duration(status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1'000'000));
  if (std::exchange(pod.changed_at, changed_at) == changed_at) return;
  report_({.kind = Observation::Kind::checkpointed,
           .key = key,
           .checkpoint_at = std::min(changed_at, now())});
}

}  // namespace drover::engines::local
