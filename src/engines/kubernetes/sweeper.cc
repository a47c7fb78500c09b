#include "engines/kubernetes/sweeper.h"

#include <algorithm>

#include "base/log.h"
#include "engines/kubernetes/errands.h"

namespace drover::engines::kubernetes {
namespace {

/// So that one workload after another does not have the runner sent each time.
constexpr Duration runner_stay = 3s;

constexpr Duration longest_pause = 1min;

}  // namespace

void Sweeper::discard(const std::string& name, const std::string& name_space,
                      const std::string& key) {
  const auto [entry, is_new] = leftovers_.try_emplace(name, Leftover{name_space, key});
  if (!key.empty()) entry->second.key = key;
  if (is_new && desk_.in_touch_since) remove(name, entry->second);
}

void Sweeper::note_use(const std::string& name_space) {
  tidy_at_[name_space] = Clock::now() + runner_stay;
}

void Sweeper::take_visitor(const SeenPod& pod, bool is_removed) {
  if (is_removed) return note_use(pod.name_space);
  if (!pod.is_over() || pod.deleted_at) return;
  Value options;
  make_at(options, "preconditions").set("uid", Value::of(pod.uid));
  desk_.workers.run([client = desk_.client(), options,
                     path = kube::path_of("v1", "pods", pod.name_space, pod.name)] {
    (void)client->remove(path, options);
  });
}

void Sweeper::work(const std::set<std::string>& in_use) {
  for (auto& [name, leftover] : leftovers_) {
    if (!leftover.is_removed && leftover.due <= Clock::now()) remove(name, leftover);
  }
  std::set<std::string> with_pods;
  for (const auto& [name, objects] : desk_.mirror.all()) with_pods.insert(objects.any.name_space);
  std::erase_if(tidy_at_, [&](const auto& entry) {
    const auto& [name_space, due] = entry;
    if (due > Clock::now()) return false;
    if (in_use.contains(name_space)) {
      forget_removed(name_space);  // The last of its attempts will see to the runners.
    } else if (with_pods.contains(name_space)) {
      return false;
    } else {
      tidy(name_space);
    }
    return true;
  });
  for (const std::string& name_space : in_use) forget_removed(name_space);
}

void Sweeper::remove(const std::string& name, Leftover& leftover) {
  leftover.due = Clock::time_point::max();
  desk_.workers.run(
      [this, name, name_space = leftover.name_space, client = desk_.client(), post = desk_.post] {
        post([this, name, removed = remove_anchor(*client, name_space, name)] {
          Leftover& done = leftovers_.at(name);
          done.is_removed = removed.has_value();
          if (removed) return note_use(done.name_space);
          done.due = Clock::now() + std::min<Duration>(++done.failures * 1s, longest_pause);
          if (done.failures == 1) {
            log_warning(formatted("cannot remove {} yet: {}", name, removed.error().message));
          }
        });
      });
}

void Sweeper::tidy(const std::string& name_space) {
  desk_.workers.run([this, name_space, access = desk_.access, post = desk_.post] {
    const std::unique_lock lock(access->runners, std::try_to_lock);
    const Result<> removed = lock ? remove_unused_runners(access->cluster, name_space)
                                  : fail(ErrorCode::Unavailable, "something is being made");
    post([this, name_space, removed] {
      if (!removed && removed.error().code == ErrorCode::Unavailable) return note_use(name_space);
      forget_removed(name_space);
    });
  });
}

/// One whose objects are still to be seen stays, or it would be taken for a stray.
void Sweeper::forget_removed(const std::string& name_space) {
  std::erase_if(leftovers_, [&](const auto& entry) {
    const auto& [name, leftover] = entry;
    const bool is_done = leftover.is_removed && leftover.name_space == name_space &&
                         !desk_.mirror.all().contains(name);
    if (is_done && !leftover.key.empty()) desk_.notebook.erase(leftover.key);
    return is_done;
  });
}

}  // namespace drover::engines::kubernetes
