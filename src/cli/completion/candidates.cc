#include "cli/completion/candidates.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/completion/live_names.h"
#include "cli/completion/values.h"
#include "cli/runai/flags.h"

namespace drover::cli::completion {
namespace {

using Line = std::span<const std::string>;

/// The words that may follow `noun`, or with none begin a line.
Offer command_words(const std::vector<Section>& sections, const std::string& noun) {
  const std::string prefix = noun.empty() ? "" : noun + ' ';
  Offer offer;
  for (const Section& section : sections) {
    for (const Command& command : section.commands) {
      if (!command.name.starts_with(prefix)) continue;
      const auto parts = split(command.name.substr(prefix.size()), ' ');
      offer.candidates.push_back(
          {std::string(parts[0]), std::string(parts.size() == 1 ? command.summary : "")});
    }
  }
  if (!noun.empty()) return offer;
  for (const auto& [name, summary] : slurm_summaries()) {
    offer.candidates.push_back({std::string(name), std::string(summary)});
  }
  offer.candidates.push_back({"help", "Show a command's flags and examples"});
  return offer;
}

/// Run:ai's are offered only where none of Drover's own fits.
Offer flag_words(const Command& command, std::string_view typed) {
  Offer offer;
  const auto add = [&](const Flag& flag) {
    if (flag.help.empty() || !flag.name.starts_with(typed)) return;
    offer.candidates.push_back({std::string(flag.name), std::string(flag.help)});
  };
  for (const Flag& flag : flags_of(command)) add(flag);
  if (!offer.candidates.empty() || !command.takes_runai_flags) return offer;
  for (const runai::Alias& alias : runai::aliases()) add(alias.flag);
  return offer;
}

/// What the usage calls the operand at `position`, such as "W"; or nothing.
std::string operand_at(const Command& command, std::size_t position) {
  if (position >= command.most_operands) return "";
  std::size_t count = 0;
  for (const std::string_view piece : split(command.usage, ' ')) {
    if (piece == "[flags]") continue;
    std::string name(piece);
    std::erase_if(name, [](char each) { return each == '[' || each == ']' || each == '.'; });
    if (name == "|" || name.starts_with('-')) break;
    if (count++ == position || piece.find("...") != std::string_view::npos) return name;
  }
  return "";
}

/// With `stem` put before each candidate.
Offer after_stem(std::string_view stem, Offer offer) {
  for (Candidate& candidate : offer.candidates) candidate.word.insert(0, stem);
  return offer;
}

Offer flag_value(const Command& command, const Flag& flag, std::string_view typed) {
  if (flag.name == "--secret" || flag.name == "--secret-file") {
    // The secret's name follows that of a variable or a file.
    const std::size_t name = typed.find('=') + 1;
    if (name == 0) return {};
    return after_stem(typed.substr(0, name), {.candidates = live_names("secret")});
  }
  const bool is_list = flag.value == "LIST" || flag.value.find(',') != std::string_view::npos;
  const std::size_t start = is_list ? typed.rfind(',') + 1 : 0;
  return after_stem(typed.substr(0, start), values_of_flag(command, flag, typed.substr(start)));
}

Offer argument_words(const Command& command, Line before, const std::string& typed) {
  std::vector<Flag> flags = flags_of(command);
  if (command.takes_runai_flags) std::ranges::copy(runai::all_flags(), std::back_inserter(flags));
  std::size_t operands = 0;
  bool takes_flags = true;
  for (auto word = before.begin(); word != before.end(); ++word) {
    if (takes_flags && looks_like_flag(*word)) {
      if (*word == "--" && command.takes_argument_vector) return {Offer::Kind::files};
      takes_flags = *word != "--";
      const Flag* flag = flag_named_by(*word, flags);
      if (flag == nullptr || flag->value.empty()) continue;
      if (*word != flag->name && word->size() > 2) continue;  // It has its value.
      if (++word == before.end()) return flag_value(command, *flag, typed);
    } else if (++operands > command.most_operands && command.takes_argument_vector) {
      return {Offer::Kind::files};
    }
  }
  if (takes_flags && typed.starts_with('-')) {
    const std::size_t start = typed.find('=') + 1;
    const Flag* flag = flag_named_by(typed, flags);
    if (start == 0 || flag == nullptr) return flag_words(command, typed);
    return after_stem(typed.substr(0, start), flag_value(command, *flag, typed.substr(start)));
  }
  if (command.name == "cp") return copy_ends(typed);
  if (const std::string name = operand_at(command, operands); !name.empty()) {
    return values_of_operand(command, name, typed);
  }
  return command.takes_argument_vector ? Offer{Offer::Kind::files} : flag_words(command, typed);
}

Offer any_words(const std::vector<Section>& sections, Line before, const std::string& typed) {
  if (!before.empty() && before[0] == "--json") before = before.subspan(1);
  const bool is_help = !before.empty() && before[0] == "help";
  if (is_help) before = before.subspan(1);
  if (before.empty()) return command_words(sections, "");
  if (before.size() == 1 && !typed.starts_with('-')) {
    Offer verbs = command_words(sections, before[0]);
    if (!verbs.candidates.empty()) return verbs;
  }
  if (is_help) return {};
  if (before.size() > 1) {
    if (const Command* command = find_command(sections, before[0], before[1])) {
      return argument_words(*command, before.subspan(2), typed);
    }
  }
  const Command* command = find_command(sections, before[0]);
  if (command != nullptr) return argument_words(*command, before.subspan(1), typed);
  return {before[0] == "sbatch" || before[0] == "srun" ? Offer::Kind::files : Offer::Kind::words};
}

}  // namespace

Offer offer_for(const std::vector<Section>& sections, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string& typed = words.back();
  Offer all = any_words(sections, Line(words).first(words.size() - 1), typed);
  Offer fitting{all.kind};
  std::set<std::string> seen;
  for (Candidate& each : all.candidates) {
    if (each.word.empty() || !each.word.starts_with(typed) || printable(each.word) != each.word ||
        !seen.insert(each.word).second) {
      continue;
    }
    fitting.candidates.push_back({std::move(each.word), printable(each.description)});
  }
  return fitting;
}

}  // namespace drover::cli::completion
