#include "files/merged_log.h"

namespace drover::files {
namespace {

constexpr std::size_t longest_held_line = 1U << 20U;

}  // namespace

MergedLog::MergedLog(std::vector<GrowingFile> files) {
  sources_.reserve(files.size());
  for (GrowingFile& file : files) sources_.push_back({std::move(file)});
}

Result<std::string> MergedLog::read(bool is_final) {
  std::string text;
  for (std::size_t turn = 0, first = midline_.value_or(0); turn < sources_.size(); ++turn) {
    const std::size_t rank = (first + turn) % sources_.size();
    Source& source = sources_[rank];
    bool is_drained = false;
    for (const std::size_t before = text.size(); text.size() == before && !is_drained;) {
      const std::string bytes = TRY(source.file.read(INT64_MAX));
      is_drained = bytes.empty();
      source.unfinished += bytes;
      if (is_drained && is_final && (midline_ || !source.unfinished.empty()))
        source.unfinished += '\n';
      take_lines(rank, text);
    }
    // A finished log is given pod by pod, not in slices of each.
    if (midline_ || (is_final && !text.empty())) break;
  }
  return text;
}

void MergedLog::catch_up() {
  for (Source& source : sources_) source.file.catch_up();
}

void MergedLog::take_lines(std::size_t rank, std::string& text) {
  std::string& unfinished = sources_[rank].unfinished;
  std::string_view rest = unfinished;
  while (!rest.empty()) {
    auto end = rest.find_first_of("\r\n");
    if (end == std::string_view::npos && !midline_ && rest.size() < longest_held_line) break;
    if (!midline_) text += formatted("[{}] ", rank);
    midline_ = end == std::string_view::npos ? std::optional(rank) : std::nullopt;
    if (midline_) end = rest.size() - 1;
    if (rest.substr(end).starts_with("\r\n")) ++end;
    text += rest.substr(0, end + 1);
    rest.remove_prefix(end + 1);
  }
  unfinished.erase(0, unfinished.size() - rest.size());
}

}  // namespace drover::files
