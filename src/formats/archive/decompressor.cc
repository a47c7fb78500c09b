#include "formats/archive/decompressor.h"

#include <archive.h>
#include <fcntl.h>
#include <zlib.h>

#include "base/fd.h"
#include "base/text.h"

namespace drover::formats {
namespace {
constexpr unsigned block_size = 128 * 1024;
}  // namespace

ReadHandle new_read_handle() {
  return {archive_read_new(), archive_read_free};
}

Failure damaged_archive(std::string_view detail) {
  return fail(ErrorCode::Invalid,
              formatted("the archive is cut short or corrupt ({})", printable(trim(detail))),
              "copy or make it again, and check that unzip -t or tar -tf can read it");
}

Failure damaged_archive(archive* handle) {
  const char* detail = archive_error_string(handle);
  return damaged_archive(detail == nullptr ? "it cannot be decoded" : detail);
}

void Decompressor::CloseGzip::operator()(gzFile_s* file) const {
  gzclose(file);
}

Result<> Decompressor::open(int file, bool is_gzip) {
  buffer_.resize(block_size);
  if (is_gzip) {
    Fd copy(::fcntl(file, F_DUPFD_CLOEXEC, 0));
    if (copy) gzip_.reset(gzdopen(copy.get(), "rb"));
    if (!gzip_) return fail_errno("cannot read it");
    copy.release();
    gzbuffer(gzip_.get(), block_size / 2);
    return {};
  }
  archive_read_support_filter_bzip2(others_.get());
  archive_read_support_filter_xz(others_.get());
  archive_read_support_filter_zstd(others_.get());
  archive_read_support_format_raw(others_.get());
  archive_entry* whole_file = nullptr;
  if (archive_read_open_fd(others_.get(), file, block_size) != ARCHIVE_OK ||
      archive_read_next_header(others_.get(), &whole_file) != ARCHIVE_OK) {
    return damaged_archive(others_.get());
  }
  return {};
}

Result<std::string_view> Decompressor::read() {
  if (!gzip_) {
    const auto size = archive_read_data(others_.get(), buffer_.data(), block_size);
    if (size < 0) return damaged_archive(others_.get());
    return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
  }
  const int size = gzread(gzip_.get(), buffer_.data(), block_size);
  if (size > 0) return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
  int status = Z_OK;
  gzerror(gzip_.get(), &status);
  if (status == Z_OK) return std::string_view();
  if (status == Z_ERRNO) return fail_errno("cannot read it");
  return damaged_archive(status == Z_BUF_ERROR ? "the gzip data ends early"
                                               : "the gzip data fails its check");
}

bool Decompressor::is_compressed() const {
  return gzip_ || archive_filter_code(others_.get(), 0) != ARCHIVE_FILTER_NONE;
}

}  // namespace drover::formats
