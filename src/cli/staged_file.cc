#include "cli/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "base/fd.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/console.h"

namespace drover::cli {
namespace {

// A signal handler can reach nothing else.
std::atomic<const char*> staged_path = nullptr;

void remove_and_end(int signal) {
  if (const char* path = staged_path) ::unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// A name beside `path`, whose file is removed when this goes or a signal ends the program.
class Stage {
 public:
  explicit Stage(const std::string& path)
      : path_(formatted("{}.drover-{}", path.substr(0, path.rfind('/') + 1),
                        to_hex(random_bytes(6)))) {
    staged_path = path_.c_str();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (std::signal(signal, remove_and_end) == SIG_IGN) std::signal(signal, SIG_IGN);
    }
  }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() {
    ::unlink(path_.c_str());
    staged_path = nullptr;
  }

  [[nodiscard]] const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};

}  // namespace

Result<> write_whole_file(const std::string& path, bool executable,
                          const std::function<Result<>(const WriteBytes&)>& produce) {
  const std::string doing = "cannot write " + path;
  const Stage stage(path);
  Fd file(::open(stage.path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? 0777 : 0666));
  if (!file) return fail_errno(doing);
  // A private file stays private when it is replaced.
  if (struct stat old{}; ::lstat(path.c_str(), &old) == 0 && S_ISREG(old.st_mode)) {
    ::fchmod(file.get(), (old.st_mode & 0777U) | (executable ? S_IXUSR : 0U));
  }
  TRY(produce([&](std::string_view bytes) { return write_all(file.get(), bytes, path); }));
  if (::close(file.release()) != 0 || std::rename(stage.path(), path.c_str()) != 0) {
    return fail_errno(doing);
  }
  return {};
}

}  // namespace drover::cli
