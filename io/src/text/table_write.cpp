#include <cusk/core/array.hpp>

#include "formats/formats.hpp"
#include "text/text_output.hpp"
#include "transfer/conversion.hpp"

namespace cusk::detail {
namespace {

template <class T>
void write_rows(const std::filesystem::path& path, const UntypedArray& array) {
  const std::vector<T> values = Array<T>(converted_exactly(array, dtype_of<T>(), path)).to_vector();
  const std::int64_t columns = array.shape.size() == 2 ? array.shape[1] : 1;
  const std::string extension = inner_extension(path);
  const char separator = extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
  TextOutput file(path, array.size() / columns, separator);
  // Without names, "1,5" would read as a decimal comma.
  if (separator == ',' && columns == 2) file.write("c0,c1\n");
  for (std::int64_t k = 0; k < std::ssize(values); ++k) {
    file.write_numbers(values[k]);
    if ((k + 1) % columns == 0) file.end_line();
  }
  file.commit();
}

}  // namespace

void save_table(const std::filesystem::path& path, const UntypedArray& array) {
  if (array.shape.size() > 2 || array.size() == 0) {
    throw ShapeError(
        fmt::format("cannot write {}: text holds one or two axes, and at least one "
                    "number, but the shape is {}",
                    path.string(), to_string(array.shape)));
  }
  if (array.dtype.kind == DType::Kind::complex) {
    throw ValueError(fmt::format("cannot write {}: text holds no complex numbers", path.string()));
  }
  // In double precision, since the file does not say which type its digits are the shortest for.
  (array.dtype.kind == DType::Kind::real ? write_rows<double> : write_rows<std::int64_t>)(path,
                                                                                          array);
}

}  // namespace cusk::detail
