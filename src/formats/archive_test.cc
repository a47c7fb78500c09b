#include "formats/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <fstream>

#include "base/fd.h"
#include "base/random.h"
#include "base/testing.h"

namespace drover::formats {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::time_t long_ago = 1'000'000'000;

struct Member {
  std::string name;
  std::string content;  ///< Or a link's target.
  unsigned mode = S_IFREG | 0644;
  std::int64_t hole = 0;  ///< How many bytes follow the content without being stored.
};
constexpr unsigned directory = S_IFDIR | 0755;
constexpr unsigned symbolic_link = S_IFLNK | 0777;
constexpr unsigned hard_link = 0644;

std::string tar(const std::vector<Member>& members, int (*filter)(archive*) = nullptr) {
  std::string bytes(1U << 20U, 0);
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_pax_restricted(writer);
  if (filter != nullptr) filter(writer);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.name.c_str());
    archive_entry_set_mode(entry, member.mode == hard_link ? S_IFREG | hard_link : member.mode);
    archive_entry_set_mtime(entry, long_ago, 0);
    if (member.mode == hard_link) archive_entry_set_hardlink(entry, member.content.c_str());
    if (S_ISLNK(member.mode)) archive_entry_set_symlink(entry, member.content.c_str());
    const std::string data = S_ISREG(member.mode) ? member.content : "";
    archive_entry_set_size(entry, std::ssize(data) + member.hole);
    if (member.hole > 0) archive_entry_sparse_add_entry(entry, 0, std::ssize(data));
    archive_write_header(writer, entry);
    archive_write_data(writer, data.data(), data.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, size);
}

/// A zip file as Windows makes it: with no modes, and names in whatever bytes are given.
std::string zip(const std::vector<Member>& members, unsigned flags = 0) {
  const auto number = [](std::uint64_t value, int width) {
    std::string bytes;
    for (; width > 0; --width, value >>= 8U) bytes += static_cast<char>(value);
    return bytes;
  };
  std::string body;
  std::string index;
  for (const auto& [name, content, mode, hole] : members) {
    const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string common =
        formatted("{}{}{}{}{}{}{}{}", number(20, 2), number(flags, 2), number(0, 4),
                  number(0x2a21, 2), number(sum, 4), number(content.size(), 4),
                  number(content.size(), 4), number(name.size(), 4));
    index += formatted("PK\1\2{}{}{}{}{}", number(20, 2), common, number(0, 10),
                       number(body.size(), 4), name);
    body += formatted("PK\3\4{}{}{}", common, name, content);
  }
  return formatted("{0}{1}PK\5\6{2}{3}{3}{4}{5}", body, index, number(0, 4),
                   number(members.size(), 2), number(index.size(), 4), number(body.size(), 6));
}

class Archive : public testing::Test {
 protected:
  Archive() { fs::create_directory(out("")); }

  /// What went wrong, or "no error".
  std::string unpacked(const std::string& bytes, bool trusted = false) {
    std::ofstream(scratch / "archive") << bytes;
    const Fd file(::open((scratch / "archive").c_str(), O_RDONLY));
    const Fd target(::open(out("").c_str(), O_PATH | O_DIRECTORY));
    return error_of(unpack(file.get(), "in.tar", target.get(), budget, trusted));
  }

  std::string unpacked_afresh(const std::string& bytes) {
    fs::remove_all(out(""));
    fs::create_directory(out(""));
    return unpacked(bytes);
  }

  static std::string packed(const std::vector<PackedPath>& paths, bool compress) {
    std::string bytes;
    must(pack_tar(paths, compress, [&](std::string_view part) -> Result<> {
      bytes += part;
      return {};
    }));
    return bytes;
  }

  std::string out(const std::string& name) { return scratch / ("out/" + name); }
  std::string content(const std::string& name) {
    std::ifstream file(out(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }
  struct stat status(const std::string& name) {
    struct stat result{};
    ::lstat(out(name).c_str(), &result);
    return result;
  }

  ScratchDirectory scratch;
  UnpackBudget budget{mebibytes(100), 1000};
};

TEST(ArchiveName, DecidesWhatIsUnpacked) {
  for (const char* name : {"a.zip", "A.ZIP", "a.tar", "a.tar.gz", "a.tgz", "a.tar.zst"}) {
    EXPECT_TRUE(is_archive_name(name)) << name;
  }
  for (const char* name : {"model.pt", "a.npz", "a.gz", "zip"}) EXPECT_FALSE(is_archive_name(name));
}

TEST_F(Archive, KeepsExecutableBitsAndTimesButNotSetuid) {
  ASSERT_EQ(unpacked(tar({{"./", "", directory},
                          {"./bin", "", S_IFDIR | 0555},
                          {"./bin/run", "#!", S_IFREG | 04755},
                          {"./data", "1"}})),
            "no error");
  EXPECT_EQ(status("bin/run").st_mode & 07700, 0700);
  EXPECT_EQ(status("data").st_mode & 0111, 0);
  EXPECT_EQ(status("bin").st_mode & 0700, 0700);
  EXPECT_EQ(status("bin/run").st_mtime, long_ago);
  EXPECT_EQ(status("bin").st_mtime, long_ago);
}

TEST_F(Archive, ReadsEveryCompressionAndNoticesDamageInEach) {
  const std::string data = random_bytes(20'000);
  for (const auto filter : {archive_write_add_filter_gzip, archive_write_add_filter_bzip2,
                            archive_write_add_filter_xz, archive_write_add_filter_zstd}) {
    std::string bytes = tar({{"a", data}}, filter);
    EXPECT_EQ(unpacked_afresh(bytes), "no error");
    EXPECT_EQ(content("a"), data);
    EXPECT_THAT(unpacked_afresh(bytes.substr(0, bytes.size() / 2)), HasSubstr("cut short"));
    EXPECT_THAT(unpacked_afresh(bytes.substr(0, bytes.size() - 3)), HasSubstr("cut short"));
    if (filter == archive_write_add_filter_zstd) continue;  // Its checksum is optional.
    bytes[10'000] ^= 1;
    EXPECT_THAT(unpacked_afresh(bytes), HasSubstr("corrupt"));
  }
}

TEST_F(Archive, RefusesAPlainTarThatIsCutAnywhere) {
  const std::string bytes = tar({{"a", "1"}, {"b", "2"}});
  for (const std::size_t size : {512, 700, 1024, 1100}) {
    EXPECT_THAT(unpacked_afresh(bytes.substr(0, size)), HasSubstr("cut short")) << size;
  }
}

TEST_F(Archive, ALaterEntryReplacesOneOfItsOwnArchiveOnly) {
  EXPECT_EQ(unpacked(tar({{"a", "1"}, {"a", "2"}})), "no error");
  EXPECT_THAT(unpacked(tar({{"a", "3"}})), HasSubstr("an earlier input"));
  EXPECT_EQ(content("a"), "2");
}

TEST_F(Archive, RefusesADamagedZip) {
  std::string bytes = zip({{"a.txt", "hello"}});
  EXPECT_THAT(unpacked(bytes.substr(0, bytes.size() - 30)), HasSubstr("cut short"));
  bytes[bytes.find("hello")] = 'j';
  EXPECT_THAT(unpacked(bytes), AllOf(HasSubstr("in.tar: entry \"a.txt\""), HasSubstr("hint:")));
}

TEST_F(Archive, SaysWhenAFileIsNoArchive) {
  EXPECT_THAT(unpacked("<html>Not found</html>"), HasSubstr("not a zip or tar"));
  EXPECT_THAT(unpacked(""), HasSubstr("empty"));
}

TEST_F(Archive, AcceptsEmptyArchives) {
  EXPECT_EQ(unpacked(zip({})), "no error");
  EXPECT_EQ(unpacked(tar({})), "no error");
  EXPECT_EQ(unpacked(tar({}, archive_write_add_filter_gzip)), "no error");
}

TEST_F(Archive, ReadsWindowsNamesInTheCLocale) {
  constexpr unsigned utf8_flag = 0x800;
  EXPECT_EQ(unpacked(zip({{"caf\x82\\", ""}, {"caf\x82\\\xe1\xfe", "1"}, {"d\\größe", "2"}})),
            "no error");
  EXPECT_EQ(unpacked(zip({{"資料/表.csv", "3"}}, utf8_flag)), "no error");
  EXPECT_EQ(content("café/ß■") + content("d/größe") + content("資料/表.csv"), "123");
}

TEST_F(Archive, LeavesOutMacLitter) {
  EXPECT_EQ(unpacked(zip({{"a", "1"}, {"__MACOSX/._a", "x"}})), "no error");
  EXPECT_FALSE(fs::exists(out("__MACOSX")));
}

TEST_F(Archive, KeepsHoles) {
  ASSERT_EQ(unpacked(tar({{.name = "disk", .content = "head", .hole = 10'000'000}})), "no error");
  EXPECT_EQ(status("disk").st_size, 10'000'004);
  EXPECT_LT(status("disk").st_blocks, 1000);
}

TEST_F(Archive, RefusesPathsThatLeave) {
  EXPECT_THAT(unpacked(tar({{"a/../../evil", "x"}})), HasSubstr("\"a/../../evil\": a path with"));
  EXPECT_THAT(unpacked(tar({{scratch / "evil", "x"}})), HasSubstr("absolute"));
  EXPECT_THAT(unpacked(zip({{"..\\evil", "x"}})), HasSubstr("a path with .."));
  EXPECT_THAT(unpacked(zip({{"C:\\evil", "x"}})), HasSubstr("absolute"));
  EXPECT_FALSE(fs::exists(scratch / "evil"));
}

TEST_F(Archive, KeepsLinksThatStayInside) {
  ASSERT_EQ(unpacked(tar({{"bin/a", "../lib/../lib/x", symbolic_link},
                          {"lib/x", "1"},
                          {"lib64", "lib", symbolic_link},
                          {"y", "./lib/x", hard_link}})),
            "no error");
  EXPECT_EQ(content("bin/a") + content("lib64/x") + content("y"), "111");
}

TEST_F(Archive, RefusesLinksThatLeave) {
  EXPECT_THAT(unpacked(tar({{"a", scratch.path(), symbolic_link}})), HasSubstr("leads out"));
  EXPECT_THAT(unpacked(tar({{"d/a", "../..", symbolic_link}})), HasSubstr("leads out"));
  EXPECT_THAT(unpacked(tar({{"a", "b/..", symbolic_link}, {"b", ".", symbolic_link}})),
              HasSubstr("another link"));
  EXPECT_THAT(unpacked(tar({{"b", ".", symbolic_link}, {"a", "b/..", symbolic_link}})),
              HasSubstr("another link"));
  EXPECT_THAT(unpacked(tar({{"a", "../archive", hard_link}})), HasSubstr("hard link"));
  EXPECT_FALSE(fs::is_symlink(out("a")));
}

TEST_F(Archive, RefusesAHardLinkThatWouldMoveALinkUp) {
  ASSERT_EQ(unpacked(tar({{"d/up", "..", symbolic_link}})), "no error");
  EXPECT_THAT(unpacked(tar({{"up", "d/up", hard_link}})), HasSubstr("hard link"));
}

TEST_F(Archive, NeverWritesThroughALink) {
  fs::create_symlink(scratch.path(), out("way"));
  fs::create_symlink(scratch / "evil", out("file"));
  EXPECT_THAT(unpacked(tar({{"way/evil", "x"}}), true), HasSubstr("\"way\" is a link"));
  EXPECT_THAT(unpacked(tar({{"file", "x"}})), HasSubstr("an earlier input"));
  EXPECT_FALSE(fs::exists(scratch / "evil"));
}

TEST_F(Archive, RefusesDevicesAndEncryptedEntries) {
  EXPECT_THAT(unpacked(tar({{"null", "", S_IFCHR | 0666}})), HasSubstr("device"));
  EXPECT_THAT(unpacked(zip({{"secret", std::string(20, 'x')}}, 1)), HasSubstr("encrypted"));
}

TEST_F(Archive, RefusesABombBeforeWritingIt) {
  budget = {Bytes{10}, 3};
  EXPECT_THAT(unpacked(zip({{"a", "123456"}, {"b", "123456"}})), HasSubstr("size limit"));
  EXPECT_THAT(unpacked(tar({{"a", "12345678901"}})), HasSubstr("size limit"));
  EXPECT_TRUE(fs::is_empty(out("")));
  EXPECT_THAT(unpacked(tar({{"a/b/c/d", ""}})), HasSubstr("more files"));
}

TEST_F(Archive, SharesABudget) {
  budget.size = Bytes{10};
  EXPECT_EQ(unpacked(tar({{"a", "123456"}})), "no error");
  EXPECT_THAT(unpacked(tar({{"b", "123456"}})), HasSubstr("size limit"));
}

TEST_F(Archive, TrustKeepsModesAndAnyLink) {
  ASSERT_EQ(unpacked(tar({{"d", "", S_IFDIR | 01777},
                          {"d/a", "1", S_IFREG | 0440},
                          {"d/python", "/no/such/python", symbolic_link}}),
                     true),
            "no error");
  EXPECT_EQ(status("d").st_mode & 07777, 01777);
  EXPECT_EQ(status("d/a").st_mode & 07777, 0440);
  EXPECT_EQ(fs::read_symlink(out("d/python")), "/no/such/python");
}

TEST_F(Archive, PacksWhatItUnpacks) {
  const std::string odd_name = "é\xff\\" + std::string(200, 'n');
  fs::create_directories(scratch / "in/empty");
  std::ofstream(scratch / ("in/" + odd_name)) << "1";
  fs::create_symlink(odd_name, scratch / "in/link");
  ::mkfifo((scratch / "in/pipe").c_str(), 0600);

  for (const bool compress : {false, true}) {
    ASSERT_EQ(unpacked_afresh(packed({{scratch / "in", "copy"}}, compress)), "no error");
    EXPECT_EQ(content("copy/" + odd_name), "1");
    EXPECT_EQ(fs::read_symlink(out("copy/link")), odd_name);
    EXPECT_TRUE(fs::is_directory(out("copy/empty")));
    EXPECT_FALSE(fs::exists(out("copy/pipe")));
  }
}

TEST_F(Archive, PackingStopsAtAnError) {
  const auto full_disk = [](std::string_view) -> Result<> {
    return fail(ErrorCode::NoSpace, "full");
  };
  EXPECT_EQ(error_of(pack_tar({{out(""), "a"}}, true, full_disk)), "full");
  EXPECT_THAT(error_of(pack_tar({{out("no"), "a"}}, false, full_disk)), HasSubstr("cannot read"));
}

}  // namespace
}  // namespace drover::formats
