#include "cli/directory_upload.h"

#include <pwd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "cli/console.h"
#include "cli/directory_survey.h"
#include "cli/draft.h"
#include "cli/progress.h"
#include "formats/archive.h"
#include "model/limits.h"

namespace drover::cli {
namespace {

using Inputs = std::vector<std::string>;

constexpr Bytes default_limit = mebibytes(256);
constexpr std::size_t most_largest_named = 5;
constexpr std::size_t most_warnings = 20;

Result<Bytes> limit_of(Invocation& invocation) {
  if (!invocation.has("--upload-limit")) return default_limit;
  Result<Bytes> limit = parse_bytes(invocation.value("--upload-limit"));
  if (!limit) return invocation.misuse_of("--upload-limit", limit.error());
  return limit;
}

/// A home holds keys and tokens, and rarely a .gitignore.
Result<> check_is_a_project(const std::string& directory) {
  const auto refusal = [&](std::string_view what) {
    return fail(ErrorCode::Invalid,
                formatted("the current directory would be uploaded, but {} {}", directory, what),
                "change to your project's directory, name files with --input, or give --no-upload");
  };
  if (directory == "/") return refusal("is the root directory");
  const passwd* account = ::getpwuid(::getuid());
  const char* const homes[] = {std::getenv("HOME"), account == nullptr ? nullptr : account->pw_dir};
  for (const char* given : homes) {
    std::error_code ignored;
    const std::string home = std::filesystem::canonical(given == nullptr ? "" : given, ignored);
    if (home == directory) return refusal("is your home directory");
    if (home.starts_with(directory + '/')) return refusal("holds your home directory");
  }
  return {};
}

std::string largest_entries(const DirectorySurvey& survey) {
  std::vector<std::pair<Bytes, std::string>> entries;
  entries.reserve(survey.size_by_entry.size());
  for (const auto& [name, size] : survey.size_by_entry) entries.emplace_back(size, name);
  std::ranges::sort(entries, std::greater{});
  entries.resize(std::min(entries.size(), most_largest_named));
  std::vector<std::string> texts;
  texts.reserve(entries.size());
  for (const auto& [size, name] : entries) {
    texts.push_back(formatted("{} ({})", quote(name), format_bytes_roughly(size)));
  }
  return join(texts, ", ");
}

Result<> check_size(const std::string& directory, const DirectorySurvey& survey, Bytes limit) {
  if (survey.size > limit) {
    return fail(
        ErrorCode::TooLarge,
        formatted("{} has {}{} to upload, which is over the limit of {}; the largest: {}",
                  directory, survey.was_cut_short ? "at least " : "",
                  format_bytes_roughly(survey.size), format_bytes(limit), largest_entries(survey)),
        "put what is not needed in .gitignore, raise --upload-limit, name files with "
        "--input, or give --no-upload");
  }
  if (!survey.was_cut_short) return {};
  return fail(ErrorCode::TooLarge,
              formatted("{} has over {} files to upload; the largest: {}", directory,
                        limits::archive_entries, largest_entries(survey)),
              "put what is not needed in .gitignore, name files with --input, or give --no-upload");
}

void show_left_out(const std::vector<std::string>& sentences) {
  const std::size_t shown = std::min(sentences.size(), most_warnings);
  for (std::size_t index = 0; index < shown; ++index) warn({.message = sentences[index]});
  if (shown == sentences.size()) return;
  warn({.message = formatted("{} more are not uploaded", sentences.size() - shown),
        .hint = "put these in .gitignore to see the others"});
}

Result<Inputs> send(client::Client& client, const std::string& directory,
                    const DirectorySurvey& survey) {
  const net::StreamedBody body{[&](const net::BodySink& sink) {
    Progress progress("Uploading " + directory, std::nullopt);
    return formats::pack_listed(directory, survey.paths, [&](std::string_view bytes) {
      progress.advance(bytes.size());
      return sink(bytes);
    });
  }};
  const auto reply = TRY(client.upload("directory.tar.gz", false, body));
  return Inputs{reply->input};
}

}  // namespace

std::vector<Flag> directory_upload_flags() {
  return {{"--no-upload", "", "From another machine, do not upload the current directory"},
          {"--upload-limit", "SIZE", "The most to upload of the current directory (256Mi)"}};
}

Result<Inputs> upload_current_directory(client::Client& client, Invocation& invocation) {
  if (invocation.is_on("--no-upload")) return Inputs{};
  const Bytes limit = TRY(limit_of(invocation));
  const std::string directory = TRY(absolute_path("."));
  TRY(check_is_a_project(directory));
  const std::optional<IgnoreRules> rules = TRY(IgnoreRules::of(directory));
  if (!rules) {
    warn({.message = formatted("nothing is uploaded, since git ignores {}", directory),
          .hint = "--input . uploads all that is in it"});
    return Inputs{};
  }
  const DirectorySurvey survey = TRY(survey_directory(directory, *rules, limit));
  TRY(check_size(directory, survey, limit));
  show_left_out(survey.left_out);
  if (survey.paths.empty() && survey.ignored == 0) return Inputs{};
  const bool is_dry_run = invocation.is_on("--dry-run");
  note(formatted("{} {}: {}, {}{}", is_dry_run ? "would upload" : "uploading", directory,
                 count_of(survey.files, "file"), format_bytes_roughly(survey.size),
                 survey.ignored == 0 ? "" : formatted(" ({} ignored)", survey.ignored)));
  if (is_dry_run || survey.paths.empty()) return Inputs{};
  return send(client, directory, survey);
}

}  // namespace drover::cli
