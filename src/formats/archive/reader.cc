#include "formats/archive/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include "base/text.h"
#include "formats/archive/decompressor.h"

namespace drover::formats {
namespace {

constexpr std::size_t zip_block_size = 64UL * 1024;
constexpr std::size_t most_padding = 64U << 20U;

/// While it lives, this thread's locale is UTF-8: libarchive drops a name that the locale lacks.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = ::uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(previous_); }

 private:
  locale_t previous_;
};

bool is_utf8(std::string_view text) {
  while (const std::size_t length = utf8_length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string from_code_page_437(std::string_view name) {
  constexpr std::string_view upper_half =
      "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐"
      "└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u00a0";
  std::string text;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    std::string_view rest = byte < 0x80 ? std::string_view(&c, 1) : upper_half;
    for (unsigned skipped = 0x80; skipped < byte; ++skipped) rest.remove_prefix(utf8_length(rest));
    text += rest.substr(0, utf8_length(rest));
  }
  return text;
}

/// Many tools write UTF-8 without saying so, and some on Windows write backslashes.
std::string from_zip_name(std::string name) {
  if (!is_utf8(name)) name = from_code_page_437(name);
  std::ranges::replace(name, '\\', '/');
  return name;
}

ArchiveEntry::Kind kind_of(archive_entry* header, std::string_view name) {
  if (archive_entry_hardlink(header) != nullptr) return ArchiveEntry::Kind::hard_link;
  switch (archive_entry_filetype(header)) {
    case AE_IFDIR: return ArchiveEntry::Kind::directory;
    case AE_IFLNK: return ArchiveEntry::Kind::link;
    case AE_IFREG:
      return name.ends_with('/') ? ArchiveEntry::Kind::directory : ArchiveEntry::Kind::file;
    default: return ArchiveEntry::Kind::special;
  }
}

ArchiveEntry entry_of(archive_entry* header, std::string name) {
  ArchiveEntry entry{.kind = kind_of(header, name),
                     .name = std::move(name),
                     .size = std::max<std::int64_t>(0, archive_entry_size(header)),
                     .mode = archive_entry_perm(header),
                     .uid = static_cast<std::uint32_t>(archive_entry_uid(header)),
                     .gid = static_cast<std::uint32_t>(archive_entry_gid(header)),
                     .encrypted = archive_entry_is_encrypted(header) != 0};
  const char* target = entry.kind == ArchiveEntry::Kind::hard_link ? archive_entry_hardlink(header)
                                                                   : archive_entry_symlink(header);
  if (target != nullptr) entry.target = target;
  if (archive_entry_mtime_is_set(header) != 0) {
    entry.modified = timespec{archive_entry_mtime(header), archive_entry_mtime_nsec(header)};
  }
  return entry;
}

}  // namespace

struct ArchiveReader::State {
  bool is_zip = false;
  bool is_empty = false;
  Decompressor tar_bytes;
  std::optional<Error> tar_bytes_error;
  ReadHandle handle = new_read_handle();

  static la_ssize_t read_tar_bytes(archive* /*handle*/, void* self, const void** buffer) {
    auto& state = *static_cast<State*>(self);
    const Result<std::string_view> bytes = state.tar_bytes.read();
    if (!bytes) {
      state.tar_bytes_error = bytes.error();
      return -1;
    }
    *buffer = bytes->data();
    return std::ssize(*bytes);
  }

  [[nodiscard]] Failure failure() const {
    return tar_bytes_error ? fail(*tar_bytes_error) : damaged_archive(handle.get());
  }

  // Only by its index, at its end: that holds the modes, and proves that the file is whole.
  Result<> open_zip(int file) const {
    archive_read_support_format_zip_seekable(handle.get());
    if (archive_read_open_fd(handle.get(), file, zip_block_size) == ARCHIVE_OK) return {};
    return damaged_archive("the index at the end of the zip file is missing");
  }

  Result<> open_tar(int file, bool is_gzip) {
    TRY(tar_bytes.open(file, is_gzip));
    archive_read_support_format_tar(handle.get());
    if (archive_read_open(handle.get(), this, nullptr, read_tar_bytes, nullptr) == ARCHIVE_OK) {
      return {};
    }
    if (tar_bytes_error) return failure();
    return fail(ErrorCode::Invalid, "this is not a zip or tar archive",
                "if it was downloaded, fetch it again; to keep it as it is, rename it");
  }

  Result<> check_end_of_tar() {
    if (!tar_bytes.is_compressed()) {
      const bool has_end_mark =
          archive_filter_bytes(handle.get(), 0) > archive_read_header_position(handle.get());
      if (has_end_mark) return {};
      return damaged_archive("its end mark is missing");
    }
    for (std::size_t padding = 0; padding < most_padding;) {
      const std::string_view bytes = TRY(tar_bytes.read());
      if (bytes.empty()) return {};
      padding += bytes.size();
    }
    return damaged_archive("much data follows its end mark");
  }
};

ArchiveReader::ArchiveReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
ArchiveReader::ArchiveReader(ArchiveReader&& other) noexcept = default;
ArchiveReader::~ArchiveReader() = default;

Result<ArchiveReader> ArchiveReader::open(int file) {
  char start[4];
  const auto size = ::pread(file, start, sizeof start, 0);
  if (size < 0 || ::lseek(file, 0, SEEK_SET) < 0) return fail_errno("cannot read it");
  if (size == 0) return fail(ErrorCode::Invalid, "the file is empty", "copy or make it again");
  const std::string_view magic(start, static_cast<std::size_t>(size));

  auto state = std::make_unique<State>();
  state->is_empty = magic == "PK\x05\x06";
  state->is_zip = state->is_empty || magic == "PK\x03\x04" || magic == "PK\x07\x08";
  if (!state->is_zip) {
    TRY(state->open_tar(file, magic.starts_with("\x1f\x8b")));
  } else if (!state->is_empty) {
    TRY(state->open_zip(file));
  }
  return ArchiveReader(std::move(state));
}

bool ArchiveReader::is_zip() const {
  return state_->is_zip;
}

Result<std::optional<ArchiveEntry>> ArchiveReader::next_entry() {
  if (state_->is_empty) return std::nullopt;
  const Utf8Locale locale;
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(state_->handle.get(), &header);
  if (status == ARCHIVE_EOF) {
    if (!state_->is_zip) TRY(state_->check_end_of_tar());
    return std::nullopt;
  }
  // A warning is about a name that is not UTF-8, or an attribute that is not unpacked anyway.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return state_->failure();
  const char* name = archive_entry_pathname(header);
  if (name == nullptr) return damaged_archive("an entry's name cannot be read");
  return entry_of(header, state_->is_zip ? from_zip_name(name) : name);
}

Result<std::optional<ArchiveBlock>> ArchiveReader::next_block() {
  const void* bytes = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  const int status = archive_read_data_block(state_->handle.get(), &bytes, &size, &offset);
  if (status == ARCHIVE_EOF) return std::nullopt;
  if (status == ARCHIVE_OK) return ArchiveBlock{offset, {static_cast<const char*>(bytes), size}};
  const char* detail = archive_error_string(state_->handle.get());
  if (detail != nullptr && std::string_view(detail).starts_with("Unsupported ZIP compression")) {
    return fail(ErrorCode::Unsupported, printable(detail),
                "make it again with zip -r or tar -czf; Windows compresses large files with "
                "Deflate64, which cannot be read here");
  }
  return state_->failure();
}

}  // namespace drover::formats
