#include "formats/archive/destination.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/text.h"

namespace drover::formats {
namespace {

constexpr auto relative_names =
    "make the archive from inside its folder, as in: tar -czf ../a.tgz .";

Result<Fd> open_child(int directory, const std::string& name) {
  Fd child(::openat(directory, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (child) return child;
  const int error = errno;
  if (error != ENOTDIR && error != ELOOP) return fail_errno("cannot open " + quote(name), error);
  return fail(ErrorCode::Invalid, quote(name) + " is a link or a file, not a directory",
              "store each file under its real path; nothing is written through a link");
}

}  // namespace

Result<EntryPath> parse_entry_path(std::string_view name) {
  const bool has_drive_letter = name.size() > 2 && name.substr(1, 2) == ":/";
  if (name.starts_with('/') || has_drive_letter) {
    return fail(ErrorCode::Invalid, "an absolute path would leave the directory", relative_names);
  }
  if (name.size() >= PATH_MAX) {
    return fail(ErrorCode::TooLarge, formatted("the path is longer than {} bytes", PATH_MAX - 1),
                "shorten it");
  }
  EntryPath path;
  for (const std::string_view step : split(name, '/')) {
    if (step == "..") {
      return fail(ErrorCode::Invalid, "a path with .. could leave the directory", relative_names);
    }
    if (!step.empty() && step != ".") path.emplace_back(step);
  }
  return path;
}

Result<Fd> Destination::open_directory(const EntryPath& path) const {
  Fd directory = TRY(open_child(root_, "."));
  for (const std::string& name : path) directory = TRY(open_child(directory.get(), name));
  return directory;
}

Result<int> Destination::parent_of(const EntryPath& path) {
  if (path.size() <= 1) return root_;
  EntryPath wanted(path.begin(), path.end() - 1);
  if (wanted == parent_path_) return parent_.get();
  Fd directory;
  for (const std::string& name : wanted) {
    const int above = directory ? directory.get() : root_;
    if (::mkdirat(above, name.c_str(), 0755) == 0) {
      ++directories_made_;
    } else if (const int error = errno; error != EEXIST) {
      return fail_errno("cannot create " + quote(name), error);
    }
    directory = TRY(open_child(above, name));
  }
  parent_ = std::move(directory);
  parent_path_ = std::move(wanted);
  return parent_.get();
}

// Each ".." must start from a real directory below the root, and directories are never replaced.
// Every other step goes down, or through a link that passed this check. So no chain leads out.
Result<> Destination::check_link(const EntryPath& path, std::string_view target) const {
  const auto refusal = [&](std::string_view fault) {
    return fail(ErrorCode::Invalid, formatted("its link to {} {}", quote(target), fault),
                "leave the link out, or store the file itself (tar -h does)");
  };
  if (target.starts_with('/')) return refusal("leads out of the directory");
  EntryPath reached(path.begin(), path.end() - 1);
  std::size_t known_directories = reached.size();
  for (const std::string_view step : split(target, '/')) {
    if (step.empty() || step == ".") continue;
    if (step != "..") {
      reached.emplace_back(step);
      continue;
    }
    if (reached.empty()) return refusal("leads out of the directory");
    if (reached.size() > known_directories && !open_directory(reached)) {
      return refusal("could lead out of the directory by way of another link");
    }
    reached.pop_back();
    known_directories = reached.size();
  }
  return {};
}

}  // namespace drover::formats
