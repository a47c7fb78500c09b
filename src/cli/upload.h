#pragma once

#include "client/client.h"

namespace drover::cli {

using SendBody = std::function<Result<>(const net::StreamedBody& body, bool executable)>;

/// Calls `send` with the file at `path`, or with standard input for "-", and shows the progress.
Result<> send_file(const std::string& path, const SendBody& send);

/// Uploads each of `paths`, relative to `directory`, once all are known to be there. A directory
/// goes as a tar archive. Returns what the spec's `inputs` must hold.
Result<std::vector<std::string>> upload_inputs(client::Client& client,
                                               const std::vector<std::string>& paths,
                                               const std::string& directory);

/// The names in a directory, sorted.
Result<std::vector<std::string>> names_in(const std::string& directory);

/// The last part of a path, which may end in slashes.
std::string base_name(std::string_view path);

/// Whether every input is there to be uploaded.
Result<> check_inputs(const std::vector<std::string>& paths, const std::string& directory);

}  // namespace drover::cli
