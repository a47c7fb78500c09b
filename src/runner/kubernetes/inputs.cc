// Takes in a workload's inputs. No command starts before the mark that follows them, so a copy that
// was cut short is simply written over.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/mapping.h"
#include "base/text.h"
#include "os/byte_locks.h"
#include "os/file.h"
#include "protocol/kubernetes_access.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/server_link.h"

namespace drover::runner::kubernetes {
namespace {

using contract::InputEntry;

constexpr mode_t permissions = 0777;

class Unpacker {
 public:
  explicit Unpacker(Fd root) : root_(std::move(root)) {}

  Result<> run() {
    Result<> outcome;
    // After a failure the rest is still read, since the server listens only when it has sent all.
    while (const auto next = requests_.next()) {
      if (next->channel == contract::frame::done) return outcome.and_then([&] { return finish(); });
      if (!outcome || next->channel != contract::frame::entry) continue;
      outcome = from_own_json<InputEntry>(next->payload).and_then([&](InputEntry entry) {
        return make(std::move(entry));
      });
    }
    return fail(ErrorCode::Unavailable, "the inputs did not arrive whole");
  }

 private:
  Result<> make(InputEntry entry) {
    const char* path = entry.path.c_str();
    if (entry.path.empty() || entry.path.starts_with('/') ||
        std::ranges::count(split(entry.path, '/'), "..") > 0) {
      return fail(ErrorCode::Invalid, quote(entry.path) + " is no name for an input");
    }
    const std::string doing = "cannot write the input " + quote(entry.path);
    ::unlinkat(root_.get(), path, 0);
    if (S_ISDIR(entry.mode)) {
      if (::mkdirat(root_.get(), path, S_IRWXU) != 0 && errno != EEXIST) return fail_errno(doing);
      ::fchmodat(root_.get(), path, S_IRWXU, 0);
      directories_.push_back(std::move(entry));
      return {};
    }
    if (S_ISLNK(entry.mode)) {
      if (::symlinkat(entry.target.c_str(), root_.get(), path) != 0) return fail_errno(doing);
    } else {
      const Fd file(::openat(root_.get(), path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
      if (!file) return fail_errno(doing);
      TRY(requests_.copy_content(file.get(), entry.path));
    }
    describe(entry);
    return {};
  }

  /// Some file systems keep neither modes nor times.
  void describe(const InputEntry& entry) const {
    const char* path = entry.path.c_str();
    if (!S_ISLNK(entry.mode)) ::fchmodat(root_.get(), path, entry.mode & permissions, 0);
    const std::int64_t milliseconds = entry.modified_at.time_since_epoch().count();
    const timespec time{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    ::utimensat(root_.get(), path, std::array{time, time}.data(), AT_SYMLINK_NOFOLLOW);
  }

  Result<> finish() {
    // Last, and the innermost first: one may be read-only.
    std::ranges::reverse(directories_);
    for (const InputEntry& directory : directories_) describe(directory);
    if (::syncfs(root_.get()) != 0) return fail_errno("cannot write the inputs");
    return os::replace_file(inputs_mark(), "", 0644);
  }

  Fd root_;
  Requests requests_;
  std::vector<InputEntry> directories_;
};

Result<std::string> take_inputs() {
  if (os::exists(inputs_mark())) return "";
  TRY(make_work_dir());
  // Pods that share a volume take turns, and the second finds the mark.
  const Fd lock = TRY(os::open_file(inputs_mark() + ".lock", O_RDWR | O_CREAT, 0666));
  ::fchmod(lock.get(), 0666);
  (void)os::lock_byte(lock.get(), 0);
  // A listing, since NFS remembers for a while that the name was missing.
  for (const std::string& name : TRY(os::list_directory(std::string(contract::own_dir)))) {
    if (formatted("{}/{}", contract::own_dir, name) == inputs_mark()) return "";
  }
  Fd root = TRY(os::open_file(std::string(contract::work_dir), O_RDONLY | O_DIRECTORY));
  TRY(answer(std::string(contract::wanted)));
  TRY(Unpacker(std::move(root)).run());
  return "";
}

}  // namespace

Result<> receive_inputs() {
  return answer(take_inputs());
}

}  // namespace drover::runner::kubernetes
