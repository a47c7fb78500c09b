#include "formats/hardware.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/encoding.h"
#include "base/text.h"
#include "formats/hardware/readers.h"

namespace drover::formats::hardware {
namespace {

constexpr std::size_t longest_name = 100;
constexpr std::size_t longest_source = 300;
constexpr auto format_hint =
    "`drover help hardware import` lists the formats; save a workbook as CSV";
constexpr std::string_view gcp_region = "Google Cloud Region";
constexpr std::string_view gcp_intensity = "Grid carbon intensity (gCO2eq / kWh)";

Result<> read_carbon(const Header& header, HardwareSet& set) {
  std::map<std::string, double> seen;
  std::int64_t blank = 0;
  TRY(for_each_row(header, {}, [&](const Row& row) -> Result<> {
    const std::string region = TRY(name_in(row, {gcp_region, "region"}));
    const auto grams = TRY(number_in(row, {gcp_intensity, "carbon_intensity"}, 10'000));
    if (!grams) {
      ++blank;
    } else if (seen.emplace(region, *grams).second) {
      set.carbon.push_back({region, *grams});
    } else if (seen[region] != *grams) {
      return row.refuse({gcp_region, "region"}, "has another intensity above", "remove one row");
    }
    return {};
  }));
  note_left_out(set, blank, "with no intensity");
  return {};
}

Result<> read_benchmarks(const Header& header, HardwareSet& set) {
  std::int64_t open = 0;
  TRY(for_each_row(header, {}, [&](const Row& row) -> Result<> {
    // MLPerf's open division lets submitters change the model, so its times compare no hardware.
    if (to_lower(row.text({"division"})) == "open") {
      ++open;
      return {};
    }
    BenchmarkTime time{TRY(name_in(row, {"benchmark"}))};
    time.architecture = TRY(name_in(row, {"accelerator"}));
    time.gpus = TRY(positive_in(row, {"accelerators"}, 1e7));
    time.minutes = TRY(positive_in(row, {"median_minutes_unofficial", "minutes"}, 1e7));
    set.benchmarks.push_back(std::move(time));
    return {};
  }));
  note_left_out(set, open, "of the open division");
  return {};
}

/// The published table of power has a row that lacks one cell, and nothing tells which. A short
/// last row stays an error, since the file may have been cut.
std::string without_short_rows(const Header& header, HardwareSet& set) {
  std::string body;
  std::vector<std::string> lines;
  int number = header.line;
  for (std::string_view rest = header.body; !rest.empty(); body += '\n') {
    const std::string_view line = trace::take_line(rest);
    const auto rows = trace::read_records(line, header.delimiter).rows;
    ++number;
    if (lines.size() < 10 && !rest.empty() && !rows.empty() &&
        rows[0].cells.size() + 1 == header.names.size() && !header.names.back().empty()) {
      lines.push_back(std::to_string(number));
    } else {
      body += line;
    }
  }
  note_left_out(set, std::ssize(lines), "with a cell missing: line " + join(lines, ", "));
  return body;
}

Result<> read_power(const Header& whole_table, HardwareSet& set) {
  const std::string body = without_short_rows(whole_table, set);
  Header header = whole_table;
  header.body = body;
  std::int64_t cpus = 0;
  std::int64_t blank = 0;
  TRY(for_each_row(header, {}, [&](const Row& row) -> Result<> {
    if (to_lower(row.text({"type"})) == "cpu") {
      ++cpus;
    } else if (row.is_blank({"tdp_watts"})) {
      ++blank;
    } else {
      DevicePower power{TRY(name_in(row, {"name"}))};
      power.watts = TRY(positive_in(row, {"tdp_watts"}, 100'000));
      power.memory_gb = TRY(number_in(row, {"memory"}, 100'000));
      set.power.push_back(std::move(power));
    }
    return {};
  }));
  note_left_out(set, cpus, "of CPUs, whose power is for a whole socket");
  note_left_out(set, blank, "with no power");
  return {};
}

Result<> read_maturity(const Header& header, HardwareSet& set) {
  return for_each_row(header, {}, [&](const Row& row) -> Result<> {
    TrackRecord record{.provider = set.provider};
    if (!row.is_blank({"architecture"})) record.architecture = TRY(name_in(row, {"architecture"}));
    if (!row.is_blank({"provider"})) record.provider = TRY(name_in(row, {"provider"}));
    if (!row.is_blank({"region"})) record.region = TRY(name_in(row, {"region"}));
    if (!row.is_blank({"tier"})) {
      const auto tier = parse_enum<Tier>(row.text({"tier"}));
      if (!tier) return row.refuse({"tier"}, "is no tier", "write on-demand, spot or reserved");
      record.tier = *tier;
    }
    const auto uptime = TRY(number_in(row, {"uptime_percent"}, 100));
    const auto failures = TRY(number_in(row, {"failure_percent"}, 100));
    if (uptime) record.uptime = *uptime / 100;
    if (failures) record.failure_rate = *failures / 100;
    record.wait_seconds = TRY(number_in(row, {"wait_seconds"}, 1e9));
    record.hours = TRY(number_in(row, {"hours_run"}, 1e12));
    if (!uptime && !failures && !record.wait_seconds && !record.hours) {
      return fail(ErrorCode::Invalid, "the row has no figure", "fill one in, or remove the line");
    }
    set.maturity.push_back(std::move(record));
    return {};
  });
}

struct Format {
  HardwareKind kind;
  std::string_view name;  ///< Of its sets, after their provider if they have one.
  /// The columns that it must have, each by any of its names.
  std::vector<std::vector<std::string_view>> columns;
  Result<> (*read)(const Header&, HardwareSet&);

  [[nodiscard]] std::vector<std::string> missing_from(const Header& header) const {
    std::vector<std::string> missing;
    for (const auto& names : columns) {
      if (std::ranges::none_of(names, [&](std::string_view one) { return header.has({one}); })) {
        missing.emplace_back(names[0]);
      }
    }
    return missing;
  }
};

const std::vector<Format>& all_formats() {
  using enum HardwareKind;
  static const std::vector<Format> all{
      {prices,
       "prices",
       {{"InstanceType"}, {"AcceleratorName"}, {"AcceleratorCount"}, {"Price"}, {"Region"}},
       read_skypilot},
      {prices, "prices", {{"instance"}, {"gpus"}, {"region"}, {"hour"}}, read_gcp_prices},
      {benchmarks,
       "mlperf",
       {{"accelerator"}, {"accelerators"}, {"benchmark"}, {"minutes", "median_minutes_unofficial"}},
       read_benchmarks},
      {power, "gpu-specs", {{"name"}, {"tdp_watts"}}, read_power},
      {maturity,
       "maturity",
       {{"architecture"}, {"uptime_percent", "failure_percent", "wait_seconds", "hours_run"}},
       read_maturity},
      {carbon,
       "carbon",
       {{"region", gcp_region}, {"carbon_intensity", gcp_intensity}},
       read_carbon}};
  return all;
}

Result<const Format*> format_of(const Header& header) {
  const auto closest = std::ranges::max_element(all_formats(), {}, [&](const Format& format) {
    const std::size_t missing = format.missing_from(header).size();
    return std::pair(missing == 0, format.columns.size() - missing);
  });
  const std::vector<std::string> missing = closest->missing_from(header);
  if (missing.empty()) return &*closest;
  return fail({.message = formatted("it looks like a table of {}, but has no column {}",
                                    name_of(closest->kind), join(missing, " or ")),
               .hint = format_hint,
               .line = header.line});
}

Result<> check_word(std::string_view field, const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (word.empty() ||
      (word.size() <= longest_name && std::isalnum(static_cast<unsigned char>(word[0])) &&
       std::ranges::all_of(word, is_plain))) {
    return {};
  }
  return fail_field(field, quote(word) + " cannot be a name", "use letters, digits, - and _");
}

Result<> check_given(const HardwareSetSummary& given) {
  TRY(check_word("name", given.name));
  TRY(check_word("provider", given.provider));
  TRY(check_word("currency", given.currency));
  if (given.source.empty() || given.source.size() > longest_source ||
      printable(given.source) != given.source) {
    return fail_field("source", formatted("it must be a line of 1 to {} bytes", longest_source),
                      "say who published the figures");
  }
  const std::size_t size = given.date.size();
  if (size == 0 || ((size == 4 || size == 7 || size == 10) &&
                    parse_time(given.date + std::string("0000-01-01").substr(size)))) {
    return {};
  }
  return fail_field("date", quote(given.date) + " is not a date",
                    "write 2026-07-15, 2026-07 or 2026");
}

}  // namespace

Result<std::string> name_in(const Row& row, Names columns) {
  std::string name(row.text(columns));
  if (name.empty()) return row.refuse(columns, "is empty", "fill it in, or remove the line");
  if (name.size() <= longest_name && printable(name) == name) return name;
  return row.refuse(columns, "is too long for a name, or is not plain text",
                    "save the file as UTF-8, or mend the line");
}

Result<std::optional<double>> number_in(const Row& row, Names columns, double most) {
  const std::string_view cell = row.text(columns);
  const std::size_t point = cell.find('.');
  if (row.header.delimiter == ';' && point <= 3 && cell.size() == point + 4 && cell[0] != '0') {
    const std::string_view top = row.header.body.substr(0, 4096);
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    for (std::size_t i = 1; i + 1 < top.size(); ++i) {
      if (top[i] != ',' || !is_digit(top[i - 1]) || !is_digit(top[i + 1])) continue;
      return row.refuse(columns, "has a point, and other cells have decimal commas",
                        "write it with no mark between thousands, or with a decimal comma");
    }
  }
  return row.number(columns, most);
}

Result<double> positive_in(const Row& row, Names columns, double most) {
  const double number = TRY(number_in(row, columns, most)).value_or(0);
  if (number >= 1e-6) return number;
  return row.refuse(columns, "is not a number above 0", "mend or remove the line");
}

void note_left_out(HardwareSet& set, std::int64_t count, std::string_view which) {
  if (count > 0) set.notes.push_back(formatted("left out {} {}", count_of(count, "row"), which));
}

}  // namespace drover::formats::hardware

namespace drover::formats {

Result<HardwareSet> read_hardware(std::string_view bytes, const HardwareSetSummary& given) {
  using namespace hardware;
  TRY(check_given(given));
  const std::string text = decode_text(bytes).text;
  const std::optional<Header> header = trace::find_header(
      text, {"InstanceType", "AcceleratorName", "instance", "region", "hour", "accelerator",
             "benchmark", "name", "tdp_watts", "architecture", "uptime_percent", "failure_percent",
             "wait_seconds", "hours_run", gcp_region, gcp_intensity, "carbon_intensity"});
  if (!header) {
    return fail(ErrorCode::Invalid, "it has no header of a table of hardware figures", format_hint);
  }
  const Format& format = *TRY(format_of(*header));

  HardwareSet set{given};
  set.kind = format.kind;
  set.provider = to_lower(given.provider);
  if (set.provider.empty() && (format.read == read_gcp_prices || header->has({gcp_region}))) {
    set.provider = "gcp";
  }
  if (set.kind == HardwareKind::prices && set.provider.empty()) {
    return fail_field("provider", "SkyPilot's catalogues do not say whose prices they hold",
                      "name the provider, as in --provider aws");
  }
  if (set.kind == HardwareKind::prices && set.currency.empty()) set.currency = "USD";
  if (set.name.empty()) {
    set.name = formatted("{}{}{}", set.provider, set.provider.empty() ? "" : "-", format.name);
  }
  TRY(format.read(*header, set));
  set.figures = set.size();
  if (set.figures > 0) return set;
  return fail(ErrorCode::Invalid,
              formatted("the table has no figures{}{}", set.notes.empty() ? "" : ": ",
                        join(set.notes, "; ")),
              "check that the whole file was saved");
}

}  // namespace drover::formats
