#include "sweep/design.h"

#include <set>

#include "base/testing.h"
#include "base/text.h"
#include "base/yaml.h"

namespace drover::sweep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

WorkloadSpec spec_of(std::string_view sweep, std::string command = "true") {
  return {.command = {std::move(command)},
          .sweep = must(from_value<SweepSpec>(must(parse_yaml(sweep))))};
}

SweepSpec checked(std::string_view text) {
  const WorkloadSpec spec = spec_of(text);
  must(check(spec));
  return spec.sweep.value_or(SweepSpec{});
}

Texts runs_of(const SweepSpec& sweep) {
  Texts runs;
  for (std::int64_t run = 1; run <= run_count(sweep); ++run) {
    runs.push_back(join(values_of(sweep, run), " "));
  }
  return runs;
}

std::string levels_of(std::string_view parameter) {
  return join(runs_of(checked(formatted("parameters: {{x: {}}}", parameter))), " ");
}

SweepSpec drawn(std::string_view method, int samples, std::string_view more = "") {
  return checked(formatted(
      "{{method: {}, samples: {}, seed: 7, parameters: {{a: {{distribution: uniform, min: 0, max: "
      "1}}, fixed: 5, b: {{distribution: uniform, min: 0, max: 1}}{}}}}}",
      method, samples, more));
}

WorkloadSpec with_template(std::string_view path, std::string content, std::string cell = "0.5") {
  WorkloadSpec spec = spec_of("{}");
  spec.sweep = {.table = SweepTable{"", {"load"}, {{std::move(cell)}}},
                .templates = {{.path = std::string(path), .content = std::move(content)}}};
  return spec;
}

RenderedFile rendered(const WorkloadSpec& spec) {
  must(check(spec));
  return files_of(spec.sweep.value_or(SweepSpec{}), 1).at(0);
}

std::string by_pattern(std::string_view pattern, std::string_view numbers) {
  const std::string text = formatted("${{load?string(\"{}\")}}", pattern);
  Texts all;
  for (const std::string_view number : split(numbers, ' ')) {
    all.push_back(rendered(with_template("a.in", text, std::string(number))).content);
  }
  return join(all, " ");
}

// Users rerun old seeds. If this fails, mend the code: these values must never change.
TEST(Samples, AreTheSameForEver) {
  SweepSpec sweep = checked(R"(
    samples: 1000
    seed: 7
    parameters:
      a: {distribution: normal, mean: 100, stddev: 5}
      b: {distribution: uniform, min: 0.1, max: 0.3}
      c: {distribution: triangular, min: 1, mode: 2, max: 4}
      d: {distribution: lognormal, mu: 0, sigma: 0.5}
      e: {distribution: log-uniform, min: 1e-6, max: 0.1}
      f: {distribution: exponential, rate: 2}
      g: {distribution: weibull, shape: 1.5, scale: 10}
      h: {distribution: beta, alpha: 2, beta: 5}
      i: {distribution: gamma, shape: 3, scale: 2, min: 1, max: 9}
      j: {distribution: integer, min: -5, max: 1000}
      k: {values: [cg, gmres, lu], weights: [3, 2, 1]})");
  const auto run = [&](SweepMethod method, std::int64_t index) {
    sweep.method = method;
    return join(values_of(sweep, index), " ");
  };
  EXPECT_EQ(run(SweepMethod::monte_carlo, 1),
            "103.4615906 0.1137585771 2.585210902 1.619552228 0.0002840870719 "
            "0.1665144193 15.90467388 0.248523532 8.148013834 520 gmres");
  EXPECT_EQ(run(SweepMethod::monte_carlo, 1000),
            "90.0808622 0.1354600256 1.471350657 1.832989862 2.431996529e-06 "
            "0.3001811107 8.135584085 0.170209678 1.248572938 590 gmres");
  EXPECT_EQ(run(SweepMethod::latin_hypercube, 617),
            "102.0424201 0.1243899088 1.432456252 0.3624778117 0.01836111361 "
            "0.5020692945 27.08056789 0.3041327358 5.295835258 398 cg");
  EXPECT_EQ(run(SweepMethod::sobol, 617),
            "96.56707416 0.1929829777 1.512972645 1.5621746 0.003715439268 "
            "0.3202435172 4.372231945 0.275082478 6.569842093 293 cg");
  EXPECT_EQ(run(SweepMethod::saltelli, 9000),
            "96.98872004 0.1955799009 2.996686507 0.8164443429 6.701349294e-06 "
            "0.02237198319 15.80010941 0.1515558169 2.428923528 346 cg");
}

TEST(Samples, StayWhenSamplesOrParametersAreAdded) {
  for (const char* method : {"monte-carlo", "latin-hypercube", "sobol", "saltelli"}) {
    SweepSpec sweep = drawn(method, 10);
    const Texts before = runs_of(sweep);
    must(add_samples(sweep, 7));
    must(add_samples(sweep, 1));
    Texts after = runs_of(must(from_own_json<SweepSpec>(to_json(sweep))));
    EXPECT_EQ(after.size() * 10, before.size() * 18) << method;
    EXPECT_EQ(std::set(after.begin(), after.end()).size(), after.size()) << method;
    after.resize(before.size());
    EXPECT_EQ(after, before) << method;

    Texts wider = values_of(drawn(method, 10, ", c: [1, 2]"), 1);
    wider.pop_back();
    EXPECT_EQ(join(wider, " "), before[0]) << method;
  }
  SweepSpec full = drawn("sobol", 999'999);
  EXPECT_THAT(error_of(add_samples(full, 2)), HasSubstr("add at most 1,"));
}

TEST(LatinHypercube, EachBatchHasOneSampleInEachInterval) {
  SweepSpec sweep = drawn("latin-hypercube", 1);
  std::int64_t first = 1;
  for (const int size : {2, 7, 256, 1025}) {
    must(add_samples(sweep, size));
    std::set<int> intervals;
    for (int i = 1; i <= size; ++i) {
      intervals.insert(static_cast<int>(std::stod(values_of(sweep, first + i)[0]) * size));
    }
    EXPECT_EQ(std::ssize(intervals), size);
    first += size;
  }
}

TEST(Saltelli, EachFactorsRunIsAWithThatValueFromB) {
  const SweepSpec sweep = drawn("saltelli", 8);
  const SaltelliLayout layout = saltelli_layout(sweep).value_or(SaltelliLayout{});
  EXPECT_THAT(layout.factors, ElementsAre(0, 2));
  EXPECT_EQ(run_count(sweep), 32);
  const Texts a = values_of(sweep, layout.a(5));
  const Texts b = values_of(sweep, layout.b(5));
  EXPECT_NE(a[0], b[0]);
  EXPECT_THAT(values_of(sweep, layout.ab(5, 0)), ElementsAre(b[0], "5", a[2]));
  EXPECT_THAT(values_of(sweep, layout.ab(5, 1)), ElementsAre(a[0], "5", b[2]));
}

TEST(Grid, CrossesRowsAndParametersInTheirOrder) {
  EXPECT_THAT(runs_of(checked("parameters: {z: [a, b], y: {values: [010, 1.50]}}")),
              ElementsAre("a 010", "a 1.50", "b 010", "b 1.50"));
  EXPECT_THAT(
      runs_of(checked("{table: {columns: [t], rows: [[p], [q]]}, parameters: {s: [1, 2]}}")),
      ElementsAre("p 1", "p 2", "q 1", "q 2"));
}

TEST(Grid, RangesHaveNoRoundingLitter) {
  EXPECT_EQ(levels_of("{min: -0.3, max: 0.3, step: 0.1}"), "-0.3 -0.2 -0.1 0 0.1 0.2 0.3");
  EXPECT_EQ(levels_of("{min: 0, max: 1, step: 0.35}"), "0 0.35 0.7");
  EXPECT_EQ(levels_of("{min: 1e6, max: 1000000.002, step: 0.001}"),
            "1000000 1000000.001 1000000.002");
  EXPECT_EQ(levels_of("{min: 0.1, max: 0.7, count: 4}"), "0.1 0.3 0.5 0.7");
  EXPECT_EQ(levels_of("{min: 1e-9, max: 3e-9, count: 3}"), "1e-09 2e-09 3e-09");
  EXPECT_EQ(levels_of("{distribution: integer, min: -1, max: 1}"), "-1 0 1");
}

TEST(Nominal, IsRunZeroAtEachParametersCentre) {
  const SweepSpec sweep = checked(R"(
    samples: 3
    nominal: true
    parallel: 2
    parameters:
      a: {distribution: normal, mean: 100, stddev: 5, min: 98}
      b: {distribution: triangular, min: 1, mode: 2, max: 9}
      c: {distribution: log-uniform, min: 1, max: 100}
      d: {values: [x, y], weights: [1, 2]}
      e: [p, q]
      f: {min: 0, max: 1, count: 5}
      g: {distribution: exponential, mean: 2, nominal: 0})");
  EXPECT_EQ(array_of(sweep).text(), "0-3%2");
  EXPECT_EQ(join(values_of(sweep, 0), " "), "100 2 10 y p 0.5 0");
}

TEST(Check, NamesTheFieldAndTheCause) {
  const std::pair<const char*, const char*> parameters[] = {
      {"x: {distribution: normal, mean: 1}", "x: normal needs stddev"},
      {"x: {distribution: normal, mean: 1, sigma: 1}", "x.sigma: normal takes no sigma"},
      {"x: {distribution: normal, mean: 1, stddev: 0}", "x.stddev: it must be over 0"},
      {"x: {distribution: normal, mean: nan, stddev: 1}", "x.mean: nan is not between"},
      {"x: {distribution: normal, mean: 0, stddev: 1, min: 50}", "leave next to nothing"},
      {"x: {distribution: gamma, shape: 1, scale: 1, max: -1}", "leave next to nothing"},
      {"x: {distribution: lognormal, mu: 1000, sigma: 1}", "of the value's logarithm"},
      {"x: {distribution: uniform, min: 2, max: 1}", "x.max: 1 is not over min"},
      {"x: {distribution: log-uniform, min: -5, max: 1}", "x.min: it must be over 0"},
      {"x: {distribution: triangular, min: 0, mode: 2, max: 1}", "x.mode: it must be from"},
      {"x: {distribution: integer, min: 0.5, max: 2}", "must be whole numbers"},
      {"x: {values: [a, b], weights: [1]}", "x.weights: it has 1 weight for 2 values"},
      {"x: {min: 0, max: 1}", "does not say which values"},
      {"x: {min: 0, max: 1, step: 1e-300}", "x.step: it makes over"},
      {"my-x: 1", "as in my_x"},
      {"LD_PRELOAD: 1", "would replace a variable"}};
  for (const auto& [text, message] : parameters) {
    EXPECT_THAT(error_of(check(spec_of(formatted("{{samples: 2, parameters: {{{}}}}}", text)))),
                HasSubstr(message));
  }
  const std::pair<const char*, const char*> sweeps[] = {
      {"{method: sobol, parameters: {x: 1}}", "sweep.samples: sobol needs"},
      {"{method: grid, samples: 3, parameters: {x: 1}}", "sweep.samples: a grid makes"},
      {"parameters: {x: {distribution: uniform, min: 0, max: 1}}", "a grid draws nothing"},
      {"{method: saltelli, samples: 400000, parameters: {x: [1, 2]}}", "3 for each sample"},
      {"parameters: {x: {min: 1, max: 2000, step: 1}, y: {min: 0, max: 1, count: 999}}",
       "over 1000000 runs"},
      {"table: runs.csv", "the rows of runs.csv are not in the spec"},
      {"table: {columns: [PATH], rows: [[a]]}", "the column \"PATH\" of the table would replace"},
      {"table: {columns: [a, a], rows: [[1, 2]]}", "is there twice"},
      {"table: {columns: [a, b], rows: [[1]]}", "rows[0]: it has 1 cell for 2 columns"},
      {"{samples: 9, parameters: {x: 1}, stopWhen: {result: y}}", "needs one of within"},
      {"{parameters: {x: 1}, templates: [{path: a, to: ../a, content: b}]}", "is no path within"}};
  for (const auto& [text, message] : sweeps) {
    EXPECT_THAT(error_of(check(spec_of(text))), HasSubstr(message));
  }
}

TEST(Table, ALargeOneSurvivesItsCompactForm) {
  SweepTable table{"runs.csv", {"a", "b"}, {{"with\ttab", ""}, {"", ""}}};
  table.rows.resize(600, {"1", " two "});
  EXPECT_EQ(must(from_own_json<SweepTable>(to_json(table))).rows, table.rows);
}

TEST(Template, FormatsAsRescaleDocuments) {
  EXPECT_EQ(by_pattern("0", "0.9 1.49 -55.123 9810"), "1 1 -55 9810");
  EXPECT_EQ(by_pattern("0.0", "0.9 1.49 -55.123 9810"), "0.9 1.5 -55.1 9810.0");
  EXPECT_EQ(by_pattern("0.00##", "0.9 1.49 -55.123 9810"), "0.90 1.49 -55.123 9810.00");
}

TEST(Template, TakesOtherPatterns) {
  EXPECT_EQ(by_pattern("0.0", "0.25 0.35 0.251 9.96 -0.04 .05 1e-30 +1E3"),
            "0.2 0.4 0.3 10.0 0.0 0.0 0.0 1000.0");
  EXPECT_EQ(by_pattern("0.00E0", "9810 -0.00012345 9.999 0"), "9.81E3 -1.23E-4 1.00E1 0.00E0");
  EXPECT_EQ(by_pattern("00.#E00", "12345 0.5"), "12.3E03 50E-02");
  EXPECT_EQ(by_pattern("0.0e+00", "150 0.15"), "1.5e+02 1.5e-01");
  EXPECT_EQ(by_pattern("#,##0.##", "1234567.891 12"), "1,234,567.89 12");
  EXPECT_EQ(by_pattern("#.##", "0.5 3"), "0.5 3");
  EXPECT_EQ(by_pattern("000", "7 -7"), "007 -007");
  EXPECT_EQ(by_pattern("0.0%", "0.1234"), "12.3%");
  for (const char* pattern : {"", "%.2f.", "0.#0", "0,00", "0E", "##0.0E0", "0;(0)"}) {
    const std::string text = formatted("\n${{load?string(\"{}\")}}", pattern);
    EXPECT_THAT(error_of(check(with_template("a.in", text))), HasSubstr("a.in:2: ${load?string"));
  }
}

TEST(Template, LeavesAllElseAsItIs) {
  const std::string rest =
      "${HOME} $load ${load:-1} ${#load} ${ ${a[0]} $${}\r\n\xe9\xff\r\n${load";
  const RenderedFile file =
      rendered(with_template("./deck/a.dat.in", "${load}|${ load?c }|" + rest, "${load} 1.50"));
  EXPECT_EQ(file.content, "${load} 1.50|${load} 1.50|" + rest);
  EXPECT_EQ(file.path, "deck/a.dat");
  EXPECT_EQ(rendered(with_template("../up/a.dat", "${load}")).path, "a.dat");
}

TEST(Template, FlagsALikelyMisspelling) {
  EXPECT_THAT(must(check(with_template("a.in", "${load} ${HOME} ${i}\n${laod}"))),
              ElementsAre("sweep.templates[0]: a.in:2: ${laod} names no parameter, and is left as "
                          "it is; did you mean load?"));
  EXPECT_THAT(must(check(with_template("a.sh", "loads=2; echo ${loads} ${load}"))), IsEmpty());
  EXPECT_THAT(error_of(check(with_template("a.in", "${Load?string(\"0\")}"))),
              HasSubstr("did you mean load?"));
  EXPECT_THAT(error_of(check(with_template("a.in", "${load?string(\"0\")}", "high"))),
              HasSubstr("needs a number, not \"high\" in row 1"));
}

TEST(SweepCommand, GetsAWarningForAPlaceholderThatWillNotBeFilledIn) {
  const auto warnings_of = [](Command command) {
    WorkloadSpec spec = spec_of("parameters: {x: [1, 2], load: 1}");
    spec.command = std::move(command);
    return must(check(spec));
  };
  EXPECT_THAT(warnings_of({"echo ${x?string(\"0.00\")} ${laod} $lod"}),
              ElementsAre(HasSubstr("only in a template"), HasSubstr("${laod} names no parameter"),
                          HasSubstr("$lod names no parameter; did you mean load?")));
  EXPECT_THAT(warnings_of({.arguments = {"echo", "${x}", "$load"}}),
              ElementsAre(HasSubstr("${x} is passed on as it is"), HasSubstr("$load is passed")));
  EXPECT_THAT(warnings_of({.arguments = {"/bin/sh", "-c", "echo ${x}"}}), IsEmpty());
  EXPECT_THAT(warnings_of({"loads=2; echo $loads ${x} $load $HOME $1 $i $$ $"}), IsEmpty());
}

TEST(Template, ATablesTextNeverBecomesCode) {
  for (const char* cell : {"$(id)", "a;b", "a b", "`id`", "a\nb", "*", "'"}) {
    EXPECT_EQ(rendered(with_template("a.in", "${load}", cell)).content, cell);
    EXPECT_EQ(rendered(with_template("a.sh.in", "echo \"$load\"", cell)).content, "echo \"$load\"");
    std::vector specs{with_template("a.sh.in", "${load}", cell),
                      with_template("a.in", "#!/bin/sh\n${load}", cell)};
    for (const char* command : {"bash -e a", "x; . a", "./a", "cat a | sh", "bash -euo pipefail a",
                                "$SHELL \\\n a", "eval \"$(cat a)\""}) {
      specs.push_back(with_template("a.in", "${load}", cell));
      specs.back().command.text = command;
    }
    specs.push_back(with_template("a.in", "${load}", cell));
    specs.back().command.text = "echo $(load)";
    specs.back().expand_variables = true;
    for (const WorkloadSpec& spec : specs) {
      EXPECT_THAT(error_of(check(spec)), HasSubstr(" code")) << spec.command.text;
    }
  }
  EXPECT_EQ(rendered(with_template("a.sh", "${load}", "mesh/v-1.2")).content, "mesh/v-1.2");
}

}  // namespace
}  // namespace drover::sweep
