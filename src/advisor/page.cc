// Advice as a page to print or pass on.

#include <algorithm>

#include "advisor/wording.h"
#include "base/html.h"
#include "base/text.h"

namespace drover::advisor {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Hardware advice</title>
<style>
@page { size: landscape; margin: 12mm }
body { font: 14px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 1200px; margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { margin-bottom: .2em }
h2 { font-size: 1.15em; margin: 1.6em 0 .4em; break-after: avoid }
table { border-collapse: collapse; width: 100%; font-size: .92em }
th, td { padding: .3em .55em; border-bottom: 1px solid #d5d9de; text-align: left;
         vertical-align: top }
thead th { border-bottom: 2px solid #1b1f24 }
tr, li { break-inside: avoid }
.wide { overflow-x: auto }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.first td { font-weight: 600 }
.faint { color: #5c6570 }
.lead { border-left: 4px solid #1a7f4b; padding: .5em .9em; background: #f2f8f4 }
@media print { body { font-size: 9pt; margin: 0; max-width: none } .wide { overflow: visible } }
</style>
<h1>Hardware advice</h1>
)";

constexpr std::string_view formulas = R"(<h2>Formulas</h2>
<table>
<tr><th>Performance<td>100 × speed ÷ the best speed. Speed is the geometric mean, over benchmarks,
of a reference's time ÷ this hardware's, at equal size. ~ marks a size other than the job's.
<tr><th>Maturity<td>100 × the mean of those that are known: uptime; 1 − failure rate;
1 ÷ (1 + wait in hours); log<sub>10</sub>(1 + hours run) ÷ 4, at most 1.
<tr><th>Value<td>100 × (speed ÷ price) ÷ the best such ratio in the same currency. What is free
has 100.
<tr><th>Sustainability<td>100 × (1 − (CO2 of an hour − the least) ÷ the most). CO2 is the rated
power of the job's GPUs, or else its CPUs, × the grid's intensity. It leaves out hosts, cooling and
manufacture. A clean grid has at most 100 g/kWh.
<tr><th>Overall<td>The weighted mean of the scores that the table's heading names. An option that
lacks one has none. A ranking by one objective has no overall score.
<tr><th>Cost<td>Price × time × runs. A machine is paid for whole. Storage, traffic and tax are left
out.
<tr><th>Pareto<td>No other option is as good in all those scores, and better in one.
</table>
</html>
)";

/// Every text on the page but the constants above goes through here.
std::string element(std::string_view tag, std::string_view text, std::string_view style = {}) {
  return formatted("<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : formatted(" class=\"{}\"", style),
                   html_text(printable(text)));
}

std::string lead_of(const HardwareOption& best) {
  const std::string figures =
      best.cost ? formatted("Estimated cost of the job: {} {}. Time of a run: {}. CO2: {}.",
                            money_text(best.cost), best.currency, time_text(best.seconds.value),
                            mass_text(best.co2_grams))
                : formatted("An hour costs {} {}. Its CO2: {}.", money_text(best.price.value),
                            best.currency, mass_text(best.co2_grams_per_hour));
  return element("p", formatted("First: {}. {}", label_of(best), figures), "lead");
}

std::string section_of(const OptionRanking& ranking) {
  const AdviceTable table = table_of(ranking);
  const auto row_of = [&](std::string_view tag, const std::vector<std::string>& cells) {
    std::string row = cells[0] == "1" ? "<tr class=\"first\">" : "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool is_number = i >= table.first_number && i + 1 < cells.size();
      row += element(tag, cells[i],
                     cells[i] == no_data ? "number faint"
                     : is_number         ? "number"
                                         : "");
    }
    return row + "</tr>\n";
  };
  std::string html = element("h2", heading_text(ranking));
  if (!ranking.options.empty() && ranking.options[0].rank) html += lead_of(ranking.options[0]);
  html += "\n<div class=\"wide\"><table><thead>" + row_of("th", table.headers) + "</thead>\n";
  for (const auto& row : table.rows) html += row_of("td", row);
  return html + "</table></div>\n" +
         element("p", formatted("{} of {}.", table.rows.size(), count_of(ranking.total, "option")),
                 "faint");
}

/// Each figure with the numbers of its sources, and beneath them the notes that they share.
std::string evidence_of(const HardwareAdvice& advice) {
  const auto sources = sources_of(advice);
  std::vector<std::string> notes;
  std::string rows;
  for (const OptionRanking& ranking : advice.rankings) {
    for (const HardwareOption& option : ranking.options) {
      rows += "<tr>" + element("td", label_of(option));
      for (const FigureLine& line : figures_of(option)) {
        std::vector<std::string> marks;
        for (std::size_t i = 0; i < sources.size(); ++i) {
          if (std::ranges::count(line.provenance->sources, sources[i].first) == 0) continue;
          marks.push_back(formatted("S{}", i + 1));
        }
        if (const std::string& note = line.provenance->note; !note.empty()) {
          const auto number = std::ranges::find(notes, note) - notes.begin();
          if (number == std::ssize(notes)) notes.push_back(note);
          marks.push_back(formatted("N{}", number + 1));
        }
        rows += formatted("<td>{} {}</td>", element("span", line.value),
                          element("sup", join(marks, " "), "faint"));
      }
      rows += "</tr>\n";
    }
  }
  std::string html =
      "<h2>Figures and their sources</h2>\n<div class=\"wide\"><table><thead><tr><th>Option"
      "<th>Price<th>Speed<th>Power<th>Grid<th>Maturity<th>Time</thead>\n" +
      rows + "</table></div>\n<h2>Sources and notes</h2>\n<table>\n";
  for (std::size_t i = 0; i < sources.size(); ++i) {
    html += formatted("<tr><th>S{}{}\n", i + 1, element("td", citation_text(sources[i].first)));
  }
  for (std::size_t i = 0; i < notes.size(); ++i) {
    html += formatted("<tr><th>N{}{}\n", i + 1, element("td", notes[i]));
  }
  return html + "</table>\n";
}

}  // namespace

std::string page_of(const HardwareAdvice& advice) {
  std::string html(head);
  html += element("p", formatted("For {}. Made by Drover on {}.", job_text(advice.request.job),
                                 format_time(advice.created_at).substr(0, 10)));
  if (const std::string conditions = conditions_text(advice.request); !conditions.empty()) {
    html += element("p", "Conditions: " + conditions + '.');
  }
  for (const OptionRanking& ranking : advice.rankings) html += section_of(ranking);
  html += "<ul>\n";
  for (const std::string& note : advice.notes) html += element("li", note) + '\n';
  return html + "</ul>\n" + evidence_of(advice) + std::string(formulas);
}

}  // namespace drover::advisor
