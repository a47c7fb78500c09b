#include "cli/output_download.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <future>

#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "formats/file_stream.h"
#include "os/file.h"

namespace drover::cli {

Result<> download_outputs(client::Client& client, const std::string& workload,
                          const std::string& directory) {
  if (directory == "-") {
    if (::isatty(STDOUT_FILENO) == 0) return client.read_outputs(workload, print);
    return fail(ErrorCode::Invalid, "an archive is not for a terminal",
                "name a directory, or send the output to a file");
  }
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(directory, error);
  if (error) return fail_errno("cannot make the directory " + quote(directory), error.value());
  const Fd destination = TRY(os::open_file(directory, O_RDONLY | O_DIRECTORY));

  os::Pipe pipe = TRY(os::make_pipe());
  std::atomic<bool> has_failed = false;
  auto extraction = std::async(std::launch::async, [&] {
    Result<formats::Extracted> result = formats::extract_files(pipe.read.get(), destination.get());
    has_failed = !result;
    // A pipe with no reader would end the whole program.
    std::array<char, 64U << 10U> rest;
    while (!os::read_some(pipe.read.get(), rest).value_or("").empty()) {
    }
    return result;
  });
  bool has_given_up = false;
  Result<> received;
  {
    Progress progress("Downloading the runs' files", std::nullopt);
    received = client.read_outputs(workload, [&](std::string_view bytes) -> Result<> {
      has_given_up = has_failed;
      if (has_given_up) return fail(ErrorCode::Unavailable, "the files cannot be written");
      progress.advance(bytes.size());
      return os::write_all(pipe.write.get(), bytes);
    });
  }
  pipe.write.reset();
  Result<formats::Extracted> extracted = extraction.get();
  if (!received && is_new) ::rmdir(directory.c_str());
  if (!has_given_up) TRY(std::move(received));
  const formats::Extracted got = TRY(std::move(extracted));
  note(formatted("Downloaded {} ({}) to {}, in a folder for each run", count_of(got.files, "file"),
                 format_bytes_roughly(got.size), printable(directory)));
  return {};
}

}  // namespace drover::cli
