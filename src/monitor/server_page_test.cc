#include "monitor/server_page.h"

#include "base/testing.h"
#include "monitor/counter_memory.h"
#include "telemetry/series_names.h"

namespace drover::monitor {
namespace {

namespace series = telemetry::series;
using testing::HasSubstr;
using testing::IsEmpty;
using Growth = std::map<std::string, double>;

Growth grow(CounterMemory& memory, const std::string& page) {
  Growth growth;
  for (const auto& reading : memory.growth_to(read_server_page(page).counts)) {
    growth[formatted("{} {}", reading.name, reading.label)] = reading.value;
  }
  return growth;
}

std::string tokens(std::string_view engine, std::string_view count) {
  return formatted("vllm:prompt_tokens_total{{engine=\"{}\"}} {}\n", engine, count);
}

std::string bucket(std::string_view bound, double count) {
  return formatted("vllm:e2e_request_latency_seconds_bucket{{le=\"{}\"}} {}\n", bound, count);
}

std::string latency(double fast, double all, double sum) {
  return bucket("1.0", fast) + bucket("+Inf", all) +
         formatted("vllm:e2e_request_latency_seconds_sum {}\n", sum);
}

Growth prompt_growth(double count) {
  return {{"server.prompt_tokens ", count}};
}

Growth latency_growth(double fast, double all, double sum) {
  return {{"server.latency 1", fast}, {"server.latency +Inf", all}, {"server.latency sum", sum}};
}

TEST(ServerPage, KnowsAServerByItsNames) {
  EXPECT_EQ(read_server_page("vllm:num_requests_running 0\n").server, "vllm");
  EXPECT_EQ(read_server_page("num_requests_running 0\n").server, "nim");
  EXPECT_EQ(read_server_page("vllm:num_requests_running 0\nnum_request_max 4\n").server, "nim");
  EXPECT_EQ(read_server_page("llamacpp:n_decode_total 0\n").server, "llama.cpp");

  const ServerPage other = read_server_page("request_success_total 3\n");
  EXPECT_TRUE(other.has_figures);
  EXPECT_EQ(other.server, "");
  EXPECT_THAT(other.counts, IsEmpty());
}

TEST(ServerPage, AddsEnginesRequestsAndAveragesTheirCachesUnderOneName) {
  const ServerPage page = read_server_page(R"(vllm:num_requests_running{engine="0"} 2
vllm:num_requests_running{engine="1"} 3
vllm:gpu_cache_usage_perc{engine="0"} 1
vllm:kv_cache_usage_perc{engine="0"} 0.25
vllm:kv_cache_usage_perc{engine="1"} 0.75
)");
  EXPECT_EQ(page.levels,
            (decltype(page.levels){{series::server_running, 5}, {series::kv_cache, 50}}));
}

TEST(ServerPage, CountsAbortsAndErrorsAsFailures) {
  std::string page;
  for (const char* reason : {"stop", "length", "repetition", "abort", "error"}) {
    page += formatted("vllm:request_success_total{{finished_reason=\"{}\"}} 2\n", reason);
  }
  CounterMemory memory;
  EXPECT_EQ(grow(memory, page), (Growth{{"server.succeeded ", 6}, {"server.failed ", 4}}));
}

TEST(ServerPage, LeavesOutOnlyTheFigureThatIsWrong) {
  std::string buckets;
  std::string engines;
  for (int i = 0; i < 10'000; ++i) {
    buckets += bucket(std::to_string(i), 1);
    engines += tokens(std::to_string(i), "1");
  }
  const std::pair<std::string, std::string> cases[] = {
      {tokens("0", "NaN"), "the value nan"},
      {tokens("0", "+Inf"), "the value inf"},
      {tokens("0", "-1"), "the value -1"},
      {engines, "too many sets of labels"},
      {buckets + bucket("+Inf", 1), "over 64 buckets"},
      {bucket("NaN", 1), "no proper bound"},
      {bucket("1", 1), "do not add up"},
      {latency(2, 1, 1), "do not add up"},
      {"<html>\n", "format at line 1"}};
  for (const auto& [flawed, problem] : cases) {
    const ServerPage page = read_server_page(flawed + "vllm:num_requests_running 3\n");
    EXPECT_THAT(page.problem, HasSubstr(problem));
    EXPECT_THAT(page.counts, IsEmpty()) << problem;
    EXPECT_EQ(page.levels.at(series::server_running), 3) << problem;
  }
  EXPECT_THAT(read_server_page("vllm:prompt_tokens_total 12").counts, IsEmpty());
}

TEST(CounterMemory, FollowsEachSetOfLabelsThroughResetsAndAbsences) {
  CounterMemory memory;
  EXPECT_EQ(grow(memory, tokens("0", "10")), prompt_growth(10));
  EXPECT_EQ(grow(memory, tokens("0", "10") + tokens("1", "100")), prompt_growth(100));
  EXPECT_EQ(grow(memory, tokens("0", "3") + tokens("1", "120")), prompt_growth(23));
  EXPECT_EQ(grow(memory, tokens("0", "3")), prompt_growth(0));
  EXPECT_THAT(grow(memory, tokens("1", "NaN")), IsEmpty());
  EXPECT_EQ(grow(memory, tokens("0", "3") + tokens("1", "121")), prompt_growth(1));
}

TEST(CounterMemory, ResetsAHistogramAsAWhole) {
  CounterMemory memory;
  EXPECT_EQ(grow(memory, latency(4, 5, 9)), latency_growth(4, 5, 9));
  EXPECT_THAT(grow(memory, latency(4, 5, 8.999)), IsEmpty());
  EXPECT_EQ(grow(memory, latency(1, 7, 30)), latency_growth(1, 7, 30));
  EXPECT_EQ(grow(memory, latency(1, 8, 32)), latency_growth(0, 1, 2));
}

TEST(CounterMemory, CountsNothingTwiceWhenBoundsChangeAndStoresOnlySoMany) {
  CounterMemory memory;
  grow(memory, latency(4, 5, 9));
  for (int i = 2; i < 100; ++i) {
    EXPECT_THAT(grow(memory, bucket(std::to_string(i), i + 5) + bucket("+Inf", i + 5)), IsEmpty());
  }
  EXPECT_TRUE(memory.has_too_many_bounds());
}

}  // namespace
}  // namespace drover::monitor
