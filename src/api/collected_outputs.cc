#include "api/collected_outputs.h"

#include <algorithm>

#include "os/file.h"
#include "os/within.h"

namespace drover::api {
namespace {

class CollectedOutputs : public engines::RemoteFiles {
 public:
  explicit CollectedOutputs(std::string root) : root_(std::move(root)) {}

  Result<std::vector<FileEntry>> list(const std::string& path) override {
    std::vector<os::DirectoryEntry> found = TRY(os::list_within(root_, path));
    std::vector<FileEntry> entries;
    entries.reserve(found.size());
    for (os::DirectoryEntry& entry : found) {
      entries.push_back({std::move(entry.name),
                         entry.type == os::EntryType::file ? FileType::file : FileType::directory,
                         entry.size, entry.modified_at, entry.executable});
    }
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  Result<std::int64_t> size(const std::string& path) override {
    return os::size_of(TRY(open(path)));
  }

  Result<std::string> read(const std::string& path, std::int64_t offset,
                           std::int64_t most) override {
    return os::read_at(TRY(open(path)), offset, static_cast<std::size_t>(most));
  }

  Result<> put(const std::string& /*path*/, Fd /*content*/, bool /*executable*/) override {
    return fail(ErrorCode::Conflict,
                "its working directory ended with its pod, and only its outputs are kept",
                "submit the file as an input");
  }

 private:
  /// One reader must not get parts of two attempts' files.
  Result<int> open(const std::string& path) {
    if (!file_ || path != path_) {
      file_ = TRY(os::open_within(root_, path));
      path_ = path;
    }
    return file_.get();
  }

  std::string root_;
  std::string path_;
  Fd file_;
};

}  // namespace

std::unique_ptr<engines::RemoteFiles> collected_outputs(std::string root) {
  return std::make_unique<CollectedOutputs>(std::move(root));
}

}  // namespace drover::api
