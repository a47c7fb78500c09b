#include "engines/kubernetes/pod_outputs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "base/json.h"
#include "base/text.h"
#include "os/directories.h"
#include "os/file.h"
#include "os/machine.h"
#include "os/within.h"

namespace drover::engines::kubernetes {
namespace {

namespace contract = protocol::kubernetes;
using contract::FileRequest;
using contract::OutputFile;

constexpr std::size_t parts_of_entry = 8;
constexpr std::size_t longest_path = 2000;

/// What a folder takes of the disk, and so of the limit.
constexpr Bytes folder_size{4096};

bool stays_inside(std::string_view path) {
  const std::vector<std::string_view> names = split(path, '/');
  const auto is_odd = [](std::string_view name) {
    return name.empty() || name == "." || name == ".." || name.find('\0') != name.npos;
  };
  return path.size() <= longest_path && names.size() <= contract::deepest_output &&
         std::ranges::none_of(names, is_odd);
}

Result<contract::OutputList> ask_for_list(PodLink& link) {
  TRY(link.receive());
  TRY(link.send(contract::frame::outputs, to_json(FileRequest{})));
  const Value answer =
      TRY(parse_json(TRY(link.receive()), contract::most_outputs * parts_of_entry));
  auto list = from_value<contract::OutputList>(answer, UnknownKeys::ignore);
  const auto is_sound = [](const OutputFile& file) {
    return file.size >= 0 && stays_inside(file.path);
  };
  if (list && list->files.size() <= contract::most_outputs &&
      std::ranges::all_of(list->files, is_sound)) {
    return list;
  }
  return fail(ErrorCode::Invalid, "the pod listed what no runner would");
}

Result<> check_room(const std::string& directory, std::int64_t size) {
  const os::DiskSpace disk = TRY(os::disk_space(directory));
  if (disk.total == Bytes{} || disk.free.count - size > disk.margin().count) return {};
  return fail(ErrorCode::NoSpace, "the server's disk is full");
}

class Fetcher {
 public:
  Fetcher(PodLink& link, std::string from, std::string to, Bytes limit)
      : link_(link), from_(std::move(from)), to_(std::move(to)), limit_(limit), room_(limit) {}

  Result<> fetch(const OutputFile& file) {
    const std::string path = formatted("{}/{}", to_, file.path);
    Bytes folders;
    for (std::string at = os::parent_of(path); !os::exists(at); at = os::parent_of(at)) {
      if (at.size() <= to_.size()) break;
      folders += folder_size;
    }
    if (file.size > (room_ - folders).count) {
      return fail(ErrorCode::TooLarge, formatted("it is over the pool's outputsSize of {} in all",
                                                 format_bytes(limit_)));
    }
    TRY(check_room(to_, file.size));
    room_ -= folders + Bytes{file.size};
    Result<> copied = copy(file, path);
    if (!copied) ::unlink(path.c_str());
    return copied;
  }

 private:
  /// No more than was listed, whatever the pod goes on to send.
  Result<> copy(const OutputFile& file, const std::string& path) {
    TRY(os::make_directories(os::parent_of(path), 0700));
    const Fd made =
        TRY(os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, file.executable ? 0700 : 0600));
    for (std::int64_t offset = 0; offset < file.size;) {
      const std::int64_t most = std::min(file.size - offset, contract::largest_read);
      TRY(link_.send(contract::frame::read, to_json(FileRequest{from_ + file.path, offset, most})));
      const std::string piece = TRY(link_.receive()).substr(0, static_cast<std::size_t>(most));
      if (piece.empty()) break;
      TRY(os::write_all(made.get(), piece));
      offset += std::ssize(piece);
    }
    const timespec time{
        std::chrono::floor<std::chrono::seconds>(file.modified_at).time_since_epoch().count(), 0};
    ::futimens(made.get(), std::array{time, time}.data());
    if (::fsync(made.get()) != 0) return fail_errno("cannot write it");
    return {};
  }

  PodLink& link_;
  std::string from_;
  std::string to_;
  Bytes limit_;
  Bytes room_;
};

Result<std::string> fetch_into(PodLink& link, const std::string& directory, Bytes limit) {
  contract::OutputList list = TRY(ask_for_list(link));
  // So that one large file does not cost many small ones.
  std::ranges::sort(list.files, {}, &OutputFile::size);
  Fetcher fetcher(link, list.directory, directory, limit);
  std::string first;
  std::int64_t left_out = 0;
  for (const OutputFile& file : list.files) {
    Result<> fetched = fetcher.fetch(file);
    if (fetched) continue;
    if (fetched.error().code == ErrorCode::Unavailable) return fail(std::move(fetched.error()));
    if (left_out++ == 0) first = formatted("{} ({})", quote(file.path), fetched.error().message);
  }
  if (left_out > 1) first += " and " + count_of(left_out - 1, "other file");
  const bool has_both = !first.empty() && !list.omission.empty();
  return formatted("{}{}{}", first, has_both ? "; " : "", pods_words(list.omission));
}

Result<> sync_folders(const std::string& directory) {
  for (const os::DirectoryEntry& entry : TRY(os::list_within(directory, ""))) {
    if (entry.type == os::EntryType::directory) TRY(sync_folders(directory + '/' + entry.name));
  }
  return os::sync_directory(directory);
}

Result<> put_in_place(const std::string& partial, const std::string& directory) {
  TRY(sync_folders(partial));
  TRY(os::remove_tree(directory));
  if (::rename(partial.c_str(), directory.c_str()) != 0) return fail_errno("cannot write them");
  return os::sync_directory(os::parent_of(directory));
}

}  // namespace

Result<std::string> fetch_outputs(PodLink& link, const std::string& directory, Bytes limit) {
  const std::string partial = directory + ".partial";
  TRY(os::remove_tree(partial));
  TRY(os::make_directories(partial, 0700));
  Result<std::string> omission = fetch_into(link, partial, limit);
  Result<> placed = omission ? put_in_place(partial, directory) : Result<>();
  (void)os::remove_tree(partial);
  TRY(std::move(placed));
  return omission;
}

}  // namespace drover::engines::kubernetes
