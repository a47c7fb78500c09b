#include <algorithm>
#include <cctype>

#include "advisor/wording.h"
#include "base/text.h"
#include "cli/advice_flags.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/staged_file.h"
#include "cli/table.h"
#include "cli/text_width.h"
#include "client/hardware.h"

namespace drover::cli {
namespace {

/// Wrapped to a terminal, with its later lines indented.
std::string paragraph(std::string_view text, std::size_t indent = 0) {
  const std::size_t width =
      std::max<std::size_t>(40, terminal_width(Channel::output).value_or(10'000));
  std::string lines;
  for (const std::string& line : wrap(printable(text), width - indent - 2)) {
    lines += formatted("{:{}}{}\n", "", indent + (lines.empty() ? 0 : 2), line);
  }
  return lines;
}

/// Some columns of the ranking. A column that is empty throughout is left out.
Table part_of(const advisor::AdviceTable& whole_table, std::vector<std::size_t> columns) {
  std::erase_if(columns, [&](std::size_t column) {
    return std::ranges::all_of(whole_table.rows,
                               [&](const auto& row) { return row[column].empty(); });
  });
  std::vector<std::string> headers;
  headers.reserve(columns.size());
  for (const std::size_t column : columns) {
    std::string& header = headers.emplace_back(whole_table.headers[column]);
    for (char& letter : header) letter = static_cast<char>(std::toupper(letter));
  }
  Table table(std::move(headers));
  for (const auto& row : whole_table.rows) {
    std::vector<Cell> cells;
    cells.reserve(columns.size());
    for (const std::size_t column : columns) {
      cells.emplace_back(row[column],
                         row[column] == advisor::no_data ? Style::faint : Style::plain);
    }
    table.add(std::move(cells));
  }
  return table;
}

/// A terminal that is too narrow gets two tables, with their rows in the same order.
std::string table_text(const OptionRanking& ranking) {
  const advisor::AdviceTable table = advisor::table_of(ranking);
  const auto columns = [](std::vector<std::size_t> chosen, std::size_t first, std::size_t end) {
    for (; first < end; ++first) chosen.push_back(first);
    return chosen;
  };
  const std::size_t count = table.headers.size();
  std::string text = part_of(table, columns({}, 0, count)).render(std::nullopt);
  const auto width = terminal_width(Channel::output);
  if (!width || text.find('\n') + 8 <= *width) return text;
  return part_of(table, columns({}, 0, table.first_number + 1)).render(width) + '\n' +
         part_of(table, columns({0}, table.first_number + 1, count)).render(width);
}

std::string explanation_of(const HardwareOption& option) {
  std::string text = '\n' + paragraph(advisor::label_of(option));
  for (const advisor::FigureLine& line : advisor::figures_of(option)) {
    std::vector<std::string> parts{formatted("{}: {}", line.name, line.value)};
    if (!line.provenance->note.empty()) parts.push_back(line.provenance->note);
    for (const Citation& source : line.provenance->sources)
      parts.push_back(advisor::citation_text(source));
    text += paragraph(join(parts, "; "), 2);
  }
  return text;
}

std::string text_of(const HardwareAdvice& advice, bool explains) {
  const std::string conditions = advisor::conditions_text(advice.request);
  std::string text = paragraph(formatted("For {}{}{}.", advisor::job_text(advice.request.job),
                                         conditions.empty() ? "" : "; ", conditions));
  for (const OptionRanking& ranking : advice.rankings) {
    text += '\n' + styled(printable(advisor::heading_text(ranking)), Style::bold, Channel::output);
    text += '\n' + table_text(ranking);
    if (const std::int64_t more = ranking.total - std::ssize(ranking.options); more > 0) {
      text += formatted("and {} more; --limit 0 shows all\n", more);
    }
    for (const HardwareOption& option : ranking.options) {
      if (explains) text += explanation_of(option);
    }
  }
  if (!advice.notes.empty()) text += '\n';
  for (const std::string& remark : advice.notes) text += paragraph(remark);
  const auto sources = advisor::sources_of(advice);
  if (explains || sources.empty()) return text;
  text += "\nSources (--explain gives each figure's):\n";
  for (const auto& [source, figures] : sources) {
    text += paragraph(formatted("{}: {}", figures, advisor::citation_text(source)), 2);
  }
  return text;
}

Result<int> advise(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply = client::advise(client, TRY(advice_request(invocation, client)));
  if (!reply) return blame_advice_flag(reply.error(), invocation);
  const HardwareAdvice& advice = reply->value;
  if (invocation.has("--html")) {
    const std::string path = invocation.value("--html");
    const std::string page = advisor::page_of(advice);
    if (path == "-") return done(print(page));
    TRY(write_whole_file(path, false, [&](const WriteBytes& write) { return write(page); }));
    note("Wrote " + path);
  }
  TRY(print_line(invocation.json() ? reply->json : text_of(advice, invocation.is_on("--explain"))));
  return advice.rankings.empty() ? 1 : 0;
}

}  // namespace

std::vector<Command> advise_commands() {
  std::vector<Flag> flags = advice_flags();
  flags.insert(flags.begin(),
               {"--file", "FILE", "Take the job from a spec, script or manifest", 'f'});
  flags.push_back({"--explain", "", "Show each option's figures, with their sources"});
  flags.push_back(
      {"--html", "FILE", "Also write a page to print or pass on; - for standard output"});
  return {{.name = "advise",
           .usage = "[WORKLOAD] [flags]",
           .summary = "Compare pools and cloud machines for a job",
           .details = "Scores each option from 0 to 100 for performance, maturity, value and "
                      "sustainability. A figure with no source reads \"no data\", and an option "
                      "that lacks what the ranking goes by comes last, with no rank. Credits and "
                      "currencies are ranked apart unless --rate joins them. Exits with 1 if no "
                      "option is left.",
           .examples = {"drover advise -g 8 --time 6h --time-on H100",
                        "drover advise --architecture H100 --tier on-demand --objective greenest",
                        "drover advise 41 --rate credits=0.03 --html advice.html"},
           .flags = std::move(flags),
           .most_operands = 1,
           .run = advise}};
}

}  // namespace drover::cli
