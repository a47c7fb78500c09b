#include "cli/manual_pages.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "base/version.h"
#include "cli/runai/flags.h"

namespace drover::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> client_variables[] = {
    {"DROVER_URL",
     "The server to use, as https://HOST:PORT or ssh://HOST. Without it or DROVER_HOME, that is "
     "the one of `drover login`, else your own, else the machine's"},
    {"DROVER_TOKEN", "The token for DROVER_URL"},
    {"DROVER_HOME", "The directory with a server's state, its config.yaml and its socket"},
    {"DROVER_CA_FILE", "The authorities to trust for an https:// server"},
    {"NO_COLOR", "Turns colour off"},
};

/// Text that roff prints as it is, so that it can be copied to a shell.
std::string roff_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '"': escaped += "\\(dq"; break;
      case '`': escaped += "\\(ga"; break;
      case '^': escaped += "\\(ha"; break;
      case '~': escaped += "\\(ti"; break;
      default: escaped += letter;
    }
  }
  return text.starts_with('.') ? "\\&" + escaped : escaped;
}

std::string roff_bold(std::string_view text) {
  return formatted("\\fB{}\\fR", roff_text(text));
}

/// A line in which what stands between backticks is bold.
std::string roff_prose(std::string_view text) {
  std::string line;
  bool is_code = false;
  for (const std::string_view piece : split(trim(text), '`')) {
    line += is_code ? roff_bold(piece) : roff_text(piece);
    is_code = !is_code;
  }
  return line + '\n';
}

std::string roff_item(std::string_view term, std::string_view text) {
  return formatted(".TP\n{}\n{}", term, roff_prose(text));
}

std::string roff_flag(const Flag& flag) {
  std::string term = flag.letter == 0 ? "" : roff_bold(formatted("-{}", flag.letter)) + ", ";
  term += roff_bold(flag.name);
  if (!flag.value.empty()) term += formatted(" \\fI{}\\fR", roff_text(flag.value));
  return roff_item(term, flag.help);
}

std::string page_name(std::string_view command) {
  std::string name = command.empty() ? "drover" : formatted("drover-{}", command);
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string page_link(std::string_view command) {
  return roff_bold(page_name(command)) + "(1)";
}

ManualPage page_of(std::string_view command, std::string_view summary, std::string_view body) {
  const std::string name = page_name(command);
  std::string title = name;
  for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  return {
      name + ".1",
      formatted(".TH {} 1 \"\" \"Drover {}\" \"Drover Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}{}",
                roff_text(title), version(), roff_text(name), roff_prose(summary), body)};
}

std::string synopsis(std::string_view command, std::string_view usage) {
  std::string text = ".SH SYNOPSIS\n";
  constexpr std::string_view between = " | ";
  const std::string name = roff_bold(trim(formatted("drover {}", command)));
  // The forms of a command get a line each, but not a choice of one operand or flag.
  if (const auto bar = usage.find(between); usage.starts_with("[flags] -") && bar != usage.npos) {
    text += formatted("{} {}\n.br\n", name, roff_text(usage.substr(0, bar)));
    usage.remove_prefix(bar + between.size());
  }
  return text + formatted("{}{}{}\n", name, usage.empty() ? "" : " ", roff_text(usage));
}

std::string runai_part() {
  std::string text = ".SH RUN:AI\\(aqS FLAGS\nThese stand for Drover's own.\n";
  for (const runai::Alias& alias : runai::aliases()) text += roff_flag(alias.flag);
  return text + ".PP\nIts other flags are refused, each with a hint at what to do instead.\n";
}

/// The commands that begin with `noun`, if any.
std::string verb_items(const std::vector<Section>& sections, std::string_view noun) {
  std::string items;
  for (const Section& section : sections) {
    for (const Command& command : section.commands) {
      if (!command.name.starts_with(formatted("{} ", noun))) continue;
      items += roff_item(page_link(command.name), command.summary);
    }
  }
  return items.empty() ? "" : ".SH COMMANDS\n" + items;
}

std::string see_also() {
  return formatted(".SH SEE ALSO\n{}\n", page_link(""));
}

ManualPage command_page(const std::vector<Section>& sections, const Command& command) {
  std::string body = synopsis(command.name, command.usage);
  body += ".SH DESCRIPTION\n" + roff_prose(formatted("{}. {}", command.summary, command.details));
  body += verb_items(sections, command.name) + ".SH OPTIONS\n";
  for (const Flag& flag : flags_of(command)) {
    if (!flag.help.empty()) body += roff_flag(flag);
  }
  if (command.takes_runai_flags) body += runai_part();
  body += ".SH EXAMPLES\n.nf\n";
  for (const std::string_view example : command.examples) body += roff_text(example) + '\n';
  return page_of(command.name, command.summary, body + ".fi\n" + see_also());
}

ManualPage noun_page(const std::vector<Section>& sections, std::string_view noun) {
  return page_of(noun, formatted("The {} commands", noun),
                 synopsis(noun, "VERB [flags]") + verb_items(sections, noun) + see_also());
}

ManualPage main_page(const std::vector<Section>& sections) {
  std::string body = synopsis("", "COMMAND [flags]") + ".SH DESCRIPTION\n";
  body += roff_prose(
      "Drover queues commands, containers, notebooks, sweeps and model servers, and runs them on a "
      "Linux machine, a Slurm cluster or a Kubernetes cluster. `drover up` starts a server, and "
      "`drover run -- echo hello` runs a first job.");
  body += ".PP\n" + roff_prose(formatted("{} Results go to standard output; progress, warnings and "
                                         "errors go to standard error.",
                                         naming_rule));
  body += ".SH COMMANDS\n";
  for (const Section& section : sections) {
    body += formatted(".SS {}\n", roff_text(section.heading));
    for (const Command& command : section.commands) {
      body += roff_item(page_link(command.name), command.summary);
    }
  }
  for (const auto& [name, summary] : slurm_summaries()) {
    body += roff_item(roff_bold(formatted("drover {}", name)), summary);
  }
  body += ".SH EXIT STATUS\n" + roff_item("0", "Done") + roff_item("1", "Refused or failed") +
          roff_item("2", "Wrong usage") + ".PP\n" +
          roff_prose(
              "`run` and `exec` exit with their command's status, and `wait` with 124 on "
              "its time-out.");
  body += ".SH ENVIRONMENT\n";
  for (const auto& [name, meaning] : client_variables) body += roff_item(roff_bold(name), meaning);
  return page_of("", "Share a machine or a cluster through one queue", body);
}

}  // namespace

std::vector<ManualPage> manual_pages(const std::vector<Section>& sections) {
  std::vector<ManualPage> pages{main_page(sections)};
  std::vector<std::string_view> nouns;
  for (const Section& section : sections) {
    for (const Command& command : section.commands) {
      pages.push_back(command_page(sections, command));
      const std::string_view noun = split(command.name, ' ')[0];
      if (find_command(sections, noun) != nullptr || std::ranges::count(nouns, noun) > 0) continue;
      pages.push_back(noun_page(sections, nouns.emplace_back(noun)));
    }
  }
  return pages;
}

}  // namespace drover::cli
