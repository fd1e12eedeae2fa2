#include <sstream>

#include <fmt/format.h>

#include <cusk/dense/user_kernels.hpp>

#include "expression/compose.hpp"
#include "gpu/type_names.hpp"

namespace cusk::detail::dense {
namespace {

// Ends the user's macros, which would reach the kernel around the function.
std::string undefinitions(const std::string& code) {
  std::string lines;
  std::istringstream text(code);
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line.substr(0, line.find('(')));
    char hash = 0;
    std::string directive;
    std::string name;
    if (words >> hash >> directive >> name && hash == '#' && directive == "define") {
      lines += fmt::format("\n#undef {}", name);
    }
  }
  return lines;
}

}  // namespace

std::shared_ptr<const UserFunction> define(DType result, const std::vector<DType>& types,
                                           const std::vector<std::string>& names,
                                           const std::string& body,
                                           const ElementwiseOptions& options) {
  if (types.empty() || std::ssize(types) > max_inputs) {
    throw ValueError(fmt::format("an ElementwiseKernel takes 1 to {} arguments, not {}", max_inputs,
                                 types.size()));
  }
  std::vector<std::string> parameters;
  parameters.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    parameters.push_back(fmt::format("{} {}", cuda_name(computed_in(types[i])), names[i]));
  }
  // A missing return is only a warning, and the kernel would then write garbage.
  std::string source = fmt::format(
      "#pragma nv_diag_error implicit_return_from_non_void_function\n"
      "#line 1 \"preamble\"\n{}\ninline {} function({}) {{\n#line 1 \"body\"\n{}\n}}",
      options.preamble, cuda_name(computed_in(result)), fmt::join(parameters, ", "), body);
  source += undefinitions(source);
  return std::make_shared<const UserFunction>(
      UserFunction{options.name, result, types, std::move(source)});
}

Term call(const std::shared_ptr<const UserFunction>& function, const std::vector<Term>& arguments) {
  std::vector<Term> operands;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const DType dtype = function->parameters[i];
    operands.push_back(cast(cast(arguments[i], dtype), computed_in(dtype)));
  }
  return cast(join({.op = Op::call, .dtype = computed_in(function->result), .function = function},
                   std::move(operands)),
              function->result);
}

}  // namespace cusk::detail::dense
