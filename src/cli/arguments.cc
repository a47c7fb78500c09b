// The only file that includes CLI11, which is slow to compile.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/text.h"
#include "cli/command.h"
#include "cli/runai/flags.h"

namespace drover::cli {
namespace {

using Words = std::vector<std::string>;

/// CLI11 takes its words last first, and would give `--name=` the word after it.
Words for_cli11(const Words& words, const std::vector<Flag>& flags) {
  Words prepared;
  for (const std::string& word : words) {
    const Flag* flag = flag_named_by(word, flags);
    if (flag != nullptr && !flag->value.empty() && word == formatted("{}=", flag->name)) {
      prepared.insert(prepared.end(), {std::string(flag->name), ""});
    } else {
      prepared.push_back(word);
    }
  }
  std::ranges::reverse(prepared);
  return prepared;
}

CLI::Option* declare(CLI::App& app, const Flag& flag) {
  const std::string names =
      flag.letter == 0 ? std::string(flag.name) : formatted("-{},{}", flag.letter, flag.name);
  CLI::Option* option = flag.value.empty() ? app.add_flag(names) : app.add_option(names);
  return option->take_all();
}

Result<> record(const Flag& flag, Words values, Invocation& invocation) {
  if (flag.value.empty()) {
    for (const std::string& value : values) {
      if (value == "true" || value == "false") continue;
      return invocation.misuse_of(flag.name, {.message = "found " + quote(value),
                                              .hint = "give no value, or =true or =false"});
    }
  }
  invocation.flags.emplace(flag.name, std::move(values));
  return {};
}

/// Records the flags, and returns the other words in order.
Result<Words> take_flags(const Command& command, const std::vector<Flag>& flags, const Words& words,
                         Invocation& invocation) {
  if (std::ranges::none_of(words, looks_like_flag)) return words;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<CLI::Option*> options;
  options.reserve(flags.size());
  for (const Flag& flag : flags) options.push_back(declare(app, flag));
  CLI::Option* operand = nullptr;
  if (command.takes_argument_vector) {
    app.prefix_command();
    if (command.most_operands > 0) operand = app.add_option("operand");
  }
  try {
    app.parse(for_cli11(words, flags));
  } catch (const CLI::Error& error) {
    const Flag* last = flag_named_by(words.back(), flags);
    if (last == nullptr || last->value.empty()) return invocation.misuse(error.what());
    return invocation.misuse(formatted("{} needs a value", last->name),
                             formatted("write {} {}", last->name, last->value));
  }
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (options[i]->count() > 0) TRY(record(flags[i], options[i]->results(), invocation));
  }
  Words rest = operand == nullptr ? Words() : operand->results();
  std::ranges::move(app.remaining(), std::back_inserter(rest));
  return rest;
}

Failure unknown_flag(const Command& command, const std::vector<Flag>& flags, std::string_view word,
                     Invocation& invocation) {
  word = word.substr(0, word.find('='));
  const std::string message = formatted("{} has no flag {}", command.name, word);
  if (const std::string_view instead = runai::instead_of(command, word); !instead.empty()) {
    return invocation.misuse(message, std::string(instead));
  }
  const auto bare = [](std::string_view name) {
    return name.substr(std::min(name.size(), name.find_first_not_of('-')));
  };
  Words names;
  for (const Flag& flag : flags) {
    if (!flag.help.empty()) names.emplace_back(bare(flag.name));
  }
  auto close = nearest(bare(word), names);
  if (!close && command.takes_runai_flags) {
    for (const runai::Alias& alias : runai::aliases()) {
      if (alias.flag.name.starts_with("--")) names.emplace_back(bare(alias.flag.name));
    }
    close = nearest(bare(word), names);
  }
  return invocation.misuse(message, close ? formatted("did you mean --{}?", *close) : "");
}

/// `flags`, and those of Run:ai's that `words` name. CLI11 is slow to be told of many.
std::vector<Flag> with_named_aliases(std::vector<Flag> flags, const Words& words) {
  std::vector<Flag> aliases;
  for (const std::string& word : words) {
    if (!looks_like_flag(word) || flag_named_by(word, flags) != nullptr) continue;
    if (aliases.empty()) aliases = runai::all_flags();
    if (const Flag* alias = flag_named_by(word, aliases)) flags.push_back(*alias);
  }
  return flags;
}

/// Takes `words` as an argument vector that no `--` set apart, if they can mean nothing else.
Result<> take_bare_vector(const Command& command, const std::vector<Flag>& flags, Words words,
                          bool has_separator, Invocation& invocation) {
  std::string hint = formatted("write: drover {} {}", command.name, command.usage);
  if (command.takes_runai_flags) hint += "; a name goes after --name";
  if (has_separator) return invocation.misuse(quote(words[0]) + " is not expected before --", hint);
  for (const std::string& word : words) {
    if (flag_named_by(word, flags) == nullptr) continue;
    return invocation.misuse(
        formatted("{} could be meant for drover or for {}", word, quote(words[0])), hint);
  }
  invocation.argument_vector = std::move(words);
  return {};
}

}  // namespace

Result<> parse_arguments(const Command& command, Words words, Invocation& invocation) {
  const auto separator = std::ranges::find(words, "--");
  const bool has_separator = separator != words.end();
  Words after(separator + (has_separator ? 1 : 0), words.end());
  words.erase(separator, words.end());

  const std::vector<Flag> flags = flags_of(command);
  if (command.takes_runai_flags && has_separator) runai::respell_command_switch(words);
  Words rest =
      TRY(take_flags(command, command.takes_runai_flags ? with_named_aliases(flags, words) : flags,
                     words, invocation));
  if (invocation.is_on("--help")) return {};

  Words& operands = invocation.operands;
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    if (looks_like_flag(*word)) return unknown_flag(command, flags, *word, invocation);
    if (command.takes_argument_vector && operands.size() == command.most_operands) {
      // Only Drover's own flags make it ambiguous: `sh -c` and `--workers` are common in commands.
      TRY(take_bare_vector(command, flags, {word, rest.end()}, has_separator, invocation));
      break;
    }
    operands.push_back(*word);
  }
  std::ranges::move(
      after,
      std::back_inserter(command.takes_argument_vector ? invocation.argument_vector : operands));

  const std::string hint = formatted("write: drover {} {}", command.name, command.usage);
  if (operands.size() < command.least_operands) {
    return invocation.misuse(formatted("{} needs more arguments", command.name), hint);
  }
  if (operands.size() > command.most_operands) {
    return invocation.misuse(quote(operands[command.most_operands]) + " is not expected", hint);
  }
  if (std::ranges::count(operands, "") > 0) return invocation.misuse("an argument is empty", hint);
  return command.takes_runai_flags ? runai::translate_flags(invocation) : Result<>();
}

}  // namespace drover::cli
