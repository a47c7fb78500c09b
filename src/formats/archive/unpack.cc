#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <unordered_set>

#include "base/text.h"
#include "formats/archive.h"
#include "formats/archive/destination.h"
#include "formats/archive/reader.h"

namespace drover::formats {
namespace {

using Kind = ArchiveEntry::Kind;

Result<> charge(UnpackBudget& budget, std::int64_t bytes, std::int64_t entries) {
  if (bytes > budget.size.count) {
    return fail(ErrorCode::TooLarge, "unpacked, it is over the size limit for inputs",
                "keep large data on the server and read it in place, or raise limits.unpackedSize");
  }
  if (entries > budget.entries) {
    return fail(ErrorCode::TooLarge, "there are more files than the limit for inputs",
                "keep large data on the server and read it in place");
  }
  budget.size.count -= bytes;
  budget.entries -= entries;
  return {};
}

Result<> blaming(const ArchiveEntry& entry, Result<> result) {
  if (!result) {
    result.error().message = formatted("entry {}: {}", quote(entry.name), result.error().message);
  }
  return result;
}

/// Refuses a bomb from a zip file's index, before anything is written.
Result<> check_declared_sizes(ArchiveReader reader, UnpackBudget budget) {
  if (!reader.is_zip()) return {};
  while (const auto entry = TRY(reader.next_entry())) {
    TRY(blaming(*entry, charge(budget, entry->size, 1)));
  }
  return {};
}

Result<> write_at(int file, ArchiveBlock block) {
  while (!block.bytes.empty()) {
    const auto written = ::pwrite(file, block.bytes.data(), block.bytes.size(), block.offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return fail_errno("cannot write it");
    block.bytes.remove_prefix(static_cast<std::size_t>(written));
    block.offset += written;
  }
  return {};
}

std::array<timespec, 2> times_of(const ArchiveEntry& entry) {
  constexpr timespec unchanged{0, UTIME_OMIT};
  return {unchanged, entry.modified.value_or(unchanged)};
}

class Unpacker {
 public:
  Unpacker(ArchiveReader reader, int directory, UnpackBudget& budget, bool trusted)
      : reader_(std::move(reader)), destination_(directory), budget_(budget), trusted_(trusted) {}

  Result<> run() {
    while (const auto entry = TRY(reader_.next_entry())) TRY(blaming(*entry, add(*entry)));
    for (const ArchiveEntry& link : links_) TRY(blaming(link, make_link(link)));
    // Deepest first, and after all that would change a directory's time or need to write in it.
    std::ranges::sort(directories_, std::greater{}, &ArchiveEntry::name);
    for (const ArchiveEntry& entry : directories_) TRY(blaming(entry, finish_directory(entry)));
    return {};
  }

 private:
  Result<> add(const ArchiveEntry& entry) {
    TRY(charge(budget_, entry.size, 1));
    const EntryPath path = TRY(parse_entry_path(entry.name));
    if (path.empty() && entry.kind == Kind::directory) return {};
    if (path.empty()) return fail(ErrorCode::Invalid, "it has no name", "make the archive again");
    if (!trusted_ && path.front() == "__MACOSX") return {};
    if (entry.encrypted) {
      return fail(ErrorCode::Unsupported, "it is encrypted", "make the archive with no password");
    }
    switch (entry.kind) {
      case Kind::file: return make_file(entry, path);
      case Kind::directory: return make_directory(entry, path);
      case Kind::hard_link: return make_hard_link(entry, path);
      case Kind::link: return postpone_link(entry, path);
      case Kind::special: break;
    }
    return fail(ErrorCode::Invalid, "it is a device, a pipe or a socket", "leave it out");
  }

  Result<int> parent_of(const EntryPath& path) {
    const int parent = TRY(destination_.parent_of(path));
    TRY(charge(budget_, 0, destination_.take_directories_made()));
    return parent;
  }

  /// The directory of `path`, with nothing under that name any more: a later entry wins, but
  /// only over one of the same archive.
  Result<int> make_way_for(const EntryPath& path) {
    const int parent = TRY(parent_of(path));
    struct stat status{};
    if (::fstatat(parent, path.back().c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISDIR(status.st_mode) && !made_.contains(status.st_ino)) {
      return fail(ErrorCode::Invalid, "an earlier input gives the same file",
                  "rename one, or put them in directories");
    }
    if (::unlinkat(parent, path.back().c_str(), 0) == 0 || errno == ENOENT) return parent;
    if (errno != EISDIR) return fail_errno("cannot create it");
    return fail(ErrorCode::Invalid, "a directory has the same name",
                "rename one of them; nothing is written through a link");
  }

  void note_made(int parent, const EntryPath& path) {
    struct stat status{};
    if (::fstatat(parent, path.back().c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
      made_.insert(status.st_ino);
  }

  Result<> make_file(const ArchiveEntry& entry, const EntryPath& path) {
    const int parent = TRY(make_way_for(path));
    const mode_t mode = trusted_ ? 0600 : (entry.mode & 0755U) | 0600U;
    const Fd file(::openat(parent, path.back().c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, mode));
    if (!file) return fail_errno("cannot create it");
    note_made(parent, path);
    std::int64_t end = 0;
    while (const auto block = TRY(reader_.next_block())) {
      if (block->bytes.empty()) continue;
      if (block->offset < end || block->offset > entry.size - std::ssize(block->bytes)) {
        return fail(ErrorCode::Invalid, "it holds more than its declared size",
                    "make the archive again");
      }
      TRY(write_at(file.get(), *block));
      end = block->offset + std::ssize(block->bytes);
    }
    const bool ends_in_hole = end < entry.size;
    if (ends_in_hole && ::ftruncate(file.get(), entry.size) != 0) {
      return fail_errno("cannot write it");
    }
    return set_attributes(file.get(), entry);
  }

  Result<> make_directory(const ArchiveEntry& entry, const EntryPath& path) {
    const int parent = TRY(parent_of(path));
    // Always writable by its owner, or the workload's directory could not be deleted.
    if (::mkdirat(parent, path.back().c_str(), (entry.mode & 0755U) | 0700U) != 0 &&
        errno != EEXIST) {
      return fail_errno("cannot create it");
    }
    return postpone(entry, directories_);
  }

  Result<> finish_directory(const ArchiveEntry& entry) {
    const Fd directory = TRY(destination_.open_directory(TRY(parse_entry_path(entry.name))));
    return set_attributes(directory.get(), entry);
  }

  // Only to a regular file: a second name for a link would be read from another directory.
  Result<> make_hard_link(const ArchiveEntry& entry, const EntryPath& path) {
    const auto refusal = [&] {
      return fail(ErrorCode::Invalid,
                  formatted("its hard link to {} is not to an earlier file of the archive",
                            quote(entry.target)),
                  "store the file itself (tar --hard-dereference does)");
    };
    auto source = parse_entry_path(entry.target);
    if (!source || source->empty()) return refusal();
    if (*source == path) return {};
    const std::string name = source->back();
    source->pop_back();
    const auto directory = destination_.open_directory(*source);
    struct stat status{};
    if (!directory ||
        ::fstatat(directory->get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode)) {
      return refusal();
    }
    const int parent = TRY(make_way_for(path));
    if (::linkat(directory->get(), name.c_str(), parent, path.back().c_str(), 0) == 0) return {};
    return fail_errno("cannot create it");
  }

  /// Links are made last, since their check needs every directory to be there.
  Result<> postpone_link(const ArchiveEntry& entry, const EntryPath& path) {
    TRY(parent_of(path));
    return postpone(entry, links_);
  }

  Result<> postpone(const ArchiveEntry& entry, std::vector<ArchiveEntry>& list) {
    postponed_bytes_ += entry.name.size() + entry.target.size();
    if (!trusted_ && postponed_bytes_ > most_postponed_bytes) {
      return fail(ErrorCode::TooLarge, "the paths of directories and links are over 256Mi in all",
                  "store fewer");
    }
    list.push_back(entry);
    return {};
  }

  Result<> make_link(const ArchiveEntry& entry) {
    const EntryPath path = TRY(parse_entry_path(entry.name));
    if (!trusted_) TRY(destination_.check_link(path, entry.target));
    const int parent = TRY(make_way_for(path));
    const char* name = path.back().c_str();
    if (::symlinkat(entry.target.c_str(), parent, name) != 0) return fail_errno("cannot create it");
    note_made(parent, path);
    if (keeps_owners() &&
        ::fchownat(parent, name, entry.uid, entry.gid, AT_SYMLINK_NOFOLLOW) != 0) {
      return fail_errno("cannot set its owner");
    }
    ::utimensat(parent, name, times_of(entry).data(), AT_SYMLINK_NOFOLLOW);
    return {};
  }

  Result<> set_attributes(int file, const ArchiveEntry& entry) const {
    if (keeps_owners() && ::fchown(file, entry.uid, entry.gid) != 0) {
      return fail_errno("cannot set its owner");
    }
    const mode_t kept_bits = entry.kind == Kind::directory ? 03777 : 0777;
    if (trusted_ && ::fchmod(file, entry.mode & kept_bits) != 0) {
      return fail_errno("cannot set its mode");
    }
    ::futimens(file, times_of(entry).data());  // A time out of range is no reason to refuse a file.
    return {};
  }

  [[nodiscard]] bool keeps_owners() const { return trusted_ && ::geteuid() == 0; }

  static constexpr std::size_t most_postponed_bytes = 256U << 20U;

  ArchiveReader reader_;
  Destination destination_;
  UnpackBudget& budget_;
  bool trusted_;
  std::vector<ArchiveEntry> directories_;
  std::vector<ArchiveEntry> links_;
  std::unordered_set<ino_t> made_;
  std::size_t postponed_bytes_ = 0;
};

Result<> check_and_unpack(int archive, int directory, UnpackBudget& budget, bool trusted) {
  TRY(check_declared_sizes(TRY(ArchiveReader::open(archive)), budget));
  return Unpacker(TRY(ArchiveReader::open(archive)), directory, budget, trusted).run();
}

}  // namespace

bool is_archive_name(std::string_view name) {
  constexpr std::string_view endings[] = {".zip",     ".tar",     ".tar.gz", ".tgz",
                                          ".tar.bz2", ".tbz",     ".tbz2",   ".tar.xz",
                                          ".txz",     ".tar.zst", ".tzst"};
  const std::string lower = to_lower(name);
  return std::ranges::any_of(endings, [&](auto ending) { return lower.ends_with(ending); });
}

Result<> unpack(int archive, std::string_view name, int directory, UnpackBudget& budget,
                bool trusted) {
  Result<> result = check_and_unpack(archive, directory, budget, trusted);
  // In the message, since the API's errors have no file.
  if (!result)
    result.error().message = formatted("{}: {}", printable(name), result.error().message);
  return result;
}

}  // namespace drover::formats
