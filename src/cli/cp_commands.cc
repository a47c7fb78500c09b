#include <fcntl.h>
#include <sys/stat.h>

#include "base/glob.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output_download.h"
#include "cli/progress.h"
#include "cli/staged_file.h"
#include "cli/upload.h"

namespace drover::cli {
namespace {

/// An operand of the form W:PATH.
struct Remote {
  std::string workload;
  std::string path;
};

std::optional<Remote> as_remote(const std::string& operand) {
  const auto colon = operand.find(':');
  if (colon == 0 || colon == std::string::npos || operand.find('/') < colon) return std::nullopt;
  return Remote{operand.substr(0, colon), operand.substr(colon + 1)};
}

std::string under(const std::string& directory, const std::string& name) {
  return directory.empty() || directory.ends_with('/') ? directory + name : directory + '/' + name;
}

/// Whether it names an entry of a directory, and so cannot lead anywhere else.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

/// The S_IFMT bits of what is at `path`; 0 if nothing is.
mode_t type_at(const std::string& path, bool follow) {
  struct stat status{};
  const int flags = follow ? 0 : AT_SYMLINK_NOFOLLOW;
  return ::fstatat(AT_FDCWD, path.c_str(), &status, flags) == 0 ? status.st_mode & S_IFMT : 0;
}

/// Copies between this machine and one workload's directory.
class Copier {
 public:
  Copier(client::Client& client, std::string workload)
      : client_(client), workload_(std::move(workload)) {}

  Result<> download(const std::string& from, std::string to) {
    if (to == "-") return client_.read_file(workload_, from, {}, print);
    const std::optional<FileEntry> file = TRY(file_at(from));
    const mode_t type = type_at(to, true);
    const std::string name = base_name(from);
    if (type == S_IFDIR && is_plain_name(name)) {
      to = under(to, name);
    } else if (file && type != 0 && type != S_IFREG) {
      return download_to_device(from, to);
    }
    if (file) return download_file(from, *file, to);
    return type == S_IFDIR && !is_plain_name(name) ? download_entries(from, to)
                                                   : download_directory(from, to);
  }

  Result<> upload(const std::string& from, std::string to) {
    const bool is_directory = from != "-" && type_at(from, true) == S_IFDIR;
    const auto remote = file_at(to);
    const bool into = to.empty() || to.ends_with('/') || (remote && !*remote);
    if (into && from == "-") {
      return fail(ErrorCode::Invalid, "standard input has no name", "give one, as in W:data.txt");
    }
    if (const std::string name = base_name(from); into && is_plain_name(name)) to = under(to, name);
    return is_directory ? upload_directory(from, to) : upload_file(from, to);
  }

 private:
  /// Nothing if `path` is a directory.
  Result<std::optional<FileEntry>> file_at(const std::string& path) {
    const auto list = TRY(client_.files(workload_, path, {.limit = 1}));
    if (list->total != 1 || list->files.empty()) return std::nullopt;
    const FileEntry& entry = list->files[0];
    if (entry.type == FileType::directory || base_name(entry.name) != base_name(path)) {
      return std::nullopt;
    }
    // A directory whose one file has its own name is listed just as that file would be.
    if (client_.files(workload_, under(path, base_name(path)), {.limit = 1})) return std::nullopt;
    return entry;
  }

  Result<> download_to_device(const std::string& from, const std::string& to) {
    const Fd device(::open(to.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device) return fail_errno("cannot write " + to);
    return client_.read_file(workload_, from, {}, [&](std::string_view bytes) {
      return write_all(device.get(), bytes, to);
    });
  }

  Result<> download_file(const std::string& from, const FileEntry& entry, const std::string& to) {
    const bool is_file = entry.type == FileType::file;
    Progress progress("Downloading " + from, is_file ? entry.size : 0);
    return write_whole_file(to, is_file && entry.executable, [&](const WriteBytes& write) {
      return client_.read_file(workload_, from, {}, [&](std::string_view bytes) {
        progress.advance(bytes.size());
        return write(bytes);
      });
    });
  }

  Result<> download_directory(const std::string& from, const std::string& to) {
    // A link that is already there could lead out of the destination.
    if (type_at(to, false) != S_IFDIR && ::mkdir(to.c_str(), 0777) != 0) {
      return fail_errno("cannot make the directory " + to);
    }
    return download_entries(from, to);
  }

  Result<> download_entries(const std::string& from, const std::string& to) {
    for (client::Page page{client::largest_page};;) {
      const auto list = TRY(client_.files(workload_, from, page));
      for (const FileEntry& entry : list->files) TRY(download_entry(from, entry, to));
      page.offset += std::ssize(list->files);
      if (list->files.empty() || page.offset >= list->total) return {};
    }
  }

  Result<> download_entry(const std::string& directory, const FileEntry& entry,
                          const std::string& to) {
    if (!is_plain_name(entry.name)) {
      return fail(ErrorCode::Invalid,
                  formatted("the server lists {}, which is not a file's name", quote(entry.name)));
    }
    const std::string from = under(directory, entry.name);
    const std::string target = under(to, entry.name);
    if (entry.type == FileType::directory) return download_directory(from, target);
    if (entry.type == FileType::other) {
      warn({.message = formatted("{} is left out: it is not a file", quote(from))});
      return {};
    }
    Result<> copied = download_file(from, entry, target);
    const auto code = copied ? ErrorCode::Internal : copied.error().code;
    const bool leads_to_no_file =
        code == ErrorCode::NotFound || code == ErrorCode::Invalid || code == ErrorCode::Forbidden;
    if (entry.type != FileType::link || !leads_to_no_file) return copied;
    warn(
        {.message = formatted("the link {} is left out: {}", quote(from), copied.error().message)});
    return {};
  }

  Result<> upload_file(const std::string& from, const std::string& to) {
    return send_file(from, [&](const net::StreamedBody& body, bool executable) {
      return client_.write_file(workload_, to, executable, body);
    });
  }

  Result<> upload_directory(const std::string& from, const std::string& to) {
    for (const std::string& name : TRY(names_in(from))) {
      const std::string path = under(from, name);
      if (type_at(path, false) == S_IFDIR) {
        TRY(upload_directory(path, under(to, name)));
      } else if (type_at(path, true) == S_IFREG) {
        TRY(upload_file(path, under(to, name)));
      } else {
        warn({.message = formatted("{} is left out: it is not a file", quote(path))});
      }
    }
    return {};
  }

  client::Client& client_;
  std::string workload_;
};

Result<int> cp(Invocation& invocation) {
  const std::string& from = invocation.operands[0];
  const std::string& to = invocation.operands[1];
  const auto source = as_remote(from);
  const auto destination = as_remote(to);
  if (source.has_value() == destination.has_value()) {
    return invocation.misuse("one side must be W:PATH, and the other a local path",
                             "write: drover cp 12:results . (a local name with a colon needs ./)");
  }
  auto client = TRY(client::Client::connect());
  const auto workload = TRY(client.get(source ? source->workload : destination->workload));
  // An array has `outputs` only where its runs do not share a directory.
  const bool has_own_directories = workload->sweep || !workload->spec.outputs.empty();
  if (source && has_own_directories && workload->runs && names_along(source->path).empty()) {
    return done(download_outputs(client, client::reference_to(workload.value), to));
  }
  Copier copier(client, client::reference_to(workload.value));
  return done(source ? copier.download(source->path, to) : copier.upload(from, destination->path));
}

}  // namespace

std::vector<Command> cp_commands() {
  return {{
      .name = "cp",
      .usage = "W:PATH LOCAL | LOCAL W:PATH",
      .summary = "Copy files or directories from or to a workload",
      .details =
          "PATH is relative to its working directory. LOCAL may be - for standard output or "
          "input. A sweep with no PATH gives the files of all its runs, in a folder for each.",
      .examples = {"drover cp 12:model.pt .", "drover cp 12:. results",
                   "drover cp 12:metrics.csv - | tail -1",
                   "drover cp config.yaml 12:", "drover cp 12_7:out.csv ."},
      .flags = {{"--recursive", "", "", 'r'}},
      .least_operands = 2,
      .most_operands = 2,
      .run = cp,
  }};
}

}  // namespace drover::cli
