#include "io/subprocess.hpp"

#include <gmock/gmock.h>

#include "io/signals.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"

namespace wattbridge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Subprocess::Seconds patience{30};

TEST(Subprocess, CapturesBothStreamsAndPassesArgumentsAsTheyAre) {
  const CapturedOutput output =
      capture({"sh", "-c", R"(echo "$0"; printf tail >&2; exit 3)", "a b; $(c) *"}, patience);
  EXPECT_FALSE(output.succeeded);
  EXPECT_THAT(output.lines, ElementsAre("a b; $(c) *", "tail"));
}

TEST(Subprocess, ReportsAProgramThatCannotStartOrNeverEnds) {
  EXPECT_THAT(test::error_of([] { Subprocess({.command = {"/no/such/program"}}); }),
              HasSubstr("/no/such/program: cannot run"));
  EXPECT_THAT(test::error_of([] { capture({"sleep", "60"}, Subprocess::Seconds(0.05)); }),
              HasSubstr("did not finish in 0.05 s"));
}

TEST(Subprocess, SetsTheEnvironmentAndReadsWithoutWaiting) {
  Subprocess child(
      {.command = {"sh", "-c", "echo $HOME; read -r _"}, .environment = {{"HOME", "x"}}});
  EXPECT_EQ(child.read_line(patience), "x");
  EXPECT_EQ(child.read_line(), std::nullopt);
  EXPECT_FALSE(child.output_ended());
  EXPECT_FALSE(child.wait());
  child.stop();
  EXPECT_EQ(child.wait()->signal, SIGTERM);
  EXPECT_EQ(child.wait()->code, 128 + SIGTERM);
}

TEST(Subprocess, KillsAHelperThatIgnoresTheRequestAndItsChildren) {
  Subprocess child({.command = {"sh", "-c", "trap '' TERM; sleep 600 & echo up; wait"}});
  ASSERT_EQ(child.read_line(patience), "up");
  child.stop(SIGTERM, Subprocess::Seconds(0.05));
  EXPECT_EQ(child.wait(patience)->signal, SIGKILL);
  child.read_line(patience);
  EXPECT_TRUE(child.output_ended()) << "the grandchild still holds the pipe";
}

TEST(Subprocess, FindsOnlyExecutableFiles) {
  const test::TempDir folder;
  EXPECT_THAT(find_program("sh").value_or(""), testing::EndsWith("/sh"));
  EXPECT_FALSE(find_program(folder.path()));
  EXPECT_FALSE(find_program(folder.write("plain", "")));
  EXPECT_FALSE(find_program(""));
}

TEST(SignalCatcher, NotesASignalAndPassesItOn) {
  SignalCatcher signals({SIGUSR1});
  EXPECT_EQ(signals.caught(), 0);
  Subprocess child({.command = {"sleep", "60"}, .helper = false});
  signals.forward_to(child.pid());
  std::raise(SIGUSR1);
  EXPECT_EQ(signals.caught(), SIGUSR1);
  EXPECT_EQ(child.wait(patience)->signal, SIGUSR1);
}

}  // namespace
}  // namespace wattbridge
