// Listening on a Unix socket.
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "fixtures.h"

namespace {

class UnixSocket : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(::mkdtemp(folder_.data()), nullptr);
    std::filesystem::current_path(folder_);
    path_ = std::filesystem::current_path() / "Stats.sock";
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] Server start() const { return serve({.host = "unix:" + path_, .token = ""}); }
  [[nodiscard]] int status() const { return Client(path_).ask(request_for("/metrics")).status; }

  std::string folder_ = "/tmp/observatory-XXXXXX";
  std::string path_;
};

TEST_F(UnixSocket, IsItsOwnersAloneAndIsRemovedAtStop) {
  ::umask(0);
  ::setenv("OBSERVATORY_ADDR", "unix:Stats.sock", 1);
  Server server = serve({.token = ""});
  EXPECT_EQ(server.url(), "unix:" + path_) << server.error();
  EXPECT_EQ(server.port(), 0);
  EXPECT_EQ(static_cast<int>(std::filesystem::status(path_).permissions()), 0600);
  EXPECT_EQ(status(), 200);
  EXPECT_NE(serve({.host = "127.0.0.1", .port = 0}).port(), 0);
  std::filesystem::current_path("/");
  server.stop();
  EXPECT_TRUE(std::filesystem::is_empty(folder_));
}

TEST_F(UnixSocket, ReplacesAStaleOneButNotALiveOne) {
  sockaddr_un name{AF_UNIX, "Stats.sock"};
  const int dead = ::socket(AF_UNIX, SOCK_STREAM, 0);
  ASSERT_EQ(::bind(dead, reinterpret_cast<sockaddr*>(&name), sizeof name), 0);
  ::close(dead);
  const Server server = start();
  EXPECT_EQ(server.error(), "");
  EXPECT_THAT(start().error(), HasSubstr(path_ + ": the socket is already in use"));
  EXPECT_EQ(status(), 200);
}

TEST_F(UnixSocket, LeavesAnotherFileAloneAtStartAndAtStop) {
  Server server = start();
  std::filesystem::remove(path_);
  std::ofstream(path_) << "the host's";
  server.stop();
  EXPECT_THAT(start().error(), HasSubstr("not a socket"));
  EXPECT_EQ(line_of(path_), "the host's");
}

TEST_F(UnixSocket, ABadPathIsAnErrorThatNamesIt) {
  EXPECT_THAT(serve({.host = "unix:"}).error(), HasSubstr("1 to 107 bytes"));
  EXPECT_THAT(serve({.host = "unix:" + std::string(108, 'x')}).error(), HasSubstr("1 to 107 bytes"));
  EXPECT_THAT(serve({.host = "unix:absent/s"}).error(), HasSubstr("absent/s: No such file or directory"));
}

}  // namespace
