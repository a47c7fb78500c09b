#include "formats/script/directives.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>

#include "base/text.h"

namespace drover::formats {
namespace {

constexpr auto npos = std::string_view::npos;

struct Marker {
  std::string_view text;
  Dialect dialect;
};
constexpr Marker markers[] = {{"#SBATCH", Dialect::slurm},
                              {"#SLURM", Dialect::slurm},
                              {"#PBS", Dialect::pbs},
                              {"#BSUB", Dialect::lsf}};

/// The marker of a directive. Only #SBATCH makes one of whatever follows it: the other markers
/// also begin comments, such as "#SLURM settings".
const Marker* marker_of(std::string_view text) {
  for (const Marker& marker : markers) {
    if (!text.starts_with(marker.text)) continue;
    const bool has_option = trim(text.substr(marker.text.size())).starts_with('-');
    if (has_option || marker.text == "#SBATCH") return &marker;
  }
  return nullptr;
}

/// Tells which lines of a shell script lie inside here-documents.
class HereDocuments {
 public:
  explicit HereDocuments(const std::vector<std::string_view>& lines) {
    for (std::size_t i = 0; i < lines.size(); ++i) last_position_[trim(lines[i])] = i;
  }

  /// To be called for every line, in order.
  bool contain(std::string_view line, std::size_t position) {
    if (!open_.empty()) {
      if (line == open_.front()) open_.pop_front();
      return true;
    }
    if (line.starts_with('#')) return false;
    for (auto at = line.find("<<"); at != npos; at = line.find("<<")) {
      line.remove_prefix(at + 2);
      if (line.starts_with('<')) continue;
      line.remove_prefix(std::min(line.size(), line.find_first_not_of("- \t'\"\\")));
      const auto delimiter = line.substr(0, line.find_first_of(" \t'\"<>|&;)"));
      // With no line to end it, this is a shift, or text in quotes.
      const auto end = last_position_.find(delimiter);
      if (!delimiter.empty() && end != last_position_.end() && end->second > position) {
        open_.push_back(delimiter);
      }
    }
    return false;
  }

 private:
  std::unordered_map<std::string_view, std::size_t> last_position_;
  std::deque<std::string_view> open_;
};

/// Warns, once each, of other schedulers' variables that a script's commands use.
class Lacks {
 public:
  void check(std::string_view command, int line, std::vector<Error>& warnings) {
    std::erase_if(prefixes_, [&](std::string_view prefix) {
      const auto at = command.find(prefix);
      if (at == npos || at == 0 || (command[at - 1] != '$' && command[at - 1] != '{')) return false;
      warnings.push_back({.message = formatted("{}* variables are not set here", prefix),
                          .hint = "use SLURM_SUBMIT_DIR, SLURM_JOB_ID and the other SLURM_* ones",
                          .line = line});
      return true;
    });
  }

 private:
  std::vector<std::string_view> prefixes_{"PBS_", "LSB_"};
};

}  // namespace

std::vector<Directive> find_directives(std::string_view script, std::vector<Error>& warnings) {
  const std::vector<std::string_view> lines = split(script, '\n');
  std::vector<Directive> directives;
  HereDocuments here_documents(lines);
  Lacks lacks;
  int first_command = 0;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const int line = static_cast<int>(i) + 1;
    const std::string_view text = trim(lines[i]);
    if (here_documents.contain(text, i) || text.empty()) continue;
    if (!text.starts_with('#')) {
      if (first_command == 0) first_command = line;
      lacks.check(text, line, warnings);
      continue;
    }
    const Marker* marker = marker_of(text);
    if (marker == nullptr) continue;
    if (first_command != 0) {
      warnings.push_back({.message = formatted(
                              "this {} line is ignored, because it follows the command on line {}",
                              marker->text, first_command),
                          .hint = "move it above that line",
                          .line = line});
    } else if (!lines[i].starts_with('#')) {
      warnings.push_back(
          {.message = formatted("this {} line is ignored, because it is indented", marker->text),
           .hint = "remove the space before it",
           .line = line});
    } else {
      if (marker->text == "#SLURM") {
        warnings.push_back(
            {.message = "#SLURM is an old spelling", .hint = "write #SBATCH", .line = line});
      }
      directives.push_back({marker->dialect, text.substr(marker->text.size()), line});
    }
  }
  return directives;
}

Result<std::vector<std::string>> words_of(const Directive& directive) {
  std::vector<std::string> words;
  std::optional<std::string> word;
  const auto current = [&]() -> std::string& { return word ? *word : word.emplace(); };
  char open_quote = 0;
  bool escaped = false;
  for (const char c : directive.text) {
    const bool is_literal = std::exchange(escaped, false);
    if (open_quote == 0 && (c == ' ' || c == '\t')) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
    } else if (c == '\\' && !is_literal) {
      escaped = true;
    } else if (c == open_quote && !is_literal) {
      open_quote = 0;
    } else if (is_literal || open_quote != 0 || (c != '"' && c != '\'' && c != '#')) {
      current() += c;
    } else if (c == '#') {
      break;
    } else {
      open_quote = c;
      current();
    }
  }
  if (open_quote != 0) {
    return fail({.message = formatted("the quote {} is never closed", open_quote),
                 .hint = "close it on the same line",
                 .line = directive.line});
  }
  if (word) words.push_back(*word);
  return words;
}

}  // namespace drover::formats
