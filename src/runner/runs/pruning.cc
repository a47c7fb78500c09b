#include "runner/runs/pruning.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/glob.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::runner::runs {
namespace {

using Names = std::vector<std::string>;

/// Each level holds a descriptor.
constexpr std::size_t deepest = 200;

constexpr std::string_view log_name = "process_output.log";

class Pruner {
 public:
  explicit Pruner(const std::vector<std::string>& outputs) {
    patterns_.reserve(outputs.size());
    for (const std::string& text : outputs) patterns_.push_back({text, names_along(text)});
  }

  /// With `removes` off, it only finds which patterns match.
  void walk(int directory, bool removes) {
    struct stat folder{};
    ::fstat(directory, &folder);
    for (std::string& name : os::list_directory(directory).value_or(Names())) {
      path_.push_back(std::move(name));
      const bool is_kept = matches() || (path_.size() == 1 && path_[0] == log_name);
      visit(directory, folder.st_dev, removes && !is_kept);
      path_.pop_back();
    }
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

  void visit(int directory, dev_t device, bool removes) {
    const std::string name = path_.back();
    struct stat status{};
    if (::fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (!S_ISDIR(status.st_mode)) {
      if (removes && ::unlinkat(directory, name.c_str(), 0) != 0) note_trouble();
      return;
    }
    if (status.st_dev != device || is_mounted(directory, name) || path_.size() >= deepest) return;
    if (removes && (status.st_mode & S_IRWXU) != S_IRWXU) {
      ::fchmodat(directory, name.c_str(), status.st_mode | S_IRWXU, AT_SYMLINK_NOFOLLOW);
    }
    const auto inner = os::open_file_at(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (inner) walk(inner->get(), removes);
    if (removes) ::unlinkat(directory, name.c_str(), AT_REMOVEDIR);  // Unless it holds a match.
  }

  /// A bind mount may be of the same device.
  static bool is_mounted(int directory, const std::string& name) {
    struct statx status{};
    return ::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
           (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  }

  void note_trouble() {
    const int reason = errno;
    if (reason == ENOENT || !trouble_.empty()) return;
    trouble_ = fail_errno("cannot remove " + quote(join(path_, "/")), reason).value().message;
  }

  std::vector<Pattern> patterns_;
  Names path_;
  std::string trouble_;
};

}  // namespace

void prune(const protocol::Launch& launch, std::vector<std::string>& warnings) {
  const auto top = os::open_file(launch.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!top) return warnings.push_back("outputs: " + top.error().message);
  const std::vector<std::string>& outputs = launch.run->outputs;
  Pruner pruner(outputs);
  pruner.walk(top->get(), false);
  Names unmatched = pruner.unmatched();
  // A misspelling must not cost all that the work has made.
  const bool keeps_all = unmatched.size() == outputs.size();
  if (!keeps_all) pruner.walk(top->get(), true);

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
