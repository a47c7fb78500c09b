#include "cli/upload.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "cli/progress.h"
#include "formats/archive.h"

namespace drover::cli {
namespace {

/// What the YAML of a workload has in place of its inputs' paths.
constexpr std::string_view earlier_upload = "upload:";

struct Input {
  enum class Kind { file, directory, uploaded };
  Kind kind;
  std::string path;
};

Result<> copy_file(int file, const std::string& path, std::optional<std::uint64_t> length,
                   const net::BodySink& sink) {
  Progress progress("Uploading " + base_name(path), length);
  std::array<char, 65536> buffer;
  for (std::uint64_t left = length.value_or(UINT64_MAX); left > 0;) {
    const auto count = TEMP_FAILURE_RETRY(
        ::read(file, buffer.data(), std::min<std::uint64_t>(left, buffer.size())));
    if (count < 0) return fail_errno("cannot read " + path);
    if (count == 0 && !length) break;
    if (count == 0) {
      return fail(ErrorCode::Conflict, path + " shrank while it was read", "try again");
    }
    const auto size = static_cast<std::size_t>(count);
    TRY(sink({buffer.data(), size}));
    progress.advance(size);
    left -= size;
  }
  return {};
}

Result<Input> find_input(const std::string& given, const std::string& directory,
                         std::string_view field) {
  const std::string path = given.starts_with('/') ? given : directory + given;
  struct stat status{};
  if (given.empty() || ::stat(path.c_str(), &status) != 0 || ::access(path.c_str(), R_OK) != 0) {
    if (given.starts_with(earlier_upload)) return Input{Input::Kind::uploaded, given};
    const Error error =
        fail_errno("cannot read " + quote(path), given.empty() ? ENOENT : errno).value();
    return fail_field(field, error.message,
                      directory.empty() ? "check the path" : "it is relative to the spec's file",
                      error.code);
  }
  if (S_ISDIR(status.st_mode)) return Input{Input::Kind::directory, path};
  if (S_ISREG(status.st_mode)) return Input{Input::Kind::file, path == "-" ? "./-" : path};
  return fail_field(field, quote(path) + " is not a file or a directory",
                    "copy it to a file first");
}

Result<std::vector<Input>> find_inputs(const std::vector<std::string>& paths,
                                       const std::string& directory) {
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) {
    inputs.push_back(TRY(find_input(path, directory, formatted("inputs[{}]", inputs.size()))));
  }
  return inputs;
}

Result<std::string> upload_directory(client::Client& client, const std::string& path) {
  std::string name = base_name(path);
  std::vector<formats::PackedPath> packed;
  if (name.empty() || name == "." || name == "..") {
    name = "contents";
    for (const std::string& entry : TRY(names_in(path))) {
      packed.push_back({formatted("{}/{}", path, entry), entry});
    }
  } else {
    // The dot follows a link that was named as the input.
    packed.push_back({path + "/.", name});
  }
  const net::StreamedBody body{[&](const net::BodySink& sink) {
    Progress progress("Uploading " + path, std::nullopt);
    return formats::pack_tar(packed, false, [&](std::string_view bytes) {
      progress.advance(bytes.size());
      return sink(bytes);
    });
  }};
  return TRY(client.upload(name + ".tar", false, body))->input;
}

Result<std::string> upload(client::Client& client, const Input& input) {
  if (input.kind == Input::Kind::uploaded) return input.path;
  if (input.kind == Input::Kind::directory) return upload_directory(client, input.path);
  std::string reference;
  TRY(send_file(input.path, [&](const net::StreamedBody& body, bool executable) -> Result<> {
    reference = TRY(client.upload(base_name(input.path), executable, body))->input;
    return {};
  }));
  return reference;
}

}  // namespace

Result<> send_file(const std::string& path, const SendBody& send) {
  const bool is_stdin = path == "-";
  const Fd file(is_stdin ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                         : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return fail_errno("cannot read " + path);
  const bool regular = !is_stdin && S_ISREG(status.st_mode);
  net::StreamedBody body;
  if (regular && status.st_size > 0) body.length = status.st_size;
  body.produce = [&](const net::BodySink& sink) {
    return copy_file(file.get(), path, body.length, sink);
  };
  return send(body, regular && (status.st_mode & S_IXUSR) != 0);
}

Result<> check_inputs(const std::vector<std::string>& paths, const std::string& directory) {
  TRY(find_inputs(paths, directory));
  return {};
}

Result<std::vector<std::string>> upload_inputs(client::Client& client,
                                               const std::vector<std::string>& paths,
                                               const std::string& directory) {
  const std::vector<Input> inputs = TRY(find_inputs(paths, directory));
  std::vector<std::string> references;
  for (const Input& input : inputs) {
    auto reference = upload(client, input);
    if (!reference) {
      const Error& error = reference.error();
      return fail_field(formatted("inputs[{}]", references.size()), error.message, error.hint,
                        error.code);
    }
    references.push_back(std::move(*reference));
  }
  return references;
}

Result<std::vector<std::string>> names_in(const std::string& directory) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) return fail_errno("cannot read " + directory, error.value());
  std::ranges::sort(names);
  return names;
}

std::string base_name(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path.substr(path.rfind('/') + 1));
}

}  // namespace drover::cli
