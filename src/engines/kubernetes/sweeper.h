#pragma once

#include "engines/kubernetes/desk.h"

namespace drover::engines::kubernetes {

/// Removes what is left in a cluster: ended attempts, this server's strays, and unused runners.
/// An attempt's notes stay until then, so that a later server goes on with it.
class Sweeper {
 public:
  explicit Sweeper(Desk& desk) : desk_(desk) {}

  /// The key is empty for a stray, which has no notes.
  void discard(const std::string& name, const std::string& name_space, const std::string& key);

  /// Something of this server's has come or gone there.
  void note_use(const std::string& name_space);

  /// For a pod that belongs to no attempt.
  void take_visitor(const SeenPod& pod, bool is_removed);

  /// `in_use` are the namespaces that have attempts.
  void work(const std::set<std::string>& in_use);

  [[nodiscard]] bool is_idle() const { return leftovers_.empty() && tidy_at_.empty(); }

 private:
  struct Leftover {
    std::string name_space;
    std::string key;
    Clock::time_point due;  ///< The end of time while it is being removed.
    bool is_removed = false;
    int failures = 0;
  };

  void remove(const std::string& name, Leftover& leftover);
  void tidy(const std::string& name_space);
  void forget_removed(const std::string& name_space);

  Desk& desk_;
  std::map<std::string, Leftover> leftovers_;         ///< By the attempt's name.
  std::map<std::string, Clock::time_point> tidy_at_;  ///< By namespace.
};

}  // namespace drover::engines::kubernetes
