#include "model/kubernetes_names.h"

#include <set>

#include "base/testing.h"
#include "base/yaml.h"
#include "model/reorganizing.h"

namespace drover {
namespace {

using testing::StartsWith;

TEST(Namespaces, EachProjectGetsAValidOneOfItsOwn) {
  const PoolConfig pool;
  const std::string fitted = namespace_of({{.name = "Vision"}}, pool);
  const std::string long_name(62, 'a');
  const std::vector<std::string> names{"vision",
                                       "Vision",
                                       "a.b",
                                       "a_b",
                                       "a-b",
                                       "a--b",
                                       "a-",
                                       long_name + 'x',
                                       long_name + 'y',
                                       fitted.substr(pool.namespace_prefix.size())};
  std::set<std::string> found;
  for (const std::string& name : names) {
    const std::string own = namespace_of({{.name = name}}, pool);
    EXPECT_TRUE(is_dns_label(own)) << own;
    found.insert(own);
  }

  EXPECT_EQ(found.size(), names.size());
  EXPECT_TRUE(found.contains("drover-vision"));
  EXPECT_THAT(fitted, StartsWith("drover-vision--"));
}

TEST(Namespaces, NoTwoProjectsShareOne) {
  const Config config{.pools = {{.name = "a", .engine = EngineKind::kubernetes}}};
  Organization organization;
  const auto create = [&](std::string_view yaml) {
    return error_of(create_project(organization, must(parse_yaml(yaml)), config));
  };

  EXPECT_EQ(create("{name: a, namespace: drover-b}"), "no error");
  EXPECT_THAT(create("{name: b}"), StartsWith("namespace: drover-b is another project's"));
  EXPECT_THAT(create("{name: c, namespace: drover-b}"), StartsWith("namespace: "));
  EXPECT_THAT(create("{name: c, namespace: drover-default}"), StartsWith("namespace: "));
  EXPECT_THAT(create("{name: c, namespace: A.b}"), StartsWith("namespace: "));
  EXPECT_EQ(create("{name: b, namespace: drover-a}"), "no error");
}

}  // namespace
}  // namespace drover
