#include "cli/directory_survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "cli/upload.h"
#include "model/limits.h"

namespace drover::cli {
namespace {

constexpr std::int64_t entries_to_explain_a_refusal = 20'000;

class Surveyor {
 public:
  Surveyor(std::string root, Bytes limit) : root_(std::move(root)), limit_(limit) {}

  Result<DirectorySurvey> run(const IgnoreRules& rules) {
    TRY(visit_all("", rules));
    for (const std::string& link : links_) judge_link(link);
    return std::move(survey_);
  }

 private:
  [[nodiscard]] std::string whole(const std::string& path) const { return root_ + '/' + path; }

  void leave_out(const std::string& path, std::string_view why) {
    survey_.left_out.push_back(formatted("{} is not uploaded: {}", quote(path), why));
  }

  Result<> visit_all(const std::string& prefix, const IgnoreRules& rules) {
    for (const std::string& name : TRY(names_in(whole(prefix)))) {
      survey_.was_cut_short =
          std::ssize(survey_.paths) >=
          (survey_.size > limit_ ? entries_to_explain_a_refusal : limits::archive_entries);
      if (survey_.was_cut_short) break;
      if (name != ".git") TRY(visit(prefix + name, rules));
    }
    return {};
  }

  Result<> visit(const std::string& path, const IgnoreRules& rules) {
    const std::string absolute = whole(path);
    struct stat status{};
    const int error = ::lstat(absolute.c_str(), &status) == 0 ? 0 : errno;
    const bool is_directory = S_ISDIR(status.st_mode);
    if (rules.ignores(absolute, is_directory)) {
      ++survey_.ignored;
    } else if (error != 0) {
      leave_out(path, fail_errno("it cannot be read", error).value().message);
    } else if (S_ISLNK(status.st_mode)) {
      links_.push_back(path);
    } else if (!is_directory && !S_ISREG(status.st_mode)) {
      leave_out(path, "it is a socket, a pipe or a device");
    } else if (::access(absolute.c_str(), is_directory ? R_OK | X_OK : R_OK) != 0) {
      leave_out(path, "you may not read it");
    } else if (is_directory) {
      survey_.paths.push_back(path);
      directories_.insert(path);
      return visit_all(path + '/', TRY(rules.inside(absolute)));
    } else {
      add_file(path, {status.st_size});
    }
    return {};
  }

  void add_file(const std::string& path, Bytes size) {
    survey_.paths.push_back(path);
    ++survey_.files;
    survey_.size += size;
    const std::size_t slash = path.find('/');
    survey_.size_by_entry[slash == std::string::npos ? path : path.substr(0, slash + 1)] += size;
  }

  /// The server's rule, by which one such link would have the whole upload refused.
  [[nodiscard]] bool stays_inside(const std::filesystem::path& link,
                                  const std::filesystem::path& target) const {
    if (target.is_absolute()) return false;
    std::filesystem::path reached = link.parent_path();
    for (const std::filesystem::path& step : target) {
      if (step == ".." && !directories_.contains(reached.string())) return false;
      if (step == "..") reached = reached.parent_path();
      if (step != ".." && step != "." && !step.empty()) reached /= step;
    }
    return true;
  }

  void judge_link(const std::string& path) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(whole(path), error);
    if (error) return leave_out(path, error.message());
    if (stays_inside(path, target)) return add_file(path, {});
    leave_out(path, formatted("its link to {} leads out of the upload", quote(target.string())));
  }

  const std::string root_;
  const Bytes limit_;
  DirectorySurvey survey_;
  std::set<std::string> directories_;
  std::vector<std::string> links_;
};

}  // namespace

Result<DirectorySurvey> survey_directory(const std::string& directory, const IgnoreRules& rules,
                                         Bytes limit) {
  return Surveyor(directory, limit).run(rules);
}

}  // namespace drover::cli
