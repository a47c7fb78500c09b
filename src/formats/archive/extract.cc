#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "base/text.h"
#include "formats/archive/destination.h"
#include "formats/file_stream.h"

namespace drover::formats {
namespace {

constexpr std::size_t block_size = 128U << 10U;

Failure failure_of(archive* reader, std::string_view doing) {
  const char* detail = archive_error_string(reader);
  return fail(ErrorCode::Unavailable,
              formatted("cannot {}: {}", doing, detail == nullptr ? "unknown" : printable(detail)));
}

Result<> extract_file(archive* reader, archive_entry* entry, Destination& destination) {
  const char* given = archive_entry_pathname(entry);
  const std::string name = given == nullptr ? "" : given;
  const EntryPath path = TRY(parse_entry_path(name));
  if (path.empty()) return fail(ErrorCode::Invalid, "the archive has a file with no name");
  const int parent = TRY(destination.parent_of(path));
  ::unlinkat(parent, path.back().c_str(), 0);
  const Fd file(::openat(parent, path.back().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         (archive_entry_perm(entry) & S_IXUSR) != 0 ? 0777 : 0666));
  if (!file) return fail_errno("cannot write " + quote(name));
  if (archive_read_data_into_fd(reader, file.get()) != ARCHIVE_OK) {
    ::unlinkat(parent, path.back().c_str(), 0);  // A part must not pass for the whole.
    return failure_of(reader, "write " + quote(name));
  }
  const timespec modified{archive_entry_mtime(entry), 0};
  ::futimens(file.get(), std::array{modified, modified}.data());
  return {};
}

}  // namespace

Result<Extracted> extract_files(int stream, int directory) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  if (archive_read_open_fd(reader.get(), stream, block_size) != ARCHIVE_OK) {
    return failure_of(reader.get(), "read the archive");
  }
  Destination destination(directory);
  Extracted extracted;
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return extracted;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      return failure_of(reader.get(), "read the archive");
    }
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    TRY(extract_file(reader.get(), entry, destination));
    ++extracted.files;
    extracted.size.count += archive_entry_size(entry);
  }
}

}  // namespace drover::formats
