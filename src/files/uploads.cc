#include "files/uploads.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/random.h"
#include "base/text.h"
#include "files/disk.h"
#include "model/limits.h"
#include "os/file.h"

namespace drover::files {
namespace {

constexpr std::string_view scheme = "upload:";

bool is_file_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.size() <= limits::name_length &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

Failure too_large(Bytes limit) {
  return fail(ErrorCode::TooLarge, "the upload is over the limit of " + format_bytes(limit),
              "put large data on a disk that the server has, or raise limits.uploadSize");
}

}  // namespace

Result<std::string> Uploads::path_of(const std::string& user, std::string_view input) const {
  const auto parts =
      split(input.substr(input.starts_with(scheme) ? scheme.size() : input.size()), '/');
  if (parts.size() != 2 || !is_file_name(parts[0]) || !is_file_name(parts[1])) {
    return fail(ErrorCode::Invalid, quote(input) + " is not an upload",
                "send the file to POST /api/v1/uploads, and give the `input` of its reply");
  }
  return formatted("{}/{}.{}/{}", home_.uploads(), to_hex(user), parts[0], parts[1]);
}

Result<> Uploads::check_size(Bytes size, Bytes limit) const {
  if (size > limit) return too_large(limit);
  const Bytes room = TRY(room_for_new_work(home_));
  if (size <= room) return {};
  return fail(ErrorCode::NoSpace,
              formatted("the server's disk is too full for {}: it has room for {}",
                        format_bytes_roughly(size), format_bytes_roughly(room)),
              "free some space; `drover delete` removes a workload's logs and files");
}

Result<UploadReport> Uploads::receive(const std::string& user, const std::string& name,
                                      bool executable, const Source& source, Bytes limit) const {
  if (!is_file_name(name)) {
    return fail_field("name", quote(name) + " cannot be a file's name",
                      "give a name with no /; send a directory as a tar archive");
  }
  const std::string input = formatted("{}{}/{}", scheme, to_hex(random_bytes(12)), name);
  const std::string path = TRY(path_of(user, input));
  TRY(os::make_directory(os::parent_of(path), 0700));
  const Result<Bytes> size = write(path, executable, source, limit);
  if (!size) {
    remove(user, input);
    return fail(size.error());
  }
  return UploadReport{input, size->count};
}

Result<Bytes> Uploads::write(const std::string& path, bool executable, const Source& source,
                             Bytes limit) const {
  const Fd file = TRY(os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, executable ? 0700 : 0600));
  std::string buffer(256U << 10U, 0);
  Bytes size;
  while (const std::size_t count = TRY(source(buffer))) {
    size.count += static_cast<std::int64_t>(count);
    if (size > limit) return too_large(limit);
    TRY(check_size({static_cast<std::int64_t>(count)}, limit));
    TRY(os::write_all(file.get(), std::string_view(buffer).substr(0, count)));
  }
  if (::fsync(file.get()) != 0) return fail_errno("cannot store the upload");
  TRY(os::sync_directory(os::parent_of(path)));
  TRY(os::sync_directory(home_.uploads()));
  return size;
}

Result<Uploads::Upload> Uploads::open(const std::string& user, std::string_view input) const {
  const std::string path = TRY(path_of(user, input));
  Result<Fd> file = os::open_file(path, O_RDONLY);
  if (!file && file.error().code == ErrorCode::NotFound) {
    return fail(ErrorCode::Invalid, formatted("you have no upload {}", quote(input)),
                "upload it again: one that no workload uses is kept for a day");
  }
  Upload upload{path.substr(path.rfind('/') + 1), TRY(std::move(file))};
  struct stat status{};
  if (::fstat(upload.file.get(), &status) != 0) return fail_errno("cannot read an upload");
  upload.size = {status.st_size};
  upload.executable = (status.st_mode & S_IXUSR) != 0;
  return upload;
}

void Uploads::remove(const std::string& user, std::string_view input) const {
  if (const auto path = path_of(user, input)) (void)os::remove_tree(os::parent_of(*path));
}

Result<> Uploads::expire(TimePoint cutoff,
                         const std::function<Result<bool>(const std::string&)>& is_in_use) const {
  for (const std::string& entry : TRY(os::list_directory(home_.uploads()))) {
    const std::string directory = formatted("{}/{}", home_.uploads(), entry);
    const auto parts = split(entry, '.');
    if (parts.size() != 2 || os::modified_at(directory) >= cutoff) continue;
    const auto names = TRY(os::list_directory(directory));
    if (!names.empty() && TRY(is_in_use(formatted("{}{}/{}", scheme, parts[1], names[0]))))
      continue;
    TRY(os::remove_tree(directory));
  }
  return {};
}

}  // namespace drover::files
