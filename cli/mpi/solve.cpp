#include "mpi/solve.hpp"

#include <algorithm>

#include <cusk/distributed.hpp>
#include <cusk/internal/option_settings.hpp>

#include "results.hpp"
#include "solve_input.hpp"

namespace cli {
namespace {

using namespace cusk;
using distributed::Matrix;
using distributed::Range;

distributed::LoadOptions loading(const Operand& file, std::optional<Range> rows = {}) {
  const io::LoadOptions& given = file.options();
  return {.name = given.name,
          .rows = rows,
          .allow_outside = given.allow_outside,
          .allow_huge = given.allow_huge};
}

class DistributedSolve {
 public:
  DistributedSolve(MPI_Comm ranks, const SolveArguments& arguments)
      : ranks_(ranks),
        arguments_(arguments),
        options_(options_of(arguments)),
        operands_(describe_matrix(), arguments) {
    MPI_Comm_rank(ranks, &rank_);
    MPI_Comm_size(ranks, &size_);
  }

  Outcome run() {
    if (rank_ == 0) require_usable_outputs(operands_, arguments_);
    suit_method_to(operands_.matrix, options_);
    if (operands_.is_complex()) {
      return arguments_.is_single ? run_as<std::complex<float>>() : run_as<std::complex<double>>();
    }
    return arguments_.is_single ? run_as<float>() : run_as<double>();
  }

 private:
  Operand describe_matrix() {
    if (!Operand::names_gallery(arguments_.matrix)) return {arguments_.matrix, arguments_.reading};
    const auto [name, size] = Operand::system_in(arguments_.matrix);
    return {arguments_.matrix,
            gallery_.emplace(distributed::gallery::make(ranks_, name, size)).shape()};
  }

  template <class T, class Given>
  Matrix<T> converted(const Matrix<Given>& given) const {
    if constexpr (std::is_same_v<T, Given>) {
      return given;
    } else {
      return {ranks_, given.rows().first, given.local_rows().template astype<T>()};
    }
  }

  template <class T>
  Matrix<T> take_matrix() {
    if (gallery_) return converted<T>(*std::exchange(gallery_, std::nullopt));
    const Operand& matrix = operands_.matrix;
    matrix.require_not_hollow();
    return converted<T>(
        distributed::load_matrix<Wide<T>>(ranks_, matrix.location().file, loading(matrix)));
  }

  // This rank's rows of Operand::vectors.
  template <class T>
  Array<T> read(const Operand& file, std::string_view name, std::int64_t length, Range own) const {
    file.require_vectors(name, length);
    if (file.shape().empty() || file.shape()[0] != length ||
        io::format_of(file.location().file) != io::Format::hdf5) {
      const DeviceScope on_host(Device::cpu());
      return rounded<T>(
          file.vectors<Wide<T>>(name, length)(slice(own.first, own.first + own.count)).to(device_));
    }
    const auto part = distributed::load<Wide<T>>(ranks_, file.location().file, loading(file, own));
    return rounded<T>(part.ndim() == 2 && part.shape(1) == 1 ? part.reshape(own.count) : part);
  }

  void take_coordinates(const Operand& file, std::int64_t rows, Range own) {
    const std::int64_t each = unknowns_at_node(file, rows, options_);
    options_.precond_options.block_size = each;
    options_.hints.emplace("coordinates", read<double>(file, "the coordinates", rows / each,
                                                       {own.first / each, own.count / each}));
  }

  // Returns this rank's columns of it.
  template <class T>
  Range take_matrix_hint(const std::string& name, const Operand& file, std::int64_t unknowns,
                         Range own) {
    file.require_not_hollow();
    const bool follows_unknowns = !file.shape().empty() && file.shape()[0] == unknowns;
    const Matrix<T> matrix = distributed::load_matrix<T>(
        ranks_, file.location().file,
        loading(file, follows_unknowns ? std::optional(own) : std::nullopt));
    options_.hints.emplace(name, matrix);
    return matrix.columns();
  }

  // Each rank reads the rows that belong to its unknowns, or else an even share.
  void take_hints(const HintFiles& files, std::int64_t unknowns, Range own) {
    using detail::HintForm;
    std::optional<Range> of_gradient;
    for (const auto& [name, file] : files) {
      const HintForm form = detail::form_of_hint(name);
      if (form == HintForm::labels) {
        options_.hints.emplace(name, read<double>(file, title_of_hint(name), unknowns, own));
      }
      if (form != HintForm::matrix) continue;
      const Range columns = file.is_complex()
                                ? take_matrix_hint<std::complex<double>>(name, file, unknowns, own)
                                : take_matrix_hint<double>(name, file, unknowns, own);
      if (name == "gradient") of_gradient = columns;
    }
    const auto points = files.find("coordinates");
    if (points == files.end()) return;
    const auto& [name, file] = *points;
    const std::int64_t nodes = rows_of_points(name, file);
    Range share = distributed::even_share(ranks_, nodes);
    if (of_gradient && files.at("gradient").shape()[1] == nodes) {
      share = *of_gradient;
    } else if (nodes > 0 && unknowns >= nodes && unknowns % nodes == 0) {
      const std::int64_t each = unknowns / nodes;
      share = {own.first / each, (own.first + own.count) / each - own.first / each};
    }
    options_.hints.emplace(name, read<double>(file, title_of_hint(name), nodes, share));
  }

  // A block of rows at a time, so that the first rank need not hold x whole.
  template <class T>
  void save_in_blocks(const Array<T>& x, Range own, std::int64_t rows,
                      const std::filesystem::path& path) const {
    Shape shape = x.shape();
    shape[0] = rows;
    std::optional<io::File> file;
    if (rank_ == 0) {
      file.emplace(path, io::Mode::append).start_replacing("x");
      file->create<T>("x", shape);
    }
    constexpr std::int64_t block_elements = 1 << 22;
    const std::int64_t columns = x.ndim() == 2 ? x.shape(1) : 1;
    const std::int64_t step = block_elements / std::max<std::int64_t>(columns, 1) + 1;
    const auto local = [&](std::int64_t row) {
      return std::clamp<std::int64_t>(row - own.first, 0, own.count);
    };
    for (std::int64_t row = 0; row < rows; row += step) {
      const Array<T> block = distributed::gather(ranks_, x(slice(local(row), local(row + step))));
      if (file) file->write_part("x", {slice(row, row + step)}, block);
    }
    if (file) file->close();
  }

  template <class T>
  void save(const Array<T>& x, Range own, std::int64_t rows, const linalg::Report& report) const {
    const Location out = Location::of_output(*arguments_.out);
    if (out.name.empty() && io::format_for(out.file) == io::Format::hdf5 && !is_worthless(report)) {
      // The first rank finds the file busy before any block is sent, so it may start again alone.
      return write_or_rescue(out,
                             [&](const Location& to) { save_in_blocks(x, own, rows, to.file); });
    }
    const Array<T> whole = distributed::gather(ranks_, x);
    if (rank_ != 0) return;
    save_result(out, {{"x", whole}}, "Status: " + to_string(report.status) + ".",
                is_worthless(report));
  }

  template <class T>
  Outcome run_as() {
    const auto& [matrix, rhs, guess, null_space, near_null_space, coordinates, hints] = operands_;
    const Matrix<T> a = take_matrix<T>();
    const std::int64_t columns = a.shape(1);
    const Range own = a.columns();
    const Array<T> b = rhs ? read<T>(*rhs, "b", a.shape(0), a.rows()) : ones<T>(a.rows().count);
    const Array<T> x =
        guess ? read<T>(*guess, "the guess", columns, own)
              : zeros<T>(b.ndim() == 2 ? Shape(own.count, b.shape(1)) : Shape(own.count));
    if (null_space) options_.null_space = read<T>(*null_space, "the null space", columns, own);
    if (near_null_space) {
      options_.near_null_space =
          read<double>(*near_null_space, "the near null space", columns, own);
    }
    if (coordinates) take_coordinates(*coordinates, a.shape(0), a.rows());

    take_hints(hints, columns, own);
    linalg::Solver<T> solver(a, options_);
    const linalg::Report report = solver.solve(b, x);
    if (arguments_.out) save(x, own, columns, report);
    if (rank_ == 0) draw_history(report, options_, arguments_);
    return {report, a.shape(0), a.nnz(), solver.hierarchy(), size_};
  }

  MPI_Comm ranks_;
  int rank_ = 0;
  int size_ = 1;
  Device device_ = Device::current();
  const SolveArguments& arguments_;
  linalg::SolverOptions options_;
  std::optional<Matrix<double>> gallery_;
  Operands operands_;
};

}  // namespace

Outcome solve_across(MPI_Comm ranks, const SolveArguments& arguments) {
  return DistributedSolve(ranks, arguments).run();
}

}  // namespace cli
