// The order and the defaults of the released server's options.
#include "release.h"

namespace release {
namespace {

TEST(ReleasedServer, OptionsKeepTheirOrderAndDefaults) {
  static_assert(std::is_same_v<decltype(obs::serve()), obs::Server>);
  const obs::ServerOptions plain;
  EXPECT_FALSE(plain.host || plain.port || plain.token || plain.allow_anonymous);
  EXPECT_TRUE(plain.allow_profiling);
  EXPECT_EQ(plain.history_bytes, 16U << 20U);
  EXPECT_EQ(plain.prometheus.max_paths, 1000U);
  EXPECT_TRUE(plain.prometheus.process_metrics);
  const obs::ServerOptions given{"127.0.0.1", 0, "secret", false, {}, 1U << 20U, {"app", {{"a", "b"}}, 5, {}, false}};
  EXPECT_EQ(get("/metrics", given).status, 401);
  const obs::Response response = obs::handle(obs::Request{"GET", "/metrics", "localhost", "Bearer secret", ""}, given);
  EXPECT_THAT(response.body, HasSubstr("a=\"b\""));
}

}  // namespace
}  // namespace release
