// The working directory, for a server that lists, reads and writes its files.

#include <sys/stat.h>

#include <algorithm>

#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "os/within.h"
#include "protocol/kubernetes_access.h"
#include "runner/kubernetes/container.h"
#include "runner/kubernetes/output_offer.h"
#include "runner/kubernetes/parts.h"
#include "runner/kubernetes/server_link.h"

namespace drover::runner::kubernetes {
namespace {

namespace frame = contract::frame;
using contract::FileRequest;

class FileServer {
 public:
  Result<> run() {
    while (const auto request = requests_.next()) TRY(answer(obey(*request)));
    return {};
  }

 private:
  Result<std::string> obey(const Frame& order) {
    const auto request = TRY(from_own_json<FileRequest>(order.payload));
    switch (order.channel) {
      case frame::list: return list(request.path);
      case frame::size: return std::to_string(TRY(os::size_of(TRY(open(request.path)))));
      case frame::read: return read(request);
      case frame::put: return put(request);
      case frame::outputs: return to_json(TRY(list_outputs()));
      default: return fail(ErrorCode::Unsupported, "the pod's runner is older than the server");
    }
  }

  Result<std::string> list(const std::string& path) const {
    const auto entries = TRY(os::list_within(root_, path));
    if (entries.size() <= contract::most_listed) return to_json(entries);
    return fail(ErrorCode::TooLarge,
                formatted("{} has more than {} entries", quote(path), contract::most_listed),
                "list it with `drover exec`");
  }

  /// One reader must not get parts of two files.
  Result<int> open(const std::string& path) {
    if (!file_ || path != path_) {
      file_ = TRY(os::open_within(root_, path));
      path_ = path;
    }
    return file_.get();
  }

  Result<std::string> read(const FileRequest& request) {
    const std::int64_t most = std::clamp<std::int64_t>(request.most, 0, contract::largest_read);
    return os::read_at(TRY(open(request.path)), request.offset, static_cast<std::size_t>(most));
  }

  Result<std::string> put(const FileRequest& request) {
    file_.reset();
    bool is_taken = false;
    Result<> written = os::put_within(root_, request.path, request.executable, true, [&](int file) {
      is_taken = true;
      return requests_.copy_content(file, request.path);
    });
    if (!is_taken) TRY(requests_.copy_content(-1, request.path));
    TRY(std::move(written));
    return "";
  }

  std::string root_{contract::work_dir};
  Requests requests_;
  std::string path_;
  Fd file_;
};

}  // namespace

Result<> serve_files() {
  const Result<Fd> presence = join_callers();
  if (!presence && presence.error().code == ErrorCode::Unavailable) return fail(presence.error());
  // A visitor has no plan. It may be root where the workload is not, so it writes for everybody.
  ::umask(os::exists(std::string(contract::plan_path)) ? 022 : 0);
  (void)make_work_dir();
  TRY(answer(""));
  return FileServer().run();
}

}  // namespace drover::runner::kubernetes
