#include "runner/kubernetes/output_offer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "base/glob.h"
#include "base/mapping.h"
#include "base/path_rules.h"
#include "base/text.h"
#include "os/file.h"
#include "os/within.h"
#include "runner/kubernetes/container.h"
#include "runner/runs/pruning.h"

namespace drover::runner::kubernetes {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view offer_name = "offer";
constexpr std::string_view dismissal_name = "dismissed";

struct Offer {
  TimePoint command_ended_at;
  bool has_succeeded = false;
};
DROVER_RECORD(Offer, (), command_ended_at, has_succeeded)

Result<Offer> read_offer() {
  return os::read_file(private_path(offer_name), 1024).and_then(from_own_json<Offer>);
}

/// A kept link stands for what it leads to within the directory. It enters no other mount.
class OutputFinder {
 public:
  OutputFinder(std::string top, const Names& patterns) : top_(std::move(top)) {
    patterns_.reserve(patterns.size());
    for (const std::string& pattern : patterns) patterns_.push_back(names_along(pattern));
  }

  contract::OutputList find(bool takes_all) {
    walk(takes_all, false);
    return std::exchange(found_, {});
  }

 private:
  void walk(bool is_kept, bool is_linked) {
    if (path_.size() >= contract::deepest_output) {
      if (is_kept) found_.omission = formatted("{} is too deep", quote(path_[0]));
      return;
    }
    auto names = os::list_directory(here());
    if (!names) {
      if (is_kept) found_.omission = names.error().message;
      return;
    }
    std::ranges::sort(*names);
    for (std::string& name : *names) {
      if (is_full_) return;
      path_.push_back(std::move(name));
      const auto matches = [&](const Names& globs) { return path_matches(globs, path_); };
      if (path_.size() > 1 || path_[0] != runs::log_name) {
        visit(is_kept || std::ranges::any_of(patterns_, matches), is_linked);
      }
      path_.pop_back();
    }
  }

  void visit(bool is_kept, bool is_linked) {
    const std::string path = here();
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || runs::is_mounted(AT_FDCWD, path)) return;
    const bool is_link = S_ISLNK(status.st_mode);
    if (is_link) {
      const Result<std::string> real = os::real_path(path, "");
      if (!is_kept || !real || !lies_within(*real, top_) || ::stat(path.c_str(), &status) != 0) {
        return;
      }
    }
    // Links to folders could go round in circles.
    if (S_ISDIR(status.st_mode) && !(is_link && is_linked)) walk(is_kept, is_link || is_linked);
    if (!S_ISREG(status.st_mode) || !is_kept) return;
    is_full_ = found_.files.size() == contract::most_outputs;
    if (is_full_) {
      found_.omission = formatted("there are more than {} files", contract::most_outputs);
      return;
    }
    found_.files.push_back({join(path_, "/"), status.st_size, TimePoint(status.st_mtim.tv_sec * 1s),
                            (status.st_mode & S_IXUSR) != 0});
  }

  [[nodiscard]] std::string here() const { return formatted("{}/{}", top_, join(path_, "/")); }

  std::string top_;
  std::vector<Names> patterns_;
  Names path_;
  contract::OutputList found_;
  bool is_full_ = false;
};

}  // namespace

Result<> offer_outputs(const protocol::Exit& exit) {
  const Offer offer{exit.command_ended_at.value_or(exit.finished_at),
                    exit.cause == protocol::Cause::Exited && exit.exit_code == 0};
  return os::replace_file(private_path(offer_name), to_json(offer), 0644);
}

bool is_dismissed() {
  return os::exists(private_path(dismissal_name));
}

std::optional<TimePoint> outputs_offered_at() {
  const Result<Offer> offer = read_offer();
  return offer ? std::optional(offer->command_ended_at) : std::nullopt;
}

Result<contract::OutputList> list_outputs() {
  const contract::RolePlan plan = TRY(read_plan());
  const Offer offer = TRY(read_offer());
  OutputFinder finder(plan.run_dir, plan.launch.run.value_or(protocol::RunPlan{}).outputs);
  contract::OutputList list = finder.find(false);
  // As on a disk, a misspelling must not cost all that the work has made.
  if (list.files.empty() && offer.has_succeeded) list = finder.find(true);
  list.directory = (plan.run_dir + '/').substr(contract::work_dir.size() + 1);
  return list;
}

Result<> dismiss() {
  return os::replace_file(private_path(dismissal_name), "", 0644);
}

}  // namespace drover::runner::kubernetes
