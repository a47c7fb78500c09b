#include "cli/run.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "cli/completion/shells.h"
#include "cli/console.h"
#include "cli/help.h"
#include "client/refusal.h"
#include "model/slurm_job.h"

namespace drover::cli {
namespace {

using Words = std::vector<std::string>;

/// The words that may follow `prefix` in a command's name.
Words words_after(const std::vector<Section>& sections, std::string_view prefix) {
  Words words;
  for (const Section& section : sections) {
    for (const Command& command : section.commands) {
      if (!command.name.starts_with(prefix)) continue;
      words.emplace_back(split(command.name.substr(prefix.size()), ' ')[0]);
    }
  }
  return words;
}

/// What other tools call some commands.
std::optional<std::string> usual_name(std::string_view word) {
  const std::initializer_list<std::pair<std::string_view, const char*>> names{
      {"ls", "list"},
      {"ps", "list"},
      {"cancel", "stop"},
      {"kill", "stop"},
      {"rm", "delete"},
      {"show", "get"},
      {"start", "up"},
      {"bash", "shell"},
      {"attach", "logs -f"},
      {"nodepool", "pool"},
      {"training", "submit --type training"},
      {"workspace", "submit --type workspace"},
      {"inference", "submit --type inference"}};
  for (const auto& [other, ours] : names) {
    if (word == other) return ours;
  }
  return std::nullopt;
}

Failure unknown_command(const std::vector<Section>& sections, const Words& words,
                        Invocation& invocation) {
  if (const Words verbs = words_after(sections, words[0] + ' '); !verbs.empty()) {
    if (words.size() == 1 || words[1].starts_with('-')) {
      return invocation.misuse(words[0] + " needs a verb", suggest("", verbs));
    }
    return invocation.misuse(formatted("{} has no verb {}", words[0], quote(words[1])),
                             suggest(words[1], verbs));
  }
  if (words[0] == "workload") {
    return invocation.misuse(quote(words[0]) + " is not a command",
                             "leave that word out, as in `drover list`");
  }
  auto close = usual_name(words[0]);
  if (!close) close = nearest(words[0], words_after(sections, ""));
  return invocation.misuse(
      quote(words[0]) + " is not a command",
      close ? formatted("did you mean {}?", *close) : "`drover help` lists the commands");
}

bool asks_for_help(std::string_view word) {
  return word == "help" || word == "--help" || word == "-h";
}

Result<int> dispatch(Words words, Invocation& invocation) {
  const std::vector<Section> sections = all_sections();
  if (words.empty()) {
    say(overview(sections));
    return 2;
  }
  if (words[0] == completion::request_word) {
    return done(completion::answer(sections, {words.begin() + 1, words.end()}));
  }
  if (words[0] == "--version") words[0] = "version";
  if (asks_for_help(words[0])) {
    words.erase(words.begin());
    if (words.empty() || asks_for_help(words[0])) return done(print(overview(sections)));
    if (std::ranges::count(slurm_command_names, words[0]) > 0) {
      return done(print_line(formatted("`drover {} --help` lists its options", words[0])));
    }
    words.emplace_back("--help");
  }
  const Command* command = find_command(sections, words[0]);
  if (words.size() > 1) {
    const std::string prefix = words[0] + ' ';
    if (command == nullptr && asks_for_help(words[1]) && !words_after(sections, prefix).empty()) {
      return done(print(overview(sections, prefix)));
    }
    if (const Command* with_verb = find_command(sections, words[0], words[1])) {
      command = with_verb;
      words.erase(words.begin());
    }
  }
  if (command == nullptr) return unknown_command(sections, words, invocation);
  words.erase(words.begin());

  Result<int> status =
      parse_arguments(*command, std::move(words), invocation).and_then([&]() -> Result<int> {
        if (invocation.is_on("--help")) return done(print(help_for(*command)));
        return command->run(invocation);
      });
  if (!status && invocation.was_misused() && status.error().hint.empty()) {
    status.error().hint = formatted("see `drover help {}`", command->name);
  }
  return status;
}

}  // namespace

int run(int argc, char** argv, const HomeCommands& home_commands) {
  Words words(argv + std::min(argc, 1), argv + argc);
  const auto separator = std::ranges::find(words, "--");
  const bool mentions_json = std::find(words.begin(), separator, "--json") != separator;
  Invocation invocation;
  invocation.home = &home_commands;
  if (!words.empty() && words[0] == "--json") {
    words.erase(words.begin());
    invocation.flags["--json"] = {"true"};
  }

  const Result<int> status = dispatch(std::move(words), invocation);
  if (status) return *status;
  report_error(status.error());
  if (invocation.json() || (mentions_json && invocation.was_misused())) {
    static_cast<void>(print_line(client::error_json(status.error())));
  }
  return invocation.was_misused() ? 2 : 1;
}

}  // namespace drover::cli
