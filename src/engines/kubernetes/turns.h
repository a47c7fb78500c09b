#pragma once

#include <algorithm>
#include <deque>
#include <set>
#include <string>

namespace drover::engines::kubernetes {

/// Kubernetes places pods one by one, so two gangs could each get half of what they need. Those of
/// a shared pool are therefore let go in order, and none while another has only a part of its room.
class Turns {
 public:
  /// Joins the line, unless it is in it.
  bool may_go(const std::string& key) {
    if (std::ranges::count(line_, key) == 0) line_.push_back(key);
    return line_.front() == key && being_placed_.empty();
  }

  /// Leaves the line.
  void note(const std::string& key, bool is_being_placed) {
    std::erase(line_, key);
    if (is_being_placed) {
      being_placed_.insert(key);
    } else {
      being_placed_.erase(key);
    }
  }

 private:
  std::deque<std::string> line_;
  std::set<std::string> being_placed_;
};

}  // namespace drover::engines::kubernetes
