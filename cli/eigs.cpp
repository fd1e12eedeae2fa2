#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cusk/linalg.hpp>

#include "commands.hpp"
#include "hints.hpp"
#include "operand.hpp"
#include "output.hpp"
#include "results.hpp"

namespace cli {
namespace {

using namespace cusk;

struct Spectrum {
  std::vector<std::complex<double>> values;
  bool is_hermitian;
  linalg::EigenReport report;
};

linalg::EigsOptions options_of(const EigsArguments& arguments) {
  linalg::EigsOptions options{.sigma = arguments.sigma,
                              .maxiter = whole("--maxiter", arguments.maxiter),
                              .tol = arguments.tol};
  if (arguments.which || !arguments.sigma) {
    // The smallest above a sigma have the largest 1 / (lambda - sigma).
    const bool is_smallest = (arguments.which == "smallest") != arguments.sigma.has_value();
    options.which = is_smallest ? linalg::Which::smallest : linalg::Which::largest;
  }
  return options;
}

template <class Pairs>
Spectrum deliver(const Pairs& pairs, bool is_hermitian, const EigsArguments& arguments,
                 ProgressLine& progress) {
  if (arguments.out) {
    progress.show("writing the vectors");
    save_result(Location::of_output(*arguments.out),
                {{"eigenvectors", pairs.eigenvectors}, {"eigenvalues", pairs.eigenvalues}},
                to_string(pairs.report), pairs.report.status == linalg::Status::not_finite);
  }
  const auto values = pairs.eigenvalues.to_vector();
  return {{values.begin(), values.end()}, is_hermitian, pairs.report};
}

template <class T, class Index>
Spectrum find_as(const Operand& matrix, const std::optional<Operand>& mass,
                 const EigsArguments& arguments) {
  ProgressLine progress;
  linalg::EigsOptions options = options_of(arguments);
  if (matrix.shape().size() != 2 || matrix.shape()[0] != matrix.shape()[1]) {
    throw ShapeError(fmt::format("{} has shape {}, but the matrix must be square", matrix.text(),
                                 to_string(matrix.shape())));
  }
  const std::int64_t k =
      whole("-k", arguments.k).value_or(std::min<std::int64_t>(6, matrix.shape()[0]));
  constexpr std::size_t least_vectors = 25;
  matrix.require_room_for(least_vectors, sizeof(T));
  progress.show("reading A");
  const auto a = matrix.matrix<T, Index>();
  if (mass) {
    mass->require_room_for(least_vectors, sizeof(T));
    options.M = mass->matrix<T, Index>();
  }
  const HintFiles hints = hint_files(arguments.hints, arguments.reading);
  options.hints = load_hints(hints, a.shape(1));
  const bool is_hermitian = sparse::is_hermitian(a, {.up_to_rounding = true});
  if (arguments.out) {
    std::vector inputs{matrix.location()};
    if (mass) inputs.push_back(mass->location());
    for (const auto& hint : hints) inputs.push_back(hint.second.location());
    require_result_savable(*arguments.out, inputs, detail::is_complex<T> || !is_hermitian,
                           {"eigenvectors", "eigenvalues"});
  }
  progress.show("iterating");
  return is_hermitian ? deliver(linalg::eigsh(a, k, options), true, arguments, progress)
                      : deliver(linalg::eigs(a, k, options), false, arguments, progress);
}

}  // namespace

ExitStatus eigs(const EigsArguments& arguments, bool json) {
  const Operand matrix(arguments.matrix, arguments.reading);
  const std::optional<Operand> mass = Operand::if_given(arguments.mass, arguments.reading);
  const auto [values, is_hermitian, report] = with_types(
      matrix.is_complex() || (mass && mass->is_complex()), matrix,
      [&]<class T, class Index>() { return find_as<T, Index>(matrix, mass, arguments); });
  const std::string device = to_string(Device::current());
  if (json) {
    auto list = nlohmann::ordered_json::array();
    for (const auto value : values) {
      list.push_back(is_hermitian ? nlohmann::ordered_json(value.real())
                                  : nlohmann::ordered_json{value.real(), value.imag()});
    }
    print_json({{"status", to_string(report.status)},
                {"eigenvalues", list},
                {"residuals", report.residuals},
                {"error_estimates", report.error_estimates},
                {"hermitian", is_hermitian},
                {"method", report.method},
                {"iterations", report.iterations},
                {"products", report.products},
                {"device", device},
                {"note", report.note},
                {"unused_options", report.unused_options},
                {"reason", report.reason}});
  } else {
    fmt::print("method   {}, on {}\nstatus   {}\n\n{:<{}} residual\n", report.method, device,
               to_string(report.status), "eigenvalue", is_hermitian ? 20 : 42);
    for (std::size_t i = 0; i < values.size(); ++i) {
      fmt::print(
          "{:<20.12g} {}{:.2g}\n", values[i].real(),
          is_hermitian ? "" : fmt::format("{:<22}", fmt::format("{:+.12g}j", values[i].imag())),
          report.residuals[i]);
    }
    if (!report.note.empty()) fmt::print("\nnote     {}\n", report.note);
    for (const std::string& name : report.unused_options) fmt::print("unused   {}\n", name);
  }
  return verdict(report.converged(), report.reason);
}

}  // namespace cli
