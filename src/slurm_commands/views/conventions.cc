#include "slurm_commands/views/conventions.h"

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/text.h"
#include "client/address.h"
#include "model/host_list.h"
#include "slurm_commands/views/units.h"

namespace drover::slurm_commands {

std::optional<int> answer_at_once(const Messages& messages, std::string_view usage,
                                  std::span<const Option> table, const Arguments& arguments) {
  if (arguments.has("version")) return print_version();
  if (arguments.has("help") || arguments.has("usage")) {
    print(help_for(usage, table));
    return 0;
  }
  for (const GivenOption& given : arguments.options) {
    if (!std::ranges::find(table, given.name, &Option::name)->help.empty()) continue;
    messages.error(formatted("--{} is not supported by Drover", given.name));
    messages.hint(
        given.name == "json" || given.name == "yaml"
            ? "`drover list --json` gives Drover's own JSON"
            : formatted("`{} --help` lists the options that Drover has", messages.command()));
    return 1;
  }
  for (const std::string& cluster : arguments.list("clusters")) {
    if (cluster == "drover" || cluster == "all" || cluster == "-1") continue;
    messages.error(formatted("No cluster '{}' known by database.", cluster));
    messages.hint("the only cluster is drover; DROVER_URL chooses another server");
    return 1;
  }
  return std::nullopt;
}

Words list_or_variable(const Arguments& arguments, std::string_view option, const char* name) {
  return arguments.has(option) ? arguments.list(option) : comma_list(variable(name));
}

Layout chosen_layout(const Messages& messages, const Arguments& arguments, std::string_view prefix,
                     std::string_view usual, std::span<const Label> labels) {
  std::string letters = arguments.value("format").value_or("");
  std::string names = arguments.value("Format").value_or("");
  if (letters.empty() && names.empty() && !prefix.empty()) {
    letters = variable(formatted("{}_FORMAT", prefix).c_str());
    names = variable(formatted("{}_FORMAT2", prefix).c_str());
  }
  Layout layout = letters.empty() && !names.empty()
                      ? layout_by_names(names, labels)
                      : layout_by_letters(letters.empty() ? usual : letters, labels);
  for (const std::string& field : layout.unknown) {
    messages.error(formatted("Invalid {} format specification: {}",
                             messages.command() == "sinfo" ? "node" : "job", field));
  }
  return layout;
}

std::optional<Delimiting> delimiting_of(const Arguments& arguments) {
  std::optional<Delimiting> delimiting;
  for (const GivenOption& given : arguments.options) {
    if (!given.name.starts_with("parsable")) continue;
    delimiting = {arguments.value("delimiter").value_or("|"), given.name == "parsable"};
  }
  return delimiting;
}

std::string names_text(std::span<const Label> labels, std::size_t width) {
  std::string text;
  std::size_t count = 0;
  for (const Label& label : labels) {
    text += formatted("{:<{}}{}", label.name, width, ++count % 4 == 0 ? "\n" : "");
  }
  return count % 4 == 0 ? text : text + "\n";
}

Result<Words> hosts_in(const std::optional<std::string>& list) {
  if (!list) return Words();
  Words hosts = TRY(expand_host_list(*list));
  if (std::ranges::count(hosts, "localhost") > 0) hosts.push_back(client::this_host());
  return hosts;
}

int show_sorted(const Messages& messages, const Arguments& arguments, const Sheet& sheet,
                const Layout& layout, std::string_view keys) {
  const auto order = sorted_rows(sheet, keys);
  if (!order) {
    messages.error(order.error());
    return 1;
  }
  const bool with_header = !arguments.has("noheader");
  if (with_header && (arguments.has("long") || arguments.has("iterate"))) print(date_line());
  print(table_text(sheet, layout, *order, with_header));
  return 0;
}

int show_or_repeat(const Messages& messages, const Arguments& arguments,
                   const std::function<int()>& show) {
  const std::optional<std::string> given = arguments.value("iterate");
  if (!given) return show();
  const std::int64_t pause = parse_integer(*given).value_or(0);
  if (pause <= 0 || pause > longest_duration / 1s) {
    messages.error(formatted("--iterate={}", *given));
    messages.hint("give a number of seconds");
    return 1;
  }
  while (true) {
    if (const int status = show(); status != 0) return status;
    print("\n");
    std::this_thread::sleep_for(std::chrono::seconds(pause));
  }
}

void outlast_own_job() {
  if (!variable("DROVER_ID").empty()) (void)std::signal(SIGTERM, SIG_IGN);
}

}  // namespace drover::slurm_commands
