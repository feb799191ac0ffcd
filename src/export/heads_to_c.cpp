#include "export/heads_to_c.hpp"

#include <fmt/core.h>

#include "model/headed_model.hpp"

namespace wattbridge::c_export {
namespace {

constexpr std::string_view head_code =
#include "export/runtime/head.inc"
    ;
constexpr std::string_view head_index_code =
#include "export/runtime/head_index.inc"
    ;
constexpr std::string_view one_head_code =
#include "export/runtime/one_head.inc"
    ;

void write_boards(CSource& source, std::span<const Head> heads) {
  source.code(fmt::format("\nconst int wb_head_count = {};\n", heads.size()));
  source.code("/* Each of these lists ends with an empty name, since C has no empty array. */\n");
  for (const auto& [name, member] : {std::pair{"head_uuids", &BoardAddress::uuid},
                                     {"head_hosts", &BoardAddress::host},
                                     {"head_devices", &BoardAddress::device}}) {
    std::vector<std::string> texts;
    for (const Head& head : heads) texts.push_back(head.board.*member);
    texts.emplace_back();
    source.texts(name, texts);
  }
}

std::string head_literal(const Head& head) {
  return fmt::format("{{{}, {}, {}, {}}}", literal(head.ceiling_w), initialiser(head.log_gains),
                     initialiser(head.sds), initialiser(head.slopes));
}

void write_corrections(CSource& source, const Model& model, std::span<const Head> heads) {
  std::vector<double> means;
  std::vector<double> peaks;
  for (const ModelInput& input : model.info().inputs) {
    means.push_back(input.mean);
    peaks.push_back(input.peak);
  }
  source.numbers("input_means", means);
  source.numbers("input_peaks", peaks);
  source.number("tdp_w", model.info().gpu.tdp_w);
  source.integer("level_count", Head::levels.size());
  source.numbers("levels", Head::levels);

  std::vector<std::string> items;
  for (const Head& head : heads) items.push_back(head_literal(head));
  items.push_back(head_literal(*head_of(part_model(model))));
  source.code(
      "/* The last is for a board that has no head. */\n"
      "struct wb_head {\n"
      "  double ceiling_w, log_gains[wb_level_count], sds[wb_level_count], "
      "slopes[wb_input_count];\n"
      "};\n");
  source.array("struct wb_head", "heads", items);
  source.code(head_code);
}

}  // namespace

void write_heads(CSource& source, const Model& model) {
  const Head* own = head_of(model);
  const bool is_one_board = own != nullptr && own->labels > 0;
  const std::span<const Head> heads = is_one_board ? std::span(own, 1) : heads_of(model);
  write_boards(source, heads);
  source.code(fmt::format("static const int wb_usual_head = {};\n", is_one_board ? 0 : -1));
  source.code(is_one_board ? one_head_code : head_index_code);
  if (own != nullptr) {
    write_corrections(source, model, heads);
  } else {
    source.code("\n#define wb_apply_head(head, inputs, out) (void)(head)\n");
  }
}

}  // namespace wattbridge::c_export
