#include "runner/runs/pruning.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>

#include "base/glob.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::runner::runs {
namespace {

using Names = std::vector<std::string>;

/// Each level holds a descriptor.
constexpr std::size_t deepest = 200;

/// As many as the kernel follows.
constexpr int most_links_in_a_row = 40;

class Pruner {
 public:
  Pruner(std::string top, const std::vector<std::string>& outputs) : top_(std::move(top)) {
    patterns_.reserve(outputs.size());
    for (const std::string& text : outputs) patterns_.push_back({text, names_along(text)});
  }

  /// Finds which patterns match, and where kept links lead. A folder there may hold further links.
  void survey(int directory) {
    for (int round = 0; round < most_links_in_a_row; ++round) {
      const std::size_t known = needed_.size();
      walk(directory, false);
      if (needed_.size() == known) break;
    }
  }

  void remove_the_rest(int directory) {
    removes_ = true;
    walk(directory, false);
  }

  [[nodiscard]] Names unmatched() const {
    Names texts;
    for (const Pattern& pattern : patterns_) {
      if (!pattern.has_matched) texts.push_back(quote(pattern.text));
    }
    return texts;
  }

  /// Why the first file that should have gone has not.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Pattern {
    std::string text;
    Names globs;
    bool has_matched = false;
  };

  bool matches() {
    bool does_any = false;
    for (Pattern& pattern : patterns_) {
      if (path_matches(pattern.globs, path_)) does_any = pattern.has_matched = true;
    }
    return does_any;
  }

  void walk(int directory, bool is_kept) {
    struct stat folder{};
    ::fstat(directory, &folder);
    for (std::string& name : os::list_directory(directory).value_or(Names())) {
      path_.push_back(std::move(name));
      const bool is_log = path_.size() == 1 && path_[0] == log_name;
      visit(directory, folder.st_dev, matches() || is_kept || is_log || needed_.contains(path_));
      path_.pop_back();
    }
  }

  void visit(int directory, dev_t device, bool is_kept) {
    const std::string name = path_.back();
    const bool removes = removes_ && !is_kept && !passed_.contains(path_);
    struct stat status{};
    if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (!S_ISDIR(status.st_mode)) {
      if (S_ISLNK(status.st_mode) && is_kept && !removes_) keep_way_of(path_);
      if (removes && ::unlinkat(directory, name.c_str(), 0) != 0) note_trouble();
      return;
    }
    if (status.st_dev != device || is_mounted(directory, name) || path_.size() >= deepest) return;
    if (removes && (status.st_mode & S_IRWXU) != S_IRWXU) {
      ::fchmodat(directory, name.c_str(), status.st_mode | S_IRWXU, AT_SYMLINK_NOFOLLOW);
    }
    const auto inner = os::open_file_at(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (inner) walk(inner->get(), is_kept);
    if (removes) ::unlinkat(directory, name.c_str(), AT_REMOVEDIR);  // Unless it holds a match.
  }

  /// Notes the links on the way from a link, and its end, as far as they lie in the directory.
  void keep_way_of(const Names& link) {
    Names reached(link.begin(), link.end() - 1);
    Names ahead{link.back()};  // The next one last.
    for (int links = 0; !ahead.empty() && links < most_links_in_a_row;) {
      const std::string name = std::move(ahead.back());
      ahead.pop_back();
      if (name == "..") {
        if (reached.empty()) return;
        reached.pop_back();
        continue;
      }
      reached.push_back(name);
      std::error_code is_no_link;
      std::string target =
          std::filesystem::read_symlink(formatted("{}/{}", top_, join(reached, "/")), is_no_link);
      if (is_no_link) continue;
      ++links;
      passed_.insert(reached);
      reached.pop_back();
      if (target.starts_with('/')) {
        if (!target.starts_with(top_ + '/')) return;
        target.erase(0, top_.size());
        reached.clear();
      }
      const Names names = names_along(target);
      ahead.insert(ahead.end(), names.rbegin(), names.rend());
    }
    if (ahead.empty()) needed_.insert(std::move(reached));
  }

  void note_trouble() {
    const int reason = errno;
    if (reason == ENOENT || !trouble_.empty()) return;
    trouble_ = fail_errno("cannot remove " + quote(join(path_, "/")), reason).value().message;
  }

  std::string top_;
  std::vector<Pattern> patterns_;
  std::set<Names> needed_;  ///< Where kept links lead,
  std::set<Names> passed_;  ///< and the links on the way.
  bool removes_ = false;
  Names path_;
  std::string trouble_;
};

}  // namespace

bool is_mounted(int directory, const std::string& name) {
  struct statx status{};
  return ::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void prune(const protocol::Launch& launch, std::vector<std::string>& warnings) {
  const auto top = os::open_file(launch.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!top) return warnings.push_back("outputs: " + top.error().message);
  const std::vector<std::string>& outputs = launch.run->outputs;
  Pruner pruner(launch.work_dir, outputs);
  pruner.survey(top->get());
  Names unmatched = pruner.unmatched();
  // A misspelling must not cost all that the work has made.
  const bool keeps_all = unmatched.size() == outputs.size();
  if (!keeps_all) pruner.remove_the_rest(top->get());

  constexpr std::size_t most_named = 3;
  if (const std::size_t count = unmatched.size(); count > most_named) {
    unmatched.resize(most_named);
    unmatched.push_back(formatted("{} more", count - most_named));
  }
  if (!unmatched.empty()) {
    warnings.push_back(formatted("outputs: nothing matches {}{}", join(unmatched, " or "),
                                 keeps_all ? ", so all files are kept" : ""));
  }
  if (!pruner.trouble().empty()) warnings.push_back("outputs: " + pruner.trouble());
}

}  // namespace drover::runner::runs
