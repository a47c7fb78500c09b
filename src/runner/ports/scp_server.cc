// Each message is a line, or a file's content and a status. Each is answered by a status: a zero
// byte, or else 1 and a line that says what failed.

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <optional>

#include "base/text.h"
#include "os/file.h"
#include "runner/ports/file_transfer.h"

namespace drover::runner::ports {
namespace {

constexpr std::int64_t piece_size = 64 << 10;
using Times = std::optional<std::array<timespec, 2>>;

Failure garbled() {
  return fail(ErrorCode::Invalid, "scp's client has gone, or does not keep to its protocol");
}

bool is_directory(const std::string& path) {
  struct stat facts{};
  return ::stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode);
}

/// Its calls fail only if the conversation cannot go on.
class Scp {
 public:
  explicit Scp(std::string_view letters)
      : is_recursive_(letters.find('r') != std::string_view::npos),
        preserves_(letters.find('p') != std::string_view::npos) {}

  [[nodiscard]] int exit_code() const { return has_failed_ ? 1 : 0; }

  Result<> tell(const Result<>& outcome) {
    if (outcome) return os::write_all(STDOUT_FILENO, std::string(1, '\0'));
    has_failed_ = true;
    return os::write_all(STDOUT_FILENO,
                         formatted("\x01scp: {}\n", printable(outcome.error().message)));
  }

  /// Whether the client is content.
  Result<bool> hear() {
    const int first = std::getchar();
    if (first == 0) return true;
    if (first != 1 || !read_line()) return garbled();
    has_failed_ = true;
    return false;
  }

  Result<> send(std::string path) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    const std::string name = path.substr(path.rfind('/') + 1);
    const auto file = os::open_file(path, O_RDONLY | O_NONBLOCK);
    struct stat facts{};
    if (!file) return tell(fail(file.error()));
    ::fstat(file->get(), &facts);
    const bool is_tree = S_ISDIR(facts.st_mode) && is_recursive_;
    if ((!is_tree && !S_ISREG(facts.st_mode)) || name.find('\n') != std::string::npos) {
      return tell(fail(ErrorCode::Invalid, path + ": not a regular file with a name of one line"));
    }
    if (preserves_ && !TRY(ask(formatted("T{} 0 {} 0", facts.st_mtime, facts.st_atime)))) return {};
    if (!TRY(ask(formatted("{}{:04o} {} {}", is_tree ? 'D' : 'C', facts.st_mode & 07777U,
                           is_tree ? 0 : facts.st_size, name)))) {
      return {};
    }
    TRY(is_tree ? send_tree(path) : send_content(file->get(), facts.st_size));
    TRY(hear());
    return {};
  }

  /// Up to the end of the input, or of the directory.
  Result<> receive(const std::string& target) {
    Times times;
    while (const auto line = read_line()) {
      if (*line == "E") return tell({});
      if (line->starts_with('\x01')) {
        has_failed_ = true;
      } else if (line->starts_with('T')) {
        const auto fields = split(std::string_view(*line).substr(1), ' ');
        if (fields.size() != 4) return garbled();
        times = {timespec{parse_integer(fields[2]).value_or(0), 0},
                 timespec{parse_integer(fields[0]).value_or(0), 0}};
        TRY(tell({}));
      } else {
        TRY(receive_entry(*line, target, std::exchange(times, {})));
      }
    }
    return {};
  }

 private:
  static std::optional<std::string> read_line() {
    std::string line;
    for (int c = 0; (c = std::getchar()) != '\n'; line += static_cast<char>(c)) {
      if (c == EOF) return std::nullopt;
    }
    return line;
  }

  Result<bool> ask(const std::string& line) {
    TRY(os::write_all(STDOUT_FILENO, line + '\n'));
    return hear();
  }

  Result<> send_tree(const std::string& path) {
    const auto names = os::list_directory(path);
    if (!names) TRY(tell(fail(names.error())));
    for (const std::string& name : names.value_or(std::vector<std::string>{})) {
      TRY(send(formatted("{}/{}", path, name)));
    }
    return os::write_all(STDOUT_FILENO, "E\n");
  }

  Result<> send_content(int file, std::int64_t size) {
    Result<> outcome;
    for (std::int64_t at = 0; at < size; at += piece_size) {
      const auto wanted = static_cast<std::size_t>(std::min(piece_size, size - at));
      std::string bytes = os::read_at(file, at, wanted).value_or("");
      if (bytes.size() < wanted)
        outcome = fail(ErrorCode::Invalid, "a file could not be read whole");
      bytes.resize(wanted);  // The client counts on the size that it was told.
      TRY(os::write_all(STDOUT_FILENO, bytes));
    }
    return tell(outcome);
  }

  /// "C0644 SIZE NAME" for a file, or the same with D for a directory.
  Result<> receive_entry(std::string_view line, const std::string& target, const Times& times) {
    const auto fields = split(line, ' ');
    if (fields.size() < 3 || fields[0].size() != 5) return garbled();
    mode_t mode = 0;
    std::from_chars(fields[0].begin() + 1, fields[0].end(), mode, 8);
    const std::int64_t size = parse_integer(fields[1]).value_or(-1);
    const std::string_view name = line.substr(fields[0].size() + fields[1].size() + 2);
    if (size < 0 || name.empty() || name == ".." || name.find('/') != std::string_view::npos) {
      return garbled();
    }
    const std::string path = is_directory(target) ? formatted("{}/{}", target, name) : target;
    if (line[0] == 'C') {
      auto file = os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
      if (!file) return tell(fail(file.error()));
      TRY(receive_content(std::move(*file), size));
    } else if (line[0] == 'D' && is_recursive_) {
      if (!is_directory(path) && ::mkdir(path.c_str(), mode | S_IRWXU) != 0) {
        return tell(fail_errno("cannot make " + path));
      }
      TRY(tell({}));
      TRY(receive(path));
    } else {
      return garbled();
    }
    if (preserves_) ::chmod(path.c_str(), mode);
    if (times) ::utimensat(AT_FDCWD, path.c_str(), times->data(), 0);
    return {};
  }

  Result<> receive_content(Fd file, std::int64_t size) {
    TRY(tell({}));
    Result<> outcome;
    std::array<char, piece_size> buffer;
    for (std::int64_t at = 0; at < size; at += piece_size) {
      const auto wanted = static_cast<std::size_t>(std::min(piece_size, size - at));
      if (std::fread(buffer.data(), 1, wanted, stdin) != wanted) return garbled();
      if (outcome) outcome = os::write_all(file.get(), {buffer.data(), wanted});
    }
    if (::close(file.release()) != 0 && outcome) outcome = fail_errno("cannot write");
    TRY(hear());
    return tell(outcome);
  }

  bool is_recursive_;
  bool preserves_;
  bool has_failed_ = false;
};

}  // namespace

Result<int> serve_scp(const std::vector<std::string>& arguments) {
  std::string letters;
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-') && *word++ != "--") letters += word[-1];
  const std::vector<std::string> paths(word, arguments.end());
  const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };

  Scp scp(letters);
  if (has('f')) {
    if (!TRY(scp.hear())) return 1;
    for (const std::string& path : paths) TRY(scp.send(path));
  } else if (!has('t')) {
    return fail(ErrorCode::NotFound, "scp is not installed here");
  } else if (paths.size() != 1 || (has('d') && !is_directory(paths[0]))) {
    TRY(scp.tell(fail(ErrorCode::Invalid, join(paths, " ") + ": not a directory")));
  } else {
    TRY(scp.tell({}));
    TRY(scp.receive(paths[0]));
  }
  return scp.exit_code();
}

}  // namespace drover::runner::ports
