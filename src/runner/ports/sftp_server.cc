#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>

#include "base/frame.h"
#include "os/file.h"
#include "runner/ports/file_transfer.h"
#include "runner/ports/sftp_packet.h"

namespace drover::runner::ports {
namespace {

using sftp::Attributes;
using sftp::PacketReader;
using sftp::PacketWriter;

// clang-format off
enum class Type : std::uint8_t {
  init = 1, version, open, close, read, write, lstat, fstat, setstat, fsetstat, opendir, readdir,
  remove, mkdir, rmdir, realpath, stat, rename, readlink, symlink,
  status = 101, handle, data, name, attributes,
  extended = 200, extended_reply,
};
enum class Status : std::uint8_t {
  ok, end, no_such_file, permission_denied, failure, bad_message, unsupported = 8,
};
// clang-format on

constexpr std::uint32_t largest_read = 255U << 10U;
constexpr std::size_t names_in_reply = 100;

struct Reply {
  Type type = Type::status;
  PacketWriter body;
};

Reply status(Status code, std::string_view message) {
  return {Type::status, PacketWriter().number(static_cast<unsigned>(code)).text(message).text("")};
}

Reply failure(int number = errno) {
  Status code = Status::failure;
  if (number == ENOENT || number == ENOTDIR || number == ELOOP) code = Status::no_such_file;
  if (number == EACCES || number == EPERM || number == EROFS) code = Status::permission_denied;
  return status(code, std::strerror(number));
}

/// Of a system call.
Reply outcome(int returned) {
  return returned == 0 ? status(Status::ok, "Success") : failure();
}

Reply name_of(const std::filesystem::path& path, const std::error_code& error) {
  if (error) return failure(error.value());
  return {Type::name, PacketWriter().number(1).text(path.native()).text(path.native()).number(0)};
}

Reply attributes_of(int directory, const std::string& path, int flags) {
  struct stat facts{};
  if (::fstatat(directory, path.c_str(), &facts, flags) != 0) return failure();
  return {Type::attributes, PacketWriter().attributes(facts)};
}

/// Of the descriptor, or of the path if that is negative.
Reply change(int file, const std::string& path, const Attributes& wanted) {
  const char* name = path.c_str();
  int returned = 0;
  if (const auto& size = wanted.size) {
    returned |= file < 0 ? ::truncate(name, *size) : ::ftruncate(file, *size);
  }
  if (wanted.owner) {
    const auto [uid, gid] = *wanted.owner;
    returned |= file < 0 ? ::chown(name, uid, gid) : ::fchown(file, uid, gid);
  }
  if (const auto& mode = wanted.mode) {
    returned |= file < 0 ? ::chmod(name, *mode) : ::fchmod(file, *mode);
  }
  if (const auto& times = wanted.times) {
    returned |=
        file < 0 ? ::utimensat(AT_FDCWD, name, times->data(), 0) : ::futimens(file, times->data());
  }
  return outcome(returned);
}

Reply disk_of(const std::string& path) {
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0) return failure();
  Reply reply{Type::extended_reply};
  for (const std::uint64_t number :
       {disk.f_bsize, disk.f_frsize, disk.f_blocks, disk.f_bfree, disk.f_bavail, disk.f_files,
        disk.f_ffree, disk.f_favail, disk.f_fsid, disk.f_flag & 3U, disk.f_namemax}) {
    reply.body.long_number(number);
  }
  return reply;
}

class SftpServer {
 public:
  /// A packet is a frame, whose channel is its type.
  std::string answer(const Frame& packet) {
    const auto type = static_cast<Type>(packet.channel);
    PacketReader request(packet.payload);
    PacketWriter out;
    if (type == Type::init) {
      out.number(3).text("statvfs@openssh.com").text("2");
      for (const char* name : {"posix-rename", "hardlink", "fsync"}) {
        out.text(formatted("{}@openssh.com", name)).text("1");
      }
      return encode_frame(static_cast<char>(Type::version), out.bytes);
    }
    out.number(request.number());
    const std::string extension = type == Type::extended ? request.text() : "";
    const std::string first = request.text();
    const Reply reply =
        type == Type::extended ? extend(extension, first, request) : on_path(type, first, request);
    return encode_frame(static_cast<char>(reply.type), out.bytes + reply.body.bytes);
  }

 private:
  struct Handle {
    Fd file;
    std::vector<std::string> unlisted;
  };

  Reply on_path(Type type, const std::string& path, PacketReader& request) {
    if (request.is_broken()) return status(Status::bad_message, "Bad message");
    std::error_code error;
    switch (type) {
      case Type::open: return open(path, request);
      case Type::opendir: return open_directory(path);
      case Type::stat: return attributes_of(AT_FDCWD, path, 0);
      case Type::lstat: return attributes_of(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
      case Type::setstat: return change_unless_broken(-1, path, request);
      case Type::remove: return outcome(::unlink(path.c_str()));
      case Type::rmdir: return outcome(::rmdir(path.c_str()));
      case Type::mkdir:
        return outcome(::mkdir(path.c_str(), request.attributes().mode.value_or(0777)));
      // OpenSSH has the two the other way round than the draft, and clients follow it.
      case Type::symlink: return outcome(::symlink(path.c_str(), request.text().c_str()));
      case Type::readlink: return name_of(std::filesystem::read_symlink(path, error), error);
      case Type::realpath: {
        const auto whole = std::filesystem::absolute(path.empty() ? "." : path, error);
        return name_of(std::filesystem::weakly_canonical(whole, error), error);
      }
      case Type::rename: {
        const std::string to = request.text();
        struct stat facts{};
        if (::lstat(to.c_str(), &facts) == 0) return failure(EEXIST);
        return outcome(::rename(path.c_str(), to.c_str()));
      }
      default: return on_handle(type, path, request);
    }
  }

  Reply on_handle(Type type, const std::string& name, PacketReader& request) {
    const auto found = handles_.find(name);
    if (found == handles_.end()) return failure(EBADF);
    const int file = found->second.file.get();
    switch (type) {
      case Type::read: return read(file, request);
      case Type::write: return write(file, request);
      case Type::readdir: return list(found->second);
      case Type::fstat: return attributes_of(file, "", AT_EMPTY_PATH);
      case Type::fsetstat: return change_unless_broken(file, "", request);
      // A network file system may only now tell that a write has failed.
      case Type::close: return outcome(::close(handles_.extract(found).mapped().file.release()));
      default: return status(Status::unsupported, "Operation unsupported");
    }
  }

  Reply extend(std::string_view extension, const std::string& first, PacketReader& request) {
    if (extension == "statvfs@openssh.com") return disk_of(first);
    if (extension == "posix-rename@openssh.com") {
      return outcome(::rename(first.c_str(), request.text().c_str()));
    }
    if (extension == "hardlink@openssh.com") {
      return outcome(::link(first.c_str(), request.text().c_str()));
    }
    if (extension != "fsync@openssh.com")
      return status(Status::unsupported, "Operation unsupported");
    const auto found = handles_.find(first);
    return outcome(::fsync(found == handles_.end() ? -1 : found->second.file.get()));
  }

  static Reply change_unless_broken(int file, const std::string& path, PacketReader& request) {
    const Attributes wanted = request.attributes();
    if (request.is_broken()) return status(Status::bad_message, "Bad message");
    return change(file, path, wanted);
  }

  Reply keep(Handle handle) {
    const std::string name = std::to_string(++count_);
    handles_.emplace(name, std::move(handle));
    return {Type::handle, PacketWriter().text(name)};
  }

  Reply open(const std::string& path, PacketReader& request) {
    const std::uint32_t asked = request.number();
    int flags = O_CLOEXEC | std::array{O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR}.at(asked & 3U);
    for (const auto& [bit, flag] :
         {std::pair{4U, O_APPEND}, {8U, O_CREAT}, {16U, O_TRUNC}, {32U, O_EXCL}}) {
      if ((asked & bit) != 0) flags |= flag;
    }
    Fd file(::open(path.c_str(), flags, request.attributes().mode.value_or(0666)));
    return file ? keep({std::move(file)}) : failure();
  }

  Reply open_directory(const std::string& path) {
    Fd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory) return failure();
    auto names = os::list_directory(directory.get());
    if (!names) return status(Status::failure, names.error().message);
    names->insert(names->end(), {"..", "."});
    return keep({std::move(directory), std::move(*names)});
  }

  static Reply list(Handle& handle) {
    PacketWriter entries;
    std::size_t count = 0;
    for (; count < names_in_reply && !handle.unlisted.empty(); handle.unlisted.pop_back()) {
      const std::string& name = handle.unlisted.back();
      struct stat facts{};
      if (::fstatat(handle.file.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) continue;
      entries.text(name).text(sftp::long_name(name, facts)).attributes(facts);
      ++count;
    }
    if (count == 0) return status(Status::end, "End of file");
    return {Type::name, {PacketWriter().number(count).bytes + entries.bytes}};
  }

  static Reply read(int file, PacketReader& request) {
    const off_t offset = request.offset();
    std::string bytes(std::min(request.number(), largest_read), 0);
    const auto count = ::pread(file, bytes.data(), bytes.size(), offset);
    if (count < 0) return failure();
    if (count == 0) return status(Status::end, "End of file");
    bytes.resize(static_cast<std::size_t>(count));
    return {Type::data, PacketWriter().text(bytes)};
  }

  static Reply write(int file, PacketReader& request) {
    const off_t offset = request.offset();
    const std::string bytes = request.text();
    if (request.is_broken()) return status(Status::bad_message, "Bad message");
    const Result<> written = os::write_at(file, offset, bytes);
    return written ? outcome(0) : status(Status::failure, written.error().message);
  }

  std::map<std::string, Handle> handles_;
  std::uint64_t count_ = 0;
};

}  // namespace

Result<int> serve_sftp() {
  SftpServer server;
  FrameReader reader;
  for (std::array<char, 64U << 10U> buffer;;) {
    const std::string_view bytes = os::read_some(STDIN_FILENO, buffer).value_or("");
    if (bytes.empty()) return 0;
    reader.feed(bytes);
    while (const auto packet = TRY(reader.next())) {
      TRY(os::write_all(STDOUT_FILENO, server.answer(*packet)));
    }
  }
}

}  // namespace drover::runner::ports
