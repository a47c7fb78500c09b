// A link is its own record. Its time of modification is that of its file when it was made, and its
// time of access is 0 until it is followed.

#include "runner/runs/borrowing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/glob.h"
#include "base/path_rules.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::runner::runs {
namespace {

using Names = std::vector<std::string>;

// Beyond these a folder is one link, so that a data set or a virtualenv costs a run little.
constexpr std::size_t most_in_folder = 32;
constexpr std::size_t most_in_folders = 256;
constexpr off_t largest_folder = 16 << 10;

constexpr off_t largest_copied_output = 1 << 20;
constexpr off_t largest_copied_target = 16 << 20;

bool is_same_time(const timespec& stamp, const timespec& time) {
  // The run's file system may keep only seconds.
  return stamp.tv_sec == time.tv_sec && (stamp.tv_nsec == time.tv_nsec || stamp.tv_nsec == 0);
}

bool leads_to(const std::string& link, const std::string& target) {
  std::string found(target.size() + 1, 0);
  return ::readlink(link.c_str(), found.data(), found.size()) == std::ssize(target) &&
         found.starts_with(target);
}

/// A write through a link keeps the file, whereas git, a linker and many editors make a new one.
bool was_born_after(const std::string& path, const timespec& time) {
  struct statx file{};
  return ::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &file) == 0 &&
         (file.stx_mask & STATX_BTIME) != 0 &&
         std::pair<std::int64_t, std::int64_t>(file.stx_btime.tv_sec, file.stx_btime.tv_nsec) >
             std::pair<std::int64_t, std::int64_t>(time.tv_sec, time.tv_nsec);
}

bool is_code(std::string_view name, const struct stat& file) {
  const auto dot = name.rfind('.');
  return (file.st_mode & S_IXUSR) != 0 ||
         (dot != name.npos && is_among(name.substr(dot), ".py .sh .R .r .jl .m .pl .rb .js .awk"));
}

/// The two trees, and which of the shared files the run may write. Paths are relative to both.
class Trees {
 public:
  explicit Trees(const protocol::Launch& launch) : launch_(launch), plan_(*launch.run) {
    outputs_.reserve(plan_.outputs.size());
    for (const std::string& pattern : plan_.outputs) outputs_.push_back(names_along(pattern));
    written_.reserve(plan_.written.size());
    for (const std::string& path : plan_.written) written_.push_back(names_along(path));
  }

  [[nodiscard]] std::string shared(const Names& path) const {
    return under(plan_.shared_dir, path);
  }
  [[nodiscard]] std::string own(const Names& path) const { return under(launch_.work_dir, path); }

  /// Whether the shared files are Drover's copies of the inputs, rather than the user's.
  [[nodiscard]] bool has_inputs() const { return plan_.shared_dir == plan_.own_dir; }

  /// Whether a link is on the way to it, which could lead to a file of the user's own.
  [[nodiscard]] bool is_behind_link(Names path) const {
    for (struct stat entry{}; !path.empty(); path.pop_back()) {
      if (::lstat(shared(path).c_str(), &entry) != 0 || S_ISLNK(entry.st_mode)) return true;
    }
    return false;
  }

  [[nodiscard]] bool holds_runs(const Names& path) const {
    return lies_within(plan_.own_dir, shared(path));
  }

  [[nodiscard]] bool is_left_out(const Names& path) const {
    if (path.back() == "__pycache__") return true;
    if (path.size() > 1 || !has_inputs()) return false;
    const bool has_sources = launch_.setup && !launch_.setup->sources.empty();
    return is_among(path[0], ".runs .meetings .home") || (has_sources && path[0] == "data-sources");
  }

  [[nodiscard]] bool is_written(const Names& path) const {
    return std::ranges::count(written_, path) > 0;
  }

  [[nodiscard]] bool is_copied(const Names& path, const struct stat& file) const {
    if (!S_ISREG(file.st_mode)) return false;
    if (is_written(path)) return file.st_size <= largest_copied_target;
    return file.st_size <= largest_copied_output && is_output(path);
  }

  /// Whether the run is known to put something in this folder.
  [[nodiscard]] bool is_written_in(const Names& path) const {
    const auto leads_there = [&](const Names& globs) {
      const std::size_t shared_depth = std::min(globs.size(), path.size());
      const auto start = std::span(globs).first(shared_depth);
      return std::ranges::count(start, any_depth) == 0 && start.front() != "*" &&
             path_matches(start, std::span(path).first(shared_depth));
    };
    const auto does = [&](const Names& globs) { return !globs.empty() && leads_there(globs); };
    return std::ranges::any_of(outputs_, does) || std::ranges::any_of(written_, does);
  }

 private:
  static std::string under(const std::string& top, const Names& path) {
    return path.empty() ? top : formatted("{}/{}", top == "/" ? "" : top, join(path, "/"));
  }

  [[nodiscard]] bool is_output(const Names& path) const {
    for (std::size_t depth = 1; depth <= path.size(); ++depth) {
      for (const Names& globs : outputs_) {
        if (path_matches(globs, std::span(path).first(depth))) return true;
      }
    }
    return false;
  }

  const protocol::Launch& launch_;
  const protocol::RunPlan& plan_;
  std::vector<Names> outputs_;
  std::vector<Names> written_;
};

class Borrower {
 public:
  explicit Borrower(const protocol::Launch& launch) : trees_(launch) {}

  Result<> fill(Names names) {
    std::ranges::sort(names);
    for (std::string& name : names) {
      path_.push_back(std::move(name));
      if (!trees_.is_left_out(path_)) TRY(add());
      path_.pop_back();
    }
    return {};
  }

 private:
  Result<> add() {
    const std::string source = trees_.shared(path_);
    const std::string place = trees_.own(path_);
    struct stat file{};
    if (::stat(source.c_str(), &file) != 0) return {};  // It has gone, or leads nowhere.
    struct stat there{};
    bool is_taken = ::lstat(place.c_str(), &there) == 0;
    // An earlier attempt's link has that attempt's times.
    if (is_taken && leads_to(place, source)) is_taken = ::unlink(place.c_str()) != 0;
    if (is_taken && !(S_ISDIR(there.st_mode) && S_ISDIR(file.st_mode))) return {};

    if (S_ISDIR(file.st_mode)) {
      if (auto names = names_to_mirror(source, file, is_taken)) {
        if (!is_taken && ::mkdir(place.c_str(), 0777) != 0) {
          return fail_errno("cannot create " + printable(place));
        }
        return fill(std::move(*names));
      }
      if (is_taken) return {};
    } else if (trees_.is_copied(path_, file) && ::access(source.c_str(), R_OK) == 0) {
      return copy(source, file, place);
    } else if (S_ISREG(file.st_mode) && trees_.is_written(path_)) {
      return {};
    }
    return link(source, file, place);
  }

  std::optional<Names> names_to_mirror(const std::string& source, const struct stat& folder,
                                       bool is_there) {
    struct stat entry{};
    const bool is_link = ::lstat(source.c_str(), &entry) == 0 && S_ISLNK(entry.st_mode);
    // Links may lead in a circle, and so would the folder that holds the runs.
    const bool is_needed = is_there || (trees_.is_written_in(path_) && !trees_.holds_runs(path_) &&
                                        (!is_link || path_.size() == 1));
    if (!is_needed && (is_link || folder.st_size > largest_folder ||
                       path_.back().starts_with('.') || trees_.holds_runs(path_))) {
      return std::nullopt;
    }
    Result<Names> names = os::list_directory(source);
    if (!names) return std::nullopt;
    if (!is_needed && names->size() > std::min(most_in_folder, room_)) return std::nullopt;
    room_ -= std::min(room_, names->size());
    return std::move(*names);
  }

  static Result<> copy(const std::string& source, const struct stat& file,
                       const std::string& place) {
    const std::string content = TRY(os::read_file(source));
    const Fd made =
        TRY(os::open_file(place, O_WRONLY | O_CREAT | O_EXCL, (file.st_mode & 0777U) | S_IWUSR));
    TRY(os::write_all(made.get(), content));
    ::futimens(made.get(), std::array{file.st_atim, file.st_mtim}.data());
    return {};
  }

  [[nodiscard]] Result<> link(const std::string& source, const struct stat& file,
                              const std::string& place) const {
    if (::symlink(source.c_str(), place.c_str()) != 0) {
      return fail_errno("cannot make the link " + printable(place));
    }
    ::utimensat(AT_FDCWD, place.c_str(), std::array{timespec{}, file.st_mtim}.data(),
                AT_SYMLINK_NOFOLLOW);
    if (trees_.has_inputs() && S_ISREG(file.st_mode) && (file.st_mode & 0222U) != 0 &&
        !trees_.is_behind_link(path_)) {
      ::fchmodat(AT_FDCWD, source.c_str(), file.st_mode & 0555U, AT_SYMLINK_NOFOLLOW);
    }
    return {};
  }

  Trees trees_;
  Names path_;
  std::size_t room_ = most_in_folders;
};

class Reviewer {
 public:
  Reviewer(const protocol::Launch& launch, Findings& findings)
      : trees_(launch), findings_(findings), is_read_only_(launch.has_containers()) {}

  void look_in_folder() {
    for (std::string& name : os::list_directory(trees_.own(path_)).value_or(Names())) {
      path_.push_back(std::move(name));
      look();
      path_.pop_back();
    }
  }

  Loans loans;

 private:
  void look() {
    const std::string source = trees_.shared(path_);
    const std::string place = trees_.own(path_);
    struct stat there{};
    struct stat file{};
    if (::lstat(place.c_str(), &there) != 0) return;
    const bool is_shared = ::stat(source.c_str(), &file) == 0;
    if (S_ISLNK(there.st_mode)) {
      if (!leads_to(place, source)) return;
      loans.files.push_back(place);
      if (is_shared && !is_same_time(there.st_mtim, file.st_mtim)) judge(there, file);
    } else if (is_shared && S_ISDIR(there.st_mode) && S_ISDIR(file.st_mode)) {
      look_in_folder();
      loans.folders.push_back(place);
    } else if (is_shared && trees_.is_copied(path_, file) && there.st_size == file.st_size &&
               is_same_time(there.st_mtim, file.st_mtim)) {
      loans.files.push_back(place);
    }
  }

  /// Nothing tells who changed a file, but its owner's edit must not cost a run that succeeded.
  [[nodiscard]] bool may_have_written(const struct stat& link, const struct stat& file) const {
    const std::string source = trees_.shared(path_);
    return S_ISREG(file.st_mode) && !is_read_only_ && !is_code(path_.back(), file) &&
           ::access(source.c_str(), W_OK) == 0 && !was_born_after(source, link.st_ctim);
  }

  /// Of a link whose file has changed.
  void judge(const struct stat& link, const struct stat& file) {
    if (!S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)) return;
    const bool was_followed = link.st_atim.tv_sec != 0;
    // Reading it just now has set that time, if this file system keeps it at all.
    struct stat since{};
    ::lstat(trees_.own(path_).c_str(), &since);
    if (!was_followed && since.st_atim.tv_sec != 0) return;

    const std::string name = quote(join(path_, "/"));
    if (was_followed && may_have_written(link, file)) {
      if (!findings_.fault.empty()) return;
      findings_.fault = formatted(
          "{}, which all runs share, changed while this run used it. If the command writes it, "
          "move it out of the inputs or the directory that you submit from. To edit files while "
          "a sweep runs, submit them as inputs",
          name);
    } else if (!std::exchange(has_warned_, true)) {
      findings_.warnings.push_back(formatted(
          "{}, which all runs share, changed during this run. If the command writes there, runs "
          "overwrite each other's files",
          name));
    }
  }

  Trees trees_;
  Findings& findings_;
  bool is_read_only_;  ///< The shared files were, to the run.
  Names path_;
  bool has_warned_ = false;
};

}  // namespace

Result<> borrow(const protocol::Launch& launch) {
  Result<Names> names = os::list_directory(launch.run->shared_dir);
  if (names) return Borrower(launch).fill(std::move(*names));
  if (names.error().code == ErrorCode::NotFound && !launch.work_dir_advice.empty()) {
    names.error().message += "; " + launch.work_dir_advice;
  }
  return fail(names.error());
}

Loans review_loans(const protocol::Launch& launch, Findings& findings) {
  // The run may have put a link in its directory's place.
  if (!os::open_file(launch.work_dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)) return {};
  Reviewer reviewer(launch, findings);
  reviewer.look_in_folder();
  return std::move(reviewer.loans);
}

void give_back(const Loans& loans) {
  for (const std::string& path : loans.files) ::unlink(path.c_str());
  for (const std::string& path : loans.folders) ::rmdir(path.c_str());
}

}  // namespace drover::runner::runs
