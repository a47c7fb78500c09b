#include "slurm_commands/arguments.h"

#include <getopt.h>

#include <algorithm>

#include "base/text.h"
#include "slurm_commands/messages.h"

namespace drover::slurm_commands {
namespace {

/// getopt_long gives this plus the row of a long option, which no letter can be taken for.
constexpr int first_row = 256;

}  // namespace

bool Arguments::has(std::string_view name) const {
  return std::ranges::count(options, name, &GivenOption::name) > 0;
}

std::optional<std::string> Arguments::value(std::string_view name) const {
  std::optional<std::string> last;
  for (const GivenOption& given : options) {
    if (given.name == name) last = given.value;
  }
  return last;
}

Words Arguments::list(std::string_view name) const {
  Words all;
  for (const GivenOption& given : options) {
    if (given.name != name || !given.value) continue;
    std::ranges::move(comma_list(*given.value), std::back_inserter(all));
  }
  return all;
}

Words comma_list(std::string_view text) {
  Words pieces;
  for (const std::string_view piece : split(text, ',')) {
    if (!piece.empty()) pieces.emplace_back(piece);
  }
  return pieces;
}

std::optional<Arguments> read_arguments(std::string_view command, std::span<const Option> table,
                                        const Words& words, Operands operands) {
  std::string letters = operands == Operands::last ? "+" : "";
  Words names;
  names.reserve(table.size());
  std::vector<option> rows;
  for (const Option& known : table) {
    const auto colons = static_cast<std::size_t>(known.takes);
    if (known.letter != 0) letters += known.letter + std::string(colons, ':');
    rows.push_back({names.emplace_back(known.name).c_str(), static_cast<int>(known.takes), nullptr,
                    first_row + static_cast<int>(rows.size())});
  }
  rows.emplace_back();

  Words own = words;
  own.insert(own.begin(), std::string(command));
  std::vector<char*> argv;
  argv.reserve(own.size() + 1);
  for (std::string& word : own) argv.push_back(word.data());
  argv.push_back(nullptr);

  Arguments arguments;
  const int argc = static_cast<int>(own.size());
  optind = 0;
  while (true) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has been started.
    const int found = ::getopt_long(argc, argv.data(), letters.c_str(), rows.data(), nullptr);
    if (found == -1) break;
    if (found == '?') {
      if (command != "sacct")
        print_to_errors(formatted("Try \"{} --help\" for more information\n", command));
      return std::nullopt;
    }
    const Option& known =
        found >= first_row ? table[static_cast<std::size_t>(found - first_row)]
                           : *std::ranges::find(table, static_cast<char>(found), &Option::letter);
    GivenOption& given = arguments.options.emplace_back(GivenOption{known.name});
    if (optarg != nullptr) given.value = optarg;
  }
  arguments.operands.assign(argv.begin() + optind, argv.end() - 1);
  return arguments;
}

std::string help_for(std::string_view usage, std::span<const Option> table) {
  std::string text = formatted("Usage: {}\n", usage);
  for (const Option& known : table) {
    if (known.help.empty()) continue;
    const std::string form = formatted(
        "{}--{}{}", known.letter == 0 ? "    " : formatted("-{}, ", known.letter), known.name,
        known.takes == Takes::nothing ? ""
        : known.takes == Takes::value ? "=VALUE"
                                      : "[=VALUE]");
    text += formatted("  {:<28} {}\n", form, known.help);
  }
  return text;
}

}  // namespace drover::slurm_commands
