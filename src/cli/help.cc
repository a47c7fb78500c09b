#include "cli/help.h"

#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/text_width.h"

namespace drover::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> slurm_table[] = {
    {"sbatch", "Queue a job script"},
    {"srun", "Run tasks in a job, or in a new allocation"},
    {"salloc", "Run a command or a shell with an allocation"},
    {"squeue", "List the jobs that wait or run"},
    {"sacct", "List jobs and their steps, past ones too"},
    {"scancel", "Cancel or signal jobs"},
    {"sinfo", "List partitions and nodes"},
    {"scontrol", "Show, hold, release, requeue or update"},
    {"sshare", "List your accounts and their shares"},
    {"sacctmgr", "List accounts, users and associations"},
};

std::size_t page_width() {
  return std::clamp<std::size_t>(terminal_width(Channel::output).value_or(100), 50, 100);
}

std::string heading(std::string_view text) {
  return formatted("\n{}\n", styled(text, Style::bold, Channel::output));
}

/// `term`, and `text` wrapped in a column that begins at `indent`.
std::string entry(std::string term, std::size_t indent, std::string_view text) {
  std::string lines;
  if (!term.empty() && term.size() + 2 > indent) lines = std::exchange(term, "") + '\n';
  for (const std::string& line : wrap(text, page_width() - indent)) {
    lines += formatted("{:{}}{}\n", std::exchange(term, ""), indent, line);
  }
  return lines;
}

Section section(std::string_view heading, std::initializer_list<std::vector<Command> (*)()> parts) {
  Section made{heading};
  for (const auto part : parts) std::ranges::move(part(), std::back_inserter(made.commands));
  return made;
}

}  // namespace

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  sections.push_back(section("Submit", {submit_commands}));
  sections.push_back(section("Software and templates", {software_commands, template_commands}));
  sections.push_back(
      section("Look", {list_commands, inspect_commands, structure_commands, metric_commands,
                       top_commands, step_commands, efficiency_commands}));
  sections.push_back(section("Output and files", {output_commands, cp_commands, result_commands}));
  sections.push_back(
      section("Control", {life_cycle_commands, exec_commands, port_commands, ssh_commands}));
  sections.push_back(
      section("Web applications", {console_commands, connect_commands, share_commands}));
  sections.push_back(section("Sharing", {project_commands, department_commands, type_commands}));
  sections.push_back(section("Credit", {credit_commands, statement_commands}));
  sections.push_back(
      section("Choose hardware", {advise_commands, profile_commands, hardware_commands}));
  sections.push_back(section("Resources", {node_commands, queue_commands, simulate_commands}));
  sections.push_back(
      section("People", {login_commands, tunnel_commands, user_commands, audit_commands}));
  sections.push_back(
      section("Server", {server_commands, token_commands, secret_commands, data_source_commands}));
  sections.push_back(section("Your shell", {shell_commands}));
  sections.push_back(section("AI agents", {mcp_commands}));
  sections.push_back(section("Slurm's commands", {shims_commands}));
  return sections;
}

const Command* find_command(const std::vector<Section>& sections, std::string_view name) {
  for (const Section& section : sections) {
    const auto found = std::ranges::find(section.commands, name, &Command::name);
    if (found != section.commands.end()) return &*found;
  }
  return nullptr;
}

const Command* find_command(const std::vector<Section>& sections, std::string_view noun,
                            std::string_view verb) {
  return find_command(sections, formatted("{} {}", noun, verb == "describe" ? "get" : verb));
}

std::span<const std::pair<std::string_view, std::string_view>> slurm_summaries() {
  return slurm_table;
}

std::string overview(const std::vector<Section>& sections, std::string_view prefix) {
  std::string text = "Usage: drover COMMAND [flags]\n";
  for (const Section& section : sections) {
    std::string entries;
    for (const Command& command : section.commands) {
      if (!command.name.starts_with(prefix)) continue;
      entries += entry(formatted("  {}", command.name), 25, command.summary);
    }
    if (!entries.empty()) text += heading(section.heading) + entries;
  }
  if (prefix.empty()) {
    for (const auto& [name, summary] : slurm_summaries()) {
      text += entry(formatted("  {}", name), 25, summary);
    }
    text += heading("To begin") + "  drover up\n  drover run -- echo hello\n";
  }
  return text + '\n' +
         entry("", 0,
               formatted("`drover help COMMAND` shows a command's flags and examples. {}",
                         naming_rule));
}

std::string help_for(const Command& command) {
  std::string text = formatted("Usage: drover {}{}{}\n\n", command.name,
                               command.usage.empty() ? "" : " ", command.usage);
  text += entry("", 0, formatted("{}. {}", command.summary, command.details));
  text += heading("Flags");
  for (const Flag& flag : flags_of(command)) {
    if (flag.help.empty()) continue;
    const std::string letter = flag.letter == 0 ? "" : formatted("-{},", flag.letter);
    text += entry(formatted("  {:3} {} {}", letter, flag.name, flag.value), 30, flag.help);
  }
  if (command.takes_runai_flags) {
    text += '\n' + entry("", 2,
                         "Run:ai's flags, such as --gpu-devices-request, stand for these, or are "
                         "refused with a hint. `man drover-submit` lists them.");
  }
  text += heading("Examples");
  for (const std::string_view example : command.examples) text += formatted("  {}\n", example);
  return text;
}

}  // namespace drover::cli
