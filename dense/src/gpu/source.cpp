#include "gpu/source.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "gpu/type_names.hpp"

namespace cusk::detail::dense {
namespace {

constexpr std::array reducer_names{
#define CUSK_NAME(name) #name,
    CUSK_REDUCERS(CUSK_NAME)
#undef CUSK_NAME
};

bool is_packed(const Pass& pass, Variant variant, const Stepped& operand) {
  return variant.width > 1 && operand.address != nullptr && lane_stride(pass, operand) != 0;
}

std::string loading_code(const Pass& pass, Variant variant) {
  std::string members;
  std::string loads;
  for (std::size_t slot = 1; slot < pass.operands.size(); ++slot) {
    const Stepped& operand = pass.operands[slot];
    std::string type = cuda_name(operand.dtype);
    std::string value = fmt::format("*address<{}>(a, at, {})", type, slot);
    if (operand.address == nullptr) value = fmt::format("at.of[{}]", slot);
    if (is_packed(pass, variant, operand)) {
      value = fmt::format("*reinterpret_cast<Pack<{}>*>(&{})", type, value);
      type = fmt::format("Pack<{}>", type);
    }
    members += fmt::format("  {} x{};\n", type, slot);
    loads += fmt::format("    {},\n", value);
  }
  return fmt::format(
      "struct Inputs {{\n{}}};\n"
      "inline Inputs load(const Arguments& a, const Offsets& at) {{\n  return {{\n{}  }};\n}}\n",
      members, loads);
}

std::string value_code(const Pass& pass, Variant variant, const Instruction& instruction) {
  std::vector<std::string> inputs(instruction.input_count);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = fmt::format("v{}", instruction.inputs[i]);
  }
  const std::string type = cuda_name(instruction.dtype);
  const int slot = instruction.slot;
  switch (instruction.op) {
    case Op::array:
      return fmt::format("in.x{}{}", slot,
                         is_packed(pass, variant, pass.operands[slot]) ? ".lane[lane]" : "");
    case Op::position:
      return fmt::format("in.x{0} + lane * a.operands[{0}].strides[{1}]", slot,
                         pass.kept.size() + (pass.by_columns ? 0 : pass.reduced.size()) - 1);
    case Op::constant: return fmt::format("constant<{}>(a, {})", type, slot);
    case Op::cast: return fmt::format("cast<{}>({})", type, inputs[0]);
    case Op::where: return fmt::format("{} ? {} : {}", inputs[0], inputs[1], inputs[2]);
    case Op::gather: return fmt::format("table<{}>(a, {})[{}]", type, slot, inputs[0]);
    case Op::search_left:
    case Op::search_right:
      return fmt::format(
          "search<{}>(table<{}>(a, {}), a.words[{}], {})", instruction.op == Op::search_right,
          cuda_name(pass.code[instruction.inputs[0]].dtype), slot, slot + 1, inputs[0]);
    case Op::call: return fmt::format("::user{}::function({})", slot, fmt::join(inputs, ", "));
    default: return fmt::format("{}({})", operation(instruction.op).name, fmt::join(inputs, ", "));
  }
}

std::string element_code(const Pass& pass, Variant variant) {
  std::string code = "inline auto element(const Arguments& a, const Inputs& in, int lane) {\n";
  for (std::size_t i = 0; i < pass.code.size(); ++i) {
    code += fmt::format("  const {} v{} = {};\n", cuda_name(pass.code[i].dtype), i,
                        value_code(pass, variant, pass.code[i]));
  }
  return code + fmt::format("  return v{};\n}}\n", pass.code.size() - 1);
}

}  // namespace

std::string source_of(const Pass& pass, Variant variant) {
  std::string source = fmt::format(
      "#include \"portable/{}.hpp\"\n"
      "namespace cusk::detail::scalar {{\n"
      "constexpr int kept_ndim = {}, reduced_ndim = {}, operand_count = {}, word_count = {};\n"
      "constexpr int threads = {}, width = {}, depth = {};\n"
      "}}\n"
      "#include \"gpu/pass.cuh\"\n",
      pass.reduction ? "reducers" : "comparisons", pass.kept.size(), pass.reduced.size(),
      pass.operands.size(), pass.words.size() + 1, pass_threads, variant.width, variant.depth);
  if (!pass.functions.empty()) source += "#include \"gpu/user.cuh\"\n";
  for (std::size_t i = 0; i < pass.functions.size(); ++i) {
    source += fmt::format("namespace user{} {{\n{}\n}}\n#line 1 \"expression\"\n", i,
                          pass.functions[i]->source);
  }
  source += fmt::format("namespace cusk::detail::scalar {{\nusing Result = {};\n",
                        cuda_name(pass.operands[0].dtype));
  if (pass.reduction) {
    source += fmt::format("using Reducer = {}<{}>;\nconstexpr bool by_columns = {};\n",
                          reducer_names.at(static_cast<std::size_t>(pass.reduction->reducer)),
                          cuda_name(pass.code.back().dtype), pass.by_columns);
  }
  return source + loading_code(pass, variant) + element_code(pass, variant) +
         fmt::format("}}\n#include \"gpu/{}.cuh\"\n", pass.reduction ? "reduce" : "map");
}

void append_signature(std::string& signature, const Pass& pass, Variant variant) {
  const auto append = [&](auto... small) { (signature.push_back(static_cast<char>(small)), ...); };
  append(pass.kept.size(), pass.reduced.size(), variant.width, variant.depth, pass.by_columns,
         pass.reduction ? static_cast<int>(pass.reduction->reducer) : -1,
         pass.operands[0].dtype.kind, pass.operands[0].dtype.bytes, pass.code.size(),
         pass.code.size() / 256);
  static_assert(std::has_unique_object_representations_v<Instruction>);
  signature.append(reinterpret_cast<const char*>(pass.code.data()),
                   pass.code.size() * sizeof(Instruction));
  for (const Stepped& operand : pass.operands) append(is_packed(pass, variant, operand));
  for (const auto& function : pass.functions) signature.append(function->source).push_back('\0');
}

}  // namespace cusk::detail::dense
