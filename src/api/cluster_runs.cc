#include "api/cluster_runs.h"

#include <algorithm>

#include "base/text.h"
#include "formats/file_stream.h"
#include "model/home.h"

namespace drover::api {
namespace {

using engines::RemoteFiles;

constexpr std::int64_t piece_size = 1 << 20;

/// A pod could make up folders without end.
constexpr int deepest_folder = 200;

std::string directory_of_run(std::int64_t index) {
  return Home::run_in("", index).substr(1);
}

class RunFiles : public RemoteFiles {
 public:
  RunFiles(std::unique_ptr<RemoteFiles> whole, std::int64_t index)
      : whole_(std::move(whole)), prefix_(directory_of_run(index) + '/') {}

  Result<std::vector<FileEntry>> list(const std::string& path) override {
    auto entries = whole_->list(within(path));
    // It may have ended before its directory was made.
    if (path.empty() && !entries && entries.error().code == ErrorCode::NotFound) {
      return std::vector<FileEntry>();
    }
    return as_asked(std::move(entries));
  }

  Result<std::int64_t> size(const std::string& path) override {
    return as_asked(whole_->size(within(path)));
  }

  Result<std::string> read(const std::string& path, std::int64_t offset,
                           std::int64_t most) override {
    return as_asked(whole_->read(within(path), offset, most));
  }

  Result<> put(const std::string& path, Fd content, bool executable) override {
    return as_asked(whole_->put(within(path), std::move(content), executable));
  }

 private:
  /// The pod refuses a path that is absolute, or has "..".
  [[nodiscard]] std::string within(const std::string& path) const {
    return path.starts_with('/') ? path : prefix_ + path;
  }

  template <class Outcome>
  [[nodiscard]] Outcome as_asked(Outcome outcome) const {
    if (outcome) return outcome;
    std::string& message = outcome.error().message;
    if (const auto at = message.find(prefix_); at != std::string::npos) {
      message.erase(at, prefix_.size());
    }
    return outcome;
  }

  std::unique_ptr<RemoteFiles> whole_;
  std::string prefix_;
};

/// None if the folder has gone, as it does when a run starts afresh.
Result<std::vector<FileEntry>> entries_in(RemoteFiles& files, const std::string& folder) {
  auto entries = files.list(folder);
  if (!entries && entries.error().code == ErrorCode::NotFound) return std::vector<FileEntry>();
  return entries;
}

Result<std::vector<std::int64_t>> numbered_folders_in(RemoteFiles& files,
                                                      const std::string& folder) {
  std::vector<std::int64_t> numbers;
  for (const FileEntry& entry : TRY(entries_in(files, folder))) {
    const auto number = parse_integer(entry.name);
    if (number && entry.type == FileType::directory) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<> add_folder(RemoteFiles& files, const std::string& folder, const std::string& name,
                    const formats::AddDistantFile& add) {
  if (std::ranges::count(name, '/') > deepest_folder) {
    return fail(ErrorCode::TooLarge,
                formatted("{} is more than {} folders deep", quote(name), deepest_folder),
                "copy the runs one by one");
  }
  for (const FileEntry& entry : TRY(entries_in(files, folder))) {
    const std::string path = formatted("{}/{}", folder, entry.name);
    const std::string packed = formatted("{}/{}", name, entry.name);
    if (entry.type == FileType::directory) TRY(add_folder(files, path, packed, add));
    if (entry.type != FileType::file) continue;
    TRY(add({packed, entry.size, entry.modified_at, entry.executable,
             [&](std::int64_t offset) { return files.read(path, offset, piece_size); }}));
  }
  return {};
}

}  // namespace

Failure has_no_directory(const Subject& run) {
  return fail(ErrorCode::NotFound,
              formatted("run {} has no directory, since it has not started", run.reference()),
              formatted("the files that all runs share are those of {}", run.workload.id));
}

std::unique_ptr<RemoteFiles> files_of_run(std::unique_ptr<RemoteFiles> whole, std::int64_t index) {
  return std::make_unique<RunFiles>(std::move(whole), index);
}

Result<> pack_runs_in(RemoteFiles& whole, const std::function<Result<>(std::string_view)>& write) {
  const std::string top = Home::runs_in("").substr(1);
  const auto choose = [&](const formats::AddDistantFile& add) -> Result<> {
    for (const std::int64_t thousand : TRY(numbered_folders_in(whole, top))) {
      const std::string folder = formatted("{}/{}", top, thousand);
      for (const std::int64_t index : TRY(numbered_folders_in(whole, folder))) {
        TRY(add_folder(whole, directory_of_run(index), std::to_string(index), add));
      }
    }
    return {};
  };
  return formats::pack_distant_files(choose, write);
}

}  // namespace drover::api
