// A compiler may hoist, merge or delete work whose result looks unused. These tests read what nvcc
// made of the unit kernel.

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "core/text.hpp"
#include "io/read_file.hpp"

namespace wattbridge {
namespace {

/// Instructions that run in a row, and the blocks that can come next.
struct Block {
  std::vector<std::string> instructions;
  std::vector<std::string> successors;
};
using Blocks = std::map<std::string, Block>;

Blocks basic_blocks(const std::string& ptx) {
  Blocks blocks;
  std::string current = "entry";
  std::istringstream lines(ptx);
  for (std::string line; std::getline(lines, line);) {
    const std::string text(trim(line));
    if (text.starts_with("$L") && text.ends_with(':')) {
      const std::string label = text.substr(0, text.size() - 1);
      blocks[current].successors.push_back(label);
      current = label;
    } else if (text.find("bra") != std::string::npos || text == "ret;") {
      const std::string after = "after " + std::to_string(blocks.size());
      if (const std::size_t at = text.find("$L"); at != std::string::npos) {
        blocks[current].successors.push_back(text.substr(at, text.find(';') - at));
      }
      if (text.starts_with('@')) blocks[current].successors.push_back(after);
      blocks[current = after];
    } else if (text.find(';') != std::string::npos && !text.starts_with("mov.")) {
      // Moves only rename registers, and the assembler drops them.
      blocks[current].instructions.push_back(text);
    }
  }
  return blocks;
}

bool is_in_a_loop(const Blocks& blocks, const std::string& start) {
  std::set<std::string> seen;
  for (std::vector<std::string> open = blocks.at(start).successors; !open.empty();) {
    const std::string name = open.back();
    open.pop_back();
    if (!seen.insert(name).second || !blocks.contains(name)) continue;
    open.insert(open.end(), blocks.at(name).successors.begin(), blocks.at(name).successors.end());
  }
  return seen.contains(start);
}

/// Whether some loop has a block with exactly these counts, and at most `others` besides.
bool has_loop(const Blocks& blocks, const std::map<std::string, long>& wanted, long others) {
  return std::ranges::any_of(blocks, [&](const auto& named) {
    const std::vector<std::string>& instructions = named.second.instructions;
    long rest = std::ssize(instructions);
    for (const auto& [opcode, count] : wanted) {
      const auto is_it = [&name = opcode](const std::string& text) {
        return text.find(name) != std::string::npos;
      };
      if (std::ranges::count_if(instructions, is_it) != count) return false;
      rest -= count;
    }
    return rest <= others && is_in_a_loop(blocks, named.first);
  });
}

TEST(PtxReader, TellsALoopFromStraightCode) {
  const std::string body = "$L1:\n fma.rn.f32 a;\n fma.rn.f32 b;\n add.s32 c;\n";
  EXPECT_TRUE(has_loop(basic_blocks(body + "@%p bra $L1;\nret;"), {{"fma", 2}}, 1));
  EXPECT_FALSE(has_loop(basic_blocks(body + "@%p bra $L1;\nret;"), {{"fma", 2}}, 0));
  EXPECT_FALSE(has_loop(basic_blocks(body + "@%p bra $L1;\nret;"), {{"fma", 3}}, 1));
  EXPECT_FALSE(has_loop(basic_blocks(body + "$L2:\n@%p bra $L2;\nret;"), {{"fma", 2}}, 1));
}

class UnitKernel : public testing::Test {
 protected:
  void SetUp() override {
#ifdef WATTBRIDGE_PTX
    blocks_ = basic_blocks(read_file(WATTBRIDGE_PTX));
#else
    GTEST_SKIP() << "needs nvcc";
#endif
  }

  Blocks blocks_;
};

TEST_F(UnitKernel, FloatingPointLoopsAreMultiplyAdds) {
  EXPECT_TRUE(has_loop(blocks_, {{"fma.rn.f32", 512}}, 8));
  EXPECT_TRUE(has_loop(blocks_, {{"fma.rn.f64", 128}}, 8));
  EXPECT_TRUE(has_loop(blocks_, {{"fma.rn.f16x2", 256}}, 8));
}

TEST_F(UnitKernel, IntegerLoopAddsRotatesAndXors) {
  EXPECT_TRUE(has_loop(blocks_, {{"shf.l.wrap", 96}, {"xor.b32", 96}}, 96 + 8));
}

TEST_F(UnitKernel, SpecialFunctionLoopTakesLogarithms) {
  EXPECT_TRUE(has_loop(blocks_, {{"lg2.approx", 64}, {"abs.", 64}}, 8));
}

TEST_F(UnitKernel, TensorLoopMultipliesMatrices) {
  EXPECT_TRUE(has_loop(blocks_, {{"wmma.mma.sync", 32}}, 8));
}

TEST_F(UnitKernel, MemoryLoopsMoveWideWordsAndBypassTheFirstCache) {
  EXPECT_TRUE(has_loop(blocks_, {{"ld.volatile.shared.v4", 16}}, 90));
  EXPECT_TRUE(has_loop(blocks_, {{"ld.global.cg.v4", 8}, {"st.global", 0}}, 90));
  EXPECT_TRUE(has_loop(blocks_, {{"ld.global.cg.v4", 8}, {"st.global.cg.v4", 4}}, 90));
}

}  // namespace
}  // namespace wattbridge
