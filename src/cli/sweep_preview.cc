#include "cli/sweep_preview.h"

#include "base/text.h"
#include "cli/table.h"
#include "sweep/design.h"
#include "sweep/number_pattern.h"

namespace drover::cli {
namespace {

constexpr std::size_t lines_shown = 30;
constexpr std::size_t batch_bytes = 65'536;

Result<> print_bold(const std::string& text) {
  return print_line('\n' + styled(text, Style::bold, Channel::output));
}

Result<> print_file(const PreviewedFile& file) {
  TRY(print_bold(formatted("{}, as run 1 gets it", printable(file.path))));
  auto lines = split(file.content, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::size_t i = 0; i < std::min(lines.size(), lines_shown); ++i) {
    std::vector<std::string> parts;
    if (lines[i].ends_with('\r')) lines[i].remove_suffix(1);
    for (const std::string_view part : split(lines[i], '\t')) parts.push_back(printable(part));
    TRY(print_line("  " + join(parts, "\t")));
  }
  return file.truncated || lines.size() > lines_shown ? print_line("  ...") : Result<>();
}

}  // namespace

Result<> print_sweep_preview(const SweepPreview& preview) {
  TRY(print_bold(formatted("{} by {}{}", count_of(preview.runs, "run"), name_of(preview.method),
                           preview.seed ? formatted(", with seed {}", *preview.seed) : "")));
  if (preview.seed && !preview.seed_given) {
    TRY(print_line(formatted(
        "The seed was drawn just now. For these samples, submit with --seed {}", *preview.seed)));
  }
  std::vector<std::string> headers = preview.parameters;
  headers.insert(headers.begin(), "RUN");
  Table table(std::move(headers));
  for (const PreviewedRun& run : preview.samples) {
    std::vector<Cell> row{std::to_string(run.index) + (run.index == 0 ? " (nominal)" : "")};
    for (const std::string& name : preview.parameters) {
      const auto value = run.values.find(name);
      row.emplace_back(value == run.values.end() ? "" : value->second);
    }
    table.add(std::move(row));
  }
  TRY(table.print());
  if (const std::int64_t more = preview.runs - std::ssize(preview.samples); more > 0) {
    TRY(print_line(formatted("and {} more", more)));
  }
  for (const PreviewedFile& file : preview.files) TRY(print_file(file));
  return {};
}

Result<> print_sweep_runs(const SweepSpec& sweep) {
  std::string text = "run," + join(sweep::parameter_names(sweep), ",") + '\n';
  const std::int64_t last = sweep::run_count(sweep);
  for (std::int64_t run = sweep.nominal ? 0 : 1; run <= last; ++run) {
    text += std::to_string(run);
    for (const std::string& value : sweep::values_of(sweep, run)) {
      text += ',' + (sweep::is_decimal(value) ? value : csv_cell(value));
    }
    text += '\n';
    if (text.size() < batch_bytes) continue;
    TRY(print(text));
    text.clear();
  }
  return print(text);
}

}  // namespace drover::cli
