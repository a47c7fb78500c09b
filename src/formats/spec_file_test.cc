#include "formats/spec_file.h"

#include "base/testing.h"
#include "model/limits.h"

namespace drover::formats {
namespace {

using namespace std::string_literals;
using testing::StartsWith;

Result<SpecFile> read(const std::string& bytes) {
  return read_spec_file("job", bytes, {});
}

TEST(SpecFile, ReadsYamlAndJson) {
  EXPECT_EQ(must(read("# A job\ncommand: echo hi")).spec.command.text, "echo hi");
  EXPECT_EQ(must(read("{\n\t\"name\": \"\\ud83d\\ude00\"\n}")).spec.name, "😀");
  EXPECT_EQ(must(read("script: |\n  #!/bin/sh\n  #SBATCH -J a\n")).spec.name, "");
}

TEST(SpecFile, LocatesOnlyTheFieldsThatItGave) {
  const SpecFile file = must(read("command: a\nresources:\n  gpus: 9"));
  EXPECT_EQ(describe(file.locate({.message = "no", .field = "resources.gpus"})), "job:3: no");
  EXPECT_EQ(describe(file.locate({.message = "no", .field = "queue"})), "no");
}

TEST(SpecFile, CleansAScriptFromWindowsAndSaysSo) {
  const std::string plain = "#!/bin/sh\r\n#SBATCH -J a\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  for (const std::string& bytes : {"\xef\xbb\xbf" + plain, utf16}) {
    const SpecFile file = must(read(bytes));
    EXPECT_EQ(file.spec.script, "#!/bin/sh\n#SBATCH -J a\n");
    ASSERT_EQ(file.warnings.size(), 2);
    EXPECT_THAT(describe(file.warnings[1]), StartsWith("job:1: the script "));
  }
}

TEST(SpecFile, SaysWhyAFileCannotBeRead) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "job: the file is empty"},
      {" \n\n", "job: the file is empty"},
      {"# nothing", "job: the file holds only comments"},
      {"\177ELF\2\1\1\0\0"s, "job: this is a binary file"},
      {"\n#!/bin/sh\ntrue", "job:1: the script's first line is blank"},
      {" #!/bin/sh\ntrue", "job:1: there is space before"},
      {"#SBATCH -J a\ntrue", "job:1: the script's first line does not begin with #!"},
      {"python train.py", "job:1: this is neither"},
      {"#!/bin/sh\n\n\0"s, "job:3: the script holds a NUL"},
      {"name: a\ncomand: b", "job:2: comand: unknown field\n  hint: did you mean command?"},
      {"apiVersion: batch/v1\nkind: Job", "job:2: kind: it has no spec"},
      {"---\napiVersion: v1\n---\napiVersion: v1", "job:2: this document lacks"},
      {"command: a\n---\ncommand: b", "job:3: the file holds more than one YAML document"},
      {"#!" + std::string(limits::script.count, 'x'), "job: the script is over the limit"},
      {std::string(limits::spec_file.count + 1, 'x'), "job: the file is over the limit"}};
  for (const auto& [bytes, start] : cases) EXPECT_THAT(error_of(read(bytes)), StartsWith(start));
}

}  // namespace
}  // namespace drover::formats
