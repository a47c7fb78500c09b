// The routes that read a user's file as the CLI does, and keep nothing.

#include <array>

#include "api/access.h"
#include "api/route.h"
#include "assets/catalogue.h"
#include "base/text.h"
#include "formats/origin.h"
#include "formats/spec_check.h"
#include "formats/spec_file.h"
#include "formats/sweep_table.h"
#include "model/destination.h"
#include "model/limits.h"
#include "sweep/design.h"

namespace drover::api {
namespace {

constexpr std::size_t most_lines_given = 1000;

/// With a file's name, a reply would have the line only as a part of its message.
template <class T>
Result<T> by_line(Result<T> result) {
  if (!result) result.error().file.clear();
  return result;
}

Result<std::string> read_file(Call& call) {
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (std::ssize(bytes) <= limits::spec_file.count) {
    const std::size_t count = TRY(call.exchange.read_body(buffer));
    if (count == 0) return bytes;
    bytes.append(buffer.data(), count);
  }
  return fail(ErrorCode::TooLarge,
              "the file is over the limit of " + format_bytes(limits::spec_file),
              "give bulky data as an input");
}

std::string name_of_file(const Call& call) {
  const std::string name = call.text("name");
  return name.empty() ? "file" : printable(name);
}

/// What a client would learn from the lists of pools and queues.
struct Destinations {
  std::vector<PoolReport> pools;
  std::vector<QueueReport> queues;
};

Destinations destinations_of(const Call& call) {
  const auto config = call.services.control.config();
  Destinations known;
  known.pools.reserve(config->pools.size());
  for (const PoolConfig& pool : config->pools) {
    known.pools.push_back({pool.name, std::string(name_of(pool.engine))});
  }
  for (const QueueConfig& queue : config->queues) {
    QueueReport report{queue, &queue == config->queues.data()};
    if (show_to_caller(call, report)) known.queues.push_back(std::move(report));
  }
  return known;
}

/// Breadth first, so that the bound leaves out only details.
std::map<std::string, int> lines_of(const formats::SpecFile& file) {
  std::map<std::string, int> lines;
  const Value document = to_value(file.spec);
  std::vector<std::pair<std::string, const Value*>> fields{{"", &document}};
  for (std::size_t next = 0; next < fields.size(); ++next) {
    const auto [field, value] = fields[next];
    if (const int line = next == 0 ? 0 : file.locate({.field = field}).line) lines[field] = line;
    for (std::size_t i = 0; i < value->items.size() && fields.size() <= most_lines_given; ++i) {
      const Value& item = value->items[i];
      fields.emplace_back(value->kind == Value::Kind::list
                              ? formatted("{}[{}]", field, i)
                              : formatted("{}{}{}", field, next == 0 ? "" : ".", item.key),
                          &item);
    }
  }
  return lines;
}

/// A spec always has a type, so the entry's must be put in before it is sent back.
Result<> settle_type(const Call& call, formats::SpecFile& file) {
  WorkloadSpec& spec = file.spec;
  if (spec.software.empty() || file.lines.find("type") != nullptr) return {};
  const auto entry =
      TRY(assets::Catalogue(call.services.store).find(SoftwareChoice::of(spec.software).name));
  if (entry) spec.type = entry->type;
  return {};
}

Result<SpecReading> reading_of(const Call& call, formats::SpecFile& file,
                               const Destinations& known) {
  WorkloadSpec& spec = file.spec;
  if (goes_to_slurm(spec, known.pools, known.queues)) file.assume_slurm_pool();
  if (file.local_refusal) return fail(*file.local_refusal);
  TRY(settle_type(call, file));
  if (!file.is_manifest) TRY(formats::settle_origin(spec, false, ""));
  const auto check_sweep = [&]() -> Result<std::vector<std::string>> {
    if (formats::lacks_sweep_files(spec)) return {};
    return sweep::check(spec);
  };
  const auto remarks = validate(spec).and_then(check_sweep);
  if (!remarks) return fail(file.locate(remarks.error()));
  for (const std::string& text : *remarks) {
    file.warnings.push_back(
        file.locate({.message = text, .field = text.substr(0, text.find(": "))}));
  }
  SpecReading reading{formats::report_on_spec(spec), lines_of(file)};
  reading.warnings.reserve(file.warnings.size());
  for (const Error& warning : file.warnings) reading.warnings.push_back(describe(warning));
  return reading;
}

Result<> read_specs(Call& call) {
  const std::string bytes = TRY(read_file(call));
  const Destinations known = destinations_of(call);
  const formats::Surroundings surroundings{
      .now = now(), .has_slurm_pool = [&] { return has_slurm_pool(known.pools); }};
  auto files = TRY(by_line(formats::read_spec_files(name_of_file(call), bytes, surroundings)));
  SpecReadingList list{.total = std::ssize(files)};
  list.specs.reserve(files.size());
  for (formats::SpecFile& file : files) {
    list.specs.push_back(TRY(by_line(reading_of(call, file, known))));
  }
  return call.reply_json(to_value(list));
}

Result<> read_table(Call& call) {
  const std::string bytes = TRY(read_file(call));
  formats::TableFile file = TRY(by_line(formats::read_sweep_table(name_of_file(call), bytes)));
  TableReading reading{std::move(file.table)};
  reading.table.path = name_of_file(call);
  reading.warnings.reserve(file.warnings.size());
  for (const Error& warning : file.warnings) reading.warnings.push_back(describe(warning));
  return call.reply_json(to_value(reading));
}

}  // namespace

std::vector<Route> reading_routes() {
  using enum Permission;
  const std::vector<Parameter> name{{"name", "string", "The file's, such as train.sbatch"}};
  return {
      Route("POST", "/api/v1/specs/read", member, read_specs, "readSpecs",
            "Read Drover YAML, a job script or a manifest into specs; changes nothing")
          .takes(raw_bytes)
          .takes(name)
          .gives(json_of<SpecReadingList>),
      Route("POST", "/api/v1/tables/read", member, read_table, "readTable",
            "Read a sweep's table as a spreadsheet saves it; changes nothing")
          .takes(raw_bytes)
          .takes(name)
          .gives(json_of<TableReading>),
  };
}

}  // namespace drover::api
