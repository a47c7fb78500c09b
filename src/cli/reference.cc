#include "cli/reference.h"

#include <algorithm>

#include "base/text.h"
#include "cli/help.h"
#include "cli/runai/flags.h"
#include "cli/spec_flag_table.h"

namespace drover::cli {
namespace {

/// Text in which only backticks are Markdown.
std::string markdown_of(std::string_view text) {
  std::string escaped;
  bool is_code = false;
  for (const char letter : text) {
    if (letter == '`') is_code = !is_code;
    if (!is_code && std::string_view("\\*<[$").find(letter) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += letter;
  }
  return escaped;
}

std::string markdown_row(std::initializer_list<std::string_view> cells) {
  std::string row = "|";
  for (const std::string_view cell : cells) {
    row += ' ';
    for (const char letter : cell) row += letter == '|' ? "\\|" : std::string(1, letter);
    row += " |";
  }
  return row + '\n';
}

std::string markdown_header(std::initializer_list<std::string_view> cells) {
  std::string rule = "|";
  for (std::size_t i = 0; i < cells.size(); ++i) rule += "---|";
  return formatted("\n{}{}\n", markdown_row(cells), rule);
}

std::string flag_cell(const Flag& flag) {
  return formatted("{}`{}{}{}`", flag.letter == 0 ? "" : formatted("`-{}`, ", flag.letter),
                   flag.name, flag.value.empty() ? "" : " ", flag.value);
}

bool is_same_flag(const Flag& one, const Flag& other) {
  return one.name == other.name && one.help == other.help;
}

/// Those of a workload's flags that a command lacks; nothing if it lacks most.
std::optional<std::vector<std::string>> spec_flags_left_out(const Command& command) {
  std::vector<std::string> names;
  for (const SpecFlag& each : spec_flag_table()) {
    const auto is_it = [&](const Flag& flag) { return is_same_flag(flag, each.flag); };
    if (std::ranges::none_of(command.flags, is_it))
      names.push_back(formatted("`{}`", each.flag.name));
  }
  if (2 * names.size() > spec_flag_table().size()) return std::nullopt;
  return names;
}

std::string command_part(const Command& command) {
  std::string text =
      formatted("\n### drover {0}\n\n```text\ndrover {0}{1}{2}\n```\n\n{3}\n", command.name,
                command.usage.empty() ? "" : " ", command.usage,
                markdown_of(trim(formatted("{}. {}", command.summary, command.details))));
  const auto left_out = spec_flags_left_out(command);
  std::string rows;
  for (const Flag& flag : command.flags) {
    const auto is_it = [&](const SpecFlag& each) { return is_same_flag(flag, each.flag); };
    if (flag.help.empty() || (left_out && std::ranges::any_of(spec_flag_table(), is_it))) continue;
    rows += markdown_row({flag_cell(flag), markdown_of(flag.help)});
  }
  if (!rows.empty()) text += markdown_header({"Flag", "Meaning"}) + rows;
  if (left_out) {
    text += formatted("\nIt also takes [a workload's flags](#a-workloads-flags){}{}.\n",
                      left_out->empty() ? "" : " except " + join(*left_out, ", "),
                      command.takes_runai_flags ? " and [Run:ai's](#runais-flags)" : "");
  }
  text += "\n```sh\n";
  for (const std::string_view example : command.examples) text += formatted("{}\n", example);
  return text + "```\n";
}

std::string contents_part(const std::vector<Section>& sections) {
  std::string text = markdown_header({"Topic", "Commands"});
  for (const Section& section : sections) {
    std::vector<std::string> links;
    for (const Command& command : section.commands) {
      std::string anchor(command.name);
      std::ranges::replace(anchor, ' ', '-');
      links.push_back(formatted("[{}](#drover-{})", command.name, anchor));
    }
    text += markdown_row({section.heading, join(links, ", ")});
  }
  return text;
}

std::string slurm_part() {
  std::string text =
      "\n### Commands with Slurm's options\n\n`--help` lists the options of each.\n" +
      markdown_header({"Command", "Does"});
  for (const auto& [name, summary] : slurm_summaries()) {
    text += markdown_row({formatted("`drover {}`", name), summary});
  }
  return text;
}

std::string spec_flags_part() {
  std::string text = "\n## A workload's flags\n\nEach fills a field of the [spec](spec.md).\n" +
                     markdown_header({"Flag", "Field", "Meaning"});
  for (const SpecFlag& each : spec_flag_table()) {
    text += markdown_row(
        {flag_cell(each.flag), formatted("`{}`", each.field), markdown_of(each.flag.help)});
  }
  return text;
}

std::string runai_flags_part() {
  std::string text =
      "\n## Run:ai's flags\n\n[Command line](../cli.md#runais-flags) has the flags that the two "
      "share, and how they differ. These stand for Drover's own:\n" +
      markdown_header({"Flag", "Meaning here"});
  for (const runai::Alias& alias : runai::aliases()) {
    text += markdown_row({flag_cell(alias.flag), markdown_of(alias.flag.help)});
  }
  text += "\nThese are refused:\n" + markdown_header({"Flags", "Instead"});
  for (const runai::Refusal& refusal : runai::refusals()) {
    std::vector<std::string> names;
    for (Flag flag : refusal.flags()) {
      flag.value = "";
      names.push_back(flag_cell(flag));
    }
    text += markdown_row({join(names, ", "), markdown_of(refusal.instead)});
  }
  return text;
}

}  // namespace

std::string reference_markdown() {
  const std::vector<Section> sections = all_sections();
  std::string text = formatted(
      "# Commands and flags\n\n<!-- Generated from the code by `./dev references`. Do not edit. "
      "-->\n\n[Command line](../cli.md) has the conventions. Every command takes `--json` and "
      "`--help`.\n{}\n",
      naming_rule);
  text += contents_part(sections);
  for (const Section& section : sections) {
    text += formatted("\n## {}\n", section.heading);
    for (const Command& command : section.commands) text += command_part(command);
  }
  return text + slurm_part() + spec_flags_part() + runai_flags_part();
}

}  // namespace drover::cli
