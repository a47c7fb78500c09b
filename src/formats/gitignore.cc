#include "formats/gitignore.h"

#include "base/encoding.h"
#include "base/glob.h"
#include "base/text.h"

namespace drover::formats {
namespace {

constexpr auto npos = std::string_view::npos;

std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\') ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

/// The length of the character, escape or [set] that `text` begins with; 0 if it is unfinished.
std::size_t token_length(std::string_view text) {
  if (text[0] == '\\') return text.size() > 1 ? 2 : 0;
  if (text[0] != '[') return 1;
  const std::size_t first = text.starts_with("[!") || text.starts_with("[^") ? 2 : 1;
  for (std::size_t at = first; at < text.size(); ++at) {
    if (text[at] == ']' && at > first) return at + 1;
    if (text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with("[:")) {
      const std::size_t end = text.find(']', at);
      if (end != npos && end > at + 2 && text[end - 1] == ':') at = end;
    }
  }
  return 0;
}

}  // namespace

GitIgnore::GitIgnore(std::string_view text) {
  // Git finds no rule in UTF-16 or between bare CRs, but its author meant to keep those files back.
  const DecodedText decoded = decode_text(text);
  if (decoded.was_utf16 || text.find('\n') == npos) text = decoded.text;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (auto pattern = parse(without_trailing_spaces(line)))
      patterns_.push_back(std::move(*pattern));
  }
}

std::optional<GitIgnore::Pattern> GitIgnore::parse(std::string_view line) {
  if (line.starts_with('#')) return std::nullopt;
  Pattern pattern{.segments = {std::string()}, .is_negated = line.starts_with('!')};
  if (pattern.is_negated) line.remove_prefix(1);
  pattern.needs_directory = line.ends_with('/');
  if (pattern.needs_directory) line.remove_suffix(1);
  pattern.is_anchored = line.find('/') != npos;
  if (line.starts_with('/')) line.remove_prefix(1);
  if (line.empty()) return std::nullopt;

  while (!line.empty()) {
    const std::string_view token = line.substr(0, token_length(line));
    if (token.empty()) return std::nullopt;
    line.remove_prefix(token.size());
    if (token == "/" || token == "\\/") {
      pattern.segments.emplace_back();
    } else {
      pattern.segments.back() += token;
    }
  }
  for (std::string& segment : pattern.segments) {
    if (segment.size() > 2 && segment.find_first_not_of('*') == npos) segment = any_depth;
  }
  // At the end it means what is inside a directory, and not the directory too.
  if (pattern.is_anchored && pattern.segments.back() == any_depth)
    pattern.segments.emplace_back("*");
  return pattern;
}

std::optional<bool> GitIgnore::ignores(std::string_view path, bool is_directory) const {
  if (patterns_.empty()) return std::nullopt;
  const std::vector<std::string_view> parts = split(path, '/');
  const std::vector<std::string> names(parts.begin(), parts.end());
  for (std::size_t index = patterns_.size(); index-- > 0;) {
    const Pattern& pattern = patterns_[index];
    if (pattern.needs_directory && !is_directory) continue;
    if (pattern.is_anchored ? path_matches(pattern.segments, names)
                            : name_matches(pattern.segments[0], names.back())) {
      return !pattern.is_negated;
    }
  }
  return std::nullopt;
}

}  // namespace drover::formats
